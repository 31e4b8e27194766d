/* A trainer's loss, as one more node at the end of the module's graph. */
#ifndef DP_LAYERS_LOSS_H
#define DP_LAYERS_LOSS_H

#include "runtime/layers/loss_node.h"

/* The loss for targets of particular types and shapes, which its `describe` has seen. */
typedef struct dp_bound_loss {
    const dp_loss *loss;
    dp_node node;
    dp_graph_value targets[DP_MAX_OP_INPUTS];
    dp_graph_value outputs[DP_MAX_OP_OUTPUTS];
} dp_bound_loss;

/* On failure the loss must still be released. */
dp_status dp_loss_define(const dp_module *module, const dp_trainer_options *options, dp_loss *loss);
void dp_loss_release(dp_loss *loss);

/* `targets` gives each one's dtype (DP_F32 or DP_I64) and shape, with DP_BATCH first. */
dp_status dp_loss_bind(const dp_module *module, const dp_loss *loss, const dp_graph_value *targets,
                       const dp_lengths *lengths, dp_bound_loss *bound);

/* For evaluation: adds the outputs for the accuracy, if the loss has one. */
void dp_bind_accuracy(dp_bound_loss *bound);

#endif
