// How a small product is divided among blocks, warps and threads.
#ifndef DP_KERNELS_CUDA_SMALL_TILING_CUH
#define DP_KERNELS_CUDA_SMALL_TILING_CUH

#include "kernels/cuda/small/operand.cuh"

#include <type_traits>

namespace dp_small {

struct product {
    matrix a;
    matrix b;
    bool b_ready; // b may be read while the kernel before this one still runs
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

} // namespace dp_small

#endif
