/* Placements: cpu */
/* That ASSERT_OBSERVED can fail, and still allows for rounding. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

enum { ROWS = 16, FEATURES = 8 };

/* A tiny factor makes the linear layer's gradients tiny beside the factor's own. */
static dp_module *faint_layer(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(FEATURES));
    dp_value y = dp_linear(net, "fc", x, FEATURES);
    dp_value factor =
        dp_parameter(net, "factor", DP_SHAPE(FEATURES), DP_PARAMETER_OPTIONS(.scale = 1e-4));
    dp_output(net, "y", dp_multiply(net, y, factor));
    return net;
}

TEST(a_small_gradient_does_not_pass_as_zeros) {
    rig bf16 = start_with(faint_layer(),
                          DP_PARALLEL_OPTIONS(.devices = "cpu", .precision = DP_PRECISION_BF16));
    stimulus given = random_stimulus(bf16.module, 1, ROWS);
    observation expected = observe(start(faint_layer(), 1), given);
    ASSERT_OBSERVED(observe(bf16, given), expected, BF16_TOLERANCE);

    const floats *weight = &expected.parameter_gradients[0];
    const double largest = largest_magnitude(expected.parameter_gradients[2]);
    ASSERT(largest_magnitude(*weight) < BF16_TOLERANCE * largest / 20);
    ASSERT(largest_magnitude(*weight) >
           2 * allowed_distance(expected, (int32_t)(weight - expected.arrays), BF16_TOLERANCE));
}

/* BatchNorm takes the bias away again, so its gradient is a sum that cancels. */
static dp_module *cancelled_bias(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(FEATURES));
    dp_output(net, "y", dp_batch_norm(net, "norm", dp_linear(net, "fc", x, FEATURES), NULL));
    return net;
}

TEST(a_sum_that_cancels_may_keep_the_rounding_of_its_terms) {
    rig one = start(cancelled_bias(), 1);
    stimulus given = random_stimulus(one.module, 1, ROWS);
    observation expected = observe(one, given);
    observation split = observe(start(cancelled_bias(), 3), given);
    const floats bias = expected.parameter_gradients[1];
    ASSERT(largest_magnitude(plus(split.parameter_gradients[1], scaled(bias, -1))) >
           largest_magnitude(bias) / 4);
    ASSERT_OBSERVED(split, expected, ROUNDING);
}
