/* dp_check_gradients where gradients are so small that fp32's rounding hides them. */
/* Placements: cpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

static dp_status check(dp_module *net) {
    return dp_check_gradients(net, random_stimulus(net, 1, 3).inputs, DP_CHECK_OPTIONS(.probes = 4),
                              NULL);
}

static dp_value constant(dp_module *net, const char *name, double value) {
    return dp_parameter(net, name, DP_SHAPE(1),
                        DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_BUFFER, .scale = value));
}

static dp_value input(dp_module *net) {
    return dp_input_with(net, "x", DP_F32, DP_SHAPE(1), DP_INPUT_OPTIONS(.gradient = 1));
}

TEST_EACH(an_output_that_does_not_move_is_no_alarm, 9) {
    dp_module *net = empty_module(1);
    dp_value small = dp_multiply(net, input(net), constant(net, "slope", pow(10, -4 - iteration)));
    dp_output(net, "y", dp_add(net, small, constant(net, "offset", 1)));
    ASSERT_OK(check(net));
}

TEST(nor_is_rounding_that_the_output_is_too_small_to_show) {
    dp_module *net = empty_module(1);
    dp_value small = dp_multiply(net, input(net), constant(net, "slope", 2e-4));
    dp_value sum = dp_add(net, small, constant(net, "up", 1));
    dp_output(net, "y", dp_add(net, sum, constant(net, "down", -1)));
    ASSERT_OK(check(net));
}

/* Each of these layers shrinks the gradient. */
TEST_EACH(deep_random_stacks_pass, 40) {
    rng random = {(uint64_t)iteration};
    dp_module *net = empty_module((uint64_t)iteration);
    dp_value x = input(net);
    for (int i = random_between(&random, 3, 7); i > 0; i--) {
        x = dp_linear(net, text("fc%d", i), x, random_between(&random, 2, 24));
        x = random_between(&random, 0, 1) ? dp_sigmoid(net, x) : dp_softmax(net, x);
    }
    dp_output(net, "y", x);
    ASSERT_OK(check(net));
}

/* y = 1 + slope × x, whose backward gives `claimed` for the slope. */
typedef struct line {
    float slope;
    float claimed;
} line;

static dp_status describe(dp_op *op) {
    return dp_op_add_output(op, DP_F32, dp_op_input_shape(op, 0));
}

static dp_status run_forward(dp_op *op) {
    const line *given = dp_op_user(op);
    const float *x = dp_op_input(op, 0);
    float *y = dp_op_output(op, 0);
    for (int64_t i = 0; i < dp_op_rows(op); i++) {
        y[i] = 1 + given->slope * x[i];
    }
    return DP_OK;
}

static dp_status run_backward(dp_op *op) {
    const line *given = dp_op_user(op);
    const float *above = dp_op_output_gradient(op, 0);
    float *below = dp_op_input_gradient(op, 0);
    for (int64_t i = 0; i < dp_op_rows(op); i++) {
        below[i] = given->claimed * above[i];
    }
    return DP_OK;
}

/* Beside it is a large output that "x" does not reach. */
static dp_status check_line(line *given, double unrelated) {
    const dp_operation operation = DP_INIT(dp_operation, .name = "line", .describe = describe,
                                           .forward = run_forward, .backward = run_backward);
    dp_module *net = empty_module(1);
    const dp_value x = input(net);
    dp_output(net, "y",
              dp_use_operation(net, &operation, &x, 1, DP_OPERATION_OPTIONS(.user = given)));
    dp_output(net, "z",
              dp_multiply(net, dp_input(net, "other", DP_F32, DP_SHAPE(1)),
                          constant(net, "gain", unrelated)));
    return check(net);
}

TEST(wrong_gradients_are_still_found) {
    ASSERT_OK(check_line(&(line){1e-6F, 1e-6F}, 1));
    ASSERT_FAILS(check_line(&(line){1e-6F, 1e-4F}, 1), DP_ERROR_MISMATCH, "\"x\"");
    ASSERT_FAILS(check_line(&(line){0, 1e-5F}, 1), DP_ERROR_MISMATCH, "\"x\"");
    ASSERT_OK(check_line(&(line){1, 1}, 1e4));
    ASSERT_FAILS(check_line(&(line){1, 1.03F}, 1e4), DP_ERROR_MISMATCH, "\"x\"");
    ASSERT_FAILS(check_line(&(line){1, 1.03F}, 1e9), DP_ERROR_MISMATCH, "\"x\"");
}
