#include "runtime/backend/kernels/dropout.h"

#include "kernels/cuda/elements.cuh"

namespace {

// A thread takes four elements as the whole batch counts them, so a shard's first may be short.
__global__ void drop(const __grid_constant__ dp_dropout_args args, int64_t quads) {
    dp_await_inputs();
    DP_GRID_LOOP (quad, quads) {
        const dp_random_words words = dp_dropout_words(&args, args.first_element / 4 + quad);
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            const int64_t i = 4 * quad + lane - args.first_element % 4;
            if (i >= 0 && i < args.count) {
                const float factor = dp_dropout_factor(&args, words.word[lane]);
                dp_store(args.to, args.type, i, dp_load(args.from, args.type, i) * factor);
            }
        }
    }
}

} // namespace

dp_status dp_cuda_dropout(const dp_queue *queue, const dp_dropout_args *args) {
    const int64_t quads = dp_quads(args->first_element % 4 + args->count);
    return dp_launch(queue, drop, dp_loop_grid(queue, quads), *args, quads);
}
