#include "runtime/backend/kernels/rotary.h"

#include "kernels/cuda/packs.cuh"

namespace {

constexpr int heads_at_once = 4; // which share a thread's sines and cosines

// A thread takes a pack's worth of pairs. Packs of several are only for whole heads in two halves.
template <typename Pack>
__global__ void __launch_bounds__(dp_block_threads) turn(const dp_rotary_args args) {
    constexpr int width = Pack::width;
    const int64_t packs = args.head_size / 2 / width;
    const int64_t groups = dp_blocks_for(args.heads, heads_at_once);
    dp_await_inputs();
    DP_GRID_LOOP (item, args.tokens * groups * packs) {
        const int64_t pair = item % packs * width;
        const int64_t first_head = item / packs % groups * heads_at_once;
        const int64_t token = item / packs / groups;
        const auto place = [&](int i, int side) {
            return ((token * args.heads + first_head + i) * args.head_size +
                    dp_rotary_element(&args, pair, side)) /
                   width;
        };
        Pack x[heads_at_once] = {};
        Pack y[heads_at_once] = {};
#pragma unroll
        for (int i = 0; i < heads_at_once; i++) {
            if (first_head + i < args.heads) {
                x[i] = Pack::load(args.from, place(i, 0));
                y[i] = Pack::load(args.from, place(i, 1));
            }
        }
        const bool turns = pair < args.pairs && first_head < args.turned_heads;
        float sine[width] = {};
        float cosine[width] = {};
        if (turns) {
#pragma unroll
            for (int lane = 0; lane < width; lane++) {
                sincosf(dp_rotary_angle(&args, token, pair + lane), &sine[lane], &cosine[lane]);
            }
        }
#pragma unroll
        for (int i = 0; i < heads_at_once; i++) {
            if (turns && first_head + i < args.turned_heads) {
                float first[width];
                float second[width];
#pragma unroll
                for (int lane = 0; lane < width; lane++) {
                    first[lane] = x[i][lane] * cosine[lane] - y[i][lane] * sine[lane];
                    second[lane] = y[i][lane] * cosine[lane] + x[i][lane] * sine[lane];
                }
                x[i] = Pack::of(first);
                y[i] = Pack::of(second);
            }
            if (first_head + i < args.heads) {
                x[i].store(args.to, place(i, 0));
                y[i].store(args.to, place(i, 1));
            }
        }
    }
}

} // namespace

dp_status dp_cuda_rotary(const dp_queue *queue, const dp_rotary_args *args) {
    const bool full = !args->interleaved && 2 * args->pairs == args->head_size &&
                      args->pairs % dp_full_width(args->type) == 0;
    return dp_with_pack(args->type, full, [&](auto pack) {
        using Pack = decltype(pack);
        const int64_t items = args->tokens * dp_blocks_for(args->heads, heads_at_once) *
                              (args->head_size / 2 / Pack::width);
        return dp_launch(queue, turn<Pack>, dp_loop_grid(queue, items), *args);
    });
}
