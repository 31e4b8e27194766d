/* With `local_batch_norm` each replica normalises as if its rows were the whole batch. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

enum { CHANNELS = 8, SIDE = 6, MOST_REPLICAS = 4 };

static dp_value convolve_and_normalize(dp_module *net, const char *name, dp_value x) {
    x = dp_conv2d(net, text("%s.conv", name), x, CHANNELS, 3, 3,
                  DP_CONV2D_OPTIONS(.padding = {1, 1}, .no_bias = 1));
    return dp_batch_norm(net, text("%s.bn", name), x, NULL);
}

/* Each of BatchNorm's fusions has a place in it. */
static dp_module *residual_model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(CHANNELS, SIDE, SIDE),
                               DP_INPUT_OPTIONS(.gradient = 1));
    x = dp_max_pool2d(net, dp_relu(net, convolve_and_normalize(net, "stem", x)), 2, 2, NULL);
    dp_value branch = dp_relu(net, convolve_and_normalize(net, "first", x));
    branch = convolve_and_normalize(net, "second", branch);
    x = dp_relu(net, dp_add(net, branch, convolve_and_normalize(net, "shortcut", x)));
    dp_output(net, "y", dp_linear(net, "head", dp_flatten(net, x), 3));
    return net;
}

static rig start_locally(dp_module *net, int replicas) {
    return start_with(net,
                      DP_PARALLEL_OPTIONS(.devices = devices(replicas), .local_batch_norm = 1));
}

/* Results for rows are joined, gradients added, and running statistics averaged. */
static observation observe_shards_alone(rig run, stimulus given, int64_t rows) {
    int64_t shards[MOST_REPLICAS];
    observation whole = {0};
    ASSERT_OK(dp_get_split(run.parallel, rows, shards));
    for (int64_t i = 0, first = 0; first < rows; first += shards[i++]) {
        const stimulus own = {TENSORS(rows_of(given.inputs[0], first, shards[i])),
                              TENSORS(rows_of(given.output_gradients[0], first, shards[i]))};
        observation part = observe(start(residual_model(), 1), own);
        for (int32_t k = 0; k < dp_parameter_count(part.module); k++) {
            bool is_weight = parameter_info(part.module, k).kind == DP_PARAMETER_WEIGHT;
            floats term = scaled(part.parameter_gradients[k],
                                 is_weight ? 1 : (double)shards[i] / (double)rows);
            part.parameter_gradients[k] = i > 0 ? plus(whole.parameter_gradients[k], term) : term;
        }
        if (i > 0) {
            part.outputs[0] = joined(whole.outputs[0], part.outputs[0]);
            part.input_gradients[0] = joined(whole.input_gradients[0], part.input_gradients[0]);
        }
        whole = part;
    }
    return whole;
}

/* The shards are uneven, and then one is empty. */
TEST_EACH(a_replica_is_a_batch_of_its_own, can_convolve() ? 2 : 0) {
    const int replicas = several() < MOST_REPLICAS ? several() : MOST_REPLICAS;
    const int64_t rows = iteration == 0 ? 2 * replicas + 1 : replicas - 1;
    rig run = start_locally(residual_model(), replicas);
    const stimulus given = random_stimulus(run.module, 1, rows);
    ASSERT_OBSERVED(observe(run, given), observe_shards_alone(run, given, rows), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
}

static dp_module *norm_model(void) {
    dp_module *net = empty_module(1);
    dp_output(net, "y", dp_batch_norm(net, "bn", dp_input(net, "x", DP_F32, DP_SHAPE(1)), NULL));
    return net;
}

TEST_IF(a_fused_step_averages_the_statistics_by_rows, !on_multi_gpu()) {
    rig run = start_locally(norm_model(), 2);
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    train(run, column_of(FLOATS(0, 3, 6, 100, 110)), column_of(filled(5, 0)));
    ASSERT_NEAR(metrics_of(run).loss, 1, 1e-5);
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_mean"), FLOATS(0.1 * (0.6 * 3 + 0.4 * 105)),
                 1e-6);
    ASSERT_CLOSE(parameter_of(run.module, "bn.running_var"),
                 FLOATS(0.9 + 0.1 * (0.6 * 9 + 0.4 * 50)), 1e-6);
    ASSERT_ALL(parameter_of(run.module, "bn.num_batches_tracked"), 1);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_IF(a_replica_with_one_value_is_refused, on_cpu()) {
    rig run = start_locally(norm_model(), 2);
    const floats before = all_parameters(run.module);
    dp_tensor *y = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(column_of(FLOATS(1, 2, 3))), &y), "bn",
                   "more than one value", "local_batch_norm");
    ASSERT_SAME_BITS(all_parameters(run.module), before);
    ASSERT_CLOSE(forward(run, column_of(FLOATS(0, 10, 50, 20))), FLOATS(-1, 1, 1, -1), 1e-6);
}
