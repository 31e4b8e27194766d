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
#include "kernels/cuda/small/warp_product.cuh"

namespace dp_small {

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
        const int row = block_row() * tile::rows + tile_row();
        const int column = block_column() * tile::columns + tile_column();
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
        return thread_index() * width / tile::columns;
    }

    static __device__ __forceinline__ int tile_column() {
        return thread_index() * width % tile::columns;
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
        : line(block_row() * tile::rows + thread_index()),
          exists(blockIdx.x == gridDim.x - 1 && thread_index() < tile::rows &&
                 line < operands.a.lines && sink.wanted()) {
        if (exists) {
            held = sink.load<1>(line, 0);
            factors = sink.load_factors();
        }
    }

    __device__ __forceinline__ void finish(const float *shared, const gradient_sink &sink) const {
        if (exists) {
            const auto parts = sum_slices<Layout, 4>(shared, thread_index(), tile::columns);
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
__device__ __forceinline__ void start_operands(warp_product<Layout> &warp,
                                               const product &operands) {
    if (!operands.b_ready) {
        dp_await_inputs();
    }
    warp.start_b();
    if (operands.b_ready) {
        dp_await_inputs();
    }
    warp.start_a();
}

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
    start_operands(warp, operands);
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
