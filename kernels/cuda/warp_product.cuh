// The tensor cores' product of one warp, and the copies that feed it. They need sm_80, and do
// nothing in code for older GPUs.
#ifndef DP_KERNELS_CUDA_WARP_PRODUCT_CUH
#define DP_KERNELS_CUDA_WARP_PRODUCT_CUH

#include "kernels/cuda/launch.cuh"

#if __CUDA_ARCH__ >= 800
#define DP_AMPERE_ASM(...) asm volatile(__VA_ARGS__)
#else
#define DP_AMPERE_ASM(...)
#endif

__device__ __forceinline__ char *dp_dynamic_shared() {
    extern __shared__ __align__(128) char warp_product_shared[];
    return warp_product_shared;
}

// sums [16, 8] += a [16, 16] · b [16, 8], in bf16. With g = lane / 4 and t = lane % 4, a word holds
// depths 2t and 2t + 1: a[0] of row g, a[1] of row g + 8, and b[0] of column g. The other words
// hold those 8 deeper. The sums are columns 2t and 2t + 1 of row g, and then of row g + 8.
__device__ __forceinline__ void dp_warp_multiply([[maybe_unused]] float (&sums)[4],
                                                 [[maybe_unused]] uint4 a,
                                                 [[maybe_unused]] uint2 b) {
    DP_AMPERE_ASM("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
                  " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                  : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                  : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// Loads `a` from its transpose in shared memory. Lane i names 8 rows, from i / 8 % 2 * 8 on, at
// depth i % 8 + i / 16 * 8.
__device__ __forceinline__ uint4 dp_load_transposed([[maybe_unused]] const void *rows) {
    uint4 a = {};
    DP_AMPERE_ASM("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                  : "=r"(a.x), "=r"(a.y), "=r"(a.z), "=r"(a.w)
                  : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(rows)))
                  : "memory");
    return a;
}

// Starts a copy of 16 bytes to shared memory, or of zeros if they do not exist.
__device__ __forceinline__ void dp_start_copy([[maybe_unused]] void *to,
                                              [[maybe_unused]] const void *from,
                                              [[maybe_unused]] bool exists = true) {
    DP_AMPERE_ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                  :
                  : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(to))), "l"(from),
                    "r"(exists ? 16 : 0)
                  : "memory");
}

// Waits for the copies of the whole block, all of whose threads call this.
__device__ __forceinline__ void dp_await_copies() {
    DP_AMPERE_ASM("cp.async.wait_all;" ::: "memory");
    __syncthreads();
}

#undef DP_AMPERE_ASM

#endif
