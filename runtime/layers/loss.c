#include "runtime/layers/loss.h"

#include "runtime/base/memory.h"

#include <inttypes.h>
#include <string.h>

static dp_status choose_predictions(const dp_module *module, const dp_trainer_options *options,
                                    dp_loss *loss) {
    DP_REQUIRE(module->output_count > 0, "the handle has no module, or its module has no output");
    DP_REQUIRE(options->output != NULL || options->custom_loss != NULL || module->output_count == 1,
               "the module has %d outputs, so `output` must name the one that the loss reads",
               module->output_count);
    for (int32_t i = 0; i < module->output_count; i++) {
        if (options->output == NULL || strcmp(options->output, module->outputs[i].name) == 0) {
            DP_REQUIRE(loss->prediction_count < DP_MAX_OP_INPUTS, "a loss reads at most %d outputs",
                       DP_MAX_OP_INPUTS);
            loss->node.inputs[loss->prediction_count++] = module->outputs[i].value;
        }
    }
    DP_REQUIRE(loss->prediction_count > 0, "the module has no output \"%.200s\"", options->output);
    return DP_OK;
}

static dp_status define_custom(const dp_trainer_options *options, dp_loss *loss) {
    int32_t room = DP_MAX_OP_INPUTS - loss->prediction_count;
    DP_REQUIRE(options->custom_loss_target_count >= 0 && options->custom_loss_target_count <= room,
               "`custom_loss_target_count` is %" PRId64 ", but must be 0 to %d",
               options->custom_loss_target_count, room);
    DP_TRY(dp_node_define(&loss->node, options->custom_loss, NULL, NULL));
    DP_REQUIRE(loss->node.operation.backward == NULL,
               "loss \"%s\" has a `backward`, but a loss writes its gradients in `forward`",
               loss->node.name);
    loss->node.user = options->custom_loss_user;
    loss->target_count = (int32_t)options->custom_loss_target_count;
    return DP_OK;
}

dp_status dp_loss_define(const dp_module *module, const dp_trainer_options *options,
                         dp_loss *loss) {
    bool is_metric = options->metric != NULL;
    DP_REQUIRE(!is_metric ||
                   (options->loss == 0 && options->output == NULL && options->custom_loss == NULL),
               "`metric` replaces `loss`, `output` and `custom_loss`, so leave those out");
    DP_TRY(is_metric ? dp_define_metric_loss(module, options->metric, loss)
                     : choose_predictions(module, options, loss));
    const dp_graph_value *first = &module->values[loss->node.inputs[0]];
    loss->node.stage = first->source == DP_SOURCE_NODE ? module->nodes[first->index].stage : 0;
    bool cross_entropy =
        !is_metric && options->custom_loss == NULL && options->loss == DP_LOSS_CROSS_ENTROPY;
    DP_REQUIRE(cross_entropy || (options->class_weights == NULL &&
                                 options->class_weight_count == 0 && !options->has_ignored_label),
               "`class_weights` and `ignored_label` are only for cross-entropy");
    DP_REQUIRE(cross_entropy || !options->classes_second,
               "`classes_second` is only for cross-entropy");
    if (options->custom_loss != NULL) {
        return define_custom(options, loss);
    }
    DP_REQUIRE(options->custom_loss_target_count == 0 && options->custom_loss_user == NULL,
               "`custom_loss_target_count` and `custom_loss_user` are only for a `custom_loss`");
    if (is_metric) {
        return DP_OK;
    }
    loss->has_accuracy = cross_entropy;
    DP_REQUIRE(first->dtype == DP_F32, "the output that the loss reads holds integers");
    loss->target_count = 1;
    return cross_entropy ? dp_define_cross_entropy(options, first->shape, loss)
                         : dp_define_pointwise_loss(options, loss);
}

void dp_loss_release(dp_loss *loss) {
    free(loss->node.settings);
    free(loss->constants);
}

dp_status dp_loss_bind(const dp_module *module, const dp_loss *loss, const dp_graph_value *targets,
                       const dp_lengths *lengths, dp_bound_loss *bound) {
    *bound = (dp_bound_loss){.loss = loss, .node = loss->node};
    dp_node *node = &bound->node;
    const dp_graph_value constants = {.dtype = DP_F32, .shape = DP_SHAPE(loss->constant_count)};
    const dp_graph_value *inputs[DP_MAX_OP_INPUTS];
    dp_graph_value predictions[DP_MAX_OP_INPUTS];
    for (int32_t i = 0; i < loss->prediction_count; i++) {
        predictions[i] = module->values[node->inputs[i]];
        DP_TRY(dp_check_sizes_at(predictions[i].shape, lengths));
        predictions[i].shape = dp_shape_at(predictions[i].shape, lengths);
        inputs[node->input_count++] = &predictions[i];
    }
    for (int32_t i = 0; i < loss->target_count; i++) {
        bound->targets[i] = (dp_graph_value){.dtype = targets[i].dtype, .shape = targets[i].shape};
    }
    if (loss->is_metric) {
        for (; node->output_count < node->input_count; node->output_count++) {
            bound->outputs[node->output_count] = module->values[node->inputs[0]];
        }
        return DP_OK;
    }
    for (int32_t i = 0; i < loss->target_count; i++) {
        inputs[node->input_count++] = &bound->targets[i];
    }
    if (loss->constants != NULL) {
        inputs[node->input_count++] = &constants;
    }
    const dp_graph_value *outputs = bound->outputs;
    DP_TRY(dp_node_describe(node, module->node_count, inputs, bound->outputs));
    const dp_graph_value *last = &outputs[node->output_count - 1];
    DP_REQUIRE(node->output_count <= 2 && outputs->dtype == DP_F32 && last->dtype == DP_F32 &&
                   dp_shapes_equal(outputs->shape, last->shape),
               "loss \"%s\" must declare one DP_F32 output, or two of the same shape", node->name);
    return DP_OK;
}

void dp_bind_accuracy(dp_bound_loss *bound) {
    for (int32_t i = 0; bound->loss->has_accuracy && i < 2; i++) {
        bound->outputs[bound->node.output_count++] =
            (dp_graph_value){.dtype = DP_F32, .shape = bound->targets[0].shape};
    }
}
