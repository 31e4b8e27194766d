/* Clipping applies to the gradient of the whole batch, after the division by its rows. */
#include "tests/support/support.h"

static void step_on_rows(rig run, floats gradient_rows) {
    dp_shape shape = DP_SHAPE(gradient_rows.count / 2, 2);
    set_parameter(run.module, "bias", filled(2, 0));
    forward(run, zeros_on(dp_cpu(), DP_F32, shape));
    backward(run, tensor_of(shape, gradient_rows));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
}

static void assert_update(rig run, double norm, floats gradient) {
    ASSERT_NEAR(metrics_of(run).gradient_norm, norm, 1e-6);
    ASSERT_CLOSE(gradient_of(run, "bias"), gradient, 2e-6);
    ASSERT_CLOSE(parameter_of(run.module, "bias"), scaled(gradient, -1), 2e-6);
    ASSERT_REPLICA_GRADIENTS_AGREE(run);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_REPLICAS(the_norm_is_that_of_the_summed_gradient) {
    rig run = start(bias_model(2), replicas);
    use_optimizer(
        &run, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 1, .clip_norm = 1));
    step_on_rows(run, FLOATS(3, 0, 0, 4));
    assert_update(run, 5, FLOATS(0.6, 0.8));

    set_context("large shards whose sum is short enough");
    step_on_rows(run, FLOATS(3.25, 4, -3, -4));
    assert_update(run, 0.25, FLOATS(0.25, 0));

    set_context("a zero gradient");
    step_on_rows(run, filled(4, 0));
    assert_update(run, 0, FLOATS(0, 0));

    set_context("a fused step, whose mean gradient is (3, 4)");
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .keep_gradients = 1));
    train(run, tensor_of(DP_SHAPE(2, 2), FLOATS(6, 0, 0, 8)),
          zeros_on(dp_cpu(), DP_F32, DP_SHAPE(2, 2)));
    assert_update(run, 5, FLOATS(0.6, 0.8));
}
