// Eight floats at a time, which is one 16-byte access in bf16.
#ifndef DP_KERNELS_CUDA_VECTORS_CUH
#define DP_KERNELS_CUDA_VECTORS_CUH

#include "kernels/cuda/elements.cuh"

constexpr int dp_octet_width = 8;

struct dp_octet {
    float at[dp_octet_width];
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define DP_EACH_LANE(lane) _Pragma("unroll") for (int lane = 0; (lane) < dp_octet_width; (lane)++)
// NOLINTEND(bugprone-macro-parentheses)

// An octet as memory holds it. Using a load's result waits for it, so loads that are to be in
// flight together are all made before any is widened.
template <typename T> struct dp_packed { uint4 words[sizeof(T) / 2]; };

__device__ __forceinline__ dp_octet dp_widen(const dp_packed<float> &packed) {
    const uint4 low = packed.words[0];
    const uint4 high = packed.words[1];
    return {{__uint_as_float(low.x), __uint_as_float(low.y), __uint_as_float(low.z),
             __uint_as_float(low.w), __uint_as_float(high.x), __uint_as_float(high.y),
             __uint_as_float(high.z), __uint_as_float(high.w)}};
}

__device__ __forceinline__ dp_octet dp_widen(const dp_packed<__nv_bfloat16> &packed) {
    const uint32_t pairs[] = {packed.words[0].x, packed.words[0].y, packed.words[0].z,
                              packed.words[0].w};
    dp_octet octet;
    DP_EACH_LANE (lane) {
        const uint32_t pair = pairs[lane / 2];
        octet.at[lane] = __uint_as_float(lane % 2 == 0 ? pair << 16 : pair & 0xFFFF0000U);
    }
    return octet;
}

template <typename T> __device__ __forceinline__ dp_packed<T> dp_pack(const dp_octet &octet) {
    const float *at = octet.at;
    if constexpr (sizeof(T) == 4) {
        return {{{__float_as_uint(at[0]), __float_as_uint(at[1]), __float_as_uint(at[2]),
                  __float_as_uint(at[3])},
                 {__float_as_uint(at[4]), __float_as_uint(at[5]), __float_as_uint(at[6]),
                  __float_as_uint(at[7])}}};
    } else {
        return {{{dp_round_pair(at[0], at[1]), dp_round_pair(at[2], at[3]),
                  dp_round_pair(at[4], at[5]), dp_round_pair(at[6], at[7])}}};
    }
}

template <typename T> __device__ __forceinline__ bool dp_is_whole(const T *first, int count) {
    return count == dp_octet_width && reinterpret_cast<uintptr_t>(first) % sizeof(uint4) == 0;
}

// The first `count` elements from element i on, and zeros for the rest. Any alignment will do, but
// only a whole octet on 16 bytes is fast.
template <typename T>
__device__ __forceinline__ dp_packed<T> dp_load_packed(const void *array, int64_t i,
                                                       int count = dp_octet_width) {
    const T *first = static_cast<const T *>(array) + i;
    if (dp_is_whole(first, count)) {
        return *reinterpret_cast<const dp_packed<T> *>(first);
    }
    dp_octet octet;
    DP_EACH_LANE (lane) {
        octet.at[lane] = lane < count ? static_cast<float>(first[lane]) : 0;
    }
    return dp_pack<T>(octet);
}

template <typename T>
__device__ __forceinline__ dp_octet dp_load_octet(const void *array, int64_t i,
                                                  int count = dp_octet_width) {
    return dp_widen(dp_load_packed<T>(array, i, count));
}

// Stores the lanes from `begin` to before `end`, and returns all as memory would hold them.
template <typename T>
__device__ __forceinline__ dp_octet dp_store_octet(void *array, int64_t i, const dp_octet &octet,
                                                   int end = dp_octet_width, int begin = 0) {
    T *first = static_cast<T *>(array) + i;
    const dp_packed<T> packed = dp_pack<T>(octet);
    if (dp_is_whole(first, end - begin)) {
        *reinterpret_cast<dp_packed<T> *>(first) = packed;
    } else {
        DP_EACH_LANE (lane) {
            if (lane >= begin && lane < end) {
                first[lane] = static_cast<T>(octet.at[lane]);
            }
        }
    }
    return dp_widen(packed);
}

// How many lanes of an octet that starts at `first` lie before `end`.
__device__ __forceinline__ int dp_lanes_before(int64_t end, int64_t first) {
    return static_cast<int>(max(int64_t{0}, min(end - first, int64_t{dp_octet_width})));
}

__host__ __device__ constexpr int64_t dp_octets(int64_t count) {
    return dp_blocks_for(count, dp_octet_width);
}

#endif
