// Chooses attention's kernels.
#include "kernels/cuda/attention_portable.h"
#include "kernels/cuda/hopper/attention.h"
#include "kernels/cuda/small/attention.h"

// The choice hangs on addresses, which come later, so this is the larger of the two needs.
size_t dp_cuda_attention_scratch(const dp_queue * /*queue*/, const dp_attention_args *args) {
    return args->backward ? dp_hopper_attention_scratch(args) : 0;
}

dp_status dp_cuda_attention_forward(const dp_queue *queue, const dp_attention_args *args) {
    if (dp_hopper_attention_accepts(queue, args)) {
        return dp_hopper_attention_forward(queue, args);
    }
    return dp_small_attention_accepts(queue, args) ? dp_small_attention_forward(queue, args)
                                                   : dp_portable_attention_forward(queue, args);
}

dp_status dp_cuda_attention_backward(const dp_queue *queue, const dp_attention_args *args) {
    return dp_hopper_attention_accepts(queue, args) ? dp_hopper_attention_backward(queue, args)
                                                    : dp_portable_attention_backward(queue, args);
}
