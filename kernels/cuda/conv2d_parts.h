/* The kernels around a convolution's products. */
#ifndef DP_KERNELS_CUDA_CONV2D_PARTS_H
#define DP_KERNELS_CUDA_CONV2D_PARTS_H

#include "runtime/backend/kernels/conv2d.h"

DP_BEGIN_DECLARATIONS

/* Images, and the patches that a window sees of them. A patch is [taps down, taps across,
 * channels], and then zeros up to `depth`. */
typedef struct dp_patches {
    dp_dtype type;
    int64_t images;
    int32_t channels;
    int32_t depth; /* a multiple of 8 */
    dp_window window;
} dp_patches;

dp_status dp_cuda_unfold(const dp_queue *queue, const dp_patches *shape, const void *images,
                         void *patches);

/* The reverse, in fp32, for windows that lie side by side with no padding or dilation. */
dp_status dp_cuda_fold(const dp_queue *queue, const dp_patches *shape, const float *patches,
                       float *images, bool accumulate);

/* A weight of [out, taps, in], and the same with `joined` groups made one: [out, taps, joined *
 * in], with zeros between channels of different groups. */
typedef struct dp_joined_groups {
    dp_conv2d_shape shape; /* before they are joined */
    int32_t joined;
} dp_joined_groups;

dp_status dp_cuda_join_groups(const dp_queue *queue, const dp_joined_groups *groups,
                              const void *weight, void *joined);

/* The reverse, in fp32. */
dp_status dp_cuda_split_groups(const dp_queue *queue, const dp_joined_groups *groups,
                               const float *joined, float *weight, bool accumulate);

DP_END_DECLARATIONS

#endif
