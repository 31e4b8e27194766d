// A linear layer's forward for very few rows: one warp computes one result.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/small/epilogues.cuh"
#include "kernels/cuda/small/linear.h"
#include "kernels/cuda/small/sliced.h"

namespace dp_small {
namespace {

constexpr int block_warps = 4;
constexpr int lane_words = 32; // of each operand, in flight together

struct few_rows {
    const uint32_t *x;
    const uint32_t *weight;
    int row_words;
    int out;
    bool weight_ready;
};

template <int Width>
__device__ __forceinline__ void fetch(uint32_t (&words)[lane_words], const uint32_t *source,
                                      int words_left) {
#pragma unroll
    for (int i = 0; i < lane_words; i += Width) {
        load_or_zero<Width>(&words[i], source + 32 * i, 32 * i < words_left);
    }
}

// Four sums, so that the additions need not wait for each other.
template <typename T>
__device__ __forceinline__ void add_products(float (&sums)[4], const uint32_t (&x)[lane_words],
                                             const uint32_t (&weight)[lane_words]) {
    constexpr int per_word = 4 / sizeof(T);
#pragma unroll
    for (int i = 0; i < lane_words * per_word; i++) {
        sums[i % 4] = fmaf(element_of<T>(x[i / per_word], i % per_word),
                           element_of<T>(weight[i / per_word], i % per_word), sums[i % 4]);
    }
}

// `Width` is the words in a load. The grid is [columns / block_warps, rows].
template <typename Epilogue, int Width>
__global__ void __launch_bounds__(32 * block_warps, 1)
    few_rows_kernel(const few_rows operands, const Epilogue epilogue) {
    using T = typename Epilogue::element;
    // So every layer of a chain loads its weights while the input is still on its way. They are
    // made ready by the conversion that begins each run.
    dp_admit_next();
    const int lane = thread_index() % 32;
    const int wanted_column = block_column() * block_warps + thread_index() / 32;
    const int column = min(wanted_column, operands.out - 1);
    const uint32_t *x = operands.x + (block_row() * operands.row_words + lane * Width);
    const uint32_t *weight = operands.weight + (column * operands.row_words + lane * Width);
    const int words_left = operands.row_words - lane * Width;

    uint32_t x_words[lane_words];
    uint32_t weight_words[lane_words];
    if (!operands.weight_ready) {
        dp_await_inputs();
    }
    fetch<Width>(weight_words, weight, words_left);
    if (operands.weight_ready) {
        dp_await_inputs();
    }
    fetch<Width>(x_words, x, words_left);
    const auto bias = epilogue.template load<1>(0, column);

    float sums[4] = {};
    add_products<T>(sums, x_words, weight_words);
#pragma unroll 1
    for (int done = 32 * lane_words; done < operands.row_words; done += 32 * lane_words) {
        fetch<Width>(weight_words, weight + done, words_left - done);
        fetch<Width>(x_words, x + done, words_left - done);
        add_products<T>(sums, x_words, weight_words);
    }
    float total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
        total += __shfl_xor_sync(whole_warp, total, distance);
    }
    if (lane == 0 && wanted_column == column) {
        epilogue.template store<1>(block_row() * operands.out + column, {{total}}, bias);
    }
}

template <typename Epilogue>
dp_status launch_with(const dp_queue *queue, const dp_linear_args &args) {
    using T = typename Epilogue::element;
    const few_rows operands = {
        static_cast<const uint32_t *>(args.x), static_cast<const uint32_t *>(args.weight),
        static_cast<int>(args.in * sizeof(T) / 4), static_cast<int>(args.out), args.weight_ready};
    const dim3 blocks(static_cast<unsigned>(dp_blocks_for(args.out, block_warps)),
                      static_cast<unsigned>(args.rows));
    const auto kernel =
        operands.row_words % 4 == 0 ? few_rows_kernel<Epilogue, 4> : few_rows_kernel<Epilogue, 1>;
    return dp_launch(queue, kernel, {blocks, dim3(32 * block_warps)}, operands, Epilogue(args));
}

template <typename T> dp_status launch_few_rows(const dp_queue *queue, const dp_linear_args &args) {
    return dp_linear_needs_any_activation(&args) ? launch_with<activating_epilogue<T>>(queue, args)
                                                 : launch_with<forward_epilogue<T>>(queue, args);
}

} // namespace
} // namespace dp_small

// Each row reads all the weights again, and a warp walks a whole row of them alone.
bool dp_few_rows_linear_forward_accepts(const dp_queue *queue, const dp_linear_args *args) {
    const bool strict = args->type == DP_F32 && !queue->tf32;
    const int64_t most_rows = strict || queue->code_level < 80 ? 32 : 2;
    const bool has_rival = dp_sliced_linear_forward_accepts(queue, args);
    const int shift = args->rows == 1 ? 17 : 16 - (has_rival ? 1 : 0);
    const int64_t most_products = int64_t{queue->processors} << shift;
    return args->rows > 0 && args->rows <= most_rows && args->in > 0 && args->in <= 8192 &&
           args->out > 0 && args->out <= most_products / (args->rows * args->in) &&
           (args->type == DP_F32 || args->in % 2 == 0);
}

dp_status dp_few_rows_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    return args->type == DP_F32 ? dp_small::launch_few_rows<float>(queue, *args)
                                : dp_small::launch_few_rows<__nv_bfloat16>(queue, *args);
}
