// One warp's part of a tile, over its slice's terms.
#ifndef DP_KERNELS_CUDA_SMALL_WARP_PRODUCT_CUH
#define DP_KERNELS_CUDA_SMALL_WARP_PRODUCT_CUH

#include "kernels/cuda/small/epilogues.cuh"
#include "kernels/cuda/small/tiling.cuh"

namespace dp_small {

template <typename Layout> class warp_product {
    using tile = typename Layout::tile;
    using element = typename Layout::element;
    using A = typename Layout::a;
    using B = typename Layout::b;

  public:
    __device__ __forceinline__ explicit warp_product(const product &operands)
        : a(operands.a, block_row() * tile::rows + first_row(), first_term()),
          b(operands.b, block_column() * tile::columns + first_column(), first_term()),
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
        const int lane = thread_index() % 32;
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
        return thread_index() / 32 / tile::slice_warps;
    }

    static __device__ __forceinline__ int first_term() {
        return slice() * chunk_terms<element>;
    }

    static __device__ __forceinline__ int first_row() {
        return thread_index() / 32 % tile::slice_warps / tile::warps_across * tile::warp_rows;
    }

    static __device__ __forceinline__ int first_column() {
        return thread_index() / 32 % tile::warps_across * tile::warp_columns;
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
            store_packet(row, line_of<B>(slot(first), thread_index() % 4 * 2 + group(first)),
                         values);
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

} // namespace dp_small

#endif
