/* A caller's loss, with targets, weights, several outputs or none of them. */
#include "tests/operations/samples.h"

static void use_loss(rig *run, witness *user, int64_t targets) {
    use_plain_sgd(run, DP_ZERO);
    use_trainer(run, DP_TRAINER_OPTIONS(.custom_loss = &weighted_error, .custom_loss_user = user,
                                        .custom_loss_target_count = targets, .keep_gradients = 1));
}

static void assert_step(rig run, dp_tensor *const *targets, double loss, double gradient) {
    ASSERT_OK(dp_train_step(run.trainer, TENSORS(column_of(FLOATS(1, 2, 3))), targets));
    ASSERT_NEAR(metrics_of(run).loss, loss, 1e-6);
    ASSERT_CLOSE(all_gradients(run), FLOATS(gradient), 1e-6);
}

TEST_REPLICAS(it_is_a_mean_over_the_whole_batch) {
    witness *user = new_witness(NO_FLAW);
    rig run = start(scalar_model(1), replicas);
    dp_tensor *ones = column_of(FLOATS(1, 1, 1));
    use_loss(&run, user, 0);
    assert_step(run, NULL, 14.0 / 3, 28.0 / 3);
    use_loss(&run, user, 1);
    assert_step(run, &ones, 5.0 / 3, 16.0 / 3);

    set_context("with weights");
    use_loss(&run, user, 2);
    assert_step(run, TENSORS(ones, column_of(FLOATS(1, 0, 3))), 12.0 / 4, 36.0 / 4);
    assert_step(run, TENSORS(ones, column_of(FLOATS(0, 0, 0))), 0, 0);
}

/* The outputs are 2x and x, so the loss is x² and its slopes are 2x² and -2x². */
TEST_EACH(it_can_read_outputs_from_any_stages, by_placement(2, 2, 0)) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_output(net, "a", dp_linear_with(net, "a", x, 1, DP_LINEAR_OPTIONS(.no_bias = 1)));
    dp_set_stage(net, iteration);
    dp_output(net, "b", dp_linear_with(net, "b", x, 1, DP_LINEAR_OPTIONS(.no_bias = 1)));
    set_parameter(net, "a.weight", FLOATS(2));
    set_parameter(net, "b.weight", FLOATS(1));
    rig run = start(net, 4);
    use_loss(&run, new_witness(NO_FLAW), 0);
    ASSERT_OK(dp_train_step(run.trainer, TENSORS(column_of(FLOATS(1, 2, 3))), NULL));
    ASSERT_NEAR(metrics_of(run).loss, 14.0 / 3, 1e-6);
    ASSERT_CLOSE(all_gradients(run), FLOATS(28.0 / 3, -28.0 / 3), 1e-6);
}

TEST_EACH(a_loss_that_fails_applies_nothing, by_placement(2, 2, 0)) {
    witness *user = new_witness(iteration == 0 ? FAILS_WITH_NO_MESSAGE : FAILS_ON_REPLICA_1);
    rig run = start(scalar_model(1), 1 + iteration);
    use_plain_sgd(&run, 0.25);
    use_trainer(&run, DP_TRAINER_OPTIONS(.custom_loss = &weighted_error, .custom_loss_user = user,
                                         .custom_loss_target_count = 1));
    dp_tensor *x = column_of(FLOATS(1, 1));
    dp_tensor *zeros = column_of(FLOATS(0, 0));
    ASSERT_FAILS(dp_train_step(run.trainer, &x, &zeros), DP_ERROR_CALLBACK, "weighted error",
                 text("replica %d", iteration));
    user->flaw = NO_FLAW;
    ASSERT_FAILS(dp_train_step(run.trainer, &x, TENSORS(tensor_of(DP_SHAPE(2, 2), filled(4, 0)))),
                 DP_ERROR_CALLBACK, "not as wide");
    ASSERT_ALL(all_parameters(run.module), 1);
    train(run, x, zeros);
    ASSERT_ALL(all_parameters(run.module), 0.5F);
}
