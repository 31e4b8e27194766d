// Chooses attention's kernels.
#include "kernels/cuda/attention_portable.h"

size_t dp_cuda_attention_scratch(const dp_queue * /*queue*/, const dp_attention_args *args) {
    return args->backward
               ? static_cast<size_t>(args->batch * args->heads * args->queries) * sizeof(float)
               : 0;
}

dp_status dp_cuda_attention_forward(const dp_queue *queue, const dp_attention_args *args) {
    return dp_portable_attention_forward(queue, args);
}

dp_status dp_cuda_attention_backward(const dp_queue *queue, const dp_attention_args *args) {
    return dp_portable_attention_backward(queue, args);
}
