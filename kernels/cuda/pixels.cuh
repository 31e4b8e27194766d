// Finding a thread's place among [images, rows, columns, packs].
#ifndef DP_KERNELS_CUDA_PIXELS_CUH
#define DP_KERNELS_CUDA_PIXELS_CUH

#include "kernels/cuda/launch.cuh"

// Division by a multiplication. It is exact while the product of the two numbers fits 64 bits.
class dp_divisor {
  public:
    explicit dp_divisor(int value) : value_(value), reciprocal_(UINT64_MAX / value) {
    }

    // Leaves the quotient in `number`, and returns the remainder.
    __device__ __forceinline__ int divide(int64_t &number) const {
        const auto low = static_cast<unsigned>(number);
        number = static_cast<int64_t>(__umul64hi(number + 1, reciprocal_));
        return static_cast<int>(low - static_cast<unsigned>(number) * value_);
    }

  private:
    unsigned value_;
    uint64_t reciprocal_;
};

struct dp_place {
    int64_t image;
    int row;
    int column;
    int pack;
};

class dp_places {
  public:
    int64_t count;
    int packs;

    dp_places(int64_t images, int rows, int columns, int given_packs)
        : count(images * rows * columns * given_packs), packs(given_packs), rows_(rows),
          columns_(columns), packs_(given_packs) {
    }

    __device__ __forceinline__ dp_place of_pixel(int64_t pixel, int pack) const {
        const int column = columns_.divide(pixel);
        const int row = rows_.divide(pixel);
        return {pixel, row, column, pack};
    }

    __device__ __forceinline__ dp_place of(int64_t index) const {
        const int pack = packs_.divide(index);
        return of_pixel(index, pack);
    }

    // A thread for each place, whose index is dp_flat_index().
    dp_grid grid(int threads = dp_block_threads) const {
        return {dim3(static_cast<unsigned>(dp_blocks_for(count, threads))),
                dim3(static_cast<unsigned>(threads))};
    }

  private:
    dp_divisor rows_;
    dp_divisor columns_;
    dp_divisor packs_;
};

__device__ __forceinline__ int64_t dp_flat_index() {
    return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// One pack of channels in the pixels below and to the right of a corner, which may lie outside the
// image. Positions count from the corner; where they are constants, an address costs one
// instruction.
template <typename Pack> class dp_patch {
  public:
    __device__ __forceinline__ dp_patch(const void *images, int rows, int columns, int packs,
                                        dp_place corner)
        : first_(static_cast<const char *>(images) +
                 ((corner.image * rows + corner.row) * columns + corner.column) *
                     (packs * Pack::bytes) +
                 corner.pack * Pack::bytes),
          top_(corner.row), left_(corner.column), rows_(rows), columns_(columns),
          pixel_bytes_(packs * Pack::bytes) {
    }

    __device__ __forceinline__ bool holds(int row, int column) const {
        return top_ + row < rows_ && left_ + column < columns_;
    }

    __device__ __forceinline__ char *address(unsigned row, unsigned column) const {
        return const_cast<char *>(first_) + uint64_t{row * columns_ + column} * pixel_bytes_;
    }

    // Zeros outside the image.
    __device__ __forceinline__ Pack load(int row, int column) const {
        return holds(row, column) ? Pack::load(address(row, column), 0) : Pack{};
    }

    __device__ __forceinline__ void store(int row, int column, const Pack &pack) const {
        if (holds(row, column)) {
            pack.store(address(row, column), 0);
        }
    }

  private:
    const char *first_;
    unsigned top_;
    unsigned left_;
    unsigned rows_;
    unsigned columns_;
    unsigned pixel_bytes_;
};

#endif
