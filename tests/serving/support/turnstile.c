#include "tests/serving/support/turnstile.h"

#include <stdatomic.h>

static atomic_bool is_open;
static atomic_int blocked;

static dp_status describe(dp_op *op) {
    return dp_op_add_output(op, DP_F32, dp_op_input_shape(op, 0));
}

static dp_status pass_rows(dp_op *op) {
    const float *x = dp_op_input(op, 0);
    float *y = dp_op_output(op, 0);
    for (int64_t row = 0; row < dp_op_rows(op); row++) {
        if (x[row] == POISON) {
            return dp_callback_error(POISON_TEXT);
        }
        if (x[row] == BLOCKING) {
            blocked++;
            EVENTUALLY(is_open);
            blocked--;
        }
        y[row] = x[row];
    }
    return DP_OK;
}

dp_value turnstile(dp_module *net, dp_value x) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "turnstile", .describe = describe, .forward = pass_rows);
    is_open = false;
    return dp_use_operation(net, &operation, &x, 1, NULL);
}

dp_module *turnstile_model(void) {
    dp_module *net = empty_module(1);
    const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    const dp_value passed = turnstile(net, x);
    dp_output(net, "y", dp_add(net, passed, dp_parameter(net, "bias", DP_SHAPE(1), NULL)));
    return net;
}

void open_turnstile(void) {
    is_open = true;
}

int runs_blocked(void) {
    return blocked;
}

dp_tensor *row_of(float value) {
    return column_of(filled(1, value));
}

dp_request *block_device(dp_pool *pool, int32_t index) {
    const int before = runs_blocked();
    dp_request *request = submit(pool, row_of(BLOCKING), ON_DEVICE(index));
    EVENTUALLY(runs_blocked() > before);
    return request;
}
