#include "runtime/backend/kernels/linear.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/layers/weighted_sum.h"

#include <dpar/layers.h>
#include <inttypes.h>

enum { X, WEIGHT, BIAS };

static dp_status check_features(dp_shape x) {
    DP_REQUIRE(x.rank > dp_shape_has_rows(x),
               "the input, of shape %s, has no dimension of features", dp_shape_label(x).text);
    return DP_OK;
}

static dp_status describe(dp_op *op) {
    for (int32_t i = 0; i < dp_op_input_count(op); i++) {
        DP_TRY(dp_op_expect(op, i, DP_F32));
    }
    dp_shape shape = op->inputs[X].shape;
    dp_shape weight = op->inputs[WEIGHT].shape;
    DP_TRY(check_features(shape));
    DP_REQUIRE(weight.rank == 2 && !dp_shape_has_rows(weight) &&
                   weight.dims[1] == dp_shape_last(shape),
               "the weight's shape is %s, but an input of shape %s needs [features, %" PRId64 "]",
               dp_shape_label(weight).text, dp_shape_label(shape).text, dp_shape_last(shape));
    DP_REQUIRE(dp_op_input_count(op) <= BIAS ||
                   dp_shapes_equal(op->inputs[BIAS].shape, DP_SHAPE(weight.dims[0])),
               "the bias's shape is %s, but must be [%" PRId64 "]",
               dp_shape_label(op->inputs[BIAS].shape).text, weight.dims[0]);
    shape.dims[shape.rank - 1] = weight.dims[0];
    return dp_op_add_output(op, DP_F32, shape);
}

static dp_linear_args args_of(const dp_op *op) {
    const dp_slot *x = &op->inputs[X];
    const dp_slot *weight = &op->inputs[WEIGHT];
    const dp_slot *bias = &op->inputs[BIAS];
    return (dp_linear_args){.rows = dp_slot_elements(x) / weight->shape.dims[1],
                            .in = weight->shape.dims[1],
                            .out = weight->shape.dims[0],
                            .type = x->dtype,
                            .x = x->data,
                            .weight = weight->data,
                            .bias = bias->data,
                            .y = op->outputs[0].data,
                            .relu = op->relu,
                            .weight_ready = weight->parameter >= 0,
                            .dy = op->outputs[0].gradient,
                            .dx = x->gradient,
                            .mask_dx = op->mask_input,
                            .accumulate_dx = x->accumulate,
                            .dweight = weight->gradient,
                            .dbias = bias->gradient,
                            .accumulate_dweight = weight->accumulate,
                            .accumulate_dbias = bias->accumulate,
                            .weight_update = dp_slot_update(weight),
                            .bias_update = dp_slot_update(bias),
                            .scratch = op->scratch,
                            .scratch_bytes = op->scratch_bytes};
}

static dp_status prepare(dp_op *op) {
    const dp_linear_args args = args_of(op);
    DP_REQUIRE(dp_max(args.rows, dp_max(args.in, args.out)) <= INT32_MAX,
               "a product of %" PRId64 " x %" PRId64 " x %" PRId64 " overflows BLAS's 32-bit sizes",
               args.rows, args.out, args.in);
    size_t products = DP_KERNEL(linear_scratch, op->queue, &args);
    size_t bias_alone = dp_sum_rows_scratch(args.rows, args.out);
    dp_op_reserve_scratch(op, products > bias_alone ? products : bias_alone);
    return DP_OK;
}

static dp_status forward(dp_op *op) {
    const dp_linear_args args = args_of(op);
    return DP_KERNEL(linear_forward, op->queue, &args);
}

static bool writes_once(const dp_op *op) {
    const dp_linear_args args = args_of(op);
    return DP_KERNEL(linear_writes_once, op->queue, &args);
}

/* The input's gradient comes first: it needs the weights as they were before any update. */
static dp_status backward(dp_op *op) {
    const dp_linear_args args = args_of(op);
    if (op->inputs[X].wants_gradient) {
        DP_TRY(DP_KERNEL(linear_input_gradient, op->queue, &args));
    }
    if (op->inputs[WEIGHT].wants_gradient) {
        return DP_KERNEL(linear_weight_gradient, op->queue, &args);
    }
    const dp_sum_rows_args bias = {
        args.type, args.dy, args.rows, args.out, args.dbias, args.accumulate_dbias, args.scratch};
    return op->inputs[BIAS].wants_gradient ? DP_KERNEL(sum_rows, op->queue, &bias) : DP_OK;
}

static const dp_operation operation =
    DP_INIT(dp_operation, .name = "linear", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
            .describe = describe, .prepare = prepare, .forward = forward, .backward = backward);

static const dp_traits traits = {.bf16_inputs = 1 << X | 1 << WEIGHT,
                                 .fp32_gradients = 1 << WEIGHT,
                                 .accumulates = 1 << X | 1 << WEIGHT | 1 << BIAS,
                                 .updates = 1 << WEIGHT | 1 << BIAS,
                                 .fuses_relu = true,
                                 .masks_input = true,
                                 .writes_once = writes_once};

static dp_layer_call call_of(const dp_value *inputs, const char *name) {
    return (dp_layer_call){
        &operation, &traits, inputs, inputs[BIAS].id != 0 ? 3 : 2, {.name = name}};
}

static dp_status add_linear(dp_module *module, const char *name, dp_value x, int64_t features,
                            const dp_linear_options *options, dp_value *result) {
    dp_linear_options settings;
    const dp_graph_value *input = NULL;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_REQUIRE_POINTER(name);
    DP_TRY(dp_within(name, dp_build_look_up(module, x, &input)));
    DP_TRY(dp_within(name, check_features(input->shape)));
    DP_REQUIRE(features > 0, "%s: `features` is %" PRId64 ", but must be positive", name, features);
    dp_shape weight = DP_SHAPE(features, dp_shape_last(input->shape));
    dp_value inputs[] = {x, dp_no_value(), dp_no_value()};
    DP_TRY(dp_declare_weight_and_bias(module, name, weight, &inputs[WEIGHT],
                                      settings.no_bias ? NULL : &inputs[BIAS]));
    const dp_layer_call call = call_of(inputs, name);
    return dp_build_node(module, &call, result);
}

dp_value dp_linear_with(dp_module *module, const char *name, dp_value x, int64_t features,
                        const dp_linear_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, "dp_linear")) {
        dp_build_end(module, "dp_linear", add_linear(module, name, x, features, options, &result));
    }
    return result;
}

dp_value dp_linear(dp_module *module, const char *name, dp_value x, int64_t features) {
    return dp_linear_with(module, name, x, features, NULL);
}

dp_value dp_linear_using(dp_module *module, dp_value x, dp_value weight, dp_value bias) {
    const dp_value inputs[] = {x, weight, bias};
    const dp_layer_call call = call_of(inputs, NULL);
    return dp_build_layer(module, __func__, &call);
}
