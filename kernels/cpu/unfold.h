/* Moving a strip of images into and out of the fp32 matrices that are multiplied. A strip is a run
 * of output rows, counted through all the images; the matrices have a row for each of its pixels.
 */
#ifndef DP_KERNELS_CPU_UNFOLD_H
#define DP_KERNELS_CPU_UNFOLD_H

#include "runtime/backend/kernels/conv2d.h"

typedef struct dp_strip {
    int64_t first_row;
    int64_t rows;
    int32_t group;
} dp_strip;

/* patches [pixels, depth] = what each tap sees of x */
void dp_unfold_patches(const dp_conv2d_args *args, dp_strip strip, float *patches);

/* Adds each element of `patches` to the element of `sums`, shaped like x, that its tap sees. */
void dp_fold_patches(const dp_conv2d_shape *shape, dp_strip strip, const float *patches,
                     float *sums);

/* results [pixels, out / groups] = dy */
void dp_gather_results(const dp_conv2d_args *args, dp_strip strip, float *results);

/* y = results + bias, then ReLU if asked. */
void dp_scatter_results(const dp_conv2d_args *args, dp_strip strip, const float *results);

#endif
