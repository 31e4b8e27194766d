// Backward sorts the uses by entry, so that each sum has one writer and needs no atomics. The
// sorted list is cut into chunks, which keeps the GPU full even when most uses are of one entry.
#include "runtime/backend/kernels/embedding.h"

#include "kernels/cuda/elements.cuh"
#include "runtime/base/memory.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/thread/thread_search.cuh>

namespace {

constexpr int64_t chunk_uses = 32;

// A row of the table is `words` long.
template <typename Word>
__global__ void look_up(const __grid_constant__ dp_embedding_args args, int64_t words) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.count * words) {
        const int64_t index = args.indices[i / words];
        Word value = {};
        if (dp_entry_exists(&args, index)) {
            value = static_cast<const Word *>(args.table)[index * words + i % words];
        } else if (i % words == 0) {
            dp_report_index(&args, index);
        }
        static_cast<Word *>(args.y)[i] = value;
    }
}

// A key is an entry followed by the place of its use. Uses with no gradient get entry `entries`.
__device__ uint64_t key_of(int64_t entry, int64_t place) {
    return static_cast<uint64_t>(entry << 32 | place);
}

__device__ int64_t entry_of(uint64_t key) {
    return static_cast<int64_t>(key >> 32);
}

__global__ void make_keys(const __grid_constant__ dp_embedding_args args, uint64_t *keys) {
    dp_await_inputs();
    DP_GRID_LOOP (i, args.count) {
        const int64_t index = args.indices[i];
        const bool counts = dp_entry_exists(&args, index) && index != args.padding;
        keys[i] = key_of(counts ? index : args.entries, i);
    }
}

__host__ __device__ int64_t chunks_of(const dp_embedding_args &args) {
    return dp_blocks_for(args.count, chunk_uses);
}

// The entry whose uses run on into this chunk from the one before, or -1.
__device__ int64_t spilled_entry(const uint64_t *keys, int64_t chunk) {
    const int64_t entry = entry_of(keys[chunk * chunk_uses]);
    return chunk > 0 && entry_of(keys[chunk * chunk_uses - 1]) == entry ? entry : -1;
}

// An entry's sum goes to the table from the chunk where it starts, and to `spills` from later ones.
__global__ void sum_chunks(const __grid_constant__ dp_embedding_args args, const uint64_t *keys,
                           float *spills) {
    dp_await_inputs();
    DP_GRID_LOOP (i, chunks_of(args) * args.features) {
        const int64_t chunk = i / args.features;
        const int64_t feature = i % args.features;
        const int64_t spilled = spilled_entry(keys, chunk);
        const int64_t end = min(args.count, (chunk + 1) * chunk_uses);
        float sum = 0;
        for (int64_t use = chunk * chunk_uses; use < end; use++) {
            const int64_t entry = entry_of(keys[use]);
            if (entry == args.entries) {
                break;
            }
            const int64_t place = static_cast<uint32_t>(keys[use]);
            sum += dp_load(args.dy, args.type, place * args.features + feature);
            if (use + 1 < end && entry_of(keys[use + 1]) == entry) {
                continue;
            }
            if (entry == spilled) {
                spills[i] = sum;
            } else {
                args.dtable[entry * args.features + feature] += sum;
            }
            sum = 0;
        }
    }
}

// The first chunk that an entry spills into adds all of that entry's spills.
__global__ void add_spills(const __grid_constant__ dp_embedding_args args, const uint64_t *keys,
                           const float *spills) {
    dp_await_inputs();
    DP_GRID_LOOP (i, chunks_of(args) * args.features) {
        const int64_t chunk = i / args.features;
        const int64_t entry = spilled_entry(keys, chunk);
        if (entry < 0 || entry == args.entries || spilled_entry(keys, chunk - 1) == entry) {
            continue;
        }
        const int64_t end = cub::LowerBound(keys, args.count, key_of(entry + 1, 0));
        const int64_t count = dp_blocks_for(end, chunk_uses) - chunk;
        float sum = 0;
#pragma unroll 16
        for (int64_t later = 0; later < count; later++) {
            sum += spills[i + later * args.features];
        }
        args.dtable[entry * args.features + i % args.features] += sum;
    }
}

// The sort is stable, so it need look only at the entries' bits. With no `workspace` it only sets
// `bytes`.
cudaError_t sort_keys(const dp_queue *queue, const dp_embedding_args &args, void *workspace,
                      size_t &bytes, cub::DoubleBuffer<uint64_t> &keys) {
    const int entry_bits = 64 - __builtin_clzll(static_cast<uint64_t>(args.entries));
    return cub::DeviceRadixSort::SortKeys(workspace, bytes, keys, static_cast<int>(args.count), 32,
                                          32 + entry_bits,
                                          static_cast<cudaStream_t>(queue->stream));
}

// The scratch holds two arrays of keys, the spills, and then the sort's workspace.
size_t workspace_offset(const dp_embedding_args &args) {
    return dp_align(static_cast<size_t>(2 * args.count) * sizeof(uint64_t) +
                    static_cast<size_t>(chunks_of(args) * args.features) * sizeof(float));
}

// A failure here comes again from the sort itself, which reports it.
size_t workspace_bytes(const dp_queue *queue, const dp_embedding_args &args) {
    cub::DoubleBuffer<uint64_t> none;
    size_t bytes = 0;
    (void)dp_launch_status(sort_keys(queue, args, nullptr, bytes, none));
    return bytes;
}

} // namespace

dp_status dp_cuda_embedding_forward(const dp_queue *queue, const dp_embedding_args *args) {
    const int64_t per_word = args->type == DP_F32 ? 4 : 8;
    const bool wide = args->features % per_word == 0;
    const int64_t words = wide ? args->features / per_word : args->features;
    const auto singly = args->type == DP_F32 ? look_up<uint32_t> : look_up<uint16_t>;
    return dp_launch(queue, wide ? look_up<uint4> : singly,
                     dp_loop_grid(queue, args->count * words), *args, words);
}

size_t dp_cuda_embedding_scratch(const dp_queue *queue, const dp_embedding_args *args) {
    return workspace_offset(*args) + workspace_bytes(queue, *args);
}

dp_status dp_cuda_embedding_backward(const dp_queue *queue, const dp_embedding_args *args) {
    auto *unsorted = static_cast<uint64_t *>(args->scratch);
    auto *spills = static_cast<float *>(args->scratch) + 4 * args->count;
    DP_TRY(dp_launch(queue, make_keys, dp_loop_grid(queue, args->count), *args, unsorted));
    cub::DoubleBuffer<uint64_t> buffers(unsorted, unsorted + args->count);
    size_t bytes = workspace_bytes(queue, *args);
    DP_TRY(dp_launch_status(sort_keys(queue, *args,
                                      static_cast<char *>(args->scratch) + workspace_offset(*args),
                                      bytes, buffers)));
    const uint64_t *keys = buffers.Current();
    const dp_grid grid = dp_loop_grid(queue, chunks_of(*args) * args->features);
    DP_TRY(dp_launch(queue, sum_chunks, grid, *args, keys, spills));
    return dp_launch(queue, add_spills, grid, *args, keys, spills);
}
