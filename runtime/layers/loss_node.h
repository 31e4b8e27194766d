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
} dp_loss;

/* The built-in losses. Each defines the node, and any settings and constants. */
dp_status dp_define_cross_entropy(const dp_trainer_options *options, dp_shape logits,
                                  dp_loss *loss);
dp_status dp_define_pointwise_loss(const dp_trainer_options *options, dp_loss *loss);

#endif
