#include "runtime/backend/kernels/integer_copy.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/launch.cuh"

namespace {

__global__ void copy(const __grid_constant__ dp_elementwise_args args) {
    const dp_strided_array &from = args.inputs[0];
    const dp_strided_array &to = args.outputs[0];
    dp_await_inputs();
    DP_GRID_LOOP (i, args.count) {
        const int64_t source = dp_element_offset(&args, &from, i);
        const int64_t target = dp_element_offset(&args, &to, i);
        const int64_t value = from.type == DP_I64
                                  ? static_cast<const int64_t *>(from.data)[source]
                                  : dp_truncate(dp_load(from.data, from.type, source));
        if (to.type == DP_I64) {
            static_cast<int64_t *>(to.data)[target] = value;
        } else {
            dp_store(to.data, to.type, target, static_cast<float>(value));
        }
    }
}

} // namespace

dp_status dp_cuda_integer_copy(const dp_queue *queue, const dp_elementwise_args *args) {
    return dp_launch(queue, copy, dp_loop_grid(queue, args->count), *args);
}
