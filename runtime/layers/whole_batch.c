/* Rows are gathered through an exchange: each replica fills in its own, so the sum holds all. In
 * backward the sum is of the replicas' gradients for all rows, and each takes its own from it. */
#include "runtime/layers/whole_batch.h"

#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/count_up.h"
#include "runtime/layers/arithmetic.h"

#include <dpar/losses.h>

static dp_status prepare(dp_op *op) {
    op->exchange_floats = dp_slot_elements(&op->outputs[0]);
    op->gradient_exchange_floats = op->inputs[0].wants_gradient ? op->exchange_floats : 0;
    return DP_OK;
}

static float *own_rows(const dp_op *op, void *exchange) {
    return (float *)exchange +
           dp_slot_elements(&op->outputs[0]) / op->shard.total_rows * op->shard.first_row;
}

static dp_status copy(const dp_op *op, const void *from, void *to, const dp_slot *like) {
    const dp_convert_args args = {
        .item_count = 1, .items = {{from, to, dp_slot_elements(like), DP_F32, DP_F32, false}}};
    return DP_KERNEL(convert, op->queue, &args);
}

static dp_status give_rows(dp_op *op) {
    return copy(op, op->inputs[0].data, own_rows(op, op->exchange), &op->inputs[0]);
}

static dp_status take_all(dp_op *op) {
    return copy(op, op->exchange, op->outputs[0].data, &op->outputs[0]);
}

static dp_status give_gradients(dp_op *op) {
    return copy(op, op->outputs[0].gradient, op->gradient_exchange, &op->outputs[0]);
}

static dp_status take_gradient(dp_op *op) {
    return copy(op, own_rows(op, op->gradient_exchange), op->inputs[0].gradient, &op->inputs[0]);
}

dp_value dp_compose_whole_batch(dp_composer *with, dp_value x) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "all-gather",
                .flags = DP_OP_BACKWARD_IGNORES_INPUTS | DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .prepare = prepare, .forward = take_all, .backward = take_gradient);
    static const dp_traits traits = {.keeps_fp32 = true,
                                     .is_for_metrics = true,
                                     .summarize_forward = give_rows,
                                     .summarize_backward = give_gradients};
    dp_shape shape = dp_entry_of(with, x).shape;
    (void)DP_ENSURE(with, dp_shape_has_rows(shape), "the value has no rows: its shape is %s",
                    dp_shape_label(shape).text);
    shape.dims[0] = DP_WHOLE_BATCH;
    x = dp_compose_floats(with, x);
    return dp_compose_node(with, (dp_layer_call){&operation, &traits, &x, 1, {0}}, DP_F32, shape);
}

static dp_status number_rows(dp_op *op) {
    const dp_count_up_args args = {op->shard.first_row, op->shard.rows, op->outputs[0].data};
    return DP_KERNEL(count_up, op->queue, &args);
}

dp_value dp_compose_row_numbers(dp_composer *with) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "row numbers", .forward = number_rows);
    static const dp_traits traits = {.is_for_metrics = true};
    return dp_compose_node(with, (dp_layer_call){&operation, .traits = &traits}, DP_I64,
                           DP_SHAPE(DP_BATCH));
}

dp_value dp_whole_batch(dp_module *module, dp_value x) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_whole_batch(&with, x));
}

dp_value dp_row_numbers(dp_module *module) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_row_numbers(&with));
}
