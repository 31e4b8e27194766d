// What pooling's two directions share.
#ifndef DP_KERNELS_CUDA_POOL2D_CUH
#define DP_KERNELS_CUDA_POOL2D_CUH

#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/pixels.cuh"
#include "runtime/backend/kernels/pool2d.h"

// The taps of a pack's winners, two to a word.
template <typename Pack> using dp_winners = dp_pack_of<DP_BF16, Pack::width>;

template <typename Use> dp_status dp_with_pool_pack(const dp_pool2d_args &args, Use use) {
    return dp_with_pack(args.type, args.channels % dp_full_width(args.type) == 0, use);
}

#endif
