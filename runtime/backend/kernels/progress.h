/* The state that steps keep in device memory, so that the host need not wait and a graph can be
 * replayed unchanged. */
#ifndef DP_BACKEND_KERNELS_PROGRESS_H
#define DP_BACKEND_KERNELS_PROGRESS_H

#include "runtime/backend/queue.h"

#define DP_MAX_METRICS 16

/* What the host decides for each step. */
typedef struct dp_control {
    uint64_t seed;
    uint64_t draw; /* counts the forwards made in training */
    int64_t step;  /* counts training steps and forwards, from 1 */
    double learning_rate;
    int64_t starts_gathering; /* earlier gradients and losses are dropped */
} dp_control;

typedef enum dp_fault_kind {
    DP_FAULT_NONE = 0,
    DP_FAULT_INDEX = 1,   /* `value` is outside 0 to `limit` - 1 */
    DP_FAULT_CALLBACK = 2 /* found on the host, which has the message */
} dp_fault_kind;

/* The first fault since the host last looked. It closes the gate until the host clears it. */
typedef struct dp_fault {
    int32_t kind;
    int32_t node;
    int64_t value;
    int64_t limit;
    dp_control control; /* of its step */
} dp_fault;

/* What the host clears when it reports a fault. */
typedef struct dp_fault_state {
    dp_fault fault;
    dp_control held; /* of the first step that the gate held back, for any replica's fault; or 0 */
} dp_fault_state;

/* What the optimizer reports. */
typedef struct dp_update_stats {
    double total_loss;
    double total_weight;
    double loss;
    double gradient_norm;
    int64_t updates;
    int64_t skipped_updates;
    int64_t last_skipped;
    int64_t adopted; /* under a sharded optimizer: `updates`, when the weights last caught up */
    uint64_t draws;  /* the forwards made in training up to the last update, applied or skipped */
} dp_update_stats;

/* Over one step's whole batch. */
typedef struct dp_metric_sums {
    float terms;
    float weights;
} dp_metric_sums;

typedef struct dp_progress {
    dp_control control;
    dp_fault_state faults;
    dp_update_stats stats;
    double pending_loss; /* this replica's sums over the steps accumulated so far */
    double pending_weight;
    float gradient_scale; /* what the last update multiplied the gradient sums by */
    int32_t open;         /* whether this step's gate lets state change */
    dp_metric_sums training_sums[DP_MAX_METRICS];
    dp_metric_sums evaluation_sums[DP_MAX_METRICS];
} dp_progress;

/* Kernels may call this from many threads: the first one wins. */
DP_SHARED_MATH void dp_report_fault(dp_progress *progress, dp_fault_kind kind, int32_t node,
                                    int64_t value, int64_t limit) {
    dp_fault *fault = &progress->faults.fault;
#ifdef __CUDA_ARCH__
    bool first = atomicCAS(&fault->kind, DP_FAULT_NONE, kind) == DP_FAULT_NONE;
#else
    bool first = __sync_bool_compare_and_swap(&fault->kind, DP_FAULT_NONE, (int32_t)kind);
#endif
    if (first) {
        fault->node = node;
        fault->value = value;
        fault->limit = limit;
        fault->control = progress->control;
    }
}

#endif
