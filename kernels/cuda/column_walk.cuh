// How a grid covers a matrix of packs so that each thread stays in one column, and can keep that
// column's constants and sums in registers.
#ifndef DP_KERNELS_CUDA_COLUMN_WALK_CUH
#define DP_KERNELS_CUDA_COLUMN_WALK_CUH

#include "kernels/cuda/packs.cuh"

#include <algorithm>
#include <numeric>

// A block takes a tile of `across` columns, and gives each column `lanes` threads. The `parts`
// blocks of a tile take turns down the rows, so the whole grid moves through memory as one front.
struct dp_column_walk {
    int64_t rows;
    int64_t columns;
    int across;
    int lanes;
    unsigned tiles;
    unsigned parts;

    // `depth` is how many rows a thread takes at a turn.
    static dp_column_walk over(int64_t rows, int64_t columns, int widest, int depth,
                               int64_t most_blocks) {
        const int64_t tiles = dp_blocks_for(columns, widest);
        const auto across = static_cast<int>(dp_blocks_for(columns, tiles));
        const int lanes = dp_block_threads / across;
        const int64_t turns = std::max<int64_t>(1, dp_blocks_for(rows, int64_t{lanes} * depth));
        const int64_t rounds = dp_blocks_for(turns, std::max<int64_t>(1, most_blocks / tiles));
        return {rows,
                columns,
                across,
                lanes,
                static_cast<unsigned>(tiles),
                static_cast<unsigned>(dp_blocks_for(turns, rounds))};
    }

    dp_grid grid() const {
        return {dim3(tiles * parts), dim3(dp_block_threads)};
    }

    __device__ int64_t part() const {
        return blockIdx.x / tiles;
    }

    __device__ int lane() const {
        return static_cast<int>(threadIdx.x) / across;
    }

    __device__ int64_t first_column() const {
        return int64_t{blockIdx.x % tiles} * across;
    }

    __device__ int64_t column() const {
        return first_column() + static_cast<int>(threadIdx.x) % across;
    }

    __device__ bool is_active() const {
        return lane() < lanes && column() < columns;
    }

    // Calls use(index, load(index)) on this thread's packs, with `Depth` loads in flight. Going up
    // starts with what the kernel before wrote last, which is still in L2.
    template <int Depth, typename Load, typename Use>
    __device__ __forceinline__ void visit(bool upwards, Load load, Use use) const {
        const int64_t first = part() * lanes * Depth + lane();
        const int64_t step = (upwards ? -lanes : lanes) * columns;
        int64_t index = (upwards ? rows - 1 - first : first) * columns + column();
        for (int64_t left = is_active() ? rows - first : 0; left > 0;
             left -= int64_t{parts} * lanes * Depth, index += step * parts * Depth) {
            const auto here = static_cast<int>(min(left, int64_t{Depth * dp_block_threads}));
            decltype(load(index)) loaded[Depth] = {};
#pragma unroll
            for (int i = 0; i < Depth; i++) {
                if (i * lanes < here) {
                    loaded[i] = load(index + i * step);
                }
            }
#pragma unroll
            for (int i = 0; i < Depth; i++) {
                if (i * lanes < here) {
                    use(index + i * step, loaded[i]);
                }
            }
        }
    }

    // Hands each thread's `Width` values to one thread for each element of the tile, which calls
    // finish(element of the row, value_in), where value_in(lane) gives that lane's value. Every
    // thread of the block calls this.
    template <int Width, typename T, typename Finish>
    __device__ __forceinline__ void gather(const T (&values)[Width], Finish finish) const {
        __shared__ T shared[Width][dp_block_threads + 1];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < Width; i++) {
            shared[i][threadIdx.x] = values[i];
        }
        __syncthreads();
        const auto own = static_cast<int>(threadIdx.x);
        if (own < across * Width && first_column() + own / Width < columns) {
            finish(first_column() * Width + own,
                   [&](int from) { return shared[own % Width][from * across + own / Width]; });
        }
    }
};

// [rows, channels, inner] as a matrix of packs. Several rows count as one where that makes a whole
// number of tiles, or else of full packs. Every element of a column still has one channel.
struct dp_channel_matrix {
    static constexpr int tile_packs = 16;

    int64_t rows;
    int64_t elements; // in a row
    int width = 1;    // of a pack

    dp_channel_matrix(dp_dtype type, int64_t given_rows, int64_t row_elements)
        : rows(given_rows), elements(row_elements) {
        const int full = dp_full_width(type);
        for (const int unit : {tile_packs * full, full}) {
            const int64_t joined =
                std::max<int64_t>(1, unit / std::gcd<int64_t>(row_elements, unit));
            const bool helps = unit == full || row_elements > unit;
            if (width == 1 && helps && rows % joined == 0) {
                rows /= joined;
                elements *= joined;
                width = full;
            }
        }
    }

    dp_column_walk walk(int depth, int64_t most_blocks) const {
        return dp_column_walk::over(rows, elements / width, tile_packs, depth, most_blocks);
    }
};

// The entries of a table of channels that belong to the elements of this thread's column.
template <int Width, typename T>
__device__ __forceinline__ void dp_look_up_channels(const dp_column_walk &walk, const T *table,
                                                    int64_t channels, int64_t inner,
                                                    T (&entries)[Width]) {
    const int64_t first = walk.column() * Width;
    int64_t channel = (inner == 1 ? first : first / inner) % channels;
    if (inner == 1 && channel + Width <= channels) {
#pragma unroll
        for (int i = 0; i < Width; i++) {
            entries[i] = table[channel + i];
        }
        return;
    }
    int64_t within = first % inner;
#pragma unroll
    for (int i = 0; i < Width; i++) {
        entries[i] = table[channel];
        within = within + 1 < inner ? within + 1 : 0;
        channel = within > 0 ? channel : channel + 1 < channels ? channel + 1 : 0;
    }
}

#endif
