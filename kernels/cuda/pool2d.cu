// A thread for each output in forward, and for each input in backward, which gathers and so needs
// no atomics. The usual 2 x 2 maximum has kernels of its own, which move two inputs at a time.
#include "runtime/backend/kernels/pool2d.h"

#include "kernels/cuda/elements.cuh"

namespace {

__global__ void pool_windows(const dp_pool2d_args args) {
    dp_await_inputs();
    const dp_window window = args.window;
    const int64_t outputs = args.planes * dp_output_pixels(window);
    DP_GRID_LOOP (i, outputs) {
        const int64_t plane = i / dp_output_pixels(window);
        const int pixel = static_cast<int>(i - plane * dp_output_pixels(window));
        const bool inner = args.exclude_padding;
        const dp_reach down = dp_reach_of(window.down, pixel / window.across.out, inner);
        const dp_reach across = dp_reach_of(window.across, pixel % window.across.out, inner);
        dp_leader leader = {-INFINITY, dp_tap_at(window, down, across, down.begin, across.begin)};
        float sum = 0;
        for (int row = down.begin; row < down.end; row++) {
            const int64_t first = (plane * window.down.in + row) * window.across.in;
            for (int column = across.begin; column < across.end; column++) {
                const float value = dp_load(args.x, args.type, first + column);
                sum += value;
                dp_challenge(&leader, value, dp_tap_at(window, down, across, row, column));
            }
        }
        dp_store(args.y, args.type, i,
                 args.average ? sum / dp_pool_divisor(down, across) : leader.value);
        if (args.winners != nullptr) {
            args.winners[i] = dp_winner_of(leader, args.mask_dx);
        }
    }
}

// The outputs whose windows hold a position: x to before y.
__device__ __forceinline__ int2 outputs_over(dp_axis axis, int position) {
    const int padded = position + axis.padding;
    return {padded < axis.taps ? 0 : (padded - axis.taps) / axis.stride + 1,
            min(padded / axis.stride + 1, axis.out)};
}

__global__ void gather_gradients(const dp_pool2d_args args) {
    dp_await_inputs();
    const dp_window window = args.window;
    const int64_t inputs = args.planes * dp_input_pixels(window);
    DP_GRID_LOOP (i, inputs) {
        const int64_t plane = i / dp_input_pixels(window);
        const int pixel = static_cast<int>(i - plane * dp_input_pixels(window));
        const int row = pixel / window.across.in;
        const int column = pixel % window.across.in;
        const int2 rows = outputs_over(window.down, row);
        const int2 columns = outputs_over(window.across, column);
        float sum = 0;
        for (int y = rows.x; y < rows.y; y++) {
            const dp_reach down = dp_reach_of(window.down, y, args.exclude_padding);
            for (int x = columns.x; x < columns.y; x++) {
                const dp_reach across = dp_reach_of(window.across, x, args.exclude_padding);
                const int64_t output = (plane * window.down.out + y) * window.across.out + x;
                const float dy = dp_load(args.dy, args.type, output);
                if (args.average) {
                    sum += dy / dp_pool_divisor(down, across);
                } else if (args.winners[output] == dp_tap_at(window, down, across, row, column)) {
                    sum += dy;
                }
            }
        }
        dp_store(args.dx, args.type, i, sum);
    }
}

template <dp_dtype Type>
__device__ __forceinline__ float2 load_pair(const void *array, unsigned i) {
    if constexpr (Type == DP_F32) {
        return static_cast<const float2 *>(array)[i];
    } else {
        const uint32_t bits = static_cast<const uint32_t *>(array)[i];
        return {__uint_as_float(bits << 16), __uint_as_float(bits & 0xFFFF0000U)};
    }
}

template <dp_dtype Type>
__device__ __forceinline__ void store_pair(void *array, unsigned i, float first, float second) {
    if constexpr (Type == DP_F32) {
        static_cast<float2 *>(array)[i] = {first, second};
    } else {
        static_cast<uint32_t *>(array)[i] = dp_round_pair(first, second);
    }
}

// A thread takes four consecutive outputs. This finds the pair of inputs at the top of each one's
// window; the pair below lies `width` further on.
__device__ __forceinline__ void find_top_pairs(unsigned first, unsigned width,
                                               unsigned (&tops)[4]) {
    unsigned column = first % width;
    tops[0] = 2 * first - column;
#pragma unroll
    for (int lane = 1; lane < 4; lane++) {
        column = column + 1 < width ? column + 1 : 0;
        tops[lane] = 2 * (first + lane) - column;
    }
}

struct alignas(8) winner_quad {
    uint16_t at[4];
};

template <dp_dtype Type> __global__ void halve(const dp_pool2d_args args, unsigned count) {
    const unsigned first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    const unsigned width = args.window.across.out;
    unsigned tops[4];
    find_top_pairs(first, width, tops);
    dp_await_inputs();
    if (first >= count) {
        return;
    }
    dp_quad maxima;
    winner_quad winners;
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        const float2 top = load_pair<Type>(args.x, tops[lane]);
        const float2 bottom = load_pair<Type>(args.x, tops[lane] + width);
        dp_leader leader = {top.x, 0};
        dp_challenge(&leader, top.y, 1);
        dp_challenge(&leader, bottom.x, 2);
        dp_challenge(&leader, bottom.y, 3);
        maxima.at[lane] = leader.value;
        winners.at[lane] = dp_winner_of(leader, args.mask_dx);
    }
    dp_store_quad(args.y, Type, first, count, maxima);
    if (args.winners != nullptr) {
        reinterpret_cast<winner_quad *>(args.winners)[first / 4] = winners;
    }
}

// Here neighbouring threads take neighbouring outputs, so that a warp writes whole sectors.
template <dp_dtype Type> __global__ void unhalve(const dp_pool2d_args args, unsigned count) {
    dp_await_inputs();
    const unsigned first = 4 * blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned width = args.window.across.out;
    float dy[4];
    int taps[4];
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        const unsigned i = min(first + lane * blockDim.x, count - 1);
        dy[lane] = dp_load(args.dy, Type, i);
        taps[lane] = args.winners[i];
    }
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        const unsigned i = first + lane * blockDim.x;
        const auto share = [&](int tap) {
            return taps[lane] == tap ? dy[lane] : 0.0F;
        };
        if (i < count) {
            const unsigned top = 2 * i - i % width;
            store_pair<Type>(args.dx, top, share(0), share(1));
            store_pair<Type>(args.dx, top + width, share(2), share(3));
        }
    }
}

bool halves(dp_axis axis) {
    return axis.taps == 2 && axis.stride == 2 && axis.padding == 0 && axis.in % 2 == 0;
}

int64_t outputs_of(const dp_pool2d_args &args) {
    return args.planes * dp_output_pixels(args.window);
}

bool halves(const dp_pool2d_args &args) {
    const int64_t outputs = outputs_of(args);
    return !args.average && halves(args.window.down) && halves(args.window.across) &&
           outputs % 4 == 0 && outputs <= INT32_MAX / 2;
}

dp_status launch_quads(const dp_queue *queue, void (*kernel)(dp_pool2d_args, unsigned),
                       const dp_pool2d_args &args) {
    const int64_t blocks = dp_blocks_for(outputs_of(args), 4 * dp_block_threads);
    return dp_launch(queue, kernel, {dim3(static_cast<unsigned>(blocks)), dim3(dp_block_threads)},
                     args, static_cast<unsigned>(outputs_of(args)));
}

} // namespace

dp_status dp_cuda_pool2d_forward(const dp_queue *queue, const dp_pool2d_args *args) {
    if (halves(*args)) {
        return launch_quads(queue, args->type == DP_F32 ? halve<DP_F32> : halve<DP_BF16>, *args);
    }
    return dp_launch(queue, pool_windows, dp_loop_grid(queue, outputs_of(*args)), *args);
}

dp_status dp_cuda_pool2d_backward(const dp_queue *queue, const dp_pool2d_args *args) {
    if (halves(*args)) {
        return launch_quads(queue, args->type == DP_F32 ? unhalve<DP_F32> : unhalve<DP_BF16>,
                            *args);
    }
    const int64_t inputs = args->planes * dp_input_pixels(args->window);
    return dp_launch(queue, gather_gradients, dp_loop_grid(queue, inputs), *args);
}
