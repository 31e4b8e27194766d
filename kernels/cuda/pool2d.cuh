// What pooling's two directions share.
#ifndef DP_KERNELS_CUDA_POOL2D_CUH
#define DP_KERNELS_CUDA_POOL2D_CUH

#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/pixels.cuh"
#include "runtime/backend/kernels/pool2d.h"

// The taps of a pack's winners, as memory holds them. Indices count packs.
template <typename Tap, int Width> class dp_winners {
  public:
    static constexpr int bytes = Width * sizeof(Tap);

    static __device__ __forceinline__ dp_winners load(const void *array, int64_t i) {
        const dp_bits<bytes> loaded = static_cast<const dp_bits<bytes> *>(array)[i];
        dp_winners winners;
        memcpy(winners.words_, &loaded, bytes);
        return winners;
    }

    static __device__ __forceinline__ void store(const uint32_t (&taps)[Width], void *array,
                                                 int64_t i) {
        dp_winners winners;
#pragma unroll
        for (int k = 0; k < Width; k++) {
            winners.words_[k / per_word] |= (taps[k] & mask) << k % per_word * bits;
        }
        dp_bits<bytes> stored;
        memcpy(&stored, winners.words_, bytes);
        static_cast<dp_bits<bytes> *>(array)[i] = stored;
    }

    __device__ __forceinline__ bool is(int k, uint32_t tap) const {
        const uint32_t in_every_place = tap * (~0U / mask);
        return ((words_[k / per_word] ^ in_every_place) & mask << k % per_word * bits) == 0;
    }

  private:
    static constexpr int bits = 8 * sizeof(Tap);
    static constexpr int per_word = 32 / bits;
    static constexpr uint32_t mask = (1U << bits) - 1;

    uint32_t words_[(bytes + 3) / 4] = {};
};

template <typename Use> dp_status dp_with_pool_pack(const dp_pool2d_args &args, Use use) {
    return dp_with_pack(args.type, args.channels % dp_full_width(args.type) == 0, use);
}

#endif
