#include "tests/operations/samples.h"

#include "tests/operations/loops.h"

#define BOTH_KINDS (DP_OP_CPU | (WITH_CUDA ? DP_OP_CUDA : 0))

witness *new_witness(flaw chosen) {
    witness *made = allocate(sizeof *made);
    made->flaw = chosen;
    return made;
}

static bool runs_on_gpu(const dp_op *op) {
    return dp_op_device(op).kind == DP_DEVICE_CUDA;
}

static flaw flaw_of(const dp_op *op) {
    return ((const witness *)dp_op_user(op))->flaw;
}

static loop loop_of(const dp_op *op, loop_kind kind) {
    flaw chosen = flaw_of(op);
    float share = (float)dp_op_total_rows(op) / (float)dp_op_rows(op);
    return (loop){.kind = kind,
                  .rows = dp_op_rows(op),
                  .columns = dp_op_input_shape(op, 0).dims[1],
                  .gain = dp_op_settings(op) != NULL ? *(const float *)dp_op_settings(op) : 1,
                  .output_factor = chosen == OUTPUT_IS_OFF_ON_GPUS && runs_on_gpu(op) ? 1.01F : 1,
                  .input_gradient_factor = chosen == INPUT_GRADIENT_IS_OFF ? 1.03F
                                           : chosen == GRADIENT_IS_NAN     ? NAN
                                                                           : 1,
                  .weight_gradient_factor = chosen == WEIGHT_GRADIENT_IS_OFF    ? 1.03F
                                            : chosen == AVERAGES_OVER_ITS_SHARD ? share
                                                                                : 1,
                  .inputs = {dp_op_input(op, 0), dp_op_input(op, 1), dp_op_input(op, 2)},
                  .input_gradients = {dp_op_input_gradient(op, 0), dp_op_input_gradient(op, 1)},
                  .outputs = {dp_op_output(op, 0), dp_op_output(op, 1), dp_op_output(op, 2)},
                  .output_gradients = {dp_op_output_gradient(op, 0), dp_op_output_gradient(op, 1)},
                  .saved = dp_op_saved(op),
                  .scratch = dp_op_scratch(op)};
}

static dp_status run_loop(const dp_op *op, loop_kind kind) {
    const loop job = loop_of(op, kind);
    int64_t count = kind == SUM_TERMS ? job.columns : job.rows * job.columns;
#if WITH_CUDA
    if (runs_on_gpu(op)) {
        return flaw_of(op) == WAITS_FOR_ITS_STREAM ? wait_for_stream(dp_op_stream(op))
                                                   : launch_loop(&job, count, dp_op_stream(op));
    }
#endif
    for (int64_t i = 0; i < count; i++) {
        run_item(&job, i);
    }
    return DP_OK;
}

static dp_status observed_forward(const dp_op *op, loop_kind kind) {
    witness *user = dp_op_user(op);
    sighting *seen = &user->replicas[dp_op_device_index(op)];
    uintptr_t addresses = (uintptr_t)dp_op_input(op, 0) | (uintptr_t)dp_op_input(op, 1) |
                          (uintptr_t)dp_op_output(op, 1) | (uintptr_t)dp_op_saved(op) |
                          (uintptr_t)dp_op_scratch(op);
    *seen = (sighting){seen->calls + 1,      dp_op_first_row(op),     dp_op_rows(op),
                       dp_op_total_rows(op), dp_op_training(op) != 0, addresses % 256 == 0,
                       dp_op_device(op),     dp_op_stream(op)};
    if (user->flaw == FAILS_ON_REPLICA_1 && dp_op_device_index(op) == 1) {
        return dp_callback_error("no luck with %d rows", (int)dp_op_rows(op));
    }
    if (dp_op_output_shape(op, 0).dims[0] != dp_op_rows(op)) {
        return dp_callback_error("the output does not have the shard's rows");
    }
    return user->flaw == FAILS_WITH_NO_MESSAGE ? DP_ERROR_DEVICE : run_loop(op, kind);
}

static dp_status describe_squash(dp_op *op) {
    static const dp_dtype types[] = {DP_F32, DP_F32, DP_I64};
    dp_status status = DP_OK;
    for (int i = 0; i < COUNT_OF(types) && status == DP_OK; i++) {
        status = dp_op_add_output(op, types[i], dp_op_input_shape(op, 0));
    }
    return status;
}

static dp_status prepare_squash(dp_op *op) {
    size_t bytes = (size_t)dp_shape_elements(dp_op_input_shape(op, 0)) * sizeof(float);
    dp_op_reserve_saved(op, bytes);
    dp_op_reserve_scratch(op, bytes);
    return DP_OK;
}

static dp_status squash(dp_op *op) {
    return observed_forward(op, SQUASH);
}

static dp_status unsquash(dp_op *op) {
    dp_status status = run_loop(op, UNSQUASH);
    return status == DP_OK && dp_op_input_gradient(op, 1) != NULL ? run_loop(op, SUM_TERMS)
                                                                  : status;
}

/* Fills in what is squashed, and its weight. */
static dp_module *begin_model(dp_value *operands) {
    dp_module *net = empty_module(5);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(WIDTH), DP_INPUT_OPTIONS(.gradient = 1));
    operands[0] = dp_linear(net, "fc1", x, WIDTH);
    operands[1] =
        dp_parameter(net, "w", DP_SHAPE(WIDTH),
                     DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM, .scale = 1));
    return net;
}

dp_module *squash_model(witness *user, uint64_t flags) {
    const dp_operation operation = DP_INIT(
        dp_operation, .name = "squash",
        .flags = BOTH_KINDS | DP_OP_BACKWARD_IGNORES_OUTPUTS | flags, .describe = describe_squash,
        .prepare = prepare_squash, .forward = squash, .backward = unsquash);
    const float gain = 2;
    dp_value operands[2];
    dp_module *net = begin_model(operands);
    dp_value squashed = dp_use_operation(
        net, &operation, operands, 2,
        DP_OPERATION_OPTIONS(.user = user, .settings = &gain, .settings_bytes = sizeof gain));
    dp_output(net, "y", dp_linear(net, "fc2", squashed, WIDTH));
    dp_output(net, "squares", dp_nth_output(net, squashed, 1));
    dp_output(net, "signs", dp_nth_output(net, squashed, 2));
    return net;
}

dp_module *built_in_model(void) {
    dp_value operands[2];
    dp_module *net = begin_model(operands);
    dp_value product = dp_multiply(net, operands[0], operands[1]);
    dp_value squashed = dp_tanh(net, dp_add(net, product, product));
    dp_output(net, "y", dp_linear(net, "fc2", squashed, WIDTH));
    dp_output(net, "squares", dp_multiply(net, squashed, squashed));
    return net;
}

static dp_status describe_error(dp_op *op) {
    dp_shape shape = dp_op_input_shape(op, 0);
    for (int32_t i = 1; i < dp_op_input_count(op); i++) {
        if (dp_op_input_shape(op, i).dims[1] != shape.dims[1]) {
            return dp_callback_error("input %d is not as wide as the first", i);
        }
    }
    dp_status status = dp_op_add_output(op, DP_F32, shape);
    return status == DP_OK && dp_op_input_count(op) == 3 ? dp_op_add_output(op, DP_F32, shape)
                                                         : status;
}

static dp_status weigh_errors(dp_op *op) {
    return observed_forward(op, WEIGH_ERRORS);
}

const dp_operation weighted_error =
    DP_INIT(dp_operation, .name = "weighted error", .flags = BOTH_KINDS, .describe = describe_error,
            .forward = weigh_errors);
