// Reading and writing floats of either storage type, singly or four at a time.
#ifndef DP_KERNELS_CUDA_ELEMENTS_CUH
#define DP_KERNELS_CUDA_ELEMENTS_CUH

#include "kernels/cuda/launch.cuh"

#include <cuda_bf16.h>

__device__ __forceinline__ float dp_load(const void *array, dp_dtype type, int64_t i) {
    return type == DP_F32 ? static_cast<const float *>(array)[i]
                          : __bfloat162float(static_cast<const __nv_bfloat16 *>(array)[i]);
}

__device__ __forceinline__ void dp_store(void *array, dp_dtype type, int64_t i, float value) {
    if (type == DP_F32) {
        static_cast<float *>(array)[i] = value;
    } else {
        static_cast<__nv_bfloat16 *>(array)[i] = __float2bfloat16(value);
    }
}

struct dp_quad {
    float at[4];
};

// Elements i to i + 3, where i is a multiple of 4 and the array is aligned to four elements. Those
// from `count` on read as zero and are not written.
__device__ __forceinline__ dp_quad dp_load_quad(const void *array, dp_dtype type, int64_t i,
                                                int64_t count) {
    if (i + 4 > count) {
        dp_quad quad;
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            quad.at[lane] = i + lane < count ? dp_load(array, type, i + lane) : 0;
        }
        return quad;
    }
    if (type == DP_F32) {
        const float4 values = static_cast<const float4 *>(array)[i >> 2];
        return {{values.x, values.y, values.z, values.w}};
    }
    const uint2 bits = static_cast<const uint2 *>(array)[i >> 2];
    return {{__uint_as_float(bits.x << 16), __uint_as_float(bits.x & 0xFFFF0000U),
             __uint_as_float(bits.y << 16), __uint_as_float(bits.y & 0xFFFF0000U)}};
}

__device__ __forceinline__ uint32_t dp_round_pair(float low, float high) {
    const __nv_bfloat162_raw pair = __floats2bfloat162_rn(low, high);
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): assembly sets the pair.
    return pair.x | static_cast<uint32_t>(pair.y) << 16;
}

__device__ __forceinline__ void dp_store_quad(void *array, dp_dtype type, int64_t i, int64_t count,
                                              const dp_quad &quad) {
    if (i + 4 > count) {
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            if (i + lane < count) {
                dp_store(array, type, i + lane, quad.at[lane]);
            }
        }
    } else if (type == DP_F32) {
        static_cast<float4 *>(array)[i >> 2] = {quad.at[0], quad.at[1], quad.at[2], quad.at[3]};
    } else {
        static_cast<uint2 *>(array)[i >> 2] = {dp_round_pair(quad.at[0], quad.at[1]),
                                               dp_round_pair(quad.at[2], quad.at[3])};
    }
}

__device__ __forceinline__ void dp_add_quad(dp_quad &sum, const dp_quad &term) {
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        sum.at[lane] += term.at[lane];
    }
}

__host__ __device__ constexpr int64_t dp_quads(int64_t count) {
    return dp_blocks_for(count, 4);
}

#endif
