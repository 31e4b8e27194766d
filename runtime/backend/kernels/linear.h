/* The three matrix products of a linear layer. All matrices are dense, row-major and aligned to 256
 * bytes; sums are in fp32, and their order is the same from run to run. */
#ifndef DP_BACKEND_KERNELS_LINEAR_H
#define DP_BACKEND_KERNELS_LINEAR_H

#include "runtime/backend/kernels/update.h"

typedef struct dp_linear_args {
    int64_t rows;
    int64_t in;
    int64_t out;
    dp_dtype type; /* DP_F32 or DP_BF16: of x, weight, y, dy and dx */

    const void *x;      /* [rows, in] */
    const void *weight; /* [out, in] */
    const float *bias;  /* [out], or NULL */
    void *y;            /* [rows, out] */
    bool relu;
    bool weight_ready; /* it was written before this run began, so it may be read early */

    const void *dy; /* [rows, out] */
    void *dx;       /* [rows, in] */
    bool mask_dx;   /* x is a ReLU's output: zero dx where x <= 0. Never with accumulate_dx */
    bool accumulate_dx;

    float *dweight; /* [out, in] */
    float *dbias;   /* [out], or NULL */
    bool accumulate_dweight;
    bool accumulate_dbias;

    /* If set, the parameter is updated and its gradient, which is then NULL, is not stored. */
    const dp_update_target *weight_update;
    const dp_update_target *bias_update;

    void *scratch;
    size_t scratch_bytes;
} dp_linear_args;

/* y = x·weightᵀ + bias, then ReLU if asked, which keeps NaN. */
DP_DECLARE_KERNEL(dp_status, linear_forward, dp_linear_args)

/* Whether that stores each element of y once, and never reads it. */
DP_DECLARE_KERNEL(bool, linear_writes_once, dp_linear_args)

/* dx = dy·weight */
DP_DECLARE_KERNEL(dp_status, linear_input_gradient, dp_linear_args)

/* dweight = dyᵀ·x, and dbias = the sum of dy's rows. */
DP_DECLARE_KERNEL(dp_status, linear_weight_gradient, dp_linear_args)

/* The scratch that the three need. It reads no pointer's value, only whether the updates are set.
 */
DP_DECLARE_KERNEL(size_t, linear_scratch, dp_linear_args)

#endif
