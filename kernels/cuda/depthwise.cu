// Depthwise convolution's output and its input's gradient. Each is a sum over sources into targets,
// and they differ only in which tap joins a source to a target.
#include "kernels/cuda/depthwise.cuh"

using namespace dp_depthwise;

namespace {

// From x to y.
template <typename Axis> struct forwards {
    static constexpr int sources = Axis::inputs;
    static constexpr int targets = Axis::outputs;

    static __host__ __device__ int tiles(dp_axis axis) {
        return Axis::tiles(axis);
    }

    static __device__ int2 sizes(dp_axis axis) {
        return {axis.in, axis.out};
    }

    static __device__ int first_target(dp_axis /*axis*/, int tile) {
        return tile * targets;
    }

    static __device__ int first_source(dp_axis axis, int tile, int round) {
        return Axis::first_input(axis, tile, round);
    }

    static __device__ constexpr int tap(int source, int target) {
        return source - target * Axis::stride;
    }
};

// From dy to dx. A tile starts where a window does, so the same taps meet its targets every time.
template <typename Axis> struct backwards {
    static constexpr int earlier = (Axis::taps - 1) / Axis::stride; // windows that reach the tile
    static constexpr int sources = Axis::outputs + earlier;
    static constexpr int targets = Axis::outputs * Axis::stride;

    static __host__ __device__ int tiles(dp_axis axis) {
        return (axis.in + axis.padding % Axis::stride + targets - 1) / targets;
    }

    static __device__ int2 sizes(dp_axis axis) {
        return {axis.out, axis.in};
    }

    static __device__ int first_target(dp_axis axis, int tile) {
        return tile * targets - axis.padding % Axis::stride;
    }

    // Outside dy if no window has this round's tap on the target.
    static __device__ int first_source(dp_axis axis, int tile, int round) {
        const int origin = first_target(axis, tile) + axis.padding - round * axis.dilation;
        const int stride = Axis::stride_of(axis);
        return origin % stride == 0 ? origin / stride - earlier : -sources;
    }

    static __device__ constexpr int tap(int source, int target) {
        return target - (source - earlier) * Axis::stride;
    }
};

struct job {
    dp_window window;
    dp_places tiles;
    const float *filters; // [taps, channels]
    const void *source;
    void *target;
    bool accumulate;
};

// Adds one round's taps, the first of which is `first_tap`.
template <typename Tiling, typename Down, typename Across, typename Sums>
__device__ __forceinline__ void add_taps(const job &work, dp_place corner, int first_tap,
                                         Sums &sums) {
    using Pack = typename Tiling::pack;
    using Filter = dp_pack_of<DP_F32, Pack::width>;
    constexpr int taps_down = Tiling::down::taps;
    constexpr int taps_across = Tiling::across::taps;
    const dp_patch<Pack> from(work.source, Down::sizes(work.window.down).x,
                              Across::sizes(work.window.across).x, work.tiles.packs, corner);
    Pack loaded[Down::sources][Across::sources];
    Filter filters[taps_down * taps_across];
#pragma unroll
    for (int i = 0; i < Down::sources * Across::sources; i++) {
        const int row = i / Across::sources;
        const int column = i % Across::sources;
        loaded[row][column] = from.load(row, column);
    }
#pragma unroll
    for (int tap = 0; tap < taps_down * taps_across; tap++) {
        filters[tap] =
            Filter::load(work.filters, (first_tap + tap) * work.tiles.packs + corner.pack);
    }
#pragma unroll
    for (int i = 0; i < Down::sources * Across::sources; i++) {
        const int row = i / Across::sources;
        const int column = i % Across::sources;
#pragma unroll
        for (int target = 0; target < Down::targets * Across::targets; target++) {
            const int down = Down::tap(row, target / Across::targets);
            const int across = Across::tap(column, target % Across::targets);
            if (down >= 0 && down < taps_down && across >= 0 && across < taps_across) {
#pragma unroll
                for (int k = 0; k < Pack::width; k++) {
                    sums[target][k] =
                        fmaf(loaded[row][column][k], filters[down * taps_across + across][k],
                             sums[target][k]);
                }
            }
        }
    }
}

constexpr int block_threads = 128;
constexpr int tile_rows = 4;

template <typename Tiling, template <typename> class Way>
__global__ __launch_bounds__(block_threads, 3) void convolve(const __grid_constant__ job work) {
    using Pack = typename Tiling::pack;
    using Down = Way<typename Tiling::down>;
    using Across = Way<typename Tiling::across>;
    const dp_axis &down = work.window.down;
    const dp_axis &across = work.window.across;
    const dp_place at = work.tiles.of(dp_flat_index());
    dp_await_inputs();
    if (dp_flat_index() >= work.tiles.count) {
        return;
    }
    float sums[Down::targets * Across::targets][Pack::width] = {};
    for (int row = 0; row < Tiling::down::rounds(down); row++) {
        const int top = Down::first_source(down, at.row, row);
        for (int column = 0; top > -Down::sources && column < Tiling::across::rounds(across);
             column++) {
            const int left = Across::first_source(across, at.column, column);
            add_taps<Tiling, Down, Across>(work, {at.image, top, left, at.pack},
                                           row * across.taps + column, sums);
        }
    }
    const dp_patch<Pack> to(work.target, Down::sizes(down).y, Across::sizes(across).y,
                            work.tiles.packs,
                            {at.image, Down::first_target(down, at.row),
                             Across::first_target(across, at.column), at.pack});
    if (work.accumulate) {
#pragma unroll
        for (int target = 0; target < Down::targets * Across::targets; target++) {
            const Pack before = to.load(target / Across::targets, target % Across::targets);
#pragma unroll
            for (int k = 0; k < Pack::width; k++) {
                sums[target][k] += before[k];
            }
        }
    }
#pragma unroll
    for (int target = 0; target < Down::targets * Across::targets; target++) {
        to.store(target / Across::targets, target % Across::targets, Pack::of(sums[target]));
    }
}

// Puts a tap's channels side by side, as an image has them.
__global__ void spread_filters(const dp_conv2d_shape shape, const void *weight, float *filters) {
    const int64_t taps = dp_window_taps(shape.window);
    dp_await_inputs();
    DP_GRID_LOOP (i, taps * shape.in) {
        filters[i] = dp_load(weight, shape.type, i % shape.in * taps + i / shape.in);
    }
}

template <template <typename> class Way>
dp_status run(const dp_queue *queue, const dp_conv2d_args &args, const void *source, void *target,
              bool accumulate) {
    const dp_conv2d_shape &shape = args.shape;
    auto *filters = static_cast<float *>(args.scratch);
    DP_TRY(dp_launch(queue, spread_filters, dp_loop_grid(queue, dp_conv2d_weights(&shape)), shape,
                     args.weight, filters));
    return with_tiling<tile_rows>(shape, [&](auto tiling) {
        using Tiling = decltype(tiling);
        const dp_places tiles(shape.images, Way<typename Tiling::down>::tiles(shape.window.down),
                              Way<typename Tiling::across>::tiles(shape.window.across),
                              shape.in / Tiling::pack::width);
        return dp_launch(queue, convolve<Tiling, Way>, tiles.grid(block_threads),
                         job{shape.window, tiles, filters, source, target, accumulate});
    });
}

} // namespace

dp_status dp_depthwise_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    return run<forwards>(queue, *args, args->x, args->y, false);
}

dp_status dp_depthwise_input_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    return run<backwards>(queue, *args, args->dy, args->dx, args->accumulate_dx);
}
