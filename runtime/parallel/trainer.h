/* A trainer's host side, for its training steps and its evaluation steps. */
#ifndef DP_PARALLEL_TRAINER_H
#define DP_PARALLEL_TRAINER_H

#include "runtime/parallel/optimizer.h"

typedef struct dp_metric_totals {
    double terms;
    double weights;
} dp_metric_totals;

struct dp_trainer {
    dp_optimizer *optimizer;
    dp_deferred deferred;
    dp_loss loss;
    int32_t accumulate;
    int32_t micro_batches;
    bool keeps_gradients;
    bool has_stepped;
    dp_graph_value targets[DP_MAX_OP_INPUTS];          /* the types and shapes of this step's */
    dp_graph_value accepted_targets[DP_MAX_OP_INPUTS]; /* and of the last step that was queued */
    dp_lengths accepted_lengths;
    dp_metric_totals evaluation[DP_MAX_METRICS];
};

/* dp_parallel_enter for the trainer's handle, which also begins a call. */
dp_status dp_trainer_enter(dp_trainer *trainer);

/* Checks a step's tensors. */
dp_status dp_take_step_tensors(dp_trainer *trainer, dp_tensor *const *inputs,
                               dp_tensor *const *targets);

#endif
