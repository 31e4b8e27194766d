/* The GPU's kernels for rows and for element-wise chains against the CPU's, at lengths that give a
 * row part of a warp, several warps and several turns, on and off a vector's alignment. */
/* Placements: gpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

static const int64_t widths[] = {9, 24, 100, 256, 520, 1001, 4096, 4104, 8200, 17003};

static dp_value input_of(dp_module *net, const char *name, int64_t width) {
    return dp_input_with(net, name, DP_F32, DP_SHAPE(width), DP_INPUT_OPTIONS(.gradient = 1));
}

static dp_value vector_of(dp_module *net, const char *name, int64_t width) {
    return dp_parameter(net, name, DP_SHAPE(width),
                        DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM, .scale = 2));
}

static dp_module *row_model(int64_t width) {
    dp_module *net = empty_module(1);
    dp_value x = dp_multiply(net, input_of(net, "x", width), vector_of(net, "scale", width));
    dp_value branch =
        dp_add(net, dp_gelu(net, input_of(net, "z", width)), vector_of(net, "b", width));
    dp_value stream = dp_add(net, x, dp_dropout(net, branch, 0.25));
    dp_value normal = dp_layer_norm(net, "norm", stream, NULL);
    dp_output(net, "logits", dp_add(net, stream, dp_multiply(net, dp_sigmoid(net, normal), x)));
    dp_output(net, "normal", normal);
    return net;
}

static dp_module *softmax_model(int64_t width) {
    dp_module *net = empty_module(1);
    dp_value x = dp_multiply(net, input_of(net, "x", width), vector_of(net, "scale", width));
    dp_output(net, "y", dp_softmax(net, x));
    return net;
}

static rig start_on(dp_module *net, const char *list, int iteration) {
    return start_with(net,
                      DP_PARALLEL_OPTIONS(.devices = list, .precision = iteration % 2 == 0
                                                                            ? DP_PRECISION_FP32
                                                                            : DP_PRECISION_BF16));
}

static double tolerance_of(int iteration) {
    return iteration % 2 == 0 ? ROUNDING : BF16_TOLERANCE / 2;
}

/* Two replicas, so that a shard's dropout mask starts within a group of four. */
static void compare(dp_module *(*model)(int64_t), int iteration) {
    int64_t width = widths[iteration / 2];
    set_context("width %d", (int)width);
    rig run = start_on(model(width), devices(2), iteration);
    stimulus given = random_stimulus(run.module, 1, width < 1000 ? 2402 : width < 5000 ? 302 : 38);
    ASSERT_OBSERVED(observe(run, given), observe(start_on(model(width), "cpu", iteration), given),
                    tolerance_of(iteration));
}

TEST_EACH(layer_norm_and_its_neighbours, 2 * COUNT_OF(widths)) {
    compare(row_model, iteration);
}

TEST_EACH(softmax, 2 * COUNT_OF(widths)) {
    compare(softmax_model, iteration);
}

TEST_EACH(cross_entropy, 2 * COUNT_OF(widths)) {
    int64_t width = widths[iteration / 2];
    set_context("width %d", (int)width);
    rng random = {2};
    dp_tensor *labels = random_labels(&random, 37, (int)width);
    rig runs[] = {start_on(row_model(width), devices(1), iteration),
                  start_on(row_model(width), "cpu", iteration)};
    for (rig *run = runs; run < runs + COUNT_OF(runs); run++) {
        use_plain_sgd(run, 0.1);
        use_trainer(run, DP_TRAINER_OPTIONS(.output = "logits", .keep_gradients = 1));
        ASSERT_OK(dp_train_step(run->trainer, random_stimulus(run->module, 1, 37).inputs, &labels));
    }
    ASSERT_NEAR(metrics_of(runs[0]).loss, metrics_of(runs[1]).loss, tolerance_of(iteration));
    ASSERT_CLOSE(all_gradients(runs[0]), all_gradients(runs[1]), tolerance_of(iteration));
}
