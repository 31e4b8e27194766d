#include "runtime/backend/kernels/sum.h"
#include "runtime/layers/broadcast.h"

#include <dpar/layers.h>

static dp_status prepare(dp_op *op) {
    dp_op_reserve_scratch(op, dp_sum_repeats_scratch(op));
    return DP_OK;
}

static dp_status forward(dp_op *op) {
    const dp_slot *part = &op->inputs[dp_repeated_input(op)];
    const dp_slot *whole = &op->inputs[1 - dp_repeated_input(op)];
    const dp_add_args args = {whole->dtype,
                              whole->data,
                              part->data,
                              op->outputs[0].data,
                              dp_slot_elements(whole),
                              dp_slot_elements(part)};
    return DP_KERNEL(add, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_slot *sum = &op->outputs[0];
    dp_convert_args copies = {0};
    for (const dp_slot *input = op->inputs; input < op->inputs + 2; input++) {
        if (!input->wants_gradient) {
            continue;
        }
        int64_t count = dp_slot_elements(input);
        dp_conversion *copy = &copies.items[copies.item_count++];
        *copy = (dp_conversion){sum->gradient, input->gradient, count,
                                sum->dtype,    input->dtype,    input->accumulate};
        if (count < dp_slot_elements(sum)) {
            DP_TRY(dp_sum_repeats(op, copy));
        }
    }
    return DP_KERNEL(convert, op->queue, &copies);
}

dp_value dp_add(dp_module *module, dp_value a, dp_value b) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "add",
                .flags = DP_OP_BACKWARD_IGNORES_INPUTS | DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .describe = dp_describe_broadcast, .prepare = prepare, .forward = forward,
                .backward = backward);
    static const dp_traits traits = {.bf16_inputs = 3, .accumulates = 3};
    const dp_value inputs[] = {a, b};
    return dp_build_layer(module, __func__, &(dp_layer_call){&operation, &traits, inputs, 2, {0}});
}
