/* Parameters that are frozen, or that the loss does not reach, keep their bits. */
#include "tests/support/support.h"

/* mlp(), a head that no loss reads, and a layer that no output reads. */
static dp_module *mlp_with_spare_layers(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    dp_value features = dp_tanh(net, dp_linear(net, "fc1", x, MLP_HIDDEN));
    dp_output(net, "logits", dp_linear(net, "fc2", features, MLP_CLASSES));
    dp_output(net, "side", dp_linear(net, "fc10", features, 2));
    dp_linear(net, "unused", features, 3);
    return net;
}

static floats layer_values(dp_module *net, const char *layer) {
    return joined(parameter_of(net, text("%s.weight", layer)),
                  parameter_of(net, text("%s.bias", layer)));
}

static floats spare_values(dp_module *net, const char *frozen_layer) {
    return joined(layer_values(net, frozen_layer),
                  joined(layer_values(net, "fc10"), layer_values(net, "unused")));
}

static void check_training(rig *run, const char *frozen, const char *trained, double clip_norm) {
    set_context("%s frozen, clip_norm %g", frozen, clip_norm);
    ASSERT_OK(dp_set_frozen(run->module, "", 0));
    ASSERT_OK(dp_set_frozen(run->module, frozen, 1));
    floats spare_before = spare_values(run->module, frozen);
    floats trained_before = layer_values(run->module, trained);
    use_optimizer(run, DP_OPTIMIZER_OPTIONS(.weight_decay = 0.5, .clip_norm = clip_norm));
    use_trainer(run, DP_TRAINER_OPTIONS(.output = "logits", .keep_gradients = clip_norm > 0));
    for (uint64_t step = 0; step < 10; step++) {
        train_on(*run, mlp_batch(step, 7));
    }
    ASSERT_SAME_BITS(spare_values(run->module, frozen), spare_before);
    ASSERT(!same_bits(layer_values(run->module, trained), trained_before));
    ASSERT_REPLICAS_AGREE(*run);
}

TEST_REPLICAS(decay_and_clipping_pass_them_over) {
    rig run = start(mlp_with_spare_layers(), replicas);
    check_training(&run, "fc2", "fc1", 0);
    check_training(&run, "fc1", "fc2", 0);
    check_training(&run, "fc1", "fc2", 1e9);

    floats gradient = joined(gradient_of(run, "fc2.weight"), gradient_of(run, "fc2.bias"));
    ASSERT_NEAR(metrics_of(run).gradient_norm, sqrt(dot(gradient, gradient)), 1e-5);
    ASSERT_ALL(gradient_of(run, "fc1.weight"), 0);
    ASSERT_ALL(gradient_of(run, "fc10.weight"), 0);
    ASSERT_ALL(gradient_of(run, "unused.bias"), 0);
}

TEST_IF(an_output_with_no_gradient_leaves_its_head_alone, !on_multi_gpu()) {
    rig run = start(mlp_with_spare_layers(), several());
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.weight_decay = 0.5));
    rng random = {1};
    dp_tensor *logits_gradient = random_tensor(&random, DP_SHAPE(5, MLP_CLASSES));
    dp_tensor *side_gradients[] = {random_tensor(&random, DP_SHAPE(5, 2)), NULL};
    for (int step = 0; step < 2; step++) {
        floats before = layer_values(run.module, "fc10");
        forward(run, mlp_batch(1, 5).x);
        ASSERT_OK(dp_backward(run.parallel, TENSORS(logits_gradient, side_gradients[step]), NULL));
        ASSERT_OK(dp_optimizer_step(run.optimizer));
        ASSERT_EQUAL(same_bits(layer_values(run.module, "fc10"), before), step == 1);
    }
    ASSERT_ALL(gradient_of(run, "fc10.weight"), 0);
}

TEST_IF(freezing_takes_effect_between_fused_steps, !on_multi_gpu()) {
    rig run = start_training(mlp(), 1);
    for (uint64_t step = 0; step < 8; step++) {
        bool frozen = step % 4 >= 2;
        ASSERT_OK(dp_set_frozen(run.module, "fc1.weight", frozen));
        floats weight = parameter_of(run.module, "fc1.weight");
        floats bias = parameter_of(run.module, "fc1.bias");
        train_on(run, mlp_batch(step, 5));
        ASSERT_EQUAL(same_bits(parameter_of(run.module, "fc1.weight"), weight), frozen);
        ASSERT(!same_bits(parameter_of(run.module, "fc1.bias"), bias));
    }
}

TEST_IF(a_prefix_ends_at_a_dot, on_cpu()) {
    dp_module *net = mlp_with_spare_layers();
    ASSERT_OK(dp_set_frozen(net, "fc1", 1));
    ASSERT_REFUSED(dp_set_frozen(net, "fc", 1), "fc");
    for (int32_t i = 0; i < dp_parameter_count(net); i++) {
        ASSERT_EQUAL(parameter_info(net, i).frozen, i < 2);
    }
}

/* As a learned prompt does. */
TEST(a_parameter_trains_through_a_frozen_layer) {
    floats results[2];
    for (int no_fusion = 0; no_fusion < 2; no_fusion++) {
        dp_module *net = empty_module(1);
        dp_value prompt = dp_parameter(net, "prompt", DP_SHAPE(4), NULL);
        dp_output(
            net, "y",
            dp_add(net, dp_input(net, "x", DP_F32, DP_SHAPE(4)), dp_linear(net, "fc", prompt, 4)));
        ASSERT_OK(dp_set_frozen(net, "fc", 1));
        rig run =
            start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(1), .no_fusion = no_fusion));
        use_plain_sgd(&run, 0.5);
        use_trainer(&run, NULL);
        rng random = {1};
        dp_tensor *x = random_tensor(&random, DP_SHAPE(6, 4));
        train(run, x, random_labels(&random, 6, 4));
        results[no_fusion] = parameter_of(net, "prompt");
    }
    ASSERT(largest_magnitude(results[1]) > 0);
    ASSERT_CLOSE(results[0], results[1], ROUNDING);
}
