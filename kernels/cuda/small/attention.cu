// A warp takes one query, and a block's warps share a tile of their head's keys and values. The
// lanes score a key each, and then sum an element each.
#include "kernels/cuda/small/attention.h"

#include "kernels/cuda/reduce.cuh"

#include <cuda_bf16.h>

namespace {

constexpr int block_warps = 8;
constexpr int block_threads = block_warps * dp_warp;
constexpr int tile_keys = dp_warp;
constexpr int widest_head = 128;

// A line has `Parts` elements for each lane, and zeros beyond the head's.
template <int Parts> struct alignas(16) tiles {
    static constexpr int width = Parts * dp_warp;
    float q[block_warps][width];
    float k[tile_keys][width + 4]; // so that the lanes' lines start in different banks
    float v[tile_keys][width];
    float weights[block_warps][tile_keys];
};

// This lane's elements of one position, or zeros.
template <typename T, int Parts> struct line_part {
    float at[Parts];

    __device__ __forceinline__ void load(const dp_attention_operand &operand, int64_t offset,
                                         int size, bool exists) {
#pragma unroll
        for (int i = 0; i < Parts; i++) {
            const int element = i * dp_warp + static_cast<int>(threadIdx.x) % dp_warp;
            const T *source = static_cast<const T *>(operand.data) + offset + element;
            at[i] = exists && element < size ? static_cast<float>(*source) : 0;
        }
    }

    __device__ __forceinline__ void store(float *line) const {
#pragma unroll
        for (int i = 0; i < Parts; i++) {
            line[i * dp_warp + threadIdx.x % dp_warp] = at[i];
        }
    }
};

template <int Width> __device__ __forceinline__ float dot(const float *a, const float *b) {
    float4 sums = {};
#pragma unroll
    for (int i = 0; i < Width / 4; i++) {
        const float4 x = reinterpret_cast<const float4 *>(a)[i];
        const float4 y = reinterpret_cast<const float4 *>(b)[i];
        sums = {fmaf(x.x, y.x, sums.x), fmaf(x.y, y.y, sums.y), fmaf(x.z, y.z, sums.z),
                fmaf(x.w, y.w, sums.w)};
    }
    return (sums.x + sums.y) + (sums.z + sums.w);
}

// A softmax that takes its scores a tile at a time, and the values' sum under it.
template <int Parts> struct running_sum {
    float largest = -INFINITY;
    float total = 0; // of exp(score - largest)
    float out[Parts] = {};

    // Only `count` keys are read, since a later one's value may be infinite.
    __device__ __forceinline__ void add(tiles<Parts> &shared, float score, int count) {
        const int lane = static_cast<int>(threadIdx.x) % dp_warp;
        float *weights = shared.weights[threadIdx.x / dp_warp];
        const float top = dp_team_reduce<dp_warp>(fmaxf(score, largest),
                                                  [](float a, float b) { return fmaxf(a, b); });
        const float shift = top == -INFINITY ? 0 : top;
        const float shrink = expf(largest - shift);
        const float weight = expf(score - shift);
        weights[lane] = weight;
        largest = top;
        total = total * shrink + dp_team_sum<dp_warp>(weight);
        __syncwarp();
#pragma unroll
        for (float &sum : out) {
            sum *= shrink;
        }
#pragma unroll 8
        for (int key = 0; key < count; key++) {
#pragma unroll
            for (int i = 0; i < Parts; i++) {
                out[i] = fmaf(weights[key], shared.v[key][i * dp_warp + lane], out[i]);
            }
        }
    }
};

// The grid is [queries / block_warps, heads, rows].
template <typename T, int Parts>
__global__ void __launch_bounds__(block_threads)
    attend(const __grid_constant__ dp_attention_args args) {
    constexpr int warp_keys = tile_keys / block_warps;
    __shared__ tiles<Parts> shared;
    const int lane = static_cast<int>(threadIdx.x) % dp_warp;
    const int warp = static_cast<int>(threadIdx.x) / dp_warp;
    const int first_query = static_cast<int>(blockIdx.x) * block_warps;
    const int query = min(first_query + warp, static_cast<int>(args.queries) - 1);
    const int head = static_cast<int>(blockIdx.y);
    const int key_head = head / static_cast<int>(args.heads / args.key_heads);
    const int64_t row = blockIdx.z;
    const int size = static_cast<int>(args.head_size);
    dp_await_inputs();
    line_part<T, Parts> q;
    q.load(args.q, dp_attention_offset(&args.q, row, query, head), size, true);
    const int keys = static_cast<int>(dp_attention_key_count(&args, row));
    const int block_end = args.causal ? min(keys, first_query + block_warps) : keys;
    const int own_end = args.causal ? min(keys, query + 1) : keys;
    running_sum<Parts> sum;
    for (int first = 0; first < block_end; first += tile_keys) {
        line_part<T, Parts> k[warp_keys];
        line_part<T, Parts> v[warp_keys];
#pragma unroll
        for (int i = 0; i < warp_keys; i++) {
            const int key = first + i * block_warps + warp;
            k[i].load(args.k, dp_attention_offset(&args.k, row, key, key_head), size, key < keys);
            v[i].load(args.v, dp_attention_offset(&args.v, row, key, key_head), size, key < keys);
        }
        const bool seen =
            first + lane < own_end && dp_attention_sees(&args, row, head, query, first + lane);
        __syncthreads();
        q.store(shared.q[warp]);
#pragma unroll
        for (int i = 0; i < warp_keys; i++) {
            k[i].store(shared.k[i * block_warps + warp]);
            v[i].store(shared.v[i * block_warps + warp]);
        }
        __syncthreads();
        const float score = dot<tiles<Parts>::width>(shared.q[warp], shared.k[lane]) * args.scale;
        sum.add(shared, seen ? score : -INFINITY, min(own_end - first, tile_keys));
    }
    if (query != first_query + warp) {
        return;
    }
    if (lane == 0) {
        args.log_sums[(row * args.heads + head) * args.queries + query] =
            sum.total == 0 ? INFINITY : sum.largest + logf(sum.total);
    }
    T *result = static_cast<T *>(args.out.data) + dp_attention_offset(&args.out, row, query, head);
    const float scale = sum.total == 0 ? 0 : 1 / sum.total;
#pragma unroll
    for (int i = 0; i < Parts; i++) {
        if (i * dp_warp + lane < size) {
            result[i * dp_warp + lane] = static_cast<T>(sum.out[i] * scale);
        }
    }
}

template <typename T> auto kernel_for(int64_t head_size) {
    if (head_size <= dp_warp) {
        return attend<T, 1>;
    }
    return head_size <= int64_t{2} * dp_warp ? attend<T, 2> : attend<T, widest_head / dp_warp>;
}

} // namespace

// Beyond so many products, the portable kernel's larger tiles fill the GPU too.
bool dp_small_attention_accepts(const dp_queue *queue, const dp_attention_args *args) {
    constexpr int64_t most_blocks = 65535; // along y and z
    const double products =
        static_cast<double>(args->batch * args->heads) *
        static_cast<double>(dp_blocks_for(args->queries, block_warps) * block_warps) *
        static_cast<double>(dp_blocks_for(args->keys, tile_keys) * tile_keys) *
        static_cast<double>(dp_blocks_for(args->head_size, dp_warp) * dp_warp);
    return args->dropout.probability == 0 && args->head_size <= widest_head &&
           args->batch <= most_blocks && args->heads <= most_blocks && products > 0 &&
           products <= 0x1p18 * queue->processors;
}

dp_status dp_small_attention_forward(const dp_queue *queue, const dp_attention_args *args) {
    const dim3 blocks(static_cast<unsigned>(dp_blocks_for(args->queries, block_warps)),
                      static_cast<unsigned>(args->heads), static_cast<unsigned>(args->batch));
    const auto kernel = args->type == DP_F32 ? kernel_for<float>(args->head_size)
                                             : kernel_for<__nv_bfloat16>(args->head_size);
    return dp_launch(queue, kernel, {blocks, dim3(block_threads)}, *args);
}
