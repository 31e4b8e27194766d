/* What cannot be done with a length that varies is refused, with the reason. */
/* Placements: cpu */
#include "tests/support/support.h"

/* A module with the input x of [batch, n, 4]. */
typedef struct draft {
    dp_module *net;
    int64_t n;
    dp_value x;
} draft;

static draft begin(void) {
    draft made = {.net = empty_module(1)};
    made.n = dp_variable_length(made.net, 10);
    made.x = dp_input(made.net, "x", DP_F32, DP_SHAPE(made.n, 4));
    return made;
}

#define ASSERT_UNBUILT(call, ...)                                                                  \
    do {                                                                                           \
        const draft d = begin();                                                                   \
        (void)(call);                                                                              \
        ASSERT_REFUSED(dp_module_status(d.net), __VA_ARGS__);                                      \
    } while (0)

static dp_value turned(draft d) {
    return dp_transpose(d.net, d.x, 1, 2);
}

TEST(bad_declarations) {
    ASSERT_UNBUILT(dp_variable_length(d.net, 0), "`longest` is 0");
    ASSERT_UNBUILT(dp_variable_length(d.net, (1 << 24) + 1), "1 to 16777216");
    ASSERT_UNBUILT(dp_positions(d.net, dp_variable_length(d.net, 5)), "[length2]", "no input");
    ASSERT_UNBUILT(dp_slice(d.net, d.x, 1, dp_variable_length(d.net, 5), 3, 1), "no input");
    ASSERT_UNBUILT(dp_input(d.net, "y", DP_F32, DP_SHAPE(d.n / 2)), "1 to 2^44", "dp_length_times");
    ASSERT_UNBUILT(dp_reshape(d.net, d.x, DP_SHAPE(d.n * 2, 2)), "dp_length_times");
    dp_module *net = empty_module(1);
    for (int i = 0; i <= 4; i++) {
        ASSERT_EQUAL(dp_variable_length(net, 5) < 0, i < 4);
    }
    ASSERT_REFUSED(dp_module_status(net), "at most 4");
    ASSERT_UNBUILT(dp_input(d.net, "y", DP_F32, DP_SHAPE(dp_length_times(d.n, 1 << 17))), "is 0");
}

TEST(no_parameter_depends_on_a_length) {
    ASSERT_UNBUILT(dp_parameter(d.net, "p", DP_SHAPE(d.n), NULL), "[length] varies");
    ASSERT_UNBUILT(dp_linear(d.net, "fc", turned(d), 3), "[batch, 4, length] varies", "weight");
    ASSERT_UNBUILT(dp_linear(d.net, "fc", d.x, d.n), "`features` is length");
    ASSERT_UNBUILT(dp_layer_norm(d.net, "norm", turned(d), NULL), "norm.weight", "varies");
    ASSERT_UNBUILT(dp_batch_norm(d.net, "bn", d.x, NULL), "channels", "dp_transpose");
    ASSERT_UNBUILT(dp_conv1d(d.net, "conv", d.x, 2, 1, NULL), "channels is length, which varies");
}

TEST(sizes_that_cannot_be_stated) {
    ASSERT_UNBUILT(dp_reshape(d.net, d.x, DP_SHAPE(10, 4)), "at every length");
    ASSERT_UNBUILT(dp_reshape(d.net, d.x, DP_SHAPE(d.n + 1, 4)), "[length + 1, 4]");
    ASSERT_UNBUILT(dp_flatten(d.net, dp_matmul(d.net, d.x, turned(d))), "[batch, length, length]");
    ASSERT_UNBUILT(dp_add(d.net, d.x, dp_parameter(d.net, "p", DP_SHAPE(10, 4), NULL)), "dp_slice");
    ASSERT_UNBUILT(dp_slice(d.net, d.x, 1, -3, 5, 1), "grows evenly");
    ASSERT_UNBUILT(dp_slice(d.net, d.x, 1, 10, 20, 1), "is empty");
    ASSERT_UNBUILT(dp_select(d.net, d.x, 1, 10), "out of range");
    ASSERT_UNBUILT(dp_concat(d.net, (dp_value[]){d.x, dp_slice(d.net, d.x, 1, 0, 10, 2)}, 2, 1),
                   "(length + 1) / 2", "cannot be added");
}

static dp_status run_on(rig run, dp_tensor *const *inputs) {
    dp_tensor *output = NULL;
    dp_status status = dp_forward(run.parallel, inputs, &output);
    dp_tensor_destroy(output);
    return status;
}

static dp_tensor *zeros(dp_shape shape) {
    return zeros_on(dp_cpu(), DP_F32, shape);
}

TEST(tensors_must_agree_on_the_lengths) {
    const draft d = begin();
    dp_input(d.net, "y", DP_F32, DP_SHAPE(dp_length_times(d.n, 2) + 1));
    dp_output(d.net, "out", dp_relu(d.net, d.x));
    rig run = start(d.net, 2);
    dp_tensor *x = zeros(DP_SHAPE(2, 3, 4));
    ASSERT_REFUSED(run_on(run, TENSORS(x, zeros(DP_SHAPE(2, 9)))), "input \"y\"",
                   "[batch, length * 2 + 1], which the inputs make [batch, 7]");
    ASSERT_REFUSED(run_on(run, TENSORS(x, zeros(DP_SHAPE(2, 8)))), "3 to 21, in steps of 2");
    ASSERT_REFUSED(run_on(run, TENSORS(zeros(DP_SHAPE(2, 11, 4)), x)), "input \"x\"", "1 to 10");
    ASSERT_REFUSED(run_on(run, TENSORS(zeros(DP_SHAPE(2, 0, 4)), x)), "1 to 10");
    ASSERT_REFUSED(run_on(run, TENSORS(zeros(DP_SHAPE(2, 4)), x)), "must be [batch, length, 4]");
    ASSERT_OK(run_on(run, TENSORS(x, zeros(DP_SHAPE(2, 7)))));
    ASSERT_REFUSED(dp_backward(run.parallel, TENSORS(zeros(DP_SHAPE(2, 4, 4))), NULL),
                   "[batch, 3, 4]");
}

/* The handle goes on to run a length that fits. */
static void assert_only_runs(draft d, dp_value y, int64_t good, int64_t bad, const char *reason) {
    dp_output(d.net, "y", y);
    rig run = start(d.net, 3);
    ASSERT_REFUSED(run_on(run, TENSORS(zeros(DP_SHAPE(2, bad, 4)))), reason);
    ASSERT_OK(run_on(run, TENSORS(zeros(DP_SHAPE(2, good, 4)))));
}

TEST(lengths_that_a_layer_cannot_take) {
    draft d = begin();
    assert_only_runs(d, dp_slice(d.net, d.x, 1, 2, INT64_MAX, 1), 3, 2, "too short");
    d = begin();
    assert_only_runs(d, dp_slice(d.net, d.x, 1, 0, 5, 1), 5, 4, "places 0 to 4 of dimension 1");
    d = begin();
    assert_only_runs(d, dp_select(d.net, d.x, 1, -3), 3, 2, "places -1 to -1");
    d = begin();
    dp_value table = dp_slice(d.net, dp_parameter(d.net, "p", DP_SHAPE(6, 4), NULL), 0, 0, d.n, 1);
    assert_only_runs(d, dp_add(d.net, d.x, table), 6, 7, "which has 6");
    d = begin();
    assert_only_runs(d, dp_conv1d(d.net, "conv", turned(d), 2, 5, NULL), 5, 4, "too short");
    d = begin();
    assert_only_runs(d, dp_instance_norm(d.net, "norm", turned(d), NULL), 2, 1, "more than one");
    d = begin();
    dp_value padded =
        dp_pad(d.net, turned(d), (int64_t[]){3, 0}, 2, DP_PAD_OPTIONS(.mode = DP_PAD_REFLECT));
    assert_only_runs(d, padded, 4, 3, "cannot be reflected");
}

TEST(an_index_is_checked_against_the_length) {
    const draft d = begin();
    dp_value at = dp_input(d.net, "at", DP_I64, DP_SHAPE(1, 4));
    dp_output(d.net, "y", dp_take_along(d.net, d.x, at, 1));
    rig run = start(d.net, 1);
    dp_tensor *indices = tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 1, 4), FLOATS(0, 1, 2, 3));
    ASSERT_REFUSED(run_on(run, TENSORS(zeros(DP_SHAPE(1, 3, 4)), indices)), "index 3 in row 0",
                   "0 to 2");
    ASSERT_OK(run_on(run, TENSORS(zeros(DP_SHAPE(1, 4, 4)), indices)));
}
