#include "runtime/backend/kernels/update.h"

#include "kernels/cuda/elements.cuh"

namespace {

constexpr int64_t block_elements = 4 * dp_block_threads;

struct block_ranges {
    unsigned ends[DP_UPDATE_ITEMS]; // one past each item's last block
};

// The block's item, and where the thread's four elements start within it.
__device__ __forceinline__ int locate(const block_ranges &ranges, int64_t &within) {
    int index = 0;
    while (blockIdx.x >= ranges.ends[index]) {
        index++;
    }
    const unsigned block = blockIdx.x - (index > 0 ? ranges.ends[index - 1] : 0);
    within = block * block_elements + 4 * threadIdx.x;
    return index;
}

__device__ __forceinline__ dp_quad load_staged(const dp_update_args &args, dp_dtype type,
                                               const dp_update_item &item, int64_t within) {
    return dp_load_quad(args.staged, type, item.gradient_offset + within,
                        item.gradient_offset + item.count);
}

__device__ __forceinline__ void store_staged(const dp_update_args &args, dp_dtype type,
                                             const dp_update_item &item, int64_t within,
                                             const dp_quad &weights) {
    dp_store_quad(args.staged, type, item.gradient_offset + within,
                  item.gradient_offset + item.count, weights);
}

__device__ __forceinline__ void store_weights(const dp_update_arenas &arenas, int64_t i,
                                              int64_t end, const dp_quad &weights) {
    dp_store_quad(arenas.weights, DP_F32, i, end, weights);
    if (arenas.bf16_weights != nullptr) {
        dp_store_quad(arenas.bf16_weights, DP_BF16, i, end, weights);
    }
}

template <dp_update_kind Kind, bool Staged, bool Masters>
__global__ void update(const __grid_constant__ dp_update_args args,
                       const __grid_constant__ block_ranges ranges) {
    int64_t within = 0;
    const dp_update_item &item = args.items[locate(ranges, within)];
    dp_await_inputs();
    const dp_update_factors factors = args.factors[item.parameter];
    if (within >= item.count || (!factors.apply && !(Staged && Masters))) {
        return;
    }

    const int64_t i = item.offset + within;
    const int64_t end = item.offset + item.count;
    const int64_t m = item.moment_offset + within;
    const int64_t m_end = item.moment_offset + item.count;
    const dp_update_arenas &own = args.copies[0];
    dp_quad weights = dp_load_quad(own.weights, DP_F32, i, end);
    if (Staged && Masters && !factors.apply) {
        store_staged(args, DP_BF16, item, within, weights);
        return;
    }
    dp_quad first = Kind != DP_UPDATE_PLAIN ? dp_load_quad(own.first, DP_F32, m, m_end) : dp_quad{};
    dp_quad second =
        Kind == DP_UPDATE_ADAMW ? dp_load_quad(own.second, DP_F32, m, m_end) : dp_quad{};
    dp_quad sums = dp_load_quad(own.gradients + item.gradient_offset, DP_F32, within, item.count);
    for (int copy = 1; copy < args.copy_count; copy++) {
        const float *gradients = args.copies[copy].gradients + item.gradient_offset;
        dp_add_quad(sums, dp_load_quad(gradients, DP_F32, within, item.count));
    }
    dp_quad masters = Masters ? dp_load_quad(own.masters, DP_F32, m, m_end) : dp_quad{};
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        const float old =
            Masters ? dp_current_master(masters.at[lane], weights.at[lane]) : weights.at[lane];
        masters.at[lane] = dp_update_element(Kind, &args.rule, &factors, old, sums.at[lane],
                                             &first.at[lane], &second.at[lane]);
        weights.at[lane] = Masters ? dp_weight_of_master(masters.at[lane]) : masters.at[lane];
    }
    if (Masters) {
        dp_store_quad(own.masters, DP_F32, m, m_end, masters);
    }
    if (Staged) {
        store_staged(args, Masters ? DP_BF16 : DP_F32, item, within, weights);
    }
    for (int copy = 0; copy < args.copy_count; copy++) {
        const dp_update_arenas &arenas = args.copies[copy];
        if (!Staged) {
            store_weights(arenas, i, end, weights);
        }
        if (Kind != DP_UPDATE_PLAIN) {
            dp_store_quad(arenas.first, DP_F32, m, m_end, first);
        }
        if (Kind == DP_UPDATE_ADAMW) {
            dp_store_quad(arenas.second, DP_F32, m, m_end, second);
        }
    }
}

__global__ void widen_gather(const __grid_constant__ dp_widen_gather_args args,
                             const __grid_constant__ block_ranges ranges) {
    int64_t within = 0;
    const dp_update_item &item = args.update.items[locate(ranges, within)];
    dp_await_inputs();
    if (within >= item.count) {
        return;
    }
    const bool updated = args.update.factors[item.parameter].apply;
    const dp_quad weights = updated ? load_staged(args.update, DP_BF16, item, within)
                                    : dp_load_quad(args.update.copies[0].weights + item.offset,
                                                   DP_F32, within, item.count);
    dp_store_quad(args.wide + item.gradient_offset, DP_F32, within, item.count, weights);
}

__global__ void judge_gather(const dp_judge_gather_args args) {
    dp_await_inputs();
    dp_judge_gather(&args, *args.halt != 0);
}

__global__ void adopt(const __grid_constant__ dp_adopt_args args,
                      const __grid_constant__ block_ranges ranges) {
    int64_t within = 0;
    const dp_update_item &item = args.update.items[locate(ranges, within)];
    dp_await_inputs();
    if (within >= item.count || !args.progress->open ||
        !args.update.factors[item.parameter].apply) {
        return;
    }
    store_weights(args.update.copies[0], item.offset + within, item.offset + item.count,
                  load_staged(args.update, args.staged_type, item, within));
}

template <typename Arguments>
dp_status launch_over_items(const dp_queue *queue, void (*kernel)(Arguments, block_ranges),
                            const Arguments &args, const dp_update_args &items) {
    block_ranges ranges = {};
    unsigned blocks = 0;
    for (int32_t i = 0; i < items.item_count; i++) {
        blocks += static_cast<unsigned>(dp_blocks_for(items.items[i].count, block_elements));
        ranges.ends[i] = blocks;
    }
    return blocks > 0
               ? dp_launch(queue, kernel, {dim3(blocks), dim3(dp_block_threads)}, args, ranges)
               : DP_OK;
}

template <bool Staged, bool Masters> auto *update_of(dp_update_kind kind) {
    return kind == DP_UPDATE_ADAMW      ? update<DP_UPDATE_ADAMW, Staged, Masters>
           : kind == DP_UPDATE_MOMENTUM ? update<DP_UPDATE_MOMENTUM, Staged, Masters>
                                        : update<DP_UPDATE_PLAIN, Staged, Masters>;
}

template <bool Staged> dp_status launch_update(const dp_queue *queue, const dp_update_args &args) {
    auto *kernel = args.copies[0].masters != nullptr ? update_of<Staged, true>(args.rule.kind)
                                                     : update_of<Staged, false>(args.rule.kind);
    return launch_over_items(queue, kernel, args, args);
}

} // namespace

dp_status dp_cuda_update(const dp_queue *queue, const dp_update_args *args) {
    return args->staged != nullptr ? launch_update<true>(queue, *args)
                                   : launch_update<false>(queue, *args);
}

dp_status dp_cuda_widen_gather(const dp_queue *queue, const dp_widen_gather_args *args) {
    return launch_over_items(queue, widen_gather, *args, args->update);
}

dp_status dp_cuda_judge_gather(const dp_queue *queue, const dp_judge_gather_args *args) {
    return dp_launch(queue, judge_gather, {dim3(1), dim3(1)}, *args);
}

dp_status dp_cuda_adopt(const dp_queue *queue, const dp_adopt_args *args) {
    return launch_over_items(queue, adopt, *args, args->update);
}
