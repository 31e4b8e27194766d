/* Normalising each row of a matrix by its own mean and variance. */
#ifndef DP_BACKEND_KERNELS_LAYER_NORM_H
#define DP_BACKEND_KERNELS_LAYER_NORM_H

#include "runtime/backend/kernels/statistics.h"

typedef struct dp_layer_norm_args {
    dp_dtype type;
    int64_t rows;
    int64_t columns;
    float epsilon;
    const float *weight; /* these two may be NULL */
    const float *bias;
    const void *x;
    void *y;
    dp_statistics *saved; /* [rows] */
    const void *dy;
    void *dx;            /* may be NULL */
    float *weight_terms; /* its rows add up to the weight's gradient; may be NULL */
} dp_layer_norm_args;

DP_DECLARE_KERNEL(dp_status, layer_norm_forward, dp_layer_norm_args)
DP_DECLARE_KERNEL(dp_status, layer_norm_backward, dp_layer_norm_args)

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
