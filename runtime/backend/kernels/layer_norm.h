/* Normalising each row of a matrix by its own mean and variance. */
#ifndef DP_BACKEND_KERNELS_LAYER_NORM_H
#define DP_BACKEND_KERNELS_LAYER_NORM_H

#include "runtime/backend/kernels/dropout.h"
#include "runtime/backend/kernels/statistics.h"
#include "runtime/backend/kernels/sum.h"

typedef struct dp_layer_norm_args {
    dp_dtype type;
    int64_t rows;
    int64_t columns;
    float epsilon;
    bool uncentred;      /* RMSNorm: the mean is taken as zero */
    const float *weight; /* these two may be NULL */
    const float *bias;
    dp_statistics *saved;    /* [rows] */
    dp_dropout_mask dropout; /* a probability of 0 means none */
    const void *addend;      /* may be NULL */

    /* With an addend, forward normalises addend + dropout(x), rounded, and stores that in `sum`
     * unless it is NULL. Backward's x is what was normalised. */
    const void *x;
    void *sum;
    void *y;

    /* dx includes the addend. Each of the results may be NULL. */
    const void *dy;
    void *dx;
    void *dropped; /* dropout(dx) */
    dp_column_sums dweight;
    dp_column_sums dbias;
    dp_column_sums result_sums; /* of dropout(dx) */
    void *scratch;
} dp_layer_norm_args;

DP_DECLARE_KERNEL(dp_status, layer_norm_forward, dp_layer_norm_args)
DP_DECLARE_KERNEL(dp_status, layer_norm_backward, dp_layer_norm_args)

/* What backward needs. */
DP_DECLARE_KERNEL(size_t, layer_norm_scratch, dp_layer_norm_args)

DP_SHARED_MATH float dp_standardize(dp_statistics statistics, float x) {
    return (x - statistics.mean) * statistics.inverse_deviation;
}

DP_SHARED_MATH float dp_weigh_column(const dp_layer_norm_args *args, int64_t column, float value) {
    return args->weight != NULL ? value * args->weight[column] : value;
}

DP_SHARED_MATH float dp_layer_norm_output(const dp_layer_norm_args *args, int64_t column,
                                          float standard) {
    return dp_weigh_column(args, column, standard) + (args->bias != NULL ? args->bias[column] : 0);
}

#endif
