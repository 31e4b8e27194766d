/* Linear layers large enough for the GPU's tiled bf16 kernels, with ragged edges on every side. */
/* Placements: gpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

typedef struct sizes {
    int64_t rows;
    int64_t outer; /* the width of the input and the output */
    int64_t inner;
} sizes;

/* On 132 multiprocessors, these reach narrow and wide tiles, in one round and in several. */
static const sizes cases[] = {
    {70, 2808, 3000},
    {1001, 1000, 2040},
    {2011, 2008, 2024},
    {2040, 136, 4072},
};

/* Likewise for the two kernels that update weights. */
static const sizes update_cases[] = {
    {70, 1528, 2040},
    {5003, 2040, 4072},
};

static const dp_optimizer_options optimizers[] = {
    /* A large epsilon keeps AdamW from magnifying the rounding of gradients that are nearly zero.
     */
    DP_INIT(dp_optimizer_options, .learning_rate = 1e-3, .epsilon = 1e-2, .weight_decay = 0.01),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .learning_rate = 0.05),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .learning_rate = 0.02, .momentum = 0.9,
            .nesterov = 1, .weight_decay = 0.01),
};

static rig start_in_bf16(dp_module *module, const char *list) {
    return start_with(module, DP_PARALLEL_OPTIONS(.devices = list, .precision = DP_PRECISION_BF16));
}

/* Mostly zeros, with a few 1 and -1, so that sums are exact in any order and small enough for bf16
 * to hold. */
static floats sparse_signs(rng *random, int64_t count) {
    floats values = random_floats(random, count);
    for (int64_t i = 0; i < count; i++) {
        values.at[i] = fabsf(values.at[i]) < 0.94F ? 0 : copysignf(1, values.at[i]);
    }
    return values;
}

static dp_tensor *sparse_tensor(rng *random, int64_t rows, int64_t width) {
    return tensor_of(DP_SHAPE(rows, width), sparse_signs(random, rows * width));
}

/* Two layers read x, so one adds to its gradient. They share a weight, so the same goes for that.
 */
static dp_module *exact_model(sizes size) {
    dp_module *net = empty_module(1);
    dp_value x =
        dp_input_with(net, "x", DP_F32, DP_SHAPE(size.outer), DP_INPUT_OPTIONS(.gradient = 1));
    dp_value weight = dp_parameter(net, "weight", DP_SHAPE(size.inner, size.outer), NULL);
    dp_value bias = dp_parameter(net, "bias", DP_SHAPE(size.inner), NULL);
    dp_value hidden = dp_relu(net, dp_linear_using(net, x, weight, bias));
    dp_output(net, "y", dp_linear(net, "fc", hidden, size.outer));
    dp_output(net, "z", dp_linear_using(net, x, weight, dp_no_value()));
    rng random = {2};
    for (int32_t i = 0; i < dp_parameter_count(net); i++) {
        dp_entry_info info = parameter_info(net, i);
        set_parameter(net, info.name, sparse_signs(&random, dp_shape_elements(info.shape)));
    }
    return net;
}

TEST_EACH(whole_numbers_match_the_cpu_exactly, COUNT_OF(cases)) {
    const sizes size = cases[iteration];
    rng random = {3};
    stimulus given = {TENSORS(sparse_tensor(&random, size.rows, size.outer)),
                      TENSORS(sparse_tensor(&random, size.rows, size.outer),
                              sparse_tensor(&random, size.rows, size.inner))};
    observation expected = observe(start_in_bf16(exact_model(size), "cpu"), given);
    /* Far less than 1, but not bit for bit, since a zero may have either sign. */
    ASSERT_OBSERVED(observe(start_in_bf16(exact_model(size), devices(1)), given), expected, 1e-9);
}

/* The two outer layers make the products that take the activation and its gradient. The weight of
 * the first is frozen in every other case, which leaves its bias's gradient to the same kernel. */
static dp_module *smooth_model(sizes size, int variant) {
    static dp_value (*const functions[])(dp_module *, dp_value) = {dp_gelu, dp_tanh, dp_sigmoid};
    dp_module *net = empty_module(1);
    dp_value x =
        dp_input_with(net, "x", DP_F32, DP_SHAPE(size.outer), DP_INPUT_OPTIONS(.gradient = 1));
    dp_value hidden =
        functions[variant % COUNT_OF(functions)](net, dp_linear(net, "up", x, size.inner));
    dp_output(net, "y", dp_linear(net, "down", hidden, size.outer));
    ASSERT_OK(dp_set_frozen(net, "up.weight", variant % 2));
    return net;
}

TEST_EACH(any_activation_in_a_product_equals_one_after_it, 6) {
    static const sizes tall[] = {{1001, 1000, 2040}, {4099, 520, 2040}, {9001, 264, 1096}};
    const sizes size = tall[iteration / 2];
    rig fused = start_in_bf16(smooth_model(size, iteration), devices(1));
    rig apart = start_with(
        smooth_model(size, iteration),
        DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = DP_PRECISION_BF16, .no_fusion = 1));
    stimulus given = random_stimulus(fused.module, 1, size.rows);
    ASSERT_OBSERVED(observe(fused, given), observe(apart, given), BF16_TOLERANCE / 4);
}

static rig start_training_with(sizes size, int optimizer, int keep_gradients) {
    dp_module *net = empty_module(4);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(size.outer));
    dp_output(net, "y", dp_linear(net, "fc", x, size.inner));
    rig run = start_in_bf16(net, devices(1));
    use_optimizer(&run, &optimizers[optimizer]);
    use_trainer(&run, DP_TRAINER_OPTIONS(.keep_gradients = keep_gradients));
    return run;
}

static batch random_batch(sizes size) {
    rng random = {5};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(size.rows, size.outer));
    return (batch){x, random_labels(&random, size.rows, (int)size.inner)};
}

/* A step that is held back lies between the two that count, and must leave no trace. */
static void train_around_a_bad_step(rig run, batch data) {
    floats labels = values_of(data.labels);
    labels.at[0] = -7;
    train_on(run, data);
    train(run, data.x, moved_to(labels_of(labels), device_at(0)));
    ASSERT_REFUSED(dp_synchronize(run.parallel), "label");
    train_on(run, data);
}

TEST_EACH(an_update_inside_the_product_equals_one_after_it,
          COUNT_OF(update_cases) * COUNT_OF(optimizers)) {
    const sizes size = update_cases[iteration % COUNT_OF(update_cases)];
    batch data = random_batch(size);
    rig fused = start_training_with(size, iteration / COUNT_OF(update_cases), 0);
    rig apart = start_training_with(size, iteration / COUNT_OF(update_cases), 1);
    floats undo = scaled(all_parameters(fused.module), -1);
    train_around_a_bad_step(fused, data);
    train_on(apart, data);
    train_on(apart, data);
    /* Weights a last place apart may round to different bf16 values, which the second step sees. */
    ASSERT_CLOSE(plus(all_parameters(fused.module), undo), plus(all_parameters(apart.module), undo),
                 1e-3);

    /* The bf16 copy that forward reads is the rounded weights, as it is once they are set anew. */
    dp_tensor *probe = rows_of(data.x, 0, 16);
    floats outputs = forward(fused, probe);
    set_parameter(fused.module, "fc.weight", parameter_of(fused.module, "fc.weight"));
    ASSERT_SAME_BITS(outputs, forward(fused, probe));
}

TEST_EACH(training_repeats_bit_for_bit, COUNT_OF(update_cases)) {
    batch data = random_batch(update_cases[iteration]);
    floats results[2];
    for (int i = 0; i < COUNT_OF(results); i++) {
        rig run = start_training_with(update_cases[iteration], 0, 0);
        for (int step = 0; step < 3; step++) {
            train_on(run, data);
        }
        results[i] = all_parameters(run.module);
    }
    ASSERT_SAME_BITS(results[0], results[1]);
}
