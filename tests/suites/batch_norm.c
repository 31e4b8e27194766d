/* BatchNorm's statistics are the whole batch's, and change only when the gate is open. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

static dp_module *norm_model(dp_shape row) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, row, DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "y", dp_batch_norm(net, "bn", x, NULL));
    return net;
}

static float batches_tracked(rig run) {
    return parameter_of(run.module, "bn.num_batches_tracked").at[0];
}

static void check_known_batch(rig run) {
    ASSERT_CLOSE(forward(run, column_of(FLOATS(0, 0, 10, 10))), FLOATS(-1, -1, 1, 1), 1e-6);
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_mean"), FLOATS(0.5), 1e-6);
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_var"), FLOATS(0.9 + 10.0 / 3), 1e-6);
    ASSERT_EQUAL(batches_tracked(run), 1);
    ASSERT_REPLICAS_AGREE(run);
}

static void check_one_value_is_refused(rig run) {
    floats before = all_parameters(run.module);
    dp_tensor *x = column_of(FLOATS(3));
    dp_tensor *y = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, &x, &y), "bn", "more than one value");
    ASSERT_REFUSED(dp_train_step(run.trainer, &x, &x), "bn", "more than one value");
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_CLOSE(forward(run, x), FLOATS(2.5 / sqrt(0.9 + 10.0 / 3)), 1e-5);
    ASSERT_SAME_BITS(all_parameters(run.module), before);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_TRAIN));
}

static void use_squared_error(rig *run, const dp_optimizer_options *optimizer, int32_t accumulate) {
    use_optimizer(run, optimizer);
    use_trainer(run,
                DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .accumulate = accumulate));
}

static void train_rows(rig run, int64_t rows) {
    rng random = {(uint64_t)rows};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(rows, 1));
    train(run, x, random_tensor(&random, DP_SHAPE(rows, 1)));
}

TEST_REPLICAS(statistics_span_the_replicas) {
    rig runs[] = {start(norm_model(DP_SHAPE(1)), replicas), start(norm_model(DP_SHAPE(1)), 1)};
    observation seen[2];
    for (int i = 0; i < 2; i++) {
        use_squared_error(&runs[i],
                          DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1), 2);
        check_known_batch(runs[i]);
        check_one_value_is_refused(runs[i]);
        train_rows(runs[i], 7);
        train_rows(runs[i], 2);
        train_rows(runs[i], 3);
        ASSERT_OK(dp_trainer_flush(runs[i].trainer));
        ASSERT_EQUAL(batches_tracked(runs[i]), 4);
        seen[i] = observe(runs[i], random_stimulus(runs[i].module, 1, 3));
    }
    ASSERT_OBSERVED(seen[0], seen[1], ROUNDING);
    ASSERT_CLOSE(all_parameters(runs[0].module), all_parameters(runs[1].module), ROUNDING);
    ASSERT_REPLICAS_AGREE(runs[0]);
}

TEST_EACH(a_large_mean_costs_no_accuracy, by_placement(2, 2, 0)) {
    enum { ROWS = 64, INNER = 100 };
    floats x = filled(ROWS * INNER, 0);
    floats expected = filled(x.count, 0);
    for (int64_t i = 0; i < x.count; i++) {
        expected.at[i] = i < x.count / 2 ? -1 : 1;
        x.at[i] = 1e6F + 4 * expected.at[i];
    }
    rig run = start(norm_model(DP_SHAPE(1, INNER)), 1 + iteration);
    ASSERT_CLOSE(forward(run, tensor_of(DP_SHAPE(ROWS, 1, INNER), x)), expected, 1e-5);
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_var"), FLOATS(0.9 + 1.6 * 6400 / 6399), 1e-5);
    ASSERT_ALL(forward(run, tensor_of(DP_SHAPE(ROWS, 1, INNER), filled(x.count, 1234.567F))), 0);
}

/* Large enough for many parts, with unequal shards, in each way that a GPU reads a channel. */
TEST_EACH(large_batches_agree_across_devices, by_placement(9, 9, 0)) {
    const struct {
        int64_t rows;
        dp_shape row;
    } batches[] = {{2051, DP_SHAPE(70)},     {701, DP_SHAPE(5, 3)},      {20011, DP_SHAPE(2)},
                   {203, DP_SHAPE(3, 7, 7)}, {101, DP_SHAPE(4, 28, 28)}, {2, DP_SHAPE(2, 150, 150)},
                   {1031, DP_SHAPE(139)},    {3001, DP_SHAPE(2, 4)},     {131, DP_SHAPE(1030)}};
    dp_shape row = batches[iteration].row;
    rig reference = start_with(norm_model(row), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    rig mixed =
        start_with(norm_model(row),
                   DP_PARALLEL_OPTIONS(.devices = text("%s=3,cpu,%s", devices(1), devices(1))));
    rig again = start(norm_model(row), 1);
    rig run = start(norm_model(row), 1);
    stimulus given = random_stimulus(run.module, 1, batches[iteration].rows);
    observation expected = observe(reference, given);
    observation seen = observe(run, given);
    ASSERT_OBSERVED(seen, expected, ROUNDING);
    ASSERT_OBSERVED(observe(again, given), seen, 0);
    ASSERT_OBSERVED(observe(mixed, given), expected, ROUNDING);
    ASSERT_REPLICAS_AGREE(mixed);
}

/* With so many channels a slot for each replica is too much to send. One replica is idle at first.
 */
TEST_EACH(statistics_in_two_rounds_are_as_exact, 2) {
    enum { CHANNELS = 9000, INNER = 4 };
    const int64_t rows = iteration == 0 ? several() - 1 : 2 * several() + 1;
    rig run = start(norm_model(DP_SHAPE(CHANNELS, INNER)), several());
    rig single = start(norm_model(DP_SHAPE(CHANNELS, INNER)), 1);
    const stimulus given = random_stimulus(run.module, 1, rows);
    ASSERT_OBSERVED(observe(run, given), observe(single, given), ROUNDING);
    ASSERT_CONTAINS(plan_text_of(run, 0), "centred statistics");

    const dp_shape shape = DP_SHAPE(rows, CHANNELS, INNER);
    floats x = filled(dp_shape_elements(shape), 0);
    floats expected = filled(x.count, 0);
    for (int64_t i = 0; i < x.count; i++) {
        expected.at[i] = i % 2 == 0 ? -1 : 1;
        x.at[i] = 1e6F + (float)(i / INNER % CHANNELS) + 4 * expected.at[i];
    }
    ASSERT_CLOSE(forward(run, tensor_of(shape, x)), expected, 1e-5);
    ASSERT_ALL(forward(run, tensor_of(shape, filled(x.count, 1234.567F))), 0);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_IF(a_skipped_update_leaves_the_statistics, !on_multi_gpu()) {
    rig run = start(norm_model(DP_SHAPE(1)), 2);
    use_squared_error(&run, DP_OPTIMIZER_OPTIONS(.skip_nonfinite = 1), 1);
    train_rows(run, 4);
    floats before = all_parameters(run.module);
    train(run, column_of(FLOATS(1, 2, 3, INFINITY)), column_of(filled(4, 0)));
    ASSERT_EQUAL(metrics_of(run).skipped_updates, 1);
    ASSERT_SAME_BITS(all_parameters(run.module), before);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_IF(a_fused_step_runs_only_the_layers_that_its_loss_reads, on_cpu()) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_output(net, "y", dp_linear(net, "fc", x, 1));
    dp_output(net, "aside", dp_batch_norm(net, "bn", x, NULL));
    rig run = start(net, 2);
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .output = "y"));
    train_rows(run, 4);
    ASSERT_EQUAL(batches_tracked(run), 0);
    forward_all(run, TENSORS(column_of(FLOATS(0, 1))));
    ASSERT_EQUAL(batches_tracked(run), 1);
}

TEST_IF(statistics_that_are_not_finite_are_not_tracked, !on_multi_gpu()) {
    rig run = start(norm_model(DP_SHAPE(3)), 2);
    forward(run, tensor_of(DP_SHAPE(2, 3), FLOATS(NAN, 1, 0, 1, INFINITY, 10)));
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_mean"), FLOATS(0, 0, 0.5), 1e-6);
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_var"), FLOATS(1, 1, 5.9), 1e-6);
}

TEST_IF(frozen_statistics_are_used_and_kept, !on_multi_gpu()) {
    rig run = start(norm_model(DP_SHAPE(1)), 2);
    set_parameter(run.module, "bn.running_mean", FLOATS(1));
    set_parameter(run.module, "bn.running_var", FLOATS(4 - 1e-5));
    set_parameter(run.module, "bn.weight", FLOATS(3));
    ASSERT_OK(dp_set_frozen(run.module, "bn", 1));
    ASSERT_OK(dp_set_frozen(run.module, "bn.weight", 0));
    floats before = all_parameters(run.module);
    dp_tensor *x = column_of(FLOATS(3, 5, 9));
    observation seen = observe(run, (stimulus){&x, TENSORS(column_of(FLOATS(1, 2, 3)))});
    ASSERT_CLOSE(seen.outputs[0], FLOATS(3, 6, 12), 1e-6);
    ASSERT_CLOSE(seen.input_gradients[0], FLOATS(1.5, 3, 4.5), 1e-6);
    ASSERT_CLOSE(gradient_of(run, "bn.weight"), FLOATS(17), 1e-6);
    ASSERT_SAME_BITS(all_parameters(run.module), before);

    set_context("with only the mean frozen");
    ASSERT_OK(dp_set_frozen(run.module, "bn.running_var", 0));
    ASSERT_CLOSE(forward(run, column_of(FLOATS(0, 10))), FLOATS(-3, 3), 1e-6);
    ASSERT_ALL(parameter_of(run.module, "bn.running_mean"), 1);
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_var"), FLOATS(3.6 + 5), 1e-5);
}

/* The input of a model's first layer has no gradient, so backward exchanges nothing. */
TEST_IF(the_weights_have_a_gradient_when_the_input_has_none, !on_multi_gpu()) {
    dp_module *net = empty_module(1);
    dp_output(net, "y", dp_batch_norm(net, "bn", dp_input(net, "x", DP_F32, DP_SHAPE(1)), NULL));
    rig run = start(net, 3);
    forward(run, column_of(FLOATS(0, 0, 10, 10)));
    backward(run, column_of(FLOATS(1, 2, 3, 5)));
    ASSERT_CLOSE(all_gradients(run), FLOATS(5, 11), 1e-6);
}
