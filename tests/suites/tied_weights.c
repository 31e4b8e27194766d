/* A weight that is used twice is one parameter, with one gradient and one update. */
#include "tests/support/support.h"

/* y = w·(w·x) */
static dp_module *tied_model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_value once = dp_linear_with(net, "fc", x, 1, DP_LINEAR_OPTIONS(.no_bias = 1));
    dp_value weight = dp_find_parameter(net, "fc.weight");
    dp_output(net, "y", dp_linear_using(net, once, weight, dp_no_value()));
    set_parameter(net, "fc.weight", FLOATS(2));
    return net;
}

TEST_REPLICAS(both_uses_add_to_one_gradient) {
    rig run = start(tied_model(), replicas);
    ASSERT_EQUAL(dp_parameter_count(run.module), 1);
    use_plain_sgd(&run, 0.03125);
    dp_tensor *x = column_of(FLOATS(1, 3));
    ASSERT_SAME_BITS(forward(run, x), FLOATS(4, 12));
    backward(run, column_of(FLOATS(1, 1)));
    ASSERT_ALL(all_gradients(run), 16);
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_ALL(all_parameters(run.module), 1.5F);

    set_context("a weight that was set again");
    set_parameter(run.module, "fc.weight", FLOATS(3));
    ASSERT_SAME_BITS(forward(run, x), FLOATS(9, 27));

    set_context("a reload");
    ASSERT_OK(dp_checkpoint_save(run.module, temporary_path("tied"), NULL));
    set_parameter(run.module, "fc.weight", FLOATS(5));
    ASSERT_OK(load_from(temporary_path("tied"), run.module, NULL));
    ASSERT_SAME_BITS(forward(run, x), FLOATS(9, 27));
    backward(run, column_of(FLOATS(1, 1)));
    ASSERT_ALL(all_gradients(run), 24);
    ASSERT_OK(dp_zero_gradients(run.parallel));

    /* The mean of (w²x - t)² has the slope (4 + 12) at w = 2. An update made after backward has
     * passed the second use, and before the first, would give another result. */
    set_context("a fused step");
    set_parameter(run.module, "fc.weight", FLOATS(2));
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    train(run, x, column_of(FLOATS(3, 11)));
    ASSERT_ALL(all_parameters(run.module), 1.5F);
    ASSERT_REPLICAS_AGREE(run);
}
