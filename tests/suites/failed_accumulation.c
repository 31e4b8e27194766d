/* What an error leaves of the gradients gathered before it, and that the caller is told. */
#include "tests/support/support.h"

enum { ENTRIES = 7, CLASSES = 4 };

#define DROPPED "gathered since the last update were dropped"

static bool gradient_fails;

static dp_status describe(dp_op *op) {
    return dp_op_add_output(op, DP_F32, dp_op_input_shape(op, 0));
}

static size_t bytes_of(const dp_op *op) {
    return (size_t)dp_shape_elements(dp_op_input_shape(op, 0)) * sizeof(float);
}

static dp_status copy_values(dp_op *op) {
    memcpy(dp_op_output(op, 0), dp_op_input(op, 0), bytes_of(op));
    return DP_OK;
}

static dp_status copy_gradient(dp_op *op) {
    memcpy(dp_op_input_gradient(op, 0), dp_op_output_gradient(op, 0), bytes_of(op));
    return gradient_fails ? dp_callback_error("no luck") : DP_OK;
}

/* The reshape hides the indices from the host, so that a device finds a bad one. */
static rig start_table(int replicas, bool with_callback) {
    static const dp_operation copier = DP_INIT(dp_operation, .name = "copier", .describe = describe,
                                               .forward = copy_values, .backward = copy_gradient);
    dp_module *net = empty_module(1);
    dp_value indices = dp_reshape(net, dp_input(net, "indices", DP_I64, DP_SCALAR), DP_SHAPE(1));
    dp_value y = dp_flatten(net, dp_embedding(net, "table", indices, ENTRIES, CLASSES, NULL));
    dp_output(net, "y", with_callback ? dp_use_operation(net, &copier, &y, 1, NULL) : y);
    rig run = start(net, replicas);
    use_plain_sgd(&run, 0.5);
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = 3));
    return run;
}

static dp_status step(rig run, float index, float label) {
    dp_status status = dp_train_step(run.trainer, TENSORS(labels_of(FLOATS(0, index))),
                                     TENSORS(labels_of(FLOATS(1, label))));
    return status == DP_OK ? dp_synchronize(run.parallel) : status;
}

/* As a caller would: from the first step that does not count any more. */
static void finish_update(rig run) {
    for (int64_t i = metrics_of(run).gathered_steps; i < 3; i++) {
        ASSERT_OK(step(run, (float)(1 + i), (float)i));
    }
    rig clean = start_table(1, false);
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(step(clean, (float)(1 + i), (float)i));
    }
    ASSERT(metrics_of(run).updates == 1 && metrics_of(run).gathered_steps == 0);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(clean.module), ROUNDING);
}

static void take_two_steps(rig run) {
    ASSERT_OK(step(run, 1, 0));
    ASSERT_OK(step(run, 2, 1));
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 2);
}

TEST_REPLICAS(a_fault_on_a_device_drops_them_and_says_so) {
    rig run = start_table(replicas, false);
    ASSERT_REFUSED(step(run, ENTRIES, 0), "step 1", "index 7");
    ASSERT(strstr(dp_last_error(), DROPPED) == NULL);
    take_two_steps(run);
    ASSERT_REFUSED(step(run, ENTRIES, 2), "index 7", DROPPED);
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 0);
    finish_update(run);
}

TEST(a_fault_just_after_a_queued_update_drops_nothing_else) {
    rig run = start_table(2, false);
    for (int i = 0; i < 4; i++) {
        train(run, labels_of(FLOATS(0, i < 3 ? 1 : ENTRIES)), labels_of(FLOATS(0, 1)));
    }
    ASSERT_REFUSED(dp_synchronize(run.parallel), "step 4", "index 7");
    ASSERT(strstr(dp_last_error(), DROPPED) == NULL);
    ASSERT_EQUAL(metrics_of(run).updates, 1);
}

TEST(a_refused_step_and_a_failed_forward_keep_them) {
    rig run = start_table(2, false);
    take_two_steps(run);
    ASSERT_REFUSED(step(run, 3, CLASSES), "label 4");
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    dp_tensor *y = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(labels_of(FLOATS(ENTRIES))), &y), "index 7");
    ASSERT(strstr(dp_last_error(), "step") == NULL && strstr(dp_last_error(), DROPPED) == NULL);
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 2);
    finish_update(run);
}

TEST_IF(a_failed_callback_drops_them_and_says_so, on_cpu()) {
    rig run = start_table(2, true);
    take_two_steps(run);
    gradient_fails = true;
    ASSERT_FAILS(step(run, 3, 2), DP_ERROR_CALLBACK, "no luck", DROPPED);
    gradient_fails = false;
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 0);
    finish_update(run);

    set_context("in dp_backward");
    dp_tensor *gradient = tensor_of(DP_SHAPE(1, CLASSES), filled(CLASSES, 1));
    forward(run, labels_of(FLOATS(1)));
    backward(run, gradient);
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 1);
    forward(run, labels_of(FLOATS(2)));
    gradient_fails = true;
    ASSERT_FAILS(dp_backward(run.parallel, &gradient, NULL), DP_ERROR_CALLBACK, DROPPED);
    gradient_fails = false;
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 0);
}
