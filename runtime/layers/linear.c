#include "runtime/backend/kernels/linear.h"
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/layers/weighted_sum.h"

#include <dpar/layers.h>
#include <inttypes.h>

enum { X, WEIGHT, BIAS };

static dp_status check_features(dp_shape x) {
    DP_REQUIRE(x.rank > dp_shape_has_rows(x),
               "the input, of shape %s, has no dimension of features", dp_shape_label(x).text);
    DP_REQUIRE(!dp_size_varies(dp_shape_last(x)),
               "the last dimension of %s varies, but a weight is for one number of features",
               dp_shape_label(x).text);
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
               "the bias's shape is %s, but must be [%s]",
               dp_shape_label(op->inputs[BIAS].shape).text, dp_size_label(weight.dims[0]).text);
    shape.dims[shape.rank - 1] = weight.dims[0];
    return dp_op_add_output(op, DP_F32, shape);
}

static dp_linear_product product_of(const dp_op *op) {
    if (!op->backward) {
        return DP_LINEAR_FORWARD;
    }
    return op->inputs[X].gradient != NULL || op->inputs[X].updated ? DP_LINEAR_INPUT_GRADIENT
                                                                   : DP_LINEAR_WEIGHT_GRADIENT;
}

static dp_linear_args args_of(const dp_op *op) {
    const dp_slot *x = &op->inputs[X];
    const dp_slot *weight = &op->inputs[WEIGHT];
    const dp_slot *extras = op->extras;
    const dp_slot *dbias = &extras[DP_FUSED_GRADIENT_SUMS];
    const float *own_bias = op->inputs[BIAS].data;
    return (dp_linear_args){.product = product_of(op),
                            .rows = dp_slot_elements(x) / weight->shape.dims[1],
                            .in = weight->shape.dims[1],
                            .out = weight->shape.dims[0],
                            .type = x->dtype,
                            .activation = op->fused.activation,
                            .x = x->data,
                            .weight = weight->data,
                            .bias = own_bias != NULL ? own_bias : extras[DP_FUSED_BIAS].data,
                            .y = op->outputs[0].data,
                            .pre_activation = extras[DP_FUSED_PRE_ACTIVATION].data,
                            .weight_ready = weight->parameter >= 0,
                            .x_ready = !op->recomputes,
                            .follows_sibling = op->follows_sibling,
                            .dy = op->outputs[0].gradient,
                            .dx = x->gradient,
                            .addend = extras[DP_FUSED_ADDEND].data,
                            .activation_at = extras[DP_FUSED_ACTIVATION].data,
                            .dx_sums = dp_extra_sums(op, DP_FUSED_RESULT_SUMS),
                            .dweight = weight->gradient,
                            .dbias = dbias->data,
                            .accumulate_dweight = weight->accumulate,
                            .accumulate_dbias = dbias->accumulate,
                            .weight_update = dp_slot_update(weight),
                            .bias_update = dp_slot_update(dbias),
                            .scratch = op->scratch};
}

static dp_status prepare(dp_op *op) {
    const dp_linear_args args = args_of(op);
    DP_REQUIRE(dp_max(args.rows, dp_max(args.in, args.out)) <= INT32_MAX,
               "a product of %" PRId64 " x %" PRId64 " x %" PRId64 " overflows BLAS's 32-bit sizes",
               args.rows, args.out, args.in);
    return DP_OK;
}

static bool has_sums_of(const dp_op *op, dp_feature feature, int64_t columns) {
    return !dp_has_feature(&op->fused, feature) ||
           dp_slot_elements(&op->extras[feature]) == columns;
}

/* Whether the kernels' arguments can say what is asked. */
static bool is_expressible(const dp_op *op, const dp_linear_args *args) {
    switch (args->product) {
    case DP_LINEAR_FORWARD:
        return dp_fused_only(op, 1U << DP_FUSED_ACTIVATION | 1U << DP_FUSED_PRE_ACTIVATION |
                                     (op->inputs[BIAS].data == NULL ? 1U << DP_FUSED_BIAS : 0));
    case DP_LINEAR_INPUT_GRADIENT:
        return (dp_fused_only(op, 1 << DP_FUSED_ADDEND) ||
                dp_fused_only(op, 1 << DP_FUSED_ACTIVATION | 1 << DP_FUSED_RESULT_SUMS)) &&
               has_sums_of(op, DP_FUSED_RESULT_SUMS, args->in);
    case DP_LINEAR_WEIGHT_GRADIENT:
        break;
    }
    return dp_fused_only(op, 1 << DP_FUSED_GRADIENT_SUMS | 1 << DP_FUSED_UPDATE) &&
           has_sums_of(op, DP_FUSED_GRADIENT_SUMS, args->out);
}

static bool takes(const dp_op *op) {
    const dp_linear_args args = args_of(op);
    return is_expressible(op, &args) && DP_KERNEL(linear_takes, op->queue, &args);
}

static size_t scratch_bytes(const dp_op *op) {
    const dp_linear_args args = args_of(op);
    return DP_KERNEL(linear_scratch, op->queue, &args);
}

static bool writes_once(const dp_op *op) {
    const dp_linear_args args = args_of(op);
    return DP_KERNEL(linear_writes_once, op->queue, &args);
}

static dp_status multiply(dp_op *op) {
    const dp_linear_args args = args_of(op);
    return DP_KERNEL(linear, op->queue, &args);
}

static const dp_operation operation =
    DP_INIT(dp_operation, .name = "linear", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
            .describe = describe, .prepare = prepare, .forward = multiply, .backward = multiply);

static const uint32_t gradient_reads[] = {[X] = 1 << WEIGHT, [WEIGHT] = 1 << X};

static const dp_traits traits = {.bf16_inputs = 1 << X | 1 << WEIGHT,
                                 .fp32_gradients = 1 << WEIGHT,
                                 .accumulates = 1 << WEIGHT,
                                 .bias_inputs = 1 << BIAS,
                                 .gradient_reads = gradient_reads,
                                 .is_linear = true,
                                 .takes = takes,
                                 .scratch_bytes = scratch_bytes,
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
    DP_REQUIRE(features > 0, "%s: `features` is %s, but must be positive and fixed", name,
               dp_size_label(features).text);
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
