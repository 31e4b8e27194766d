// A warp takes one query of one head. Its lanes score a key each, and then sum an element each.
#include "kernels/cuda/small/attention.h"

#include "kernels/cuda/reduce.cuh"

#include <cuda_bf16.h>

namespace {

constexpr int block_warps = 4;
constexpr int block_threads = block_warps * dp_warp;
constexpr int lane_elements = 4; // of the widest head

template <typename T> struct head_view {
    const T *start;
    int64_t stride;

    __device__ __forceinline__ head_view(const dp_attention_operand &operand, int64_t row,
                                         int64_t head)
        : start(static_cast<const T *>(operand.data) + dp_attention_offset(&operand, row, 0, head)),
          stride(operand.position_stride) {
    }

    __device__ __forceinline__ float at(int64_t position, int element) const {
        return static_cast<float>(start[position * stride + element]);
    }
};

template <typename T>
__device__ __forceinline__ float dot(const head_view<T> &q, int64_t query, const head_view<T> &k,
                                     int64_t key, int size) {
    float sum = 0;
#pragma unroll 16
    for (int i = 0; i < size; i++) {
        sum = fmaf(q.at(query, i), k.at(key, i), sum);
    }
    return sum;
}

// Adds the values of `count` keys from `first` on, each with the weight that its lane has.
template <typename T>
__device__ __forceinline__ float add_values(float sum, float weight, const head_view<T> &v,
                                            int64_t first, int count, int element) {
#pragma unroll 16
    for (int i = 0; i < count; i++) {
        sum = fmaf(__shfl_sync(0xFFFFFFFFU, weight, i), v.at(first + i, element), sum);
    }
    return sum;
}

template <typename T>
__global__ void __launch_bounds__(block_threads, 1)
    attend(const __grid_constant__ dp_attention_args args) {
    const int lane = static_cast<int>(threadIdx.x) % dp_warp;
    const int64_t line = int64_t{blockIdx.x} * block_warps + threadIdx.x / dp_warp;
    const int64_t query = line % args.queries;
    const int64_t head = line / args.queries % args.heads;
    const int64_t row = line / args.queries / args.heads;
    const int size = static_cast<int>(args.head_size);
    const head_view<T> q(args.q, row, head);
    const head_view<T> k(args.k, row, head / (args.heads / args.key_heads));
    const head_view<T> v(args.v, row, head / (args.heads / args.key_heads));
    dp_await_inputs();
    if (row >= args.batch) {
        return;
    }
    const int64_t key_count = dp_attention_key_count(&args, row);
    const int64_t end = args.causal && query < key_count ? query + 1 : key_count;
    float largest = -INFINITY;
    float total = 0; // of exp(score - largest)
    float out[lane_elements] = {};
    for (int64_t first = 0; first < end; first += dp_warp) {
        const int count = static_cast<int>(end - first < dp_warp ? end - first : dp_warp);
        const int64_t key = first + min(lane, count - 1);
        const float product = dot(q, query, k, key, size) * args.scale;
        const bool seen = lane < count && dp_attention_sees(&args, row, head, query, key);
        const float score = seen ? product : -INFINITY;
        const float top = dp_team_reduce<dp_warp>(fmaxf(score, largest),
                                                  [](float a, float b) { return fmaxf(a, b); });
        const float shift = top == -INFINITY ? 0 : top;
        const float shrink = expf(largest - shift);
        const float weight = expf(score - shift);
        largest = top;
        total = total * shrink + dp_team_sum<dp_warp>(weight);
#pragma unroll
        for (int i = 0; i < lane_elements; i++) {
            if (i * dp_warp < size) {
                out[i] = add_values(out[i] * shrink, weight, v, first, count,
                                    min(i * dp_warp + lane, size - 1));
            }
        }
    }
    if (lane == 0) {
        args.log_sums[line] = total == 0 ? INFINITY : largest + logf(total);
    }
    T *result = static_cast<T *>(args.out.data) + dp_attention_offset(&args.out, row, query, head);
#pragma unroll
    for (int i = 0; i < lane_elements; i++) {
        if (i * dp_warp + lane < size) {
            result[i * dp_warp + lane] = static_cast<T>(out[i] * (total == 0 ? 0 : 1 / total));
        }
    }
}

int64_t lines_of(const dp_attention_args *args) {
    return args->batch * args->heads * args->queries;
}

} // namespace

// Every query reads all the keys again, which tiles would share.
bool dp_small_attention_accepts(const dp_queue *queue, const dp_attention_args *args) {
    const double products =
        static_cast<double>(lines_of(args)) * static_cast<double>(args->keys * args->head_size);
    return args->dropout.probability == 0 && args->head_size <= int64_t{lane_elements} * dp_warp &&
           products > 0 && products <= 0x1p16 * queue->processors;
}

dp_status dp_small_attention_forward(const dp_queue *queue, const dp_attention_args *args) {
    const dp_grid grid = {dim3(static_cast<unsigned>(dp_blocks_for(lines_of(args), block_warps))),
                          dim3(block_threads)};
    return dp_launch(queue, args->type == DP_F32 ? attend<float> : attend<__nv_bfloat16>, grid,
                     *args);
}
