// A thread of a depthwise convolution works on a tile of pixels for a pack of channels, so that a
// value that it loads serves several taps.
#ifndef DP_KERNELS_CUDA_DEPTHWISE_CUH
#define DP_KERNELS_CUDA_DEPTHWISE_CUH

#include "kernels/cuda/depthwise.h"
#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/pixels.cuh"

namespace dp_depthwise {

// One axis of a tile of `Outputs`, with its taps and stride known to the compiler.
template <int Taps, int Stride, int Outputs> struct unrolled {
    static constexpr int taps = Taps;
    static constexpr int stride = Stride;
    static constexpr int outputs = Outputs;
    static constexpr int inputs = (Outputs - 1) * Stride + Taps;

    static bool fits(dp_axis axis) {
        return Taps == 1 || (axis.taps == Taps && axis.stride == Stride && axis.dilation == 1);
    }

    // The kernel loops over what is not unrolled.
    static __host__ __device__ int rounds(dp_axis axis) {
        return Taps == 1 ? axis.taps : 1;
    }

    static __host__ __device__ int stride_of(dp_axis axis) {
        return Taps == 1 ? axis.stride : Stride;
    }

    static __host__ __device__ int tiles(dp_axis axis) {
        return (axis.out + Outputs - 1) / Outputs;
    }

    static __device__ int first_input(dp_axis axis, int tile, int round) {
        return dp_tap_position(axis, tile * Outputs, round);
    }
};

// Any axis: one output, and one tap at a time.
using looped = unrolled<1, 1, 1>;

template <typename PackType, typename DownAxis, typename AcrossAxis> struct tiling {
    using pack = PackType;
    using down = DownAxis;
    using across = AcrossAxis;

    static bool fits(const dp_conv2d_shape &shape) {
        return shape.type == pack::type && shape.in % pack::width == 0 &&
               down::fits(shape.window.down) && across::fits(shape.window.across);
    }
};

template <typename First, typename... Others, typename Use>
auto with_first_fit(const dp_conv2d_shape &shape, Use use) {
    if constexpr (sizeof...(Others) > 0) {
        if (!First::fits(shape)) {
            return with_first_fit<Others...>(shape, use);
        }
    }
    return use(First());
}

// Calls `use` with the best tiling for the shape. The commonest has `Rows` rows.
template <int Rows, typename Use> auto with_tiling(const dp_conv2d_shape &shape, Use use) {
    using halves = dp_pack_of<DP_BF16, 4>;
    using floats = dp_pack_of<DP_F32, 4>;
    return with_first_fit<
        tiling<halves, unrolled<3, 1, Rows>, unrolled<3, 1, 4>>,
        tiling<halves, unrolled<3, 2, 2>, unrolled<3, 2, 2>>,
        tiling<halves, looped, unrolled<5, 1, 7>>, tiling<halves, looped, unrolled<5, 2, 4>>,
        tiling<halves, looped, unrolled<7, 1, 7>>,
        tiling<floats, unrolled<3, 1, 2>, unrolled<3, 1, 2>>, tiling<halves, looped, looped>,
        tiling<floats, looped, looped>, tiling<dp_pack_of<DP_BF16, 1>, looped, looped>,
        tiling<dp_pack_of<DP_F32, 1>, looped, looped>>(shape, use);
}

} // namespace dp_depthwise

#endif
