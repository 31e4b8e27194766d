// The loads and tensor-core instructions that the small products are made of.
#ifndef DP_KERNELS_CUDA_SMALL_INSTRUCTIONS_CUH
#define DP_KERNELS_CUDA_SMALL_INSTRUCTIONS_CUH

#include <stdint.h>

namespace dp_small {

constexpr unsigned whole_warp = 0xffffffffU;

__device__ __forceinline__ int thread_index() {
    return static_cast<int>(threadIdx.x);
}

__device__ __forceinline__ int block_column() {
    return static_cast<int>(blockIdx.x);
}

__device__ __forceinline__ int block_row() {
    return static_cast<int>(blockIdx.y);
}

// Neighbouring elements that one instruction moves.
template <typename T, int Width> struct alignas(sizeof(T) * Width) packet { T at[Width]; };

// Loads `Count` words, or zeros. A load in C++ would become a branch, and the compiler would move
// it to its first use; these stay where they are written, so that many are in flight together.
template <int Count>
__device__ __forceinline__ void load_or_zero(uint32_t *words, const void *source, bool load) {
#pragma unroll
    for (int i = 0; i < Count; i++) {
        words[i] = 0;
    }
    if constexpr (Count == 4) {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %5, 0;"
                     "  @p ld.global.v4.b32 {%0, %1, %2, %3}, [%4]; }"
                     : "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3])
                     : "l"(source), "r"(int{load})
                     : "memory");
    } else if constexpr (Count == 2) {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %3, 0; @p ld.global.v2.b32 {%0, %1}, [%2]; }"
                     : "+r"(words[0]), "+r"(words[1])
                     : "l"(source), "r"(int{load})
                     : "memory");
    } else {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.b32 %0, [%1]; }"
                     : "+r"(words[0])
                     : "l"(source), "r"(int{load})
                     : "memory");
    }
}

// One of a word's elements: its only fp32, or one of its two bf16.
template <typename T> __device__ __forceinline__ float element_of(uint32_t word, int index) {
    if constexpr (sizeof(T) == 4) {
        return __uint_as_float(word);
    } else {
        return __uint_as_float(index == 0 ? word << 16U : word & 0xffff0000U);
    }
}

// The tensor cores would cut fp32 operands short, which biases every product towards zero.
template <typename T> __device__ __forceinline__ uint32_t rounded_operand(uint32_t word) {
    if constexpr (sizeof(T) == 4) {
#if __CUDA_ARCH__ >= 900
        asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
#else
        asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
#endif
    }
    return word;
}

// Adds the product of 16 lines, `upper` and `lower`, and 8 lines, `b`. Lane l holds two words of
// line l / 4 in each, and the sums for b's lines l % 4 * 2 and the next: upper's, then lower's.
template <typename T>
__device__ __forceinline__ void multiply_add(float (&sums)[4], const uint32_t (&upper)[2],
                                             const uint32_t (&lower)[2], const uint32_t (&b)[2]) {
#define DP_SMALL_MMA(shape_and_types)                                                              \
    asm("mma.sync.aligned." shape_and_types                                                        \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                         \
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                               \
        : "r"(upper[0]), "r"(lower[0]), "r"(upper[1]), "r"(lower[1]), "r"(b[0]), "r"(b[1]))
    if constexpr (sizeof(T) == 4) {
        DP_SMALL_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
    } else {
        DP_SMALL_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
    }
#undef DP_SMALL_MMA
}

} // namespace dp_small

#endif
