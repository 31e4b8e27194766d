#include "runtime/layers/take_along.h"

#include "runtime/backend/kernels/take_along.h"
#include "runtime/layers/strided.h"

#include <dpar/math.h>

enum { X, INDICES, INPUT_COUNT };

static dp_take_along_args args_of(const dp_op *op) {
    int32_t dimension = *(const int32_t *)dp_op_settings(op);
    const dp_slot *x = &op->inputs[X];
    const dp_slot *y = &op->outputs[0];
    const int64_t *dims = x->shape.dims;
    return (dp_take_along_args){.outer = dp_shape_elements(dp_make_shape(dimension, dims)),
                                .size = dims[dimension],
                                .taken = y->shape.dims[dimension],
                                .inner = dp_shape_elements(dp_make_shape(
                                    x->shape.rank - dimension - 1, dims + dimension + 1)),
                                .indices = op->inputs[INDICES].data,
                                .x = x->data,
                                .y = y->data,
                                .dy = y->gradient,
                                .dx = x->gradient,
                                .progress = op->progress,
                                .node = op->node_index};
}

static dp_status forward(dp_op *op) {
    const dp_take_along_args args = args_of(op);
    return DP_KERNEL(take_along_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_take_along_args args = args_of(op);
    return DP_KERNEL(take_along_backward, op->queue, &args);
}

static dp_shape with_size(dp_shape shape, int32_t dimension, int64_t size) {
    shape.dims[dimension] = size;
    return shape;
}

dp_value dp_compose_take_along(dp_composer *with, dp_value x, dp_value indices, int32_t dimension) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "take along", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .forward = forward, .backward = backward);
    static const uint32_t gradient_reads[INPUT_COUNT] = {[X] = 1 << INDICES};
    static const dp_traits traits = {.gradient_reads = gradient_reads, .keeps_fp32 = true};
    const dp_shape source = dp_typed_shape(with, x, DP_F32);
    const dp_shape taken = dp_typed_shape(with, indices, DP_I64);
    (void)DP_ENSURE(with, source.rank == taken.rank,
                    "the indices' shape %s must have as many dimensions as %s",
                    dp_shape_label(taken).text, dp_shape_label(source).text);
    (void)dp_find_dimension(with, taken, dimension, "taken along");
    dimension = dp_find_dimension(with, source, dimension, "taken along");
    const dp_shape shape =
        dp_broadcast_shapes(with, with_size(source, dimension, taken.dims[dimension]), taken);
    dp_value inputs[INPUT_COUNT];
    inputs[X] = dp_compose_expand(with, x, with_size(shape, dimension, source.dims[dimension]));
    inputs[INDICES] = dp_compose_expand(with, indices, shape);
    const dp_layer_call call = {&operation,
                                &traits,
                                inputs,
                                INPUT_COUNT,
                                {.settings = &dimension, .settings_bytes = sizeof dimension}};
    dp_value result = dp_compose_node(with, call, DP_F32, shape);
    dp_compose_limit(
        with, (dp_index_limit){.noun = "index", .input = INDICES, .count = source.dims[dimension]});
    return result;
}

dp_value dp_take_along(dp_module *module, dp_value x, dp_value indices, int32_t dimension) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_take_along(&with, x, indices, dimension));
}
