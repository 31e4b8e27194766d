/* A trainer's loss, as one more node at the end of the module's graph. */
#ifndef DP_LAYERS_LOSS_H
#define DP_LAYERS_LOSS_H

#include "runtime/layers/loss_node.h"

/* The loss for targets of particular shapes. Its values are numbered after the module's. */
typedef struct dp_loss_graph {
    const dp_loss *loss;
    dp_node node;
    int32_t value_count;
    dp_graph_value values[DP_MAX_OP_INPUTS + DP_MAX_OP_OUTPUTS];
} dp_loss_graph;

/* On failure the loss must still be released. */
dp_status dp_loss_define(const dp_module *module, const dp_trainer_options *options, dp_loss *loss);
void dp_loss_release(dp_loss *loss);

/* `targets` gives each one's dtype (DP_F32 or DP_I64) and shape, with DP_BATCH first. */
dp_status dp_loss_build(const dp_module *module, const dp_loss *loss, const dp_graph_value *targets,
                        dp_loss_graph *graph);

/* A value of the module's, or of the loss's. `graph` may be NULL. */
static inline const dp_graph_value *dp_value_in(const dp_module *module, const dp_loss_graph *graph,
                                                int32_t value) {
    return value < module->value_count ? &module->values[value]
                                       : &graph->values[value - module->value_count];
}

#endif
