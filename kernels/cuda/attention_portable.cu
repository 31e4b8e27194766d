// A block works on square tiles, of which each thread holds a patch. It writes 64 positions by 64
// elements of one head, so a wider head's scores are computed once for each 64. Backward has one
// kernel for the queries and one for the keys and values, so that no two blocks add to one place.
#include "kernels/cuda/attention_portable.h"

#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/reduce.cuh"

namespace {

constexpr int side = 64;
constexpr int across = 16; // threads, each way
constexpr int span = side / across;
static_assert(across * across == dp_block_threads && span == 4);

using tile = float[side][side + 1]; // the padding keeps a column in different banks

struct patch {
    float at[span][span];
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared.
#define DP_EACH_OF_PATCH(index) _Pragma("unroll") for (int index = 0; (index) < span; (index)++)

// A patch's columns are neighbours, so that a row of it has one quad of dropout's words.
__device__ __forceinline__ int row_of(int i) {
    return static_cast<int>(threadIdx.x) / across * span + i;
}

__device__ __forceinline__ int column_of(int j) {
    return static_cast<int>(threadIdx.x) % across * span + j;
}

template <typename Combine>
__device__ __forceinline__ float along_row(float value, Combine combine) {
#pragma unroll
    for (int distance = across / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(0xFFFFFFFFU, value, distance));
    }
    return value;
}

// One head of one row. What lies beyond it reads as zero, and is not written.
struct matrix {
    void *data;
    dp_dtype type;
    int64_t start;
    int64_t stride;
    int64_t positions;
    int64_t size;

    __device__ __forceinline__ void load(tile &to, int64_t position, int64_t element) const {
        const int column = static_cast<int>(threadIdx.x) % side;
        for (int row = static_cast<int>(threadIdx.x) / side; row < side;
             row += dp_block_threads / side) {
            to[row][column] =
                position + row < positions && element + column < size
                    ? dp_load(data, type, start + (position + row) * stride + element + column)
                    : 0;
        }
    }

    __device__ __forceinline__ void store(const patch &from, int64_t position,
                                          int64_t element) const {
        DP_EACH_OF_PATCH (i) {
            DP_EACH_OF_PATCH (j) {
                const int64_t row = position + row_of(i);
                const int64_t column = element + column_of(j);
                if (data != nullptr && row < positions && column < size) {
                    dp_store(data, type, start + row * stride + column, from.at[i][j]);
                }
            }
        }
    }
};

// Where a block works, and its shared memory. All its threads call the methods.
struct block {
    const dp_attention_args &args;
    tile &left;
    tile &right;
    int64_t element;
    int64_t position;
    int64_t row;
    int64_t head; // of the queries
    int64_t key_head;
    int64_t key_count;

    __device__ __forceinline__ matrix view(const dp_attention_operand &operand, void *data,
                                           int64_t index, int64_t positions) const {
        return {data,
                args.type,
                dp_attention_offset(&operand, row, 0, index),
                operand.position_stride,
                positions,
                args.head_size};
    }

    __device__ __forceinline__ matrix of_queries(const dp_attention_operand &operand,
                                                 void *data) const {
        return view(operand, data, head, args.queries);
    }

    __device__ __forceinline__ matrix of_keys(const dp_attention_operand &operand) const {
        return view(operand, operand.data, key_head, key_count);
    }

    // Of a query in log_sums and the scratch.
    __device__ __forceinline__ int64_t line(int64_t query) const {
        return (row * args.heads + head) * args.queries + query;
    }

    // The end of the keys that the block's queries can see.
    __device__ __forceinline__ int64_t key_end() const {
        return args.causal && position + side < key_count ? position + side : key_count;
    }

    template <bool TurnLeft, bool TurnRight>
    __device__ __forceinline__ void multiply(patch &sums, int depth) const {
#pragma unroll 4
        for (int k = 0; k < depth; k++) {
            float a[span];
            float b[span];
            DP_EACH_OF_PATCH (i) {
                a[i] = TurnLeft ? left[k][row_of(i)] : left[row_of(i)][k];
                b[i] = TurnRight ? right[column_of(i)][k] : right[k][column_of(i)];
            }
            DP_EACH_OF_PATCH (i) {
                DP_EACH_OF_PATCH (j) {
                    sums.at[i][j] = fmaf(a[i], b[j], sums.at[i][j]);
                }
            }
        }
    }

    // [queries, keys]
    __device__ __forceinline__ patch dots(const matrix &a, int64_t query, const matrix &b,
                                          int64_t key) const {
        patch sums = {};
        for (int64_t first = 0; first < args.head_size; first += side) {
            __syncthreads();
            a.load(left, query, first);
            b.load(right, key, first);
            __syncthreads();
            const int64_t rest = args.head_size - first;
            multiply<false, true>(sums, rest < side ? static_cast<int>(rest) : side);
        }
        return sums;
    }

    // Adds weights · values, with the weights [queries, keys] or their transpose.
    template <bool Transposed>
    __device__ __forceinline__ void add(patch &sums, const patch &weights, const matrix &values,
                                        int64_t first) const {
        __syncthreads();
        DP_EACH_OF_PATCH (i) {
            DP_EACH_OF_PATCH (j) {
                left[row_of(i)][column_of(j)] = weights.at[i][j];
            }
        }
        values.load(right, first, element);
        __syncthreads();
        multiply<Transposed, false>(sums, side);
    }

    // Those that are not seen are -infinity.
    __device__ __forceinline__ patch scores(int64_t query, int64_t key) const {
        patch found = dots(of_queries(args.q, args.q.data), query, of_keys(args.k), key);
        DP_EACH_OF_PATCH (i) {
            DP_EACH_OF_PATCH (j) {
                const int64_t from = query + row_of(i);
                const int64_t to = key + column_of(j);
                const bool seen = from < args.queries && to < key_count &&
                                  dp_attention_sees(&args, row, head, from, to);
                found.at[i][j] = seen ? found.at[i][j] * args.scale : -INFINITY;
            }
        }
        return found;
    }

    // For row i of the patch.
    __device__ __forceinline__ dp_quad dropout(int64_t query, int64_t key, int i) const {
        dp_quad factors = {{1, 1, 1, 1}};
        if (args.dropout.probability > 0) {
            const dp_random_words words = dp_attention_dropout_words(
                &args, row, head, query + row_of(i), (key + column_of(0)) / 4);
            DP_EACH_OF_PATCH (j) {
                factors.at[j] = dp_dropout_factor(&args.dropout, words.word[j]);
            }
        }
        return factors;
    }

    // The weights after dropout, and the gradients of the dot products.
    __device__ __forceinline__ void differentiate(int64_t query, int64_t key, patch &weights,
                                                  patch &gradients) const {
        weights = scores(query, key);
        gradients = dots(of_queries(args.out, args.out.gradient), query, of_keys(args.v), key);
        DP_EACH_OF_PATCH (i) {
            const bool exists = query + row_of(i) < args.queries;
            const float log_sum = exists ? args.log_sums[line(query + row_of(i))] : 0;
            const float dot = exists ? args.scratch[line(query + row_of(i))] : 0;
            const dp_quad factors = dropout(query, key, i);
            DP_EACH_OF_PATCH (j) {
                const float weight = expf(weights.at[i][j] - log_sum);
                gradients.at[i][j] =
                    weight * (gradients.at[i][j] * factors.at[j] - dot) * args.scale;
                weights.at[i][j] = weight * factors.at[j];
            }
        }
    }
};

// Blocks count through a head's elements, then its positions, the heads and the rows.
__device__ __forceinline__ block locate(const dp_attention_args &args, bool by_keys) {
    __shared__ tile tiles[2];
    const int64_t parts = dp_blocks_for(args.head_size, side);
    const int64_t bands = dp_blocks_for(by_keys ? args.keys : args.queries, side);
    const int64_t heads = by_keys ? args.key_heads : args.heads;
    const int64_t group = args.heads / args.key_heads;
    const int64_t index = blockIdx.x;
    const int64_t head = index / parts / bands % heads;
    const int64_t row = index / parts / bands / heads;
    return {args,
            tiles[0],
            tiles[1],
            index % parts * side,
            index / parts % bands * side,
            row,
            by_keys ? head * group : head,
            by_keys ? head : head / group,
            dp_attention_key_count(&args, row)};
}

__global__ void __launch_bounds__(dp_block_threads)
    forward(const __grid_constant__ dp_attention_args args) {
    dp_await_inputs();
    const block at = locate(args, false);
    patch out = {};
    float largest[span] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    float sums[span] = {}; // of exp(score - largest), over this thread's columns
    for (int64_t key = 0; key < at.key_end(); key += side) {
        patch weights = at.scores(at.position, key);
        DP_EACH_OF_PATCH (i) {
            float top = largest[i];
            DP_EACH_OF_PATCH (j) {
                top = fmaxf(top, weights.at[i][j]);
            }
            top = along_row(top, [](float a, float b) { return fmaxf(a, b); });
            const float shift = top == -INFINITY ? 0 : top;
            const float shrink = expf(largest[i] - shift);
            const dp_quad factors = at.dropout(at.position, key, i);
            largest[i] = top;
            sums[i] *= shrink;
            DP_EACH_OF_PATCH (j) {
                const float weight = expf(weights.at[i][j] - shift);
                sums[i] += weight;
                weights.at[i][j] = weight * factors.at[j];
                out.at[i][j] *= shrink;
            }
        }
        at.add<false>(out, weights, at.of_keys(args.v), key);
    }
    DP_EACH_OF_PATCH (i) {
        const float sum = along_row(sums[i], [](float a, float b) { return a + b; });
        const int64_t query = at.position + row_of(i);
        if (at.element == 0 && column_of(0) == 0 && query < args.queries) {
            args.log_sums[at.line(query)] = sum == 0 ? INFINITY : largest[i] + logf(sum);
        }
        DP_EACH_OF_PATCH (j) {
            out.at[i][j] *= sum == 0 ? 0 : 1 / sum;
        }
    }
    at.of_queries(args.out, args.out.data).store(out, at.position, at.element);
}

// The scratch gets each query's dot product of the result and its gradient, from a warp.
__global__ void __launch_bounds__(dp_block_threads) find_dots(const dp_attention_args args) {
    dp_await_inputs();
    DP_GRID_LOOP (item, args.batch * args.heads * args.queries * dp_warp) {
        const int64_t line = item / dp_warp;
        const int64_t start =
            dp_attention_offset(&args.out, line / args.queries / args.heads, line % args.queries,
                                line / args.queries % args.heads);
        float dot = 0;
        for (int64_t i = item % dp_warp; i < args.head_size; i += dp_warp) {
            dot = fmaf(dp_load(args.out.data, args.type, start + i),
                       dp_load(args.out.gradient, args.type, start + i), dot);
        }
        dot = dp_team_sum<dp_warp>(dot);
        if (item % dp_warp == 0) {
            args.scratch[line] = dot;
        }
    }
}

__global__ void __launch_bounds__(dp_block_threads)
    differentiate_queries(const __grid_constant__ dp_attention_args args) {
    dp_await_inputs();
    const block at = locate(args, false);
    patch dq = {};
    for (int64_t key = 0; key < at.key_end(); key += side) {
        patch weights;
        patch gradients;
        at.differentiate(at.position, key, weights, gradients);
        at.add<false>(dq, gradients, at.of_keys(args.k), key);
    }
    at.of_queries(args.q, args.q.gradient).store(dq, at.position, at.element);
}

__global__ void __launch_bounds__(dp_block_threads)
    differentiate_keys(const __grid_constant__ dp_attention_args args) {
    dp_await_inputs();
    block at = locate(args, true);
    patch dk = {};
    patch dv = {};
    const int64_t end = at.head + (at.position < at.key_count ? args.heads / args.key_heads : 0);
    for (; at.head < end; at.head++) {
        for (int64_t query = args.causal ? at.position : 0; query < args.queries; query += side) {
            patch weights;
            patch gradients;
            at.differentiate(query, at.position, weights, gradients);
            at.add<true>(dv, weights, at.of_queries(args.out, args.out.gradient), query);
            at.add<true>(dk, gradients, at.of_queries(args.q, args.q.data), query);
        }
    }
    at.view(args.k, args.k.gradient, at.key_head, args.keys).store(dk, at.position, at.element);
    at.view(args.v, args.v.gradient, at.key_head, args.keys).store(dv, at.position, at.element);
}

#undef DP_EACH_OF_PATCH

dp_status launch_tiles(const dp_queue *queue, void (*kernel)(dp_attention_args),
                       const dp_attention_args &args, int64_t heads, int64_t positions) {
    const int64_t blocks =
        args.batch * heads * dp_blocks_for(positions, side) * dp_blocks_for(args.head_size, side);
    DP_REQUIRE(blocks <= INT32_MAX, "the batch has too many heads for one GPU");
    return dp_launch(queue, kernel, {dim3(static_cast<unsigned>(blocks)), dim3(dp_block_threads)},
                     args);
}

} // namespace

dp_status dp_portable_attention_forward(const dp_queue *queue, const dp_attention_args *args) {
    return launch_tiles(queue, forward, *args, args->heads, args->queries);
}

dp_status dp_portable_attention_backward(const dp_queue *queue, const dp_attention_args *args) {
    const int64_t lines = args->batch * args->heads * args->queries;
    DP_TRY(dp_launch(queue, find_dots, dp_loop_grid(queue, lines * dp_warp), *args));
    if (args->q.gradient != nullptr) {
        DP_TRY(launch_tiles(queue, differentiate_queries, *args, args->heads, args->queries));
    }
    return args->k.gradient != nullptr || args->v.gradient != nullptr
               ? launch_tiles(queue, differentiate_keys, *args, args->key_heads, args->keys)
               : DP_OK;
}
