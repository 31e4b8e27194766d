/* Graphs in which a value has an unusual role. */
/* Placements: cpu gpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

static dp_value input_with_gradient(dp_module *net, const char *name) {
    return dp_input_with(net, name, DP_F32, DP_SHAPE(1), DP_INPUT_OPTIONS(.gradient = 1));
}

TEST_REPLICAS(one_value_can_be_several_outputs_and_an_input) {
    dp_module *net = empty_module(1);
    dp_value x = input_with_gradient(net, "x");
    dp_value positive = dp_relu(net, x);
    dp_output(net, "same", x);
    dp_output(net, "positive", positive);
    dp_output(net, "again", positive);
    dp_tensor *input = column_of(FLOATS(-1, 2, 3));
    dp_tensor **gradients =
        TENSORS(column_of(filled(3, 1)), column_of(filled(3, 10)), column_of(filled(3, 100)));
    observation seen = observe(start(net, replicas), (stimulus){&input, gradients});
    ASSERT_SAME_BITS(seen.outputs[0], FLOATS(-1, 2, 3));
    ASSERT_SAME_BITS(seen.outputs[1], FLOATS(0, 2, 3));
    ASSERT_SAME_BITS(seen.outputs[2], FLOATS(0, 2, 3));
    ASSERT_SAME_BITS(seen.input_gradients[0], FLOATS(1, 111, 111));
    ASSERT_ALL(values_of(gradients[1]), 10);
}

TEST(an_unused_input_has_a_zero_gradient) {
    dp_module *net = empty_module(1);
    input_with_gradient(net, "unused");
    dp_output(net, "y", dp_tanh(net, dp_input(net, "x", DP_F32, DP_SHAPE(1))));
    observation seen = observe(start(net, 2), random_stimulus(net, 1, 3));
    ASSERT_SAME_BITS(seen.input_gradients[0], filled(3, 0));
    ASSERT_EQUAL(seen.input_gradients[1].count, 0);
}

TEST(a_frozen_module_still_gives_input_gradients) {
    dp_module *net = empty_module(1);
    dp_output(net, "y", dp_linear(net, "fc", input_with_gradient(net, "x"), 1));
    set_parameter(net, "fc.weight", FLOATS(3));
    ASSERT_OK(dp_set_frozen(net, "", 1));
    rig run = start(net, 2);
    dp_tensor *x = column_of(FLOATS(1, 2, 3));
    ASSERT_SAME_BITS(observe(run, (stimulus){&x, &x}).input_gradients[0], FLOATS(3, 6, 9));
    ASSERT_ALL(all_gradients(run), 0);
}

TEST(a_product_that_is_an_output_is_not_absorbed_by_its_activation) {
    dp_module *net = empty_module(1);
    dp_value product = dp_linear(net, "fc", input_with_gradient(net, "x"), 1);
    dp_output(net, "product", product);
    dp_output(net, "positive", dp_relu(net, product));
    set_parameter(net, "fc.weight", FLOATS(2));
    set_parameter(net, "fc.bias", FLOATS(-3));
    dp_tensor *x = column_of(FLOATS(1, 2));
    observation seen = observe(start(net, 1), (stimulus){&x, TENSORS(x, x)});
    ASSERT_SAME_BITS(seen.outputs[0], FLOATS(-1, 1));
    ASSERT_SAME_BITS(seen.outputs[1], FLOATS(0, 1));
    ASSERT_SAME_BITS(seen.input_gradients[0], FLOATS(2, 8));
}

TEST(rows_can_be_scalars_or_have_the_highest_rank) {
    dp_module *net = empty_module(1);
    dp_output(net, "flat", dp_relu(net, dp_input(net, "scalar", DP_F32, DP_SCALAR)));
    dp_value deep = dp_input(net, "deep", DP_F32, DP_SHAPE(1, 2, 1, 2, 1, 2, 3));
    dp_output(net, "deeper", dp_linear(net, "fc", deep, 4));
    dp_tensor **outputs = forward_all(start(net, 2), random_stimulus(net, 1, 5).inputs);
    ASSERT_SHAPE(dp_tensor_shape(outputs[0]), DP_SHAPE(5));
    ASSERT_SHAPE(dp_tensor_shape(outputs[1]), DP_SHAPE(5, 1, 2, 1, 2, 1, 2, 4));
}

TEST(a_buffer_is_read_but_never_trained) {
    dp_module *net = empty_module(1);
    dp_value y =
        dp_linear(net, "fc", dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS)), MLP_CLASSES);
    dp_value prior = dp_parameter(net, "prior", DP_SHAPE(MLP_CLASSES),
                                  DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_BUFFER, .scale = 2));
    dp_output(net, "y", dp_add(net, y, prior));
    rig run = start(net, 2);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.weight_decay = 0.5));
    use_trainer(&run, NULL);
    train_on(run, mlp_batch(1, 5));
    ASSERT_ALL(parameter_of(net, "prior"), 2);
    ASSERT_CLOSE(forward(run, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, MLP_INPUTS))),
                 plus(parameter_of(net, "fc.bias"), filled(MLP_CLASSES, 2)), 1e-6);
}
