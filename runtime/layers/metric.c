/* Declaring a metric, and the loss node that has a trainer minimise one. */
#include "runtime/layers/arithmetic.h"
#include "runtime/layers/loss_node.h"
#include "runtime/layers/strided.h"

#include <dpar/losses.h>

void dp_metric(dp_module *module, const char *name, dp_value value, dp_value weights) {
    dp_composer with = dp_compose(module, __func__);
    const dp_shape shape = dp_typed_shape(&with, value, DP_F32);
    (void)DP_ENSURE(&with, dp_shape_has_rows(shape),
                    "the value has no rows: its shape is %s; add it to one that has, or use "
                    "dp_expand",
                    dp_shape_label(shape).text);
    value = dp_compose_cast(&with, value, DP_F32);
    if (weights.id != 0) {
        weights = dp_compose_stop_gradient(&with, dp_compose_floats(&with, weights));
        weights = dp_compose_expand(&with, weights, shape);
        value = dp_compose_binary(&with, DP_BINARY_KEEP_IF, value, weights);
        value = dp_compose_multiply(&with, value, weights);
    }
    if (with.status == DP_OK) {
        dp_compose_keep(&with, dp_build_metric(module, name, value, weights));
    }
    dp_composed(&with, dp_no_value());
}

/* The terms and any weights go to the gate as they are, and the gradient of the terms' sum is 1. */
static dp_status forward(dp_op *op) {
    int64_t count = dp_slot_elements(&op->inputs[0]);
    dp_elementwise_args args = {.rank = 1, .sizes = {count}, .count = count};
    dp_formula *formula = &args.formula;
    int32_t made = 0;
    for (; made < op->output_count; made++) {
        args.inputs[made] = (dp_strided_array){op->inputs[made].data, DP_F32, {1}};
        args.outputs[made] = (dp_strided_array){op->outputs[made].data, DP_F32, {1}};
        formula->instructions[made] = (dp_instruction){DP_OPCODE_COPY, .sources = {(uint8_t)made}};
    }
    if (op->inputs[0].gradient != NULL) {
        args.outputs[made] = (dp_strided_array){op->inputs[0].gradient, DP_F32, {1}};
        formula->instructions[made++] = (dp_instruction){DP_OPCODE_CONSTANT, .constant = 1};
    }
    formula->input_count = op->output_count;
    formula->instruction_count = made;
    formula->output_count = made;
    for (int32_t i = 0; i < made; i++) {
        formula->outputs[i] = (uint8_t)(DP_FORMULA_INPUTS + i);
    }
    return DP_KERNEL(elementwise, op->queue, &args);
}

dp_status dp_define_metric_loss(const dp_module *module, const char *name, dp_loss *loss) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "metric", .forward = forward);
    static const dp_traits traits = {.bf16_inputs = 0};
    loss->metric = dp_metric_index(module, name);
    DP_REQUIRE(loss->metric >= 0, "the module has no metric \"%.200s\"", name);
    const dp_graph_metric *metric = &module->metrics[loss->metric];
    loss->node.inputs[loss->prediction_count++] = metric->terms;
    if (metric->weights >= 0) {
        loss->node.inputs[loss->prediction_count++] = metric->weights;
    }
    loss->is_metric = true;
    loss->target_count = module->target_count;
    return dp_node_define(&loss->node, &operation, &traits, name);
}
