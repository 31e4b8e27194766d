/* The three matrix products of a linear layer. All matrices are dense, row-major and aligned to 256
 * bytes; sums are in fp32, and their order is the same from run to run. */
#ifndef DP_BACKEND_KERNELS_LINEAR_H
#define DP_BACKEND_KERNELS_LINEAR_H

#include "runtime/backend/kernels/activation.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/backend/kernels/update.h"

typedef enum dp_linear_product {
    DP_LINEAR_FORWARD,        /* y = activation(x·weightᵀ + bias) */
    DP_LINEAR_INPUT_GRADIENT, /* dx = dy·weight, plus the addend or through the activation */
    DP_LINEAR_WEIGHT_GRADIENT /* dweight = dyᵀ·x, and dbias = the sum of dy's rows */
} dp_linear_product;

typedef struct dp_linear_args {
    dp_linear_product product;
    int64_t rows;
    int64_t in;
    int64_t out;
    dp_dtype type; /* DP_F32 or DP_BF16: of every matrix but dweight */
    dp_activation activation;

    const void *x;        /* [rows, in] */
    const void *weight;   /* [out, in] */
    const float *bias;    /* [out], or NULL */
    void *y;              /* [rows, out] */
    void *pre_activation; /* like y, or NULL */
    bool weight_ready;    /* it was written before this run began, so it may be read early */
    bool x_ready;         /* likewise for the weight's gradient: written before backward began */
    bool follows_sibling; /* the kernel before is a forward of these sizes, on this x */

    const void *dy;            /* [rows, out] */
    void *dx;                  /* [rows, in] */
    const void *addend;        /* like dx, or NULL. Never with an activation */
    const void *activation_at; /* like dx: see dp_activation_gradient */
    dp_column_sums dx_sums;

    float *dweight; /* [out, in] */
    float *dbias;   /* [out], or NULL */
    bool accumulate_dweight;
    bool accumulate_dbias;

    /* If set, the parameter is updated and its gradient, which is then NULL, is not stored. */
    const dp_update_target *weight_update;
    const dp_update_target *bias_update;

    void *scratch;
} dp_linear_args;

/* Whether it ends in more than a bias, an addend or a ReLU, which every kernel of ours can do. */
static inline bool dp_linear_needs_any_activation(const dp_linear_args *args) {
    return (args->activation != DP_IDENTITY && args->activation != DP_RELU) ||
           args->pre_activation != NULL;
}

/* The arguments must be ones that `linear_takes`. */
DP_DECLARE_KERNEL(dp_status, linear, dp_linear_args)

/* These three look only at whether each pointer is NULL. */

/* Whether one kernel does all that the arguments ask. A plain product, with or without a bias, is
 * always taken. */
DP_DECLARE_KERNEL(bool, linear_takes, dp_linear_args)

/* Whether forward stores each element of y once, and never reads it. */
DP_DECLARE_KERNEL(bool, linear_writes_once, dp_linear_args)

DP_DECLARE_KERNEL(size_t, linear_scratch, dp_linear_args)

#endif
