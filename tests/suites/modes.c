/* Train and eval modes, and the order in which forward and backward may be called. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

enum { ROWS = 200 };

static rig start_dropout(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_value bias = dp_parameter(net, "bias", DP_SHAPE(1), NULL);
    dp_output(net, "y", dp_dropout(net, dp_add(net, x, bias), 0.5));
    return start(net, several());
}

static dp_tensor *ones(void) {
    return column_of(filled(ROWS, 1));
}

static dp_status try_backward(rig run) {
    return dp_backward(run.parallel, TENSORS(ones()), NULL);
}

TEST(only_train_mode_drops) {
    rig run = start_dropout();
    ASSERT(largest_magnitude(forward(run, ones())) == 2);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_ALL(forward(run, ones()), 1);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL_WITH_GRADIENTS));
    ASSERT_ALL(forward(run, ones()), 1);
    ASSERT_OK(try_backward(run));
    ASSERT_ALL(all_gradients(run), ROWS);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_TRAIN));
    ASSERT(largest_magnitude(forward(run, ones())) == 2);
}

TEST(the_fused_step_trains_in_any_mode) {
    rig run = start_dropout();
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    use_plain_sgd(&run, DP_ZERO);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    train(run, ones(), ones());
    ASSERT_NEAR(metrics_of(run).loss, 1, 1e-6); /* each output is 0 or 2 */
    ASSERT_ALL(forward(run, ones()), 1);
}

TEST(evaluation_does_not_move_the_training_masks) {
    rig plain = start_dropout();
    rig evaluated = start_dropout();
    ASSERT_OK(dp_set_mode(evaluated.parallel, DP_MODE_EVAL));
    forward(evaluated, ones());
    ASSERT_OK(dp_set_mode(evaluated.parallel, DP_MODE_TRAIN));
    ASSERT_SAME_BITS(forward(evaluated, ones()), forward(plain, ones()));
}

TEST(backward_needs_a_forward_of_its_own) {
    rig run = start(scalar_model(1), several());
    ASSERT_FAILS(try_backward(run), DP_ERROR_STATE, "dp_backward", "forward");
    forward(run, ones());
    ASSERT_OK(try_backward(run));
    ASSERT_FAILS(try_backward(run), DP_ERROR_STATE, "forward");

    forward(run, ones());
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    forward(run, ones());
    ASSERT_FAILS(try_backward(run), DP_ERROR_STATE, "forward");
    ASSERT_ALL(all_gradients(run), ROWS);
}

TEST(backward_belongs_to_the_last_forward) {
    rig run = start(scalar_model(1), several());
    forward(run, column_of(filled(3, 7)));
    dp_tensor *x = column_of(filled(ROWS, 2));
    forward(run, x);
    release(x);
    ASSERT_OK(try_backward(run));
    ASSERT_ALL(all_gradients(run), 2 * ROWS);
}

TEST(changing_the_weights_ends_a_forward) {
    rig run = start(scalar_model(1), several());
    use_plain_sgd(&run, 1);
    forward(run, ones());
    set_parameter(run.module, "fc.weight", FLOATS(2));
    ASSERT_FAILS(try_backward(run), DP_ERROR_STATE, "weights");

    forward(run, ones());
    set_gradient(run, "fc.weight", FLOATS(1));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_FAILS(try_backward(run), DP_ERROR_STATE, "dp_backward");
    ASSERT_ALL(forward(run, ones()), 1);
    ASSERT_OK(try_backward(run));
}

TEST(a_fused_step_ends_a_forward_even_with_no_update) {
    rig run = start(scalar_model(1), several());
    use_plain_sgd(&run, 1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .accumulate = 2));
    forward(run, ones());
    train(run, ones(), ones());
    ASSERT_FAILS(try_backward(run), DP_ERROR_STATE, "dp_backward");
}
