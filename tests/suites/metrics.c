/* Metrics, gathered rows and the evaluation step. */
#include "tests/support/support.h"

#include <math.h>

static double evaluation_of(rig run, const char *name) {
    double mean = NAN;
    ASSERT_OK(dp_get_evaluation(run.trainer, name, &mean));
    return mean;
}

static double step_metric_of(rig run, const char *name) {
    double mean = NAN;
    ASSERT_OK(dp_get_step_metric(run.trainer, name, &mean));
    return mean;
}

/* Its output is its input times a weight of 1. */
static dp_value add_identity(dp_module *net, dp_shape row) {
    dp_value scale = dp_parameter(net, "scale", DP_SHAPE(1), DP_PARAMETER_OPTIONS(.scale = 1));
    dp_value y = dp_multiply(net, dp_input(net, "x", DP_F32, row), scale);
    dp_output(net, "y", y);
    return y;
}

static rig start_minimising(dp_module *net, int replicas, const char *metric) {
    rig run = start(net, replicas);
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.metric = metric));
    return run;
}

TEST_EACH(an_infinite_logit_on_the_right_side_costs_nothing, 2) {
    dp_module *net = empty_module(1);
    dp_value logits = add_identity(net, DP_SCALAR);
    dp_value targets = dp_target(net, "targets", DP_F32, DP_SCALAR);
    dp_metric(net, "bce", dp_binary_cross_entropy(net, logits, targets, dp_no_value()),
              dp_no_value());
    rig run = start_minimising(net, 1, "bce");
    if (iteration == 1) {
        use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_BINARY_CROSS_ENTROPY));
    }
    train(run, tensor_of(DP_SHAPE(3), FLOATS(-INFINITY, INFINITY, 0)),
          tensor_of(DP_SHAPE(3), FLOATS(0, 1, 1)));
    ASSERT_NEAR(metrics_of(run).loss, log(2) / 3, 1e-6);
}

TEST_REPLICAS(each_term_is_read_over_the_whole_batch) {
    dp_module *net = empty_module(1);
    dp_value y = add_identity(net, DP_SHAPE(1));
    dp_value weights = dp_target(net, "weights", DP_F32, DP_SHAPE(1));
    dp_metric(net, "plain", y, dp_no_value());
    dp_metric(net, "weighted", y, weights);
    dp_metric(net, "logarithm", dp_log(net, y), weights);
    rig run = start_minimising(net, replicas, "weighted");
    double mean = 0;
    ASSERT_FAILS(dp_get_step_metric(run.trainer, "plain", &mean), DP_ERROR_STATE, "last step");
    train(run, column_of(FLOATS(1, -3, 4, 2)), column_of(FLOATS(1, 0, 2, 1)));
    ASSERT_NEAR(step_metric_of(run, "plain"), 1, 1e-6);
    ASSERT_NEAR(step_metric_of(run, "loss"), 2.75, 1e-6);
    ASSERT_NEAR(step_metric_of(run, "logarithm"), log(32) / 4, 1e-6);
    ASSERT_NEAR(metrics_of(run).loss, 2.75, 1e-6);
    ASSERT_CLOSE(parameter_of(net, "scale"), FLOATS(0.725), 1e-6);

    /* One row leaves the other replicas idle. */
    set_parameter(net, "scale", FLOATS(1));
    ASSERT_OK(dp_evaluate(run.trainer, TENSORS(column_of(FLOATS(1, 2, 3))),
                          TENSORS(column_of(FLOATS(1, 1, 0)))));
    ASSERT_OK(
        dp_evaluate(run.trainer, TENSORS(column_of(FLOATS(6))), TENSORS(column_of(FLOATS(2)))));
    ASSERT_NEAR(evaluation_of(run, "plain"), 3, 1e-6);
    ASSERT_NEAR(evaluation_of(run, "weighted"), 3.75, 1e-6);
    ASSERT_NEAR(step_metric_of(run, "plain"), 1, 1e-6);
    ASSERT_OK(dp_reset_evaluation(run.trainer));
    ASSERT(evaluation_of(run, "plain") == 0);
    ASSERT_REFUSED(dp_get_evaluation(run.trainer, "absent", &mean), "absent");
}

TEST_REPLICAS(accuracy_takes_the_first_of_equal_logits_and_leaves_ignored_labels_out) {
    dp_module *net = empty_module(1);
    add_identity(net, DP_SHAPE(3));
    rig run = start_training(net, replicas);
    dp_tensor *logits =
        tensor_of(DP_SHAPE(5, 3), FLOATS(0, 0, 0, 0, 0, 0, 1, 2, 3, 1, 2, 3, 3, 2, 1));
    ASSERT_OK(dp_evaluate(run.trainer, &logits, TENSORS(labels_of(FLOATS(0, 1, 2, -100, 0)))));
    ASSERT_NEAR(evaluation_of(run, "accuracy"), 0.75, 1e-6);
    ASSERT_NEAR(evaluation_of(run, "loss"), (log(3) + log(1 + exp(-1) + exp(-2))) / 2, 1e-6);
    dp_tensor *wrong = moved_to(labels_of(FLOATS(1, 1, 1, 1, 3)), device_at(0));
    ASSERT_REFUSED(dp_evaluate(run.trainer, &logits, &wrong), "label 3");
    ASSERT_NEAR(evaluation_of(run, "accuracy"), 0.75, 1e-6);
}

static dp_module *normalised_with_dropout(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_batch_norm(net, "norm", dp_input(net, "x", DP_F32, DP_SHAPE(6)), NULL);
    dp_output(net, "logits", dp_linear(net, "head", dp_dropout(net, x, 0.5), 3));
    return net;
}

TEST_REPLICAS(evaluation_changes_no_state_even_between_accumulated_steps) {
    rig runs[2];
    for (int evaluates = 0; evaluates < 2; evaluates++) {
        rng random = {1};
        rig run = start_training(normalised_with_dropout(), replicas);
        use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = 2));
        dp_tensor *held_out = random_tensor(&random, DP_SHAPE(30, 6));
        dp_tensor *answers = random_labels(&random, 30, 3);
        for (int step = 0; step < 4; step++) {
            dp_tensor *x = random_tensor(&random, DP_SHAPE(9, 6));
            train(run, x, random_labels(&random, 9, 3));
            for (int i = 0; i < 2 * evaluates; i++) {
                double before = evaluation_of(run, "loss");
                ASSERT_OK(dp_reset_evaluation(run.trainer));
                ASSERT_OK(dp_evaluate(run.trainer, &held_out, &answers));
                ASSERT((evaluation_of(run, "loss") == before) == (i == 1));
            }
        }
        runs[evaluates] = run;
    }
    ASSERT_SAME_BITS(all_parameters(runs[1].module), all_parameters(runs[0].module));
    ASSERT(metrics_of(runs[1]).mean_loss == metrics_of(runs[0]).mean_loss);
}

static dp_module *two_towers(int32_t last_stage) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(6));
    dp_value a = dp_l2_normalize(net, dp_linear(net, "a", x, 4), -1);
    dp_value all = dp_whole_batch(net, dp_tanh(net, dp_linear(net, "b", x, 4)));
    dp_output(net, "a", a);
    dp_metric(net, "early", a, dp_no_value());
    dp_set_stage(net, last_stage);
    dp_value centred =
        dp_subtract(net, all, dp_reduce_mean(net, all, (int32_t[]){0}, 1, DP_KEEP_DIMENSIONS));
    dp_value scores = dp_matmul(net, a, dp_transpose(net, dp_tanh(net, centred), 0, 1));
    scores = dp_multiply(net, scores, dp_exp(net, dp_parameter(net, "scale", DP_SHAPE(1), NULL)));
    dp_value own = dp_row_numbers(net);
    dp_metric(net, "hits", dp_equal(net, dp_argmax(net, scores, -1), own), dp_no_value());
    dp_metric(net, "contrast", dp_cross_entropy(net, scores, own, NULL), dp_no_value());
    return net;
}

static floats train_towers(rig run, int32_t accumulate) {
    static const int64_t batches[] = {11, 1, 2};
    rng random = {1};
    floats seen = filled(0, 0);
    use_plain_sgd(&run, 0.5);
    use_trainer(&run, DP_TRAINER_OPTIONS(.metric = "contrast", .accumulate = accumulate));
    for (int i = 0; i < COUNT_OF(batches); i++) {
        dp_tensor *x = random_tensor(&random, DP_SHAPE(batches[i], 6));
        ASSERT_OK(dp_train_step(run.trainer, &x, NULL));
        ASSERT_OK(dp_evaluate(run.trainer, &x, NULL));
        seen = joined(seen, FLOATS(step_metric_of(run, "loss"), step_metric_of(run, "early"),
                                   evaluation_of(run, "contrast")));
    }
    ASSERT_OK(dp_trainer_flush(run.trainer));
    ASSERT_REPLICAS_AGREE(run);
    ASSERT(evaluation_of(run, "hits") > 0 && evaluation_of(run, "hits") < 1);
    return joined(seen, all_parameters(run.module));
}

TEST_EACH(a_contrastive_loss_sees_the_whole_batch_on_any_list, 2) {
    floats expected = train_towers(start(two_towers(0), 1), 1 + iteration);
    ASSERT_CLOSE(train_towers(start(two_towers(0), several()), 1 + iteration), expected, ROUNDING);
    if (!on_multi_gpu()) {
        ASSERT_CLOSE(train_towers(start(two_towers(1), 4), 1 + iteration), expected, ROUNDING);
        const dp_parallel_options *rounded =
            DP_PARALLEL_OPTIONS(.devices = devices(2), .precision = DP_PRECISION_BF16);
        ASSERT_CLOSE(train_towers(start_with(two_towers(0), rounded), 1 + iteration), expected,
                     BF16_TOLERANCE);
    }
}

TEST_REPLICAS(argmax_finds_a_row_of_the_whole_batch) {
    dp_module *net = empty_module(1);
    dp_value x = add_identity(net, DP_SHAPE(2));
    dp_value best = dp_cast(net, dp_argmax(net, dp_whole_batch(net, x), 0), DP_F32);
    dp_metric(net, "placed", dp_multiply(net, x, best), dp_no_value());
    rig run = start(net, replicas);
    use_optimizer(&run, NULL);
    use_trainer(&run, DP_TRAINER_OPTIONS(.metric = "placed"));
    dp_tensor *given = tensor_of(DP_SHAPE(4, 2), FLOATS(1, 0, 2, 8, 3, 0, 4, 2));
    double placed = 0;
    ASSERT_OK(dp_evaluate(run.trainer, &given, NULL));
    ASSERT_OK(dp_get_evaluation(run.trainer, "placed", &placed));
    ASSERT(placed == (10 * 3 + 10 * 1) / 8.0);
}

static dp_module *net;
static dp_value y; /* [rows, 3] */

#define ASSERT_MISTAKE(mistake, ...)                                                               \
    do {                                                                                           \
        set_context("%s", #mistake);                                                               \
        net = empty_module(1);                                                                     \
        y = add_identity(net, DP_SHAPE(3));                                                        \
        (void)(mistake);                                                                           \
        ASSERT_REFUSED(dp_module_status(net), __VA_ARGS__);                                        \
    } while (0)

static dp_value target(dp_dtype dtype, dp_shape row) {
    return dp_target(net, "target", dtype, row);
}

TEST_EACH(a_module_has_up_to_16_targets_and_metrics, 2) {
    net = empty_module(1);
    y = add_identity(net, DP_SHAPE(3));
    for (int i = 0; i <= 16; i++) {
        ASSERT_OK(dp_module_status(net));
        if (iteration == 0) {
            dp_target(net, text("target%d", i), DP_F32, DP_SCALAR);
        } else {
            dp_metric(net, text("metric%d", i), y, dp_no_value());
        }
    }
    ASSERT_REFUSED(dp_module_status(net), "at most 16", iteration == 0 ? "targets" : "metrics");
}

TEST_IF(bad_graphs_are_refused, on_cpu()) {
    ASSERT_MISTAKE(dp_output(net, "z", dp_add(net, y, target(DP_F32, DP_SHAPE(3)))), "target");
    ASSERT_MISTAKE(dp_output(net, "z", dp_row_numbers(net)), "rest of the batch");
    ASSERT_MISTAKE(dp_dropout(net, dp_whole_batch(net, y), 0.5), "[whole batch, 3]");
    ASSERT_MISTAKE(dp_linear(net, "fc", dp_whole_batch(net, y), 2), "whole batch");
    ASSERT_MISTAKE(dp_select(net, dp_whole_batch(net, y), 0, 1), "cannot be sliced");
    ASSERT_MISTAKE(dp_whole_batch(net, dp_whole_batch(net, y)), "no rows");
    ASSERT_MISTAKE(dp_metric(net, "m", dp_scalar(net, 1), dp_no_value()), "no rows");
    ASSERT_MISTAKE(dp_metric(net, "m", y, target(DP_F32, DP_SCALAR)), "dp_metric", "[batch]");
    ASSERT_MISTAKE((dp_metric(net, "m", y, y), dp_metric(net, "m", y, y)), "already a metric");
    ASSERT_MISTAKE((target(DP_F32, DP_SCALAR), target(DP_I64, DP_SCALAR)), "already a target");
    ASSERT_MISTAKE(dp_l1_loss(net, y, target(DP_F32, DP_SHAPE(1))), "[batch, 1]", "[batch, 3]");
    ASSERT_MISTAKE(dp_huber_loss(net, y, y, 0), "`delta`");
    ASSERT_MISTAKE(dp_cross_entropy(net, y, target(DP_I64, DP_SHAPE(3)), NULL), "need [batch]");
    ASSERT_MISTAKE(dp_cross_entropy(net, y, y, DP_CROSS_ENTROPY_OPTIONS(.label_smoothing = 2)),
                   "`label_smoothing`");
}

TEST(bad_calls_are_refused) {
    net = empty_module(1);
    y = add_identity(net, DP_SHAPE(3));
    dp_metric(net, "m", dp_cross_entropy(net, y, target(DP_I64, DP_SCALAR), NULL), dp_no_value());
    rig run = start_minimising(net, 1, "m");
    dp_trainer *other = NULL;
    ASSERT_REFUSED(dp_trainer_create(run.optimizer, DP_TRAINER_OPTIONS(.metric = "n"), &other),
                   "no metric");
    ASSERT_REFUSED(
        dp_trainer_create(run.optimizer, DP_TRAINER_OPTIONS(.metric = "m", .output = "y"), &other),
        "replaces");
    dp_tensor *x = tensor_of(DP_SHAPE(1, 3), FLOATS(1, 2, 3));
    ASSERT_REFUSED(dp_evaluate(run.trainer, &x, NULL), "`targets`");
    ASSERT_REFUSED(dp_evaluate(run.trainer, &x, &x), "target \"target\"", "type");
    ASSERT_REFUSED(dp_evaluate(run.trainer, &x, TENSORS(labels_of(FLOATS(3)))), "cross_entropy",
                   "index 3");
    ASSERT_REFUSED(dp_evaluate(NULL, &x, &x), "trainer");
    ASSERT_REFUSED(dp_get_evaluation(run.trainer, "m", NULL), "`mean`");
    ASSERT_SAME_BITS(forward(run, x), FLOATS(1, 2, 3));
}
