/* The norm of the active parameters' gradients, in a fixed order and in double precision. */
#ifndef DP_BACKEND_KERNELS_NORM_H
#define DP_BACKEND_KERNELS_NORM_H

#include "runtime/backend/kernels/gate.h"

#define DP_NORM_PARTS 512

typedef struct dp_norm_args {
    const float *gradients;
    const dp_parameter_settings *settings; /* NULL: every item counts */
    double *parts; /* DP_NORM_PARTS sums of squares, carried from launch to launch */
    bool first;    /* this launch starts them */
    float *norm;   /* set in the last launch */
    int32_t item_count;
    dp_update_item items[DP_UPDATE_ITEMS];
} dp_norm_args;

DP_DECLARE_KERNEL(dp_status, gradient_norm, dp_norm_args)

#endif
