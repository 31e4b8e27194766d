/* The three losses against their formulas, with and without kept gradients. */
/* Placements: cpu gpu */
#include "tests/support/reference.h"
#include "tests/support/support.h"

typedef struct loss_case {
    const char *name;
    dp_loss_kind loss;
    dp_dtype target_dtype;
    int64_t rows;
    int64_t width;
    double spread;     /* of the outputs */
    int64_t positions; /* if not 0, outputs are [rows, positions, width] */
    bool weighted;
    bool ignoring; /* every third label */
    bool own_ignored_label;
    bool flat_targets; /* the last 1 is left out */
} loss_case;

#define CE DP_LOSS_CROSS_ENTROPY
#define MSE DP_LOSS_MEAN_SQUARED_ERROR
#define BCE DP_LOSS_BINARY_CROSS_ENTROPY

static const loss_case cases[] = {
    {"classes", CE, DP_I64, 7, 10, .spread = 3},
    {"one row", CE, DP_I32, 1, 3, .spread = 3},
    {"many classes", CE, DP_I32, 5, 5003, .spread = 8},
    {"many rows", CE, DP_I64, 300, 33, .spread = 3},
    {"huge logits", CE, DP_I64, 7, 10, .spread = 1000},
    {"weighted", CE, DP_I64, 11, 5, 3, .weighted = true},
    {"ignoring -100", CE, DP_I32, 11, 5, 3, .ignoring = true},
    {"ignoring class 0", CE, DP_I64, 11, 5, 3, .ignoring = true, .own_ignored_label = true},
    {"sequence", CE, DP_I64, 5, 6, 3, .positions = 4, .weighted = true, .ignoring = true},
    {"squared", MSE, DP_F32, 7, 5, .spread = 3},
    {"squared, bf16 targets", MSE, DP_BF16, 7, 1200, .spread = 3},
    {"squared, flat", MSE, DP_F32, 7, 1, 3, .flat_targets = true},
    {"squared, sequence", MSE, DP_F32, 5, 3, 3, .positions = 4},
    {"binary", BCE, DP_F32, 7, 5, .spread = 3},
    {"binary, flat", BCE, DP_BF16, 7, 1, 3, .flat_targets = true},
    {"binary, huge logits", BCE, DP_F32, 7, 5, .spread = 1000},
};

static int64_t places_of(const loss_case *test) {
    return test->rows * (test->positions > 0 ? test->positions : 1);
}

static dp_shape batch_shape(const loss_case *test, int64_t last) {
    return test->positions > 0 ? DP_SHAPE(test->rows, test->positions, last)
                               : DP_SHAPE(test->rows, last);
}

static floats transposed(floats values, int64_t rows) {
    floats result = filled(values.count, 0);
    int64_t columns = values.count / rows;
    for (int64_t i = 0; i < values.count; i++) {
        result.at[i % columns * rows + i / columns] = values.at[i];
    }
    return result;
}

/* Fed an identity matrix, this module outputs its transposed weight. So the weight's gradient
 * shows the loss's gradient element by element. */
static dp_module *lookup_model(const loss_case *test, floats outputs) {
    dp_shape whole = batch_shape(test, places_of(test));
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, dp_make_shape(whole.rank - 1, whole.dims + 1));
    dp_output(net, "y", dp_linear_with(net, "fc", x, test->width, DP_LINEAR_OPTIONS(.no_bias = 1)));
    set_parameter(net, "fc.weight", transposed(outputs, places_of(test)));
    return net;
}

static dp_tensor *identity_input(const loss_case *test) {
    int64_t places = places_of(test);
    floats identity = filled(places * places, 0);
    for (int64_t i = 0; i < places; i++) {
        identity.at[i * places + i] = 1;
    }
    return tensor_of(batch_shape(test, places), identity);
}

static dp_tensor *random_targets(const loss_case *test, rng *random) {
    dp_shape shape = batch_shape(test, test->width);
    shape.rank -= test->loss == CE || test->flat_targets;
    int64_t count = dp_shape_elements(shape);
    floats targets = test->loss == CE
                         ? values_of(random_labels(random, count, (int)test->width))
                         : plus(scaled(random_floats(random, count), 0.5), filled(count, 0.5F));
    for (int64_t i = 0; test->ignoring && i < count; i += 3) {
        targets.at[i] = test->own_ignored_label ? 0 : -100;
    }
    return tensor_on(device_at(0), test->target_dtype, shape, targets);
}

static void check_loss(const loss_case *test, int replicas, int keep_gradients) {
    static const float class_weights[] = {0.5F, 2, 0, 1, 3, 0.25F};
    set_context("%s, %d replicas, keep_gradients %d", test->name, replicas, keep_gradients);
    rng random = {7};
    floats outputs = scaled(random_floats(&random, places_of(test) * test->width), test->spread);
    dp_tensor *targets = random_targets(test, &random);
    dp_trainer_options options =
        DP_INIT(dp_trainer_options, .loss = (int32_t)test->loss, .keep_gradients = keep_gradients,
                .class_weights = test->weighted ? class_weights : NULL,
                .class_weight_count = test->weighted ? test->width : 0,
                .has_ignored_label = test->own_ignored_label);
    reference_loss expected = loss_by_formula(&options, outputs, values_of(targets));
    floats gradient = transposed(expected.gradient, places_of(test));

    /* At this rate the update is as large as the weights, so it keeps the gradient's digits. */
    double rate = test->spread / largest_magnitude(gradient);
    rig run = start(lookup_model(test, outputs), replicas);
    floats before = all_parameters(run.module);
    use_plain_sgd(&run, rate);
    use_trainer(&run, &options);
    train(run, identity_input(test), targets);
    ASSERT_NEAR(metrics_of(run).loss, expected.mean, 1e-5);
    ASSERT_CLOSE(all_parameters(run.module), plus(before, scaled(gradient, -rate)), 1e-5);
    if (keep_gradients) {
        ASSERT_CLOSE(all_gradients(run), gradient, 1e-5);
    }
    stop(&run);
}

TEST_EACH(losses_follow_their_formulas, COUNT_OF(cases)) {
    check_loss(&cases[iteration], 1, 0);
    check_loss(&cases[iteration], 1, 1);
    check_loss(&cases[iteration], several(), iteration % 2);
}

TEST(a_masked_class_does_not_spoil_the_loss) {
    rig run = start_training(bias_model(3), 1);
    train(run, tensor_of(DP_SHAPE(1, 3), FLOATS(0, -INFINITY, 0)), labels_of(FLOATS(2)));
    ASSERT_NEAR(metrics_of(run).loss, log(2), 1e-6);
    ASSERT_CLOSE(all_parameters(run.module), FLOATS(-0.05, 0, 0.05), 1e-6);
}

TEST_REPLICAS(the_mean_loss_weighs_steps_by_their_rows) {
    rig run = start(scalar_model(1), replicas);
    use_plain_sgd(&run, DP_ZERO);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = MSE));
    train(run, column_of(FLOATS(1, 2, 3)), column_of(filled(3, 0)));
    train(run, column_of(FLOATS(4)), column_of(FLOATS(0)));
    ASSERT_NEAR(metrics_of(run).loss, 16, 1e-6);
    ASSERT_NEAR(metrics_of(run).mean_loss, 7.5, 1e-6);

    ASSERT_OK(dp_reset_mean_loss(run.optimizer));
    ASSERT(metrics_of(run).mean_loss == 0);
    train(run, column_of(FLOATS(5)), column_of(FLOATS(0)));
    ASSERT_NEAR(metrics_of(run).mean_loss, 25, 1e-6);
    ASSERT_EQUAL(metrics_of(run).updates, 3);
}
