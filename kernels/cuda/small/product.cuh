// A matrix product built for latency: result[i, j] is the sum over all terms of a's line i times
// b's line j.
//
// A block computes one small tile, so that even a small product fills the GPU. Its warps form
// slices that take turns along the sum, and load their operands far ahead with no barrier. The
// slices' sums meet once in shared memory, where they are added in a fixed order.
#ifndef DP_KERNELS_CUDA_SMALL_PRODUCT_CUH
#define DP_KERNELS_CUDA_SMALL_PRODUCT_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/small/epilogues.cuh"
#include "kernels/cuda/small/operand.cuh"

#include <type_traits>

namespace dp_small {

struct product {
    matrix a;
    matrix b;
    bool b_settled; // b may be read while the kernel before this one still runs
};

// A block's tile, a warp's part of it, the slices, the chunks that a warp has in flight, and the
// blocks that must fit a multiprocessor's registers.
template <int Rows, int Columns, int WarpRows, int WarpColumns, int Slices, int Ahead, int Resident>
struct tiling {
    static constexpr int rows = Rows;
    static constexpr int columns = Columns;
    static constexpr int warp_rows = WarpRows;
    static constexpr int warp_columns = WarpColumns;
    static constexpr int slices = Slices;
    static constexpr int ahead = Ahead;
    static constexpr int resident = Resident;
    static constexpr int warps_across = Columns / WarpColumns;
    static constexpr int slice_warps = Rows / WarpRows * warps_across;
    static constexpr int threads = 32 * slice_warps * Slices;
};

template <typename Tile, typename Epilogue, bool Wide> struct product_layout {
    using tile = Tile;
    using element = typename Epilogue::element;
    static constexpr int stride = chunk_terms<element> * Tile::slices;

    template <bool InRows, int Lines>
    using operand = std::conditional_t<InRows, row_operand<element, Lines, stride, Wide>,
                                       column_operand<element, Lines, stride, Wide>>;
    using a = operand<Epilogue::a_in_rows, Tile::warp_rows>;
    using b = operand<Epilogue::b_in_rows, Tile::warp_columns>;

    // Only the weight gradient has a in columns, and it wants the sums of a's lines for the bias.
    static constexpr bool sums_lines = !Epilogue::a_in_rows;

    // Shared memory is [slices, rows, pitch]. The padding avoids bank conflicts, and holds the four
    // quarters of each line's sum.
    static constexpr int pitch = Tile::columns + (b::run < 4 ? 8 : 4);
    static constexpr int slice_floats = Tile::rows * pitch;
    static constexpr size_t shared_bytes = sizeof(float) * Tile::slices * slice_floats;

    // A thread finishes `passes` packets of `width` results. The result's rows are as long as b's
    // if that is in columns, so they are aligned if its are.
    static constexpr int per_thread = Tile::rows * Tile::columns / Tile::threads;
    static constexpr int width =
        Wide && !Epilogue::b_in_rows ? (per_thread < 4 ? per_thread : 4) : 1;
    static constexpr int passes = per_thread / width;
    static constexpr int pass_rows = Tile::rows / passes;
};

// One warp's part of the tile, over its slice's terms.
template <typename Layout> class warp_product {
    using tile = typename Layout::tile;
    using element = typename Layout::element;
    using A = typename Layout::a;
    using B = typename Layout::b;

  public:
    __device__ __forceinline__ explicit warp_product(const product &operands)
        : a(operands.a, blockIdx.y * tile::rows + first_row(), first_term()),
          b(operands.b, blockIdx.x * tile::columns + first_column(), first_term()),
          // The shuffle tells the compiler that the lanes loop together.
          terms_left(__shfl_sync(whole_warp, operands.a.terms - first_term(), 0)) {
    }

    __device__ __forceinline__ void start_a() {
#pragma unroll
        for (auto &chunk : a_chunks) {
            a.fetch(chunk);
        }
    }

    __device__ __forceinline__ void start_b() {
#pragma unroll
        for (auto &chunk : b_chunks) {
            b.fetch(chunk);
        }
    }

    __device__ __forceinline__ void multiply() {
#pragma unroll 1
        while (terms_left > 0) {
#pragma unroll
            for (int i = 0; i < tile::ahead && terms_left > 0; i++) {
                multiply_half(a_chunks[i], b_chunks[i], 0);
                multiply_half(a_chunks[i], b_chunks[i], 2);
                if (terms_left > tile::ahead * Layout::stride) {
                    a.fetch(a_chunks[i]);
                    b.fetch(b_chunks[i]);
                }
                terms_left -= Layout::stride;
            }
        }
    }

    // The rows stay in the order of the lanes, which place_of undoes.
    __device__ __forceinline__ void publish(float *shared) const {
        const int lane = threadIdx.x % 32;
#pragma unroll
        for (int slot = 0; slot < A::slots; slot++) {
            float *row = shared + slice() * Layout::slice_floats +
                         (first_row() + slot * 8 + lane / 4) * Layout::pitch;
            publish_row(row + first_column(), sums[slot / 2], slot % 2);
            if (Layout::sums_lines && first_column() == 0) {
                row[tile::columns + lane % 4] = line_sums[slot];
            }
        }
    }

  private:
    static __device__ __forceinline__ int slice() {
        return threadIdx.x / 32 / tile::slice_warps;
    }

    static __device__ __forceinline__ int first_term() {
        return slice() * chunk_terms<element>;
    }

    static __device__ __forceinline__ int first_row() {
        return threadIdx.x / 32 % tile::slice_warps / tile::warps_across * tile::warp_rows;
    }

    static __device__ __forceinline__ int first_column() {
        return threadIdx.x / 32 % tile::warps_across * tile::warp_columns;
    }

    __device__ __forceinline__ void multiply_half(const typename A::chunk &a_chunk,
                                                  const typename B::chunk &b_chunk, int word) {
        uint32_t a_words[A::slots][2];
        uint32_t b_words[B::slots][2];
#pragma unroll
        for (int i = 0; i < 2 * B::slots; i++) {
            b_words[i / 2][i % 2] =
                rounded_operand<element>(B::word_of(b_chunk, i / 2, word + i % 2));
        }
#pragma unroll
        for (int i = 0; i < 2 * A::slots; i++) {
            const uint32_t exact = A::word_of(a_chunk, i / 2, word + i % 2);
            a_words[i / 2][i % 2] = rounded_operand<element>(exact);
            add_to_line(i / 2, exact);
        }
#pragma unroll
        for (int i = 0; i < A::slots / 2; i++) {
#pragma unroll
            for (int j = 0; j < B::slots; j++) {
                multiply_add<element>(sums[i][j], a_words[2 * i], a_words[2 * i + 1], b_words[j]);
            }
        }
    }

    __device__ __forceinline__ void add_to_line(int slot, uint32_t word) {
#pragma unroll
        for (int i = 0; Layout::sums_lines && i < 4 / sizeof(element); i++) {
            line_sums[slot] += element_of<element>(word, i);
        }
    }

    // A lane holds the columns of two neighbouring groups, which make runs of 2 * B::run.
    static __device__ __forceinline__ void publish_row(float *row, const float (&from)[B::slots][4],
                                                       int half) {
        constexpr int width = B::run == 1 ? 2 : 4;
#pragma unroll
        for (int first = 0; first < 2 * B::slots; first += width) {
            const auto slot = [](int i) {
                return i / (2 * B::run) * B::run + i % B::run;
            };
            const auto group = [](int i) {
                return i / B::run % 2;
            };
            packet<float, width> values;
#pragma unroll
            for (int i = 0; i < width; i++) {
                values.at[i] = from[slot(first + i)][2 * half + group(first + i)];
            }
            store_packet(row, line_of<B>(slot(first), threadIdx.x % 4 * 2 + group(first)), values);
        }
    }

    A a;
    B b;
    int terms_left;
    typename A::chunk a_chunks[tile::ahead];
    typename B::chunk b_chunks[tile::ahead];
    float sums[A::slots / 2][B::slots][4] = {};
    float line_sums[A::slots] = {};
};

template <typename Layout, int Width>
__device__ __forceinline__ packet<float, Width> sum_slices(const float *shared, int row,
                                                           int column) {
    const int index = place_of<typename Layout::a>(row) * Layout::pitch + column;
    packet<float, Width> total = load_packet<Width>(shared, index, true);
#pragma unroll
    for (int slice = 1; slice < Layout::tile::slices; slice++) {
        const auto part = load_packet<Width>(shared, index + slice * Layout::slice_floats, true);
#pragma unroll
        for (int i = 0; i < Width; i++) {
            total.at[i] += part.at[i];
        }
    }
    return total;
}

// The results that one thread finishes. Making it starts the loads that they need.
template <typename Layout, typename Epilogue> class thread_results {
    using tile = typename Layout::tile;
    static constexpr int width = Layout::width;

  public:
    __device__ __forceinline__ thread_results(const product &operands, const Epilogue &epilogue) {
        const int row = blockIdx.y * tile::rows + tile_row();
        const int column = blockIdx.x * tile::columns + tile_column();
        const bool inside = column < operands.b.lines;
        rows_left = inside ? operands.a.lines - row : 0;
        first_index = row * operands.b.lines + column;
        pass_elements = Layout::pass_rows * operands.b.lines;
#pragma unroll
        for (int pass = 0; pass < Layout::passes; pass++) {
            held[pass] =
                epilogue.template load<width>(exists(pass) ? index(pass) : 0, inside ? column : 0);
        }
    }

    template <typename... Extra>
    __device__ __forceinline__ void finish(const float *shared, const Epilogue &epilogue,
                                           const Extra &...extra) const {
        packet<float, width> totals[Layout::passes];
#pragma unroll
        for (int pass = 0; pass < Layout::passes; pass++) {
            totals[pass] = sum_slices<Layout, width>(shared, tile_row() + pass * Layout::pass_rows,
                                                     tile_column());
        }
#pragma unroll
        for (int pass = 0; pass < Layout::passes; pass++) {
            if (exists(pass)) {
                epilogue.store(index(pass), totals[pass], held[pass], extra...);
            }
        }
    }

  private:
    static __device__ __forceinline__ int tile_row() {
        return threadIdx.x * width / tile::columns;
    }

    static __device__ __forceinline__ int tile_column() {
        return threadIdx.x * width % tile::columns;
    }

    __device__ __forceinline__ bool exists(int pass) const {
        return pass * Layout::pass_rows < rows_left;
    }

    __device__ __forceinline__ int index(int pass) const {
        return first_index + pass * pass_elements;
    }

    int rows_left;
    int first_index;
    int pass_elements;
    typename Epilogue::template held<width> held[Layout::passes];
};

// The bias gradient, which falls to the last column of blocks since it is often not full.
template <typename Layout> class line_result {
    using tile = typename Layout::tile;

  public:
    __device__ __forceinline__ line_result(const product &operands, const gradient_sink &sink)
        : line(blockIdx.y * tile::rows + threadIdx.x),
          exists(blockIdx.x == gridDim.x - 1 && threadIdx.x < tile::rows &&
                 line < operands.a.lines && sink.wanted()) {
        if (exists) {
            held = sink.load<1>(line, 0);
            factors = sink.load_factors();
        }
    }

    __device__ __forceinline__ void finish(const float *shared, const gradient_sink &sink) const {
        if (exists) {
            const auto parts = sum_slices<Layout, 4>(shared, threadIdx.x, tile::columns);
            const float total = (parts.at[0] + parts.at[1]) + (parts.at[2] + parts.at[3]);
            sink.store<1>(line, {{total}}, held, factors);
        }
    }

  private:
    int line;
    bool exists;
    gradient_sink::held<1> held;
    dp_update_factors factors;
};

template <typename Layout>
__device__ __forceinline__ void multiply_tile(warp_product<Layout> &warp, float *shared) {
    warp.multiply();
    warp.publish(shared);
    __syncthreads();
}

template <typename Tile, typename Epilogue, bool Wide>
__global__ void __launch_bounds__(Tile::threads, Tile::resident)
    product_kernel(const __grid_constant__ product operands,
                   const __grid_constant__ Epilogue epilogue) {
#if __CUDA_ARCH__ >= 800
    using layout = product_layout<Tile, Epilogue, Wide>;
    extern __shared__ __align__(16) float shared[];
    warp_product<layout> warp(operands);
    if (!operands.b_settled) {
        dp_await_inputs();
    }
    warp.start_b();
    if (operands.b_settled) {
        dp_await_inputs();
    }
    warp.start_a();
    const thread_results<layout, Epilogue> results(operands, epilogue);
    if constexpr (layout::sums_lines) {
        const dp_update_factors factors = epilogue.load_factors();
        const line_result<layout> bias(operands, epilogue.bias);
        multiply_tile(warp, shared);
        results.finish(shared, epilogue, factors);
        bias.finish(shared, epilogue.bias);
    } else {
        multiply_tile(warp, shared);
        results.finish(shared, epilogue);
    }
#endif
}

template <typename Tile, bool Wide, typename Epilogue>
dp_status launch_tiles(const dp_queue *queue, const product &operands, const Epilogue &epilogue) {
    const dim3 blocks(static_cast<unsigned>(dp_blocks_for(operands.b.lines, Tile::columns)),
                      static_cast<unsigned>(dp_blocks_for(operands.a.lines, Tile::rows)));
    return dp_launch(
        queue, product_kernel<Tile, Epilogue, Wide>,
        {blocks, dim3(Tile::threads), product_layout<Tile, Epilogue, Wide>::shared_bytes}, operands,
        epilogue);
}

// Whether both operands' rows are multiples of `bytes` long.
template <typename Epilogue> bool rows_align(const product &operands, size_t bytes) {
    const int elements = static_cast<int>(bytes / sizeof(typename Epilogue::element));
    return (Epilogue::a_in_rows ? operands.a.terms : operands.a.lines) % elements == 0 &&
           (Epilogue::b_in_rows ? operands.b.terms : operands.b.lines) % elements == 0;
}

template <typename Tile, typename Epilogue>
dp_status launch_product(const dp_queue *queue, const product &operands, const Epilogue &epilogue) {
    return rows_align<Epilogue>(operands, 16)
               ? launch_tiles<Tile, true>(queue, operands, epilogue)
               : launch_tiles<Tile, false>(queue, operands, epilogue);
}

} // namespace dp_small

#endif
