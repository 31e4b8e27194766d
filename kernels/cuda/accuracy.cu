#include "runtime/backend/kernels/accuracy.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

// A warp takes a row.
__global__ void judge(const __grid_constant__ dp_accuracy_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (thread, args.rows * dp_warp) {
        const int64_t row = thread / dp_warp;
        const int64_t label = args.labels[row];
        const int64_t first = row * (args.classes + args.padding);
        const bool counted = dp_is_counted(&args, label);
        bool hit = counted;
        if (counted) {
            const float own = dp_load(args.logits, args.type, first + label);
            for (int64_t i = thread % dp_warp; i < args.classes; i += dp_warp) {
                hit &= dp_holds_against(own, label, dp_load(args.logits, args.type, first + i), i);
            }
        }
        hit = __all_sync(~0U, static_cast<int>(hit)) != 0;
        if (thread % dp_warp == 0) {
            args.hits[row] = hit ? 1 : 0;
            args.counted[row] = counted ? 1 : 0;
        }
    }
}

} // namespace

dp_status dp_cuda_accuracy(const dp_queue *queue, const dp_accuracy_args *args) {
    return dp_launch(queue, judge, dp_loop_grid(queue, args->rows * dp_warp), *args);
}
