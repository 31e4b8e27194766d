// The output and the input's gradient, which is a convolution of dy with the taps reversed. A block
// keeps the weights of 64 result channels in shared memory, as the rows of its products, and a
// tile's pixels are their columns. Two warpgroups take tiles in turn: one multiplies while the
// other stores.
#include "kernels/cuda/hopper/conv3x3.h"

#include "kernels/cuda/hopper/conv3x3_result.cuh"

#include <algorithm>

namespace dp_hopper {

constexpr int all_taps = taps_along * taps_along;
constexpr int most_depth_boxes = 2;

// Shared memory holds the weights as [box of depth, tap], a box for each warpgroup to turn its
// result in, a ring of strips, and the barriers.
class conv3x3_memory {
  public:
    int depth_boxes;
    int stages;

    __host__ __device__ explicit conv3x3_memory(int depth)
        : depth_boxes((depth + box_side - 1) / box_side),
          stages(depth_boxes == 1 ? 2 * taps_along : taps_along) {
    }

    __host__ __device__ int weight_bytes() const {
        return depth_boxes * all_taps * box_bytes;
    }

    __host__ __device__ int barriers_start() const {
        return weight_bytes() + 2 * box_bytes + stages * strip_bytes;
    }

    int bytes() const {
        return barriers_start() + (2 * stages + 3) * barrier_bytes;
    }

    static DP_INLINE uint32_t weights(int box, int tap) {
        return shared_base() + (box * all_taps + tap) * box_bytes;
    }

    DP_INLINE uint32_t turning_box(int group) const {
        return weights(depth_boxes, group);
    }

    DP_INLINE uint32_t strip(int stage) const {
        return turning_box(2) + stage * strip_bytes;
    }

    DP_INLINE uint32_t filled(int stage) const {
        return shared_base() + barriers_start() + stage * barrier_bytes;
    }

    DP_INLINE uint32_t released(int stage) const {
        return filled(stages + stage);
    }

    // A warpgroup may not wait for its strips before the other has seen the last of its own, or it
    // could take an earlier phase of the barrier for the one that it needs.
    DP_INLINE uint32_t may_start(int group) const {
        return filled(2 * stages + group);
    }

    DP_INLINE uint32_t weights_filled() const {
        return may_start(2);
    }

    DP_INLINE void create_barriers() const {
        for (int stage = 0; stage < stages; stage++) {
            barrier_create(filled(stage), 1);
            barrier_create(released(stage), group_warps);
        }
        barrier_create(may_start(0), group_warps);
        barrier_create(may_start(1), group_warps);
        barrier_create(weights_filled(), 1);
    }
};

template <bool Backward>
DP_INLINE void load_operands(const conv3x3_job &job, const conv3x3_memory &shared) {
    barrier_expect(shared.weights_filled(), shared.weight_bytes());
    for (int i = 0; i < shared.depth_boxes * all_taps; i++) {
        const int depth = i / all_taps * box_side;
        const int tap = i % all_taps;
        const int4 at = Backward ? int4{first_result_channel(), all_taps - 1 - tap, depth, 0}
                                 : int4{depth, tap, first_result_channel(), 0};
        load_array_box(conv3x3_memory::weights(0, i), job.weight, at, shared.weights_filled());
    }
    ring_cursor cursor;
    for (int64_t tile = blockIdx.x; tile < job.tiles.count; tile += gridDim.x) {
        const dp_place at = job.tiles.of_pixel(tile, 0);
        for (int i = 0; i < shared.depth_boxes * taps_along; i++, cursor.advance(shared.stages)) {
            barrier_wait(shared.released(cursor.stage), cursor.parity ^ 1);
            barrier_expect(shared.filled(cursor.stage), strip_bytes);
            load_array_box(shared.strip(cursor.stage), job.source,
                           {i / taps_along * box_side,
                            at.column * image_tile_columns - job.padding.x + i % taps_along,
                            at.row * image_tile_rows - job.padding.y, static_cast<int>(at.image)},
                           shared.filled(cursor.stage));
        }
    }
}

template <bool Backward>
DP_INLINE void multiply_tile(const conv3x3_job &job, const conv3x3_memory &shared, int group,
                             ring_cursor &cursor, float (&products)[image_tile_pixels / 2]) {
    constexpr summed way = Backward ? summed::down_columns : summed::along_rows;
    int previous = 0;
#pragma unroll 1
    for (int i = 0; i < shared.depth_boxes * taps_along; i++, cursor.advance(shared.stages)) {
        const int box = i / taps_along;
        const int depth = min(job.depth - box * box_side, box_side);
        barrier_wait(shared.filled(cursor.stage), cursor.parity);
#pragma unroll 1
        for (int step = 0; step * step_depth < depth; step++) {
            open_batch();
#pragma unroll
            for (int row = 0; row < taps_along; row++) {
                start_step<image_tile_pixels, way, summed::along_rows>(
                    products,
                    describe<way>(conv3x3_memory::weights(box, row * taps_along + i % taps_along),
                                  step),
                    describe<summed::along_rows>(shared.strip(cursor.stage) + row * strip_row_bytes,
                                                 step),
                    i + step + row);
            }
            close_batch();
            await_batches<1>();
            if (i > 0 && step == 0) {
                warp_arrive(shared.released(previous));
            }
        }
        previous = cursor.stage;
    }
    warp_arrive(shared.may_start(1 - group));
    await_batches<0>();
    pin(products);
    warp_arrive(shared.released(previous));
}

template <bool Backward>
DP_INLINE void compute_tiles(const conv3x3_job &job, const conv3x3_memory &shared, int group) {
    float products[image_tile_pixels / 2] = {};
    pack_sums sums[1] = {};
    int count = 0;
    ring_cursor cursor;
    uint32_t turn = group == 0 ? 1 : 0;
    barrier_wait(shared.weights_filled(), 0);
    for (int64_t tile = blockIdx.x + group * gridDim.x; tile < job.tiles.count;
         tile += 2 * gridDim.x, turn ^= 1) {
        const thread_packs own(job, job.tiles.of_pixel(tile, 0));
        if constexpr (Backward) {
            prefetch_operands(job.to, own);
        }
        for (int i = 0; tile != blockIdx.x && i < shared.depth_boxes * taps_along; i++) {
            cursor.advance(shared.stages); // past the other warpgroup's strips
        }
        barrier_wait(shared.may_start(group), turn);
        multiply_tile<Backward>(job, shared, group, cursor, products);
        if (!Backward && (job.bias != nullptr || job.relu)) {
            add_bias(job, products);
        }
        count +=
            store_tile<Backward>(job.to, own, shared.turning_box(group), group, products, sums[0]);
    }
    store_sums(job.to, {blockIdx.x, first_result_channel(), job.result.channels}, sums,
               static_cast<float>(count),
               [&](int warp) { return shared.turning_box(0) + warp * (box_bytes / group_warps); });
}

constexpr int conv3x3_threads = (multiplying_warps + 1) * warp_threads;

template <bool Backward>
__global__ void __launch_bounds__(conv3x3_threads, 1)
    conv3x3_kernel(const __grid_constant__ conv3x3_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const conv3x3_memory shared(job.depth);
    const int warp = warp_index();
    if (warp == 0 && is_elected()) {
        prefetch_map(job.source);
        prefetch_map(job.weight);
        shared.create_barriers();
    }
    barriers_publish();
    dp_await_inputs();
    if (warp < multiplying_warps) {
        compute_tiles<Backward>(job, shared, warp / group_warps);
    } else if (is_elected()) {
        load_operands<Backward>(job, shared);
    }
#endif
}

namespace {

double share_used(int size, int unit) {
    return static_cast<double>(size) / static_cast<double>(dp_blocks_for(size, unit) * unit);
}

template <bool Backward> dp_status run(const dp_queue *queue, const dp_conv2d_args &args) {
    const dp_conv2d_shape &shape = args.shape;
    const image_sizes source = Backward ? image_sizes::of_y(shape) : image_sizes::of_x(shape);
    const image_sizes result = Backward ? image_sizes::of_x(shape) : image_sizes::of_y(shape);
    const auto padding = [](dp_axis axis) {
        return Backward ? taps_along - 1 - axis.padding : axis.padding;
    };
    conv3x3_job job = {{},
                       {},
                       result.tiles(),
                       result,
                       source.channels,
                       {padding(shape.window.across), padding(shape.window.down)},
                       args.bias,
                       args.relu,
                       Backward ? destination::of_dx(args) : destination::of_y(args)};
    DP_TRY(source.map(Backward ? args.dy : args.x, strip_rows, &job.source));
    DP_TRY(map_array(args.weight, {shape.in, all_taps, shape.out, 1}, {box_side, 1, box_side, 1},
                     &job.weight));
    const dim3 blocks(static_cast<unsigned>(dp_conv3x3_parts(queue, &shape, Backward)),
                      static_cast<unsigned>(result.boxes()));
    return dp_launch(
        queue, conv3x3_kernel<Backward>,
        {blocks, dim3(conv3x3_threads), static_cast<size_t>(conv3x3_memory(job.depth).bytes())},
        job);
}

} // namespace
} // namespace dp_hopper

using namespace dp_hopper;

// cuDNN is at its best on wide layers of whole boxes. Small images would leave the tiles half
// empty.
bool dp_conv3x3_accepts(const dp_queue *queue, const dp_conv2d_shape *shape) {
    constexpr int most_channels = 16 * box_side;
    const auto fits = [](dp_axis axis) {
        return axis.taps == taps_along && axis.stride == 1 && axis.dilation == 1 &&
               axis.padding < taps_along;
    };
    const dp_window &window = shape->window;
    const bool suits_cudnn = shape->in % box_side == 0 && shape->out % box_side == 0 &&
                             std::min(shape->in, shape->out) > box_side;
    const double filling = share_used(window.down.out, image_tile_rows) *
                           share_used(window.across.out, image_tile_columns);
    return queue->hopper_code && shape->type == DP_BF16 && shape->groups == 1 &&
           fits(window.down) && fits(window.across) && shape->in % pack::width == 0 &&
           shape->out % pack::width == 0 && std::max(shape->in, shape->out) <= most_channels &&
           shape->images > 0 && shape->images <= INT32_MAX && filling > 0.6 && !suits_cudnn;
}

int64_t dp_conv3x3_parts(const dp_queue *queue, const dp_conv2d_shape *shape, bool of_dx) {
    const image_sizes result = of_dx ? image_sizes::of_x(*shape) : image_sizes::of_y(*shape);
    const int depth = of_dx ? shape->out : shape->in;
    return depth <= most_depth_boxes * box_side
               ? std::clamp<int64_t>(queue->processors / result.boxes(), 1, result.tiles().count)
               : 0;
}

dp_status dp_conv3x3_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    return run<false>(queue, *args);
}

dp_status dp_conv3x3_input_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    return run<true>(queue, *args);
}
