#include "tests/support/catalogue.h"

#include "tests/support/owned.h"

#include <math.h>

static int input_count(const catalogue_row *row) {
    int count = 0;
    while (count < CATALOGUE_MAX_INPUTS && row->inputs[count].shape.rank > 0) {
        count++;
    }
    return count;
}

/* Moves each value to an odd multiple of 1 / `parts`, which bf16 holds exactly. Inputs and weights
 * in odd eighths, with biases in odd 128ths, give sums at least 1/128 from zero. */
static floats on_grid(floats values, float parts) {
    for (int64_t i = 0; i < values.count; i++) {
        values.at[i] = (2 * floorf(values.at[i] * parts / 2) + 1) / parts;
    }
    return values;
}

/* Odd 128ths that repeat only every 127 elements. */
static floats spread_out(floats values) {
    for (int64_t i = 0; i < values.count; i++) {
        values.at[i] = (float)(i * 37 % 127 * 2 - 127) / 128;
    }
    return values;
}

static dp_value declare_input(dp_module *net, const char *name, catalogue_input input) {
    bool shared = input.shape.dims[0] != DP_BATCH;
    dp_shape shape =
        shared ? input.shape : dp_make_shape(input.shape.rank - 1, input.shape.dims + 1);
    return dp_input_with(net, name, input.indices > 0 ? DP_I64 : DP_F32, shape,
                         DP_INPUT_OPTIONS(.shared = shared, .gradient = input.indices == 0));
}

static void add_row(dp_module *net, const catalogue_row *row) {
    int32_t first_parameter = dp_parameter_count(net);
    dp_value inputs[CATALOGUE_MAX_INPUTS] = {{0}};
    for (int i = 0; i < input_count(row); i++) {
        inputs[i] = declare_input(net, text("%s_input%d", row->name, i), row->inputs[i]);
    }
    dp_value value = row->build != NULL ? row->build(net, row->name, inputs) : inputs[0];
    dp_output(net, text("%s_output", row->name), row->then != NULL ? row->then(net, value) : value);
    ASSERT_OK(dp_module_status(net));

    for (int32_t i = first_parameter; row->has_kink && i < dp_parameter_count(net); i++) {
        dp_entry_info info = parameter_info(net, i);
        float parts = info.shape.rank > 1 ? 8 : 128;
        set_parameter(net, info.name, on_grid(parameter_of(net, info.name), parts));
    }
}

dp_module *catalogue_module(int first, int count) {
    dp_module *net = empty_module(3);
    for (int i = first; i < first + count; i++) {
        add_row(net, &catalogue[i]);
    }
    return net;
}

static dp_tensor *suited_input(const catalogue_row *row, int input, dp_tensor *tensor) {
    floats values = values_of(tensor);
    if (row->inputs[input].indices > 0) {
        rng random = {(uint64_t)values.count};
        values = values_of(random_labels(&random, values.count, row->inputs[input].indices));
    } else if (row->distinct) {
        values = spread_out(values);
    } else if (row->has_kink) {
        values = on_grid(values, 8);
    }
    return tensor_on(dp_cpu(), dp_tensor_dtype(tensor), dp_tensor_shape(tensor), values);
}

stimulus catalogue_stimulus(dp_module *module, int first, int count, int64_t rows) {
    stimulus made = random_stimulus(module, (uint64_t)rows, rows);
    dp_tensor **input = made.inputs;
    for (int row = first; row < first + count; row++) {
        for (int i = 0; i < input_count(&catalogue[row]); i++, input++) {
            *input = suited_input(&catalogue[row], i, *input);
        }
    }
    return made;
}
