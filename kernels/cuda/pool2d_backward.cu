// Pooling's backward pass. A thread gathers the gradients of a cell of 2 × 2 inputs from the
// windows over them, and so needs no atomics. The cells start where the padding does, so that with
// a stride of 2 the same taps fall on every cell.
#include "kernels/cuda/pool2d.cuh"

namespace {

constexpr int side = 2;
constexpr int corners = side * side;
constexpr int block_threads = 128;

int cells_along(dp_axis axis) {
    return (axis.in + axis.padding % side + side - 1) / side;
}

// The windows over a cell along an axis. `Taps` is 0 for any axis, and else implies a stride of 2.
template <int Taps> struct cover {
    int input; // the cell's first, which may be -1
    int taps;
    int stride;
    int first; // of the windows, some of which may not exist
    int count;
    int first_tap; // that of the first window on the first input

    __device__ __forceinline__ cover(dp_axis axis, int cell)
        : input(cell * side - (axis.padding & 1)), taps(Taps > 0 ? Taps : axis.taps),
          stride(Taps > 0 ? side : axis.stride) {
        if constexpr (Taps > 0) {
            count = (Taps + 1) / side;
            first = cell + (axis.padding >> 1) - (count - 1);
            first_tap = (count - 1) * side;
        } else {
            const dp_span windows = dp_outputs_over(axis, input, input + side - 1);
            first = windows.begin;
            count = windows.end - windows.begin;
            first_tap = input - dp_tap_position(axis, first, 0);
        }
    }

    // Negative if the window does not hold the input.
    __device__ __forceinline__ int tap(int window, int own_input) const {
        const int found = first_tap + own_input - window * stride;
        return found < taps ? found : -1;
    }
};

// Adds what one window, counted from the cell's first, owes to the cell.
template <bool Average, typename Pack, typename Winners, typename Cover>
__device__ __forceinline__ void
credit(const dp_pool2d_args &args, const Cover &down, const Cover &across, int row, int column,
       const Pack &dy, const Winners &winners, float (&sums)[corners][Pack::width]) {
    float share = 0;
    if constexpr (Average) {
        const bool inner = args.exclude_padding;
        share = 1 / dp_pool_divisor(dp_reach_of(args.window.down, down.first + row, inner),
                                    dp_reach_of(args.window.across, across.first + column, inner));
    }
#pragma unroll
    for (int corner = 0; corner < corners; corner++) {
        const int tap_down = down.tap(row, corner / side);
        const int tap_across = across.tap(column, corner % side);
        if (tap_down < 0 || tap_across < 0) {
            continue;
        }
        const uint32_t tap = tap_down * across.taps + tap_across;
#pragma unroll
        for (int i = 0; i < Pack::width; i++) {
            if constexpr (Average) {
                sums[corner][i] += dy[i] * share;
            } else if (winners.is(i, tap)) {
                sums[corner][i] += dy[i];
            }
        }
    }
}

// Loads 2 × 2 windows at a time. One that does not exist has a gradient of zero.
template <typename Pack, bool Average, typename Winners, typename Cover>
__device__ __forceinline__ void gather(const dp_pool2d_args &args, dp_place at, int packs,
                                       const Cover &down, const Cover &across,
                                       float (&sums)[corners][Pack::width]) {
    const int rows = args.window.down.out;
    const int columns = args.window.across.out;
    const dp_place corner = {at.image, down.first, across.first, at.pack};
    const dp_patch<Pack> gradients(args.dy, rows, columns, packs, corner);
    const dp_patch<Winners> taps(args.winners, rows, columns, packs, corner);
    for (int top = 0; top < down.count; top += side) {
        for (int left = 0; left < across.count; left += side) {
            Pack dy[corners] = {};
            Winners winners[corners] = {};
#pragma unroll
            for (int i = 0; i < corners; i++) {
                if (top + i / side < down.count && left + i % side < across.count) {
                    dy[i] = gradients.load(top + i / side, left + i % side);
                    winners[i] = Average ? winners[i] : taps.load(top + i / side, left + i % side);
                }
            }
#pragma unroll
            for (int i = 0; i < corners; i++) {
                if (top + i / side < down.count && left + i % side < across.count) {
                    credit<Average>(args, down, across, top + i / side, left + i % side, dy[i],
                                    winners[i], sums);
                }
            }
        }
    }
}

template <typename Pack, bool Average, int Taps, typename Tap = uint8_t>
__global__ __launch_bounds__(block_threads,
                             4) void spread_gradients(const __grid_constant__ dp_pool2d_args args,
                                                      const dp_places cells) {
    const dp_window &window = args.window;
    const dp_place at = cells.of(dp_flat_index());
    const cover<Taps> down(window.down, at.row);
    const cover<Taps> across(window.across, at.column);
    const dp_place corner = {at.image, down.input, across.input, at.pack};
    dp_await_inputs();
    if (dp_flat_index() >= cells.count) {
        return;
    }
    const bool normalized = !Average && args.maps != nullptr;
    Pack x[corners] = {};
    if (normalized) {
        const dp_patch<Pack> inputs(args.x, window.down.in, window.across.in, cells.packs, corner);
#pragma unroll
        for (int i = 0; i < corners; i++) {
            x[i] = inputs.load(i / side, i % side);
        }
    }
    float sums[corners][Pack::width] = {};
    gather<Pack, Average, dp_winners<Tap, Pack::width>>(args, at, cells.packs, down, across, sums);
    if (normalized) {
#pragma unroll
        for (int k = 0; k < Pack::width; k++) {
            const dp_channel_map map = args.maps[at.pack * Pack::width + k];
            const dp_channel_slope slope = args.slopes[at.pack * Pack::width + k];
#pragma unroll
            for (int i = 0; i < corners; i++) {
                sums[i][k] = dp_normalize_gradient(map, slope, x[i][k], sums[i][k]);
            }
        }
    }
    const dp_patch<Pack> dx(args.dx, window.down.in, window.across.in, cells.packs, corner);
#pragma unroll
    for (int i = 0; i < corners; i++) {
        dx.store(i / side, i % side, Pack::of(sums[i]));
    }
}

bool halves(const dp_window &window, int taps) {
    return window.down.taps == taps && window.across.taps == taps && window.down.stride == side &&
           window.across.stride == side;
}

} // namespace

dp_status dp_cuda_pool2d_backward(const dp_queue *queue, const dp_pool2d_args *args) {
    const dp_window &window = args->window;
    return dp_with_pool_pack(*args, [&](auto pack) {
        using Pack = decltype(pack);
        const dp_places cells(args->images, cells_along(window.down), cells_along(window.across),
                              args->channels / Pack::width);
        auto *kernel = dp_winner_bytes(window) == 1 ? spread_gradients<Pack, false, 0>
                                                    : spread_gradients<Pack, false, 0, uint16_t>;
        if constexpr (Pack::width > 1) {
            kernel = halves(window, 2) ? spread_gradients<Pack, false, 2> : kernel;
            kernel = halves(window, 3) ? spread_gradients<Pack, false, 3> : kernel;
        }
        return dp_launch(queue, args->average ? spread_gradients<Pack, true, 0> : kernel,
                         cells.grid(block_threads), *args, cells);
    });
}
