/* The weights' exponential moving average, as PyTorch's AveragedModel keeps it. */
#ifndef DP_BACKEND_KERNELS_AVERAGE_H
#define DP_BACKEND_KERNELS_AVERAGE_H

#include "runtime/backend/kernels/progress.h"

#include <math.h>

typedef enum dp_average_action {
    DP_AVERAGE_BLEND,
    DP_AVERAGE_BLEND_COUNTS, /* whole numbers, which are rounded towards zero */
    DP_AVERAGE_STORE,        /* the averages become the weights */
    DP_AVERAGE_LOAD,         /* the weights become the averages */
    DP_AVERAGE_SWAP
} dp_average_action;

#define DP_AVERAGE_ITEMS 64

/* Neighbouring parameters, with their padding. The three numbers are multiples of 4. */
typedef struct dp_average_item {
    int64_t offset; /* in the weights, in elements */
    int64_t average_offset;
    int64_t count;
    dp_average_action action;
} dp_average_item;

typedef struct dp_average_args {
    const dp_progress *gate; /* if set, nothing happens unless it has just let an update through */
    float *weights;
    float *averages;
    float decay;
    float rate; /* 1 - decay */
    int32_t item_count;
    dp_average_item items[DP_AVERAGE_ITEMS];
} dp_average_args;

DP_DECLARE_KERNEL(dp_status, average, dp_average_args)

DP_SHARED_MATH bool dp_average_is_held_back(const dp_average_args *args) {
    return args->gate != NULL && !args->gate->open;
}

/* The first update starts the average. */
DP_SHARED_MATH dp_average_action dp_average_action_of(const dp_average_args *args, int32_t item) {
    bool starts = args->gate != NULL && args->gate->stats.updates == 1;
    return starts ? DP_AVERAGE_STORE : args->items[item].action;
}

DP_SHARED_MATH bool dp_average_writes_weights(dp_average_action action) {
    return action == DP_AVERAGE_LOAD || action == DP_AVERAGE_SWAP;
}

DP_SHARED_MATH float dp_next_average(dp_average_action action, float decay, float rate,
                                     float average, float weight) {
    if (action == DP_AVERAGE_BLEND) {
        return average + rate * (weight - average);
    }
    return action == DP_AVERAGE_BLEND_COUNTS ? truncf(average * decay + weight * rate) : weight;
}

#endif
