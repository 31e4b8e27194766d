/* What a loss is made of, apart from the shapes of its targets. */
#ifndef DP_LAYERS_LOSS_NODE_H
#define DP_LAYERS_LOSS_NODE_H

#include "runtime/module/op.h"

#include <dpar/trainer.h>

typedef struct dp_loss {
    dp_node node; /* `inputs` lists the predictions; the targets and any constants follow */
    int32_t prediction_count;
    int32_t target_count;
    float *constants;
    int64_t constant_count;
    bool has_accuracy; /* in evaluation it has two more outputs: the hits, and the rows counted */
    bool is_metric;    /* it reads one of the module's, and the targets are the module's too */
    int32_t metric;    /* which */
} dp_loss;

/* Where an evaluation leaves its sums, if the loss is no metric. */
enum { DP_LOSS_SUMS, DP_ACCURACY_SUMS };

/* The built-in losses. Each defines the node, and any settings and constants. */
dp_status dp_define_cross_entropy(const dp_trainer_options *options, dp_shape logits,
                                  dp_loss *loss);
dp_status dp_define_pointwise_loss(const dp_trainer_options *options, dp_loss *loss);

/* This one chooses its inputs too. */
dp_status dp_define_metric_loss(const dp_module *module, const char *name, dp_loss *loss);

#endif
