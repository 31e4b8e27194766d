#include "tests/support/models.h"

#include "tests/support/assertions.h"
#include "tests/support/owned.h"

#include <string.h>

dp_module *empty_module(uint64_t seed) {
    dp_module *module = NULL;
    ASSERT_OK(dp_module_create(DP_MODULE_OPTIONS(.seed = seed), &module));
    return OWN(module);
}

dp_module *scalar_model(float weight) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_output(net, "y", dp_linear_with(net, "fc", x, 1, DP_LINEAR_OPTIONS(.no_bias = 1)));
    set_parameter(net, "fc.weight", filled(1, weight));
    return net;
}

dp_module *mlp_with(int64_t inputs, int64_t hidden, int64_t classes) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(inputs));
    dp_value features = dp_tanh(net, dp_linear(net, "fc1", x, hidden));
    dp_output(net, "logits", dp_linear(net, "fc2", features, classes));
    ASSERT_OK(dp_module_status(net));
    return net;
}

dp_module *mlp(void) {
    return mlp_with(MLP_INPUTS, MLP_HIDDEN, MLP_CLASSES);
}

dp_module *bias_model(int64_t width) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(width));
    dp_output(net, "y", dp_add(net, x, dp_parameter(net, "bias", DP_SHAPE(width), NULL)));
    return net;
}

batch mlp_batch(uint64_t seed, int64_t rows) {
    rng random = {seed};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(rows, MLP_INPUTS));
    return (batch){x, random_labels(&random, rows, MLP_CLASSES)};
}

dp_entry_info input_info(dp_module *module, int32_t index) {
    dp_entry_info info = DP_SIZED(dp_entry_info);
    ASSERT_OK(dp_get_input_info(module, index, &info));
    return info;
}

dp_entry_info output_info(dp_module *module, int32_t index) {
    dp_entry_info info = DP_SIZED(dp_entry_info);
    ASSERT_OK(dp_get_output_info(module, index, &info));
    return info;
}

dp_entry_info parameter_info(dp_module *module, int32_t index) {
    dp_entry_info info = DP_SIZED(dp_entry_info);
    ASSERT_OK(dp_get_parameter_info(module, index, &info));
    return info;
}

int64_t parameter_elements(dp_module *module, const char *name) {
    for (int32_t i = 0; i < dp_parameter_count(module); i++) {
        dp_entry_info info = parameter_info(module, i);
        if (strcmp(info.name, name) == 0) {
            return dp_shape_elements(info.shape);
        }
    }
    FAIL("there is no parameter \"%s\"", name);
}

floats parameter_of(dp_module *module, const char *name) {
    floats values = filled(parameter_elements(module, name), 0);
    ASSERT_OK(dp_get_parameter(module, name, values.at, values.count));
    return values;
}

void set_parameter(dp_module *module, const char *name, floats values) {
    ASSERT_OK(dp_set_parameter(module, name, values.at, values.count));
}

floats all_parameters(dp_module *module) {
    floats all = {0, NULL};
    for (int32_t i = 0; i < dp_parameter_count(module); i++) {
        all = joined(all, parameter_of(module, parameter_info(module, i).name));
    }
    return all;
}
