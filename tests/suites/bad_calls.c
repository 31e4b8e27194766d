/* A refused call names its cause, and training goes on as if it had never been made. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

enum { ROWS = 5 };

static dp_tensor *zeros(dp_dtype dtype, dp_shape shape) {
    return zeros_on(device_at(0), dtype, shape);
}

static void refuse_input(rig run, dp_tensor *x, const char *cause) {
    set_context("an input with the fault \"%s\"", cause);
    dp_tensor *output = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, &x, &output), "dp_forward", cause);
    ASSERT(output == NULL);
    ASSERT_REFUSED(dp_train_step(run.trainer, &x, TENSORS(mlp_batch(1, ROWS).labels)),
                   "dp_train_step", cause);
}

static void bad_inputs(rig run) {
    refuse_input(run, NULL, "NULL");
    refuse_input(run, zeros(DP_F32, DP_SHAPE(ROWS, 7)), "[5, 7]");
    refuse_input(run, zeros(DP_F32, DP_SHAPE(ROWS, 2, 3)), "[5, 2, 3]");
    refuse_input(run, zeros(DP_F32, DP_SHAPE(MLP_INPUTS)), "[6]");
    refuse_input(run, zeros(DP_F32, DP_SCALAR), "[]");
    refuse_input(run, zeros(DP_I32, DP_SHAPE(ROWS, MLP_INPUTS)), "i32");
    refuse_input(run, zeros(DP_F32, DP_SHAPE(0, MLP_INPUTS)), "empty");
}

static void refuse_labels(rig run, dp_tensor *labels, const char *cause) {
    set_context("labels with the fault \"%s\"", cause);
    ASSERT_REFUSED(dp_train_step(run.trainer, TENSORS(mlp_batch(1, ROWS).x), &labels), cause);
}

static void bad_labels(rig run) {
    refuse_labels(run, NULL, "NULL");
    refuse_labels(run, zeros(DP_I64, DP_SHAPE(ROWS + 2)), "7");
    refuse_labels(run, zeros(DP_I64, DP_SHAPE(ROWS, 2)), "[batch, 2]");
    refuse_labels(run, zeros(DP_F32, DP_SHAPE(ROWS)), "f32");
    refuse_labels(run, labels_of(FLOATS(0, 1, 2, 3, MLP_CLASSES)), "label 4");
    refuse_labels(run, converted(labels_of(FLOATS(0, -1, 2, 3, 0)), dp_cpu(), DP_I32), "-1");
    refuse_labels(run, labels_of(FLOATS(0, 1, 0x1p32, 3, 0)), "4294967296");
}

static void bad_names_and_counts(rig run) {
    float values[MLP_CLASSES + 1] = {0};
    ASSERT_REFUSED(dp_get_parameter(run.module, "fc3.bias", values, MLP_CLASSES), "fc3.bias");
    ASSERT_REFUSED(dp_set_parameter(run.module, "fc2", values, MLP_CLASSES), "fc2");
    ASSERT_REFUSED(dp_set_parameter(run.module, "fc2.bias", values, 5), "fc2.bias", "4", "5");
    ASSERT_REFUSED(dp_get_parameter(run.module, "fc2.bias", values, -4), "-4");
    ASSERT_REFUSED(dp_set_gradient(run.parallel, "fc2.bias", values, 3), "fc2.bias", "3");
    ASSERT_REFUSED(dp_get_gradient(run.parallel, "fc3.bias", values, MLP_CLASSES), "fc3.bias");
    ASSERT_REFUSED(dp_set_frozen(run.module, "fc3", 1), "fc3");
    ASSERT_REFUSED(dp_set_learning_rate_scale(run.optimizer, "*.scale", 2), "*.scale");
    ASSERT_REFUSED(dp_set_weight_decay(run.optimizer, "fc", 2), "fc");
}

static void bad_numbers(rig run) {
    float values[MLP_CLASSES];
    int64_t shards[DP_MAX_DEVICES];
    dp_entry_info entry = DP_SIZED(dp_entry_info);
    dp_device_usage usage = DP_SIZED(dp_device_usage);
    ASSERT_REFUSED(dp_set_learning_rate(run.optimizer, -0.5), "-0.5");
    ASSERT_REFUSED(dp_set_learning_rate(run.optimizer, NAN), "nan");
    ASSERT_REFUSED(dp_set_learning_rate_scale(run.optimizer, "", INFINITY), "inf");
    ASSERT_REFUSED(dp_set_weight_decay(run.optimizer, "", -0.5), "-0.5");
    ASSERT_REFUSED(dp_set_mode(run.parallel, (dp_mode)77), "77");
    ASSERT_REFUSED(dp_get_split(run.parallel, -7, shards), "-7");
    ASSERT_REFUSED(dp_get_replica_parameter(run.parallel, 2, "fc2.bias", values, 4), "2");
    ASSERT_REFUSED(dp_get_replica_gradient(run.parallel, -1, "fc2.bias", values, 4), "-1");
    ASSERT_REFUSED(dp_get_device_usage(run.parallel, 2, &usage), "2");
    ASSERT_REFUSED(dp_get_parameter_info(run.module, 4, &entry), "4");
    ASSERT_REFUSED(dp_get_input_info(run.module, -1, &entry), "-1");
    ASSERT_REFUSED(dp_get_output_info(run.module, 1, &entry), "1");
}

static void second_optimizer(rig run) {
    dp_optimizer *second = NULL;
    ASSERT_FAILS(dp_optimizer_create(run.parallel, NULL, &second), DP_ERROR_STATE, "optimizer");
    ASSERT_FAILS(dp_optimizer_create(start(run.module, 1).parallel, NULL, &second), DP_ERROR_STATE,
                 "optimizer");
}

static void (*const mistakes[])(rig) = {bad_inputs, bad_labels, bad_names_and_counts, bad_numbers,
                                        second_optimizer};

/* The mistakes fall both inside an accumulation and between two. */
TEST_EACH(training_is_undisturbed, COUNT_OF(mistakes)) {
    rig run = start_training(mlp(), 2);
    rig clean = start_training(mlp(), 2);
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = 2));
    use_trainer(&clean, DP_TRAINER_OPTIONS(.accumulate = 2));
    for (uint64_t step = 0; step < 4; step++) {
        mistakes[iteration](run);
        train_on(run, mlp_batch(step, ROWS));
        train_on(clean, mlp_batch(step, ROWS));
    }
    ASSERT_EQUAL(info_of(run).failure, DP_OK);
    ASSERT_EQUAL(metrics_of(run).updates, 2);
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(clean.module));
}

TEST(a_refused_backward_can_be_tried_again) {
    rig run = start(scalar_model(1), 2);
    forward(run, column_of(FLOATS(1, 2, 3)));
    ASSERT_REFUSED(dp_backward(run.parallel, TENSORS(zeros(DP_F32, DP_SHAPE(2, 1))), NULL), "2",
                   "3");
    ASSERT_REFUSED(dp_backward(run.parallel, TENSORS(zeros(DP_F32, DP_SHAPE(3, 2))), NULL),
                   "[3, 2]");
    ASSERT_REFUSED(dp_backward(run.parallel, TENSORS(zeros(DP_I64, DP_SHAPE(3, 1))), NULL), "i64");
    dp_tensor *output = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(zeros(DP_F32, DP_SHAPE(3, 2))), &output), "x");
    backward(run, column_of(filled(3, 1)));
    ASSERT_ALL(all_gradients(run), 6);
}

TEST(the_two_routes_do_not_take_each_others_gradients) {
    rig run = start_training(mlp(), 2);
    batch data = mlp_batch(1, ROWS);
    float values[MLP_CLASSES];
    ASSERT_FAILS(dp_optimizer_step(run.optimizer), DP_ERROR_STATE, "no new gradients");

    set_gradient(run, "fc2.bias", filled(MLP_CLASSES, 1));
    ASSERT_FAILS(dp_train_step(run.trainer, &data.x, &data.labels), DP_ERROR_STATE, "are waiting");
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_FAILS(dp_optimizer_step(run.optimizer), DP_ERROR_STATE, "no new gradients");

    train_on(run, data);
    ASSERT_FAILS(dp_optimizer_step(run.optimizer), DP_ERROR_STATE, "no new gradients");
    ASSERT_FAILS(dp_get_gradient(run.parallel, "fc2.bias", values, MLP_CLASSES), DP_ERROR_STATE,
                 "keep_gradients");
    ASSERT_EQUAL(metrics_of(run).updates, 2);
}

TEST(regression_targets_are_never_broadcast) {
    rig run = start_training(mlp(), 2);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    dp_tensor *x = mlp_batch(1, MLP_CLASSES).x;
    ASSERT_REFUSED(dp_train_step(run.trainer, &x, TENSORS(zeros(DP_F32, DP_SHAPE(4)))), "[batch]");
    ASSERT_REFUSED(dp_train_step(run.trainer, &x, TENSORS(zeros(DP_F32, DP_SHAPE(4, 1)))),
                   "[batch, 1]");
    ASSERT_REFUSED(dp_train_step(run.trainer, &x, TENSORS(zeros(DP_I64, DP_SHAPE(4, 4)))), "i64");
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(mlp()));
}

/* The input's size is allowed, but the hidden layer's is not. */
TEST(a_batch_whose_activations_overflow_is_refused_unread) {
    rig run = start(mlp_with(1, 4096, 1), 2);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    dp_tensor *huge = NULL;
    ASSERT_OK(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(INT64_C(1) << 43U, 1), &(float){0}, &huge));
    dp_tensor *output = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(OWN(huge)), &output), "dp_forward");
    ASSERT_EQUAL(forward(run, column_of(FLOATS(1, 2))).count, 2);
}
