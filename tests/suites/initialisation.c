/* Names, shapes and initial values follow PyTorch's, and depend only on the seed and the name. */
/* Placements: cpu */
#include "tests/support/support.h"

static double moment(floats values, int power) {
    double sum = 0;
    for (int64_t i = 0; i < values.count; i++) {
        sum += pow(values.at[i], power);
    }
    return sum / (double)values.count;
}

/* For 10,000 values or more, these bounds are five standard errors or more. */
static void assert_distribution(floats values, double deviation, double kurtosis) {
    ASSERT(values.count >= 10000);
    ASSERT(fabs(moment(values, 1)) < 0.05 * deviation);
    ASSERT_NEAR(sqrt(moment(values, 2)), deviation, 0.04);
    ASSERT_NEAR(moment(values, 4) / pow(moment(values, 2), 2), kurtosis, 0.09);
    double neighbours =
        dot(part_of(values, 0, values.count - 1), part_of(values, 1, values.count - 1));
    ASSERT(fabs(neighbours) < 0.05 * dot(values, values));
}

static void assert_uniform(floats values, double bound) {
    ASSERT(largest_magnitude(values) <= bound);
    assert_distribution(values, bound / sqrt(3), 1.8);
}

TEST(linear_is_uniform_within_the_root_of_its_fan_in) {
    dp_module *net = mlp_with(16, 16384, 1);
    assert_uniform(parameter_of(net, "fc1.weight"), 1.0 / 4);
    assert_uniform(parameter_of(net, "fc1.bias"), 1.0 / 4);
    assert_uniform(parameter_of(net, "fc2.weight"), 1.0 / 128);
}

static floats declared(dp_module *net, const char *name, dp_initializer initializer, double scale) {
    dp_parameter(net, name, DP_SHAPE(100, 200),
                 DP_PARAMETER_OPTIONS(.initializer = (int32_t)initializer, .scale = scale));
    return parameter_of(net, name);
}

TEST(each_initializer_has_its_distribution) {
    dp_module *net = empty_module(1);
    ASSERT_ALL(declared(net, "constant", DP_INITIALIZER_CONSTANT, -2.5), -2.5F);
    assert_uniform(declared(net, "uniform", DP_INITIALIZER_UNIFORM, 3), 3);
    assert_distribution(declared(net, "normal", DP_INITIALIZER_NORMAL, 0.02), 0.02, 3);
    assert_uniform(declared(net, "unit_uniform", DP_INITIALIZER_UNIFORM, 0), 1);
    assert_distribution(declared(net, "unit_normal", DP_INITIALIZER_NORMAL, 0), 1, 3);
    ASSERT_ALL(all_parameters(bias_model(3)), 0);
}

TEST(values_depend_on_the_seed_and_the_name_alone) {
    dp_module *net = empty_module(1);
    floats other_name = declared(net, "a", DP_INITIALIZER_NORMAL, 1);
    floats values = declared(net, "b", DP_INITIALIZER_NORMAL, 1);
    ASSERT_SAME_BITS(declared(empty_module(1), "b", DP_INITIALIZER_NORMAL, 1), values);
    floats other_seed = declared(empty_module(1 + (1ULL << 40U)), "b", DP_INITIALIZER_NORMAL, 1);
    ASSERT(fabs(dot(values, other_name)) < 0.05 * dot(values, values));
    ASSERT(fabs(dot(values, other_seed)) < 0.05 * dot(values, values));
}

static void assert_entry(dp_entry_info info, const char *name, dp_shape shape) {
    ck_assert_str_eq(info.name, name);
    ASSERT_SHAPE(info.shape, shape);
    ASSERT_EQUAL(info.dtype, DP_F32);
}

TEST(entries_are_listed_in_declaration_order) {
    dp_module *net = mlp_with(3, 5, 2);
    ASSERT_EQUAL(dp_input_count(net), 1);
    ASSERT_EQUAL(dp_output_count(net), 1);
    ASSERT_EQUAL(dp_parameter_count(net), 4);
    assert_entry(input_info(net, 0), "x", DP_SHAPE(DP_BATCH, 3));
    assert_entry(output_info(net, 0), "logits", DP_SHAPE(DP_BATCH, 2));
    assert_entry(parameter_info(net, 0), "fc1.weight", DP_SHAPE(5, 3));
    assert_entry(parameter_info(net, 1), "fc1.bias", DP_SHAPE(5));
    assert_entry(parameter_info(net, 2), "fc2.weight", DP_SHAPE(2, 5));
    assert_entry(parameter_info(net, 3), "fc2.bias", DP_SHAPE(2));
}

TEST(names_are_copied_and_stay_valid_as_the_module_grows) {
    dp_module *net = empty_module(1);
    char name[] = "first";
    dp_value x = dp_linear(net, name, dp_input(net, "x", DP_F32, DP_SHAPE(7, 3)), 2);
    name[0] = 'w';
    dp_entry_info early = parameter_info(net, 0);
    for (int i = 0; i < 100; i++) {
        x = dp_linear(net, text("layer%d", i), x, 4);
    }
    assert_entry(early, "first.weight", DP_SHAPE(2, 3));
    ASSERT_SHAPE(dp_value_shape(net, x), DP_SHAPE(DP_BATCH, 7, 4));
    ASSERT_EQUAL(dp_value_shape(net, dp_no_value()).rank, -1);
}
