#include "runtime/backend/kernels/resample.h"

#include "kernels/cuda/pixels.cuh"
#include "kernels/cuda/vectors.cuh"

namespace {

__global__ void tabulate(const __grid_constant__ dp_resample_args args, int entries) {
    dp_await_inputs();
    DP_GRID_LOOP (entry, entries) {
        dp_tabulate(&args, static_cast<int32_t>(entry));
    }
}

// The terms of one output along an axis.
struct forward_terms {
    static constexpr bool is_forward = true;
    dp_sources entry;

    static __host__ __device__ int from_size(dp_resampled_axis axis) {
        return axis.in;
    }

    static __host__ __device__ int to_size(dp_resampled_axis axis) {
        return axis.out;
    }

    __device__ forward_terms(dp_axis_table table, int output) : entry(table.sources[output]) {
    }

    __device__ dp_term operator[](int index) const {
        return dp_source_term(entry, index);
    }
};

// Those of one input's gradient.
struct backward_terms {
    static constexpr bool is_forward = false;
    dp_axis_table table;
    int input;
    dp_readers entry;

    static __host__ __device__ int from_size(dp_resampled_axis axis) {
        return axis.out;
    }

    static __host__ __device__ int to_size(dp_resampled_axis axis) {
        return axis.in;
    }

    __device__ backward_terms(dp_axis_table given, int position)
        : table(given), input(position), entry(given.readers[position]) {
    }

    __device__ dp_term operator[](int index) const {
        return dp_reader_term(table, input, entry, index);
    }
};

// How many octets make 64 bytes of loads in flight.
template <typename T> constexpr int together = 64 / sizeof(dp_packed<T>);

// An octet of one pixel's channels in the result, and where its terms lie.
template <typename Terms> struct result {
    dp_place place;
    int lanes;
    int channels;
    int from_columns;
    int64_t from_size; // of an image
    int64_t to_size;
    int64_t element; // within its image

    __device__ result(const dp_resample_args &args, dp_place given)
        : place(given), lanes(min(args.channels - given.pack * dp_octet_width, dp_octet_width)),
          channels(args.channels), from_columns(Terms::from_size(args.across)),
          from_size(int64_t{Terms::from_size(args.down)} * from_columns * channels),
          to_size(int64_t{Terms::to_size(args.down)} * Terms::to_size(args.across) * channels),
          element(element_at(given.row, given.column, Terms::to_size(args.across))) {
    }

    __device__ int64_t element_at(int row, int column, int columns) const {
        return (int64_t{row} * columns + column) * channels + place.pack * dp_octet_width;
    }

    __device__ int64_t source(int64_t image, dp_term down, dp_term across) const {
        return image * from_size + element_at(down.position, across.position, from_columns);
    }
};

template <typename T>
__device__ __forceinline__ void add_term(dp_octet &sum, float weight, const dp_packed<T> &packed) {
    const dp_octet values = dp_widen(packed);
    DP_EACH_LANE (lane) {
        sum.at[lane] = fmaf(weight, values.at[lane], sum.at[lane]);
    }
}

// A thread takes the same result in several images, which share the work of finding its terms.
template <typename T, typename Terms>
__global__ void __launch_bounds__(dp_block_threads, 3)
    gather(const __grid_constant__ dp_resample_args args, const dp_places places) {
    const result<Terms> own(args, places.of(dp_flat_index()));
    const int64_t image = own.place.image * together<T>;
    const auto images = static_cast<int>(min(args.images - image, int64_t{together<T>}));
    dp_await_inputs();
    if (dp_flat_index() >= places.count) {
        return;
    }
    const Terms rows(args.rows, own.place.row);
    const Terms columns(args.columns, own.place.column);
    const bool is_filled = Terms::is_forward && (rows.entry.count == 0 || columns.entry.count == 0);
    dp_octet sums[together<T>];
#pragma unroll
    for (dp_octet &sum : sums) {
        DP_EACH_LANE (lane) {
            sum.at[lane] = is_filled ? args.fill : 0;
        }
    }
#pragma unroll 1
    for (int r = 0; r < rows.entry.count; r++) {
        const dp_term down = rows[r];
#pragma unroll 1
        for (int c = 0; c < columns.entry.count; c++) {
            const dp_term across = columns[c];
            const int64_t first = own.source(image, down, across);
            dp_packed<T> loaded[together<T>] = {};
#pragma unroll
            for (int i = 0; i < together<T>; i++) {
                if (i < images) {
                    loaded[i] = dp_load_packed<T>(args.from, first + i * own.from_size, own.lanes);
                }
            }
#pragma unroll
            for (int i = 0; i < together<T>; i++) {
                add_term(sums[i], down.weight * across.weight, loaded[i]);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < together<T>; i++) {
        if (i < images) {
            dp_store_octet<T>(args.to, (image + i) * own.to_size + own.element, sums[i], own.lanes);
        }
    }
}

// Leaves the first of the threads that differ in y and z with the sum of theirs.
__device__ __forceinline__ void add_team(dp_octet &sum) {
    __shared__ float staged[dp_octet_width][dp_block_threads];
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    for (unsigned half = dp_block_threads / 2; half >= blockDim.x; half /= 2) {
        if (thread >= half && thread < 2 * half) {
            DP_EACH_LANE (lane) {
                staged[lane][thread] = sum.at[lane];
            }
        }
        __syncthreads();
        if (thread < half) {
            DP_EACH_LANE (lane) {
                sum.at[lane] += staged[lane][thread + half];
            }
        }
    }
}

// For few results of many terms each, as in global pooling. Each x of a block takes a result, and
// its y and z share the rows and the columns of the terms. Padding never comes here.
template <typename T, typename Terms>
__global__ void __launch_bounds__(dp_block_threads)
    gather_in_teams(const __grid_constant__ dp_resample_args args, const dp_places places) {
    const bool is_active = dp_flat_index() < places.count;
    const result<Terms> own(args, places.of(is_active ? dp_flat_index() : 0));
    const auto step = static_cast<int>(blockDim.z);
    dp_await_inputs();
    const Terms rows(args.rows, own.place.row);
    const Terms columns(args.columns, own.place.column);
    dp_octet sum = {};
#pragma unroll 1
    for (auto r = static_cast<int>(threadIdx.y); r < rows.entry.count;
         r += static_cast<int>(blockDim.y)) {
        const dp_term down = rows[r];
#pragma unroll 1
        for (auto c = static_cast<int>(threadIdx.z); c < columns.entry.count;
             c += together<T> * step) {
            dp_packed<T> loaded[together<T>] = {};
            float weights[together<T>] = {};
#pragma unroll
            for (int i = 0; i < together<T>; i++) {
                if (c + i * step < columns.entry.count) {
                    const dp_term across = columns[c + i * step];
                    weights[i] = across.weight;
                    loaded[i] = dp_load_packed<T>(
                        args.from, own.source(own.place.image, down, across), own.lanes);
                }
            }
#pragma unroll
            for (int i = 0; i < together<T>; i++) {
                add_term(sum, down.weight * weights[i], loaded[i]);
            }
        }
    }
    add_team(sum);
    if (is_active && threadIdx.y == 0 && threadIdx.z == 0) {
        dp_store_octet<T>(args.to, own.place.image * own.to_size + own.element, sum, own.lanes);
    }
}

// Teams grow until they fill the GPU.
dim3 block_for(const dp_queue *queue, int64_t results, int64_t row_terms, int64_t column_terms) {
    constexpr int64_t fewest_terms = 8; // for a thread
    constexpr int64_t most_terms = 256; // beyond which a sum's rounding grows
    constexpr unsigned narrowest = 2;   // so that loads use whole sectors
    constexpr unsigned deepest = 64;    // CUDA's limit
    const int64_t enough_threads = int64_t{queue->processors} * 1024;
    dim3 block(dp_block_threads);
    while (block.x > narrowest && block.z < deepest &&
           row_terms * column_terms >= 2 * fewest_terms &&
           (results < enough_threads || row_terms * column_terms > most_terms)) {
        const bool splits_rows = 2 * row_terms >= column_terms;
        (splits_rows ? block.y : block.z) *= 2;
        (splits_rows ? row_terms : column_terms) /= 2;
        block.x /= 2;
        results *= 2;
    }
    return block;
}

// About how many terms a result has along the axis.
template <typename Terms> int64_t usual_terms(dp_resampled_axis axis) {
    const bool spreads =
        !Terms::is_forward && (axis.kind == DP_RESAMPLE_NEAREST || axis.kind == DP_RESAMPLE_LINEAR);
    return spreads || axis.kind == DP_RESAMPLE_AVERAGE
               ? dp_blocks_for(Terms::from_size(axis), Terms::to_size(axis))
               : 1;
}

template <typename T, typename Terms>
dp_status launch(const dp_queue *queue, const dp_resample_args &args) {
    const auto places_in = [&](int64_t images) {
        return dp_places(images, Terms::to_size(args.down), Terms::to_size(args.across),
                         static_cast<int>(dp_octets(args.channels)));
    };
    const dp_places each = places_in(args.images);
    const dim3 block = block_for(queue, each.count, usual_terms<Terms>(args.down),
                                 usual_terms<Terms>(args.across));
    if (block.x < dp_block_threads) {
        const dim3 blocks(static_cast<unsigned>(dp_blocks_for(each.count, block.x)));
        return dp_launch(queue, gather_in_teams<T, Terms>, {blocks, block}, args, each);
    }
    const dp_places shared = places_in(dp_blocks_for(args.images, together<T>));
    return dp_launch(queue, gather<T, Terms>, shared.grid(), args, shared);
}

} // namespace

dp_status dp_cuda_resample_forward(const dp_queue *queue, const dp_resample_args *args) {
    const int entries = dp_table_entries(args->down) + dp_table_entries(args->across);
    DP_TRY(dp_launch(queue, tabulate, dp_loop_grid(queue, entries), *args, entries));
    return args->type == DP_F32 ? launch<float, forward_terms>(queue, *args)
                                : launch<__nv_bfloat16, forward_terms>(queue, *args);
}

dp_status dp_cuda_resample_backward(const dp_queue *queue, const dp_resample_args *args) {
    return args->type == DP_F32 ? launch<float, backward_terms>(queue, *args)
                                : launch<__nv_bfloat16, backward_terms>(queue, *args);
}
