/* The fused step equals forward, backward and an optimizer step, whichever path it takes. */
#include "tests/support/reference.h"
#include "tests/support/support.h"

/* A large epsilon keeps AdamW from magnifying the rounding of gradients that are nearly zero. */
static const dp_optimizer_options optimizers[] = {
    DP_INIT(dp_optimizer_options, .learning_rate = 0.02, .epsilon = 1e-2, .weight_decay = 0.1),
    DP_INIT(dp_optimizer_options, .learning_rate = 0.02, .epsilon = 1e-2, .clip_norm = 0.1),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .learning_rate = 0.2),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1, .momentum = 0.9,
            .nesterov = 1, .weight_decay = 0.1),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1, .momentum = 0.9,
            .dampening = 0.5, .skip_nonfinite = 1),
};

enum { INPUTS = 48, CLASSES = 10, STEPS = 6 };

static dp_module *deep_model(void) {
    dp_module *net = empty_module(4);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(INPUTS));
    dp_value first = dp_relu(net, dp_linear(net, "fc1", x, 64));
    dp_value second = dp_gelu(net, dp_linear(net, "fc2", first, 64));
    dp_value third = dp_relu(net, dp_linear(net, "fc3", dp_add(net, first, second), 21));
    dp_output(net, "y", dp_linear(net, "fc4", third, CLASSES));
    return net;
}

static batch random_batch(rng *random, int64_t rows, dp_loss_kind loss) {
    dp_tensor *x = random_tensor(random, DP_SHAPE(rows, INPUTS));
    if (loss == DP_LOSS_CROSS_ENTROPY) {
        return (batch){x, random_labels(random, rows, CLASSES)};
    }
    return (batch){
        x, tensor_of(DP_SHAPE(rows, CLASSES), values_of(random_labels(random, rows * CLASSES, 2)))};
}

static void restart(rig *run, const dp_optimizer_options *options) {
    dp_module *fresh = deep_model();
    for (int32_t i = 0; i < dp_parameter_count(fresh); i++) {
        const char *name = parameter_info(fresh, i).name;
        set_parameter(run->module, name, parameter_of(fresh, name));
    }
    use_optimizer(run, options);
    ASSERT_OK(dp_set_learning_rate_scale(run->optimizer, "fc2", 0.5));
    ASSERT_OK(dp_set_weight_decay(run->optimizer, "*.bias", 0));
}

/* Nothing waits between the fused steps, so each rate must reach just the step it was set for. */
static void compare(rig *fused, rig *manual, const dp_optimizer_options *optimizer,
                    const dp_trainer_options *trainer) {
    restart(fused, optimizer);
    restart(manual, optimizer);
    use_trainer(fused, trainer);
    rng random = {2};
    double loss = 0;
    for (int step = 0; step < STEPS; step++) {
        batch data = random_batch(&random, step == 3 ? 2 : 32, (dp_loss_kind)trainer->loss);
        double rate = optimizer->learning_rate * (STEPS - step) / STEPS;
        ASSERT_OK(dp_set_learning_rate(fused->optimizer, rate));
        ASSERT_OK(dp_set_learning_rate(manual->optimizer, rate));
        train_on(*fused, data);
        loss = backward_by_formula(*manual, trainer, data.x, data.labels);
        ASSERT_OK(dp_optimizer_step(manual->optimizer));
    }
    ASSERT_NEAR(metrics_of(*fused).loss, loss, ROUNDING);
    ASSERT_NEAR(metrics_of(*fused).gradient_norm, metrics_of(*manual).gradient_norm, ROUNDING);
    ASSERT_EQUAL(metrics_of(*fused).updates, STEPS);
    ASSERT_CLOSE(all_parameters(fused->module), all_parameters(manual->module), ROUNDING);
    ASSERT_REPLICAS_AGREE(*fused);
    if (trainer->keep_gradients) {
        ASSERT_CLOSE(all_gradients(*fused), all_gradients(*manual), ROUNDING);
        ASSERT_REPLICA_GRADIENTS_AGREE(*fused);
    }
}

TEST_REPLICAS(every_optimizer_and_loss) {
    rig fused = start(deep_model(), replicas);
    rig manual = start(deep_model(), 1);
    for (int i = 0; i < by_placement(6, 2, 1) * COUNT_OF(optimizers); i++) {
        int optimizer = i % COUNT_OF(optimizers);
        set_context("optimizer %d, loss %d, keep_gradients %d", optimizer, i % 3, i % 2);
        compare(&fused, &manual, &optimizers[optimizer],
                DP_TRAINER_OPTIONS(.loss = i % 3, .keep_gradients = i % 2));
    }
}

static floats change_after_training(const char *list, dp_precision precision, int keep_gradients) {
    rig run = start_with(deep_model(),
                         DP_PARALLEL_OPTIONS(.devices = list, .precision = (int32_t)precision));
    floats before = all_parameters(run.module);
    use_optimizer(&run, &optimizers[3]);
    use_trainer(&run, DP_TRAINER_OPTIONS(.keep_gradients = keep_gradients));
    rng random = {3};
    batch data = random_batch(&random, 128, DP_LOSS_CROSS_ENTROPY);
    for (int step = 0; step < STEPS; step++) {
        train_on(run, data);
    }
    floats change = plus(all_parameters(run.module), scaled(before, -1));
    ASSERT_REPLICAS_AGREE(run);

    /* The products must read the updated weights, as those of a new handle do. */
    rig fresh = start_with(run.module,
                           DP_PARALLEL_OPTIONS(.devices = list, .precision = (int32_t)precision));
    ASSERT_SAME_BITS(forward(run, data.x), forward(fresh, data.x));
    return change;
}

/* Rounding flips some ReLUs, so these compare the change as a whole rather than each weight. */
TEST_EACH(lower_precisions_train_the_same_way, on_multi_gpu() ? 0 : 8) {
    dp_precision precision = iteration % 2 ? DP_PRECISION_BF16 : DP_PRECISION_TF32;
    floats exact = change_after_training("cpu", DP_PRECISION_FP32, 1);
    floats change = change_after_training(devices(1 + iteration / 4), precision, iteration / 2 % 2);
    floats error = plus(change, scaled(exact, -1));
    ASSERT(sqrt(dot(error, error) / dot(exact, exact)) < 0.05);
}
