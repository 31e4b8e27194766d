// Neighbouring elements that a thread moves with one access.
#ifndef DP_KERNELS_CUDA_PACKS_CUH
#define DP_KERNELS_CUDA_PACKS_CUH

#include "kernels/cuda/elements.cuh"

#include <cstring>
#include <type_traits>

template <int Bytes>
using dp_bits = std::conditional_t<
    Bytes == 16, uint4,
    std::conditional_t<Bytes == 8, uint2,
                       std::conditional_t<Bytes == 4, unsigned,
                                          std::conditional_t<Bytes == 2, uint16_t, uint8_t>>>>;

// The elements stay as they are in memory, so that loads in flight hold few registers. Indices
// count packs.
template <dp_dtype Type, int Width> struct dp_pack_of {
    static constexpr dp_dtype type = Type;
    static constexpr int width = Width;
    static constexpr int bytes = Width * (Type == DP_F32 ? 4 : 2);
    static constexpr int word_count = (bytes + 3) / 4;
    using bits = dp_bits<bytes>;

    uint32_t words[word_count];

    static __device__ __forceinline__ dp_pack_of load(const void *array, int64_t i) {
        return of_bits(static_cast<const bits *>(array)[i]);
    }

    // For what is not needed again soon, and should leave the caches first.
    static __device__ __forceinline__ dp_pack_of load_last(const void *array, int64_t i) {
        return of_bits(__ldcs(static_cast<const bits *>(array) + i));
    }

    static __device__ __forceinline__ dp_pack_of of(const float (&values)[Width]) {
        dp_pack_of pack;
#pragma unroll
        for (int i = 0; i < word_count; i++) {
            if constexpr (Type == DP_F32) {
                pack.words[i] = __float_as_uint(values[i]);
            } else {
                pack.words[i] = dp_round_pair(values[2 * i], values[(2 * i + 1) % Width]);
            }
        }
        return pack;
    }

    __device__ __forceinline__ void store(void *array, int64_t i) const {
        bits stored;
        memcpy(&stored, words, bytes);
        static_cast<bits *>(array)[i] = stored;
    }

    __device__ __forceinline__ float operator[](int i) const {
        if constexpr (Type == DP_F32) {
            return __uint_as_float(words[i]);
        } else {
            return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xFFFF0000U);
        }
    }

  private:
    static __device__ __forceinline__ dp_pack_of of_bits(bits loaded) {
        dp_pack_of pack = {};
        memcpy(pack.words, &loaded, bytes);
        return pack;
    }
};

// How many elements fill 16 bytes.
constexpr int dp_full_width(dp_dtype type) {
    return type == DP_F32 ? 4 : 8;
}

// Calls `use` with a pack of the type: of 16 bytes if `full`, and else of one element.
template <typename Use> auto dp_with_pack(dp_dtype type, bool full, Use use) {
    if (type == DP_F32) {
        return full ? use(dp_pack_of<DP_F32, 4>()) : use(dp_pack_of<DP_F32, 1>());
    }
    return full ? use(dp_pack_of<DP_BF16, 8>()) : use(dp_pack_of<DP_BF16, 1>());
}

#endif
