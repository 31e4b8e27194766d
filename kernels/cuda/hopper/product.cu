#include "kernels/cuda/hopper/product.cuh"

#include <algorithm>
#include <cmath>

namespace dp_hopper {
namespace {

using map_encoder = decltype(&cuTensorMapEncodeTiled);

// The library does not link the driver, so that it loads on machines without one.
map_encoder find_map_encoder() {
    constexpr unsigned first_version = 12000;
    const char *name = "cuTensorMapEncodeTiled";
    void *function = nullptr;
#if CUDART_VERSION >= 12050
    const cudaError_t error =
        cudaGetDriverEntryPointByVersion(name, &function, first_version, cudaEnableDefault);
#else
    static_assert(CUDART_VERSION >= first_version);
    const cudaError_t error = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
    return error == cudaSuccess ? reinterpret_cast<map_encoder>(function) : nullptr;
}

int count_of(int64_t size, int64_t part) {
    return static_cast<int>(dp_blocks_for(size, part));
}

} // namespace

bool is_supported(const dp_queue *queue, const dp_linear_args *args) {
    // Within this, coordinates and counts of tiles fit an int.
    constexpr int64_t longest = int64_t{1} << 22;
    return queue->hopper_code && queue->processors >= cluster_blocks && args->type == DP_BF16 &&
           args->in % 8 == 0 && args->out % 8 == 0 &&
           std::min({args->rows, args->in, args->out}) > 0 &&
           std::max({args->rows, args->in, args->out}) <= longest;
}

tiling cut_into_tiles(const dp_queue *queue, int64_t rows, int64_t columns, int64_t depth,
                      int width) {
    tiling tiles = {};
    tiles.rows = static_cast<int>(rows);
    tiles.columns = static_cast<int>(columns);
    tiles.depth_boxes = count_of(depth, box_side);
    tiles.width = width;
    tiles.patch_rows = count_of(rows, patch_height);
    tiles.patch_columns = count_of(columns, width);
    tiles.rounds = count_of(tiles.patches(), queue->processors / cluster_blocks);
    tiles.clusters = count_of(tiles.patches(), tiles.rounds);
    // The patches of one round read the least when they form a square.
    const double side = std::sqrt(static_cast<double>(tiles.clusters) * width / patch_height);
    tiles.band = std::max(1, static_cast<int>(std::lround(side)));
    return tiles;
}

tiling result_tiling(const dp_queue *queue, const dp_linear_args *args, int width) {
    return args->product == DP_LINEAR_FORWARD
               ? cut_into_tiles(queue, args->rows, args->out, args->in, width)
               : cut_into_tiles(queue, args->rows, args->in, args->out, width);
}

dp_status map_result_operands(const dp_linear_args *args, product *work) {
    const bool forward = args->product == DP_LINEAR_FORWARD;
    DP_TRY(map_matrix(forward ? args->x : args->dy, args->rows, forward ? args->in : args->out,
                      box_side, &work->a));
    return map_matrix(args->weight, args->out, args->in, box_side, &work->b);
}

double tile_cycles(const tiling &tiles) {
    // Narrow tiles wait for shared memory, which each stage enters once and leaves for both
    // warpgroups at 128 bytes a cycle. Wide ones wait for the tensor cores.
    const int shared_cycles = 2 * tile_rows + 3 * tiles.width;
    const int tensor_cycles = 4 * tiles.width;
    return static_cast<double>(tiles.depth_boxes) * std::max(shared_cycles, tensor_cycles);
}

double memory_cycles(const dp_queue *queue, int blocks, double bytes) {
    // Bytes a cycle for each multiprocessor: when all compete, and when few do.
    constexpr double shared = 12;
    constexpr double alone = 30;
    return bytes / std::min(shared * queue->processors, alone * blocks);
}

bool beats_library(const dp_queue *queue, const tiling &tiles, double cycles, int passes,
                   double bytes) {
    constexpr double products_a_cycle = 0.85 * 2048; // what it reaches of a multiprocessor's peak
    constexpr double launch_cycles = 2500;
    // Where most of the GPU would idle, latency decides, and these estimates say nothing.
    if (tiles.blocks() * 3 < queue->processors) {
        return false;
    }
    const double products = tiles.elements() * tiles.depth_boxes * box_side;
    return cycles <= products / (products_a_cycle * queue->processors) +
                         (1 + passes) * launch_cycles +
                         memory_cycles(queue, queue->processors, bytes);
}

dp_status map_array(const void *array, std::initializer_list<int64_t> sizes,
                    std::initializer_list<int> box, CUtensorMap *map,
                    std::initializer_list<int64_t> outer_strides) {
    static const map_encoder encode = find_map_encoder();
    if (encode == nullptr) {
        return DP_FAIL(DP_ERROR_DEVICE, "the CUDA driver lacks cuTensorMapEncodeTiled");
    }
    constexpr int most = 4;
    const cuuint32_t steps[most] = {1, 1, 1, 1};
    cuuint64_t lengths[most] = {};
    cuuint64_t strides[most] = {};
    cuuint32_t box_lengths[most] = {};
    std::copy(sizes.begin(), sizes.end(), lengths);
    std::copy(box.begin(), box.end(), box_lengths);
    for (size_t i = 0; i < sizes.size(); i++) {
        strides[i] = lengths[i] * (i > 0 ? strides[i - 1] : sizeof(uint16_t));
    }
    std::transform(outer_strides.begin(), outer_strides.end(), strides,
                   [](int64_t stride) { return stride * sizeof(uint16_t); });
    const CUresult result =
        encode(map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, static_cast<cuuint32_t>(sizes.size()),
               const_cast<void *>(array), lengths, strides, box_lengths, steps,
               CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
               CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result != CUDA_SUCCESS) {
        return DP_FAIL(DP_ERROR_DEVICE,
                       "cannot map %llu rows of %llu elements: CUDA driver error %d",
                       static_cast<unsigned long long>(lengths[1]),
                       static_cast<unsigned long long>(lengths[0]), static_cast<int>(result));
    }
    return DP_OK;
}

dp_status map_matrix(const void *matrix, int64_t rows, int64_t columns, int box_rows,
                     CUtensorMap *map) {
    return map_array(matrix, {columns, rows}, {box_side, box_rows}, map);
}

} // namespace dp_hopper
