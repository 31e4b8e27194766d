/* The kernels for small products and for few rows, at every tile size and with ragged edges. */
/* Placements: gpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

typedef struct sizes {
    int64_t rows;
    int64_t in;
    int64_t out;
} sizes;

/* Widths come in multiples of 8 and otherwise, which are loaded in different ways. Each pair of
 * cases gives the weight gradient another tile on a GPU of about 130 multiprocessors. */
static const sizes gradient_cases[] = {
    {19, 40, 24},   {2, 78, 14},    {650, 24, 40},  {75, 101, 13},
    {75, 264, 296}, {75, 270, 298}, {75, 520, 488}, {75, 518, 490},
};

/* Few rows, long sums, and the other two products' larger tiles. */
static const sizes other_cases[] = {
    {1, 2200, 24},  {1, 1102, 10},  {2, 77, 13},    {35, 1001, 13},
    {75, 1102, 10}, {333, 72, 808}, {333, 70, 806},
};

/* One thread for the CPU's side: these products are too small to repay a team. */
static rig start_on(const char *list, dp_module *module, dp_precision precision) {
    return start_with(module, DP_PARALLEL_OPTIONS(.devices = list, .precision = (int32_t)precision,
                                                  .cpu_threads = 1));
}

static void describe(sizes size, dp_precision precision) {
    set_context("%d rows, %d in, %d out, precision %d", (int)size.rows, (int)size.in, (int)size.out,
                (int)precision);
}

/* Sums of products of -1, 0 and 1 are exact in any order, so one wrong term shows, and no ReLU can
 * fall differently on the two devices. */
static floats random_units(rng *random, int64_t count) {
    floats values = filled(count, 0);
    for (int64_t i = 0; i < count; i++) {
        values.at[i] = (float)random_between(random, -1, 1);
    }
    return values;
}

static dp_tensor *unit_tensor(rng *random, int64_t rows, int64_t columns) {
    return tensor_of(DP_SHAPE(rows, columns), random_units(random, rows * columns));
}

/* "second" masks its input's gradient. "first" and "side" share an input, so one of them adds to
 * its gradient. */
static dp_module *forked_model(sizes size) {
    dp_module *net = empty_module(1);
    dp_value x =
        dp_input_with(net, "x", DP_F32, DP_SHAPE(size.in), DP_INPUT_OPTIONS(.gradient = 1));
    dp_value hidden = dp_relu(net, dp_linear(net, "first", x, size.out));
    dp_output(net, "y", dp_linear(net, "second", hidden, size.in));
    dp_output(net, "z", dp_linear_with(net, "side", x, size.out, DP_LINEAR_OPTIONS(.no_bias = 1)));
    rng random = {2};
    for (int32_t i = 0; i < dp_parameter_count(net); i++) {
        const char *name = parameter_info(net, i).name;
        set_parameter(net, name, random_units(&random, parameter_elements(net, name)));
    }
    return net;
}

static void check_products(sizes size, dp_precision precision) {
    describe(size, precision);
    rig cpu = start_on("cpu", forked_model(size), precision);
    rig gpu = start_on(devices(1), forked_model(size), precision);
    rng random = {3};
    const stimulus given = {TENSORS(unit_tensor(&random, size.rows, size.in)),
                            TENSORS(unit_tensor(&random, size.rows, size.in),
                                    unit_tensor(&random, size.rows, size.out))};
    /* In bf16 the input's gradient may be rounded before the addition as well as after it. */
    const double tolerance = precision == DP_PRECISION_BF16 ? 0x1p-7 : 1e-7;
    const observation expected = observe(cpu, given);
    ASSERT_OBSERVED(observe(gpu, given), expected, tolerance);

    const floats once = all_gradients(cpu);
    forward_all(gpu, given.inputs);
    ASSERT_OK(dp_backward(gpu.parallel, given.output_gradients, NULL));
    ASSERT_CLOSE(all_gradients(gpu), scaled(once, 2), 1e-7);
    stop(&cpu);
    stop(&gpu);
}

TEST_EACH(products_match_the_cpu, COUNT_OF(gradient_cases) + COUNT_OF(other_cases)) {
    const int other = iteration - COUNT_OF(gradient_cases);
    const sizes size = other < 0 ? gradient_cases[iteration] : other_cases[other];
    check_products(size, DP_PRECISION_TF32);
    check_products(size, DP_PRECISION_BF16);
    check_products(size, DP_PRECISION_FP32);
}

enum { SIBLING_WIDTH = 96 };

/* Each block's three projections may run side by side, in memory that the block before has used. */
static dp_module *projecting_model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(SIBLING_WIDTH));
    for (int block = 0; block < 6; block++) {
        dp_value q = dp_linear(net, text("q%d", block), x, SIBLING_WIDTH);
        dp_value k = dp_linear(net, text("k%d", block), x, SIBLING_WIDTH);
        dp_value v = dp_linear(net, text("v%d", block), x, SIBLING_WIDTH);
        x = dp_add(net, dp_add(net, x, v), dp_multiply(net, q, k));
    }
    dp_output(net, "y", x);
    return net;
}

/* Two products of the same input and sizes, of which the second takes the first for its weight. */
static dp_module *dependent_model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(SIBLING_WIDTH));
    dp_value hidden = dp_linear(net, "in", x, SIBLING_WIDTH);
    dp_value square = dp_find_parameter(net, "in.weight");
    dp_value first = dp_linear(net, "first", square, SIBLING_WIDTH);
    dp_value second = dp_linear_using(net, square, first, dp_no_value());
    dp_output(net, "y", dp_linear_using(net, hidden, second, dp_no_value()));
    return net;
}

TEST_EACH(projections_of_one_input_match_the_cpu, 2) {
    dp_module *(*const model)(void) = iteration == 0 ? projecting_model : dependent_model;
    rig cpu = start_on("cpu", model(), DP_PRECISION_FP32);
    rig gpu = start_on(devices(1), model(), DP_PRECISION_FP32);
    rng random = {8};
    for (int call = 0; call < 8; call++) {
        dp_tensor *x = random_tensor(&random, DP_SHAPE(40, SIBLING_WIDTH));
        ASSERT_CLOSE(forward(gpu, x), forward(cpu, x), ROUNDING);
    }
}

/* Three quarters of tf32's last place: cutting the operands short would give exactly 1. */
TEST(tf32_operands_are_rounded_to_nearest) {
    enum { SIDE = 16 };
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(SIDE));
    dp_output(net, "y", dp_linear_with(net, "fc", x, SIDE, DP_LINEAR_OPTIONS(.no_bias = 1)));
    const floats values = filled((int64_t)SIDE * SIDE, 1 + 0x3p-12F);
    set_parameter(net, "fc.weight", values);
    rig run = start_on(devices(1), net, DP_PRECISION_TF32);
    const double rounded = 1 + 0x1p-10;
    ASSERT_CLOSE(forward(run, tensor_of(DP_SHAPE(SIDE, SIDE), values)),
                 filled(values.count, (float)(SIDE * rounded * rounded)), ROUNDING);
}

/* A large epsilon keeps AdamW from magnifying the rounding of gradients that are nearly zero. */
static const dp_optimizer_options optimizers[] = {
    DP_INIT(dp_optimizer_options, .learning_rate = 0.01, .epsilon = 1e-2, .weight_decay = 0.1),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1, .momentum = 0.9,
            .nesterov = 1, .weight_decay = 0.01),
};

static rig start_classifier(const char *list, sizes size, dp_precision precision,
                            const dp_optimizer_options *optimizer) {
    dp_module *net = empty_module(4);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(size.in));
    dp_output(net, "y", dp_linear(net, "fc", x, size.out));
    rig run = start_on(list, net, precision);
    use_optimizer(&run, optimizer);
    use_trainer(&run, NULL);
    return run;
}

static floats change_after_training(rig run, sizes size) {
    const floats before = all_parameters(run.module);
    rng random = {5};
    for (int step = 0; step < 3; step++) {
        dp_tensor *x = unit_tensor(&random, size.rows, size.in);
        train(run, x, random_labels(&random, size.rows, (int)size.out));
    }
    return plus(all_parameters(run.module), scaled(before, -1));
}

static void assert_bad_label_changes_nothing(rig run, sizes size) {
    const floats before = all_parameters(run.module);
    rng random = {6};
    dp_tensor *labels = labels_of(filled(size.rows, (float)size.out));
    train(run, unit_tensor(&random, size.rows, size.in), moved_to(labels, device_at(0)));
    ASSERT_REFUSED(dp_synchronize(run.parallel), "label");
    ASSERT_SAME_BITS(all_parameters(run.module), before);
}

/* A new handle rounds the weights afresh, so a stale bf16 copy would differ from it. */
static void assert_rounded_copy_is_current(rig run, sizes size) {
    rng random = {7};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(size.rows, size.in));
    rig fresh = start_on(devices(1), run.module, DP_PRECISION_BF16);
    ASSERT_SAME_BITS(forward(run, x), forward(fresh, x));
    stop(&fresh);
}

static void check_update(sizes size, dp_precision precision,
                         const dp_optimizer_options *optimizer) {
    describe(size, precision);
    rig cpu = start_classifier("cpu", size, precision, optimizer);
    rig gpu = start_classifier(devices(1), size, precision, optimizer);
    const double last_place = precision == DP_PRECISION_BF16 ? 0x1p-8 : 0x1p-11;
    ASSERT_CLOSE(change_after_training(gpu, size), change_after_training(cpu, size),
                 8 * last_place);
    assert_bad_label_changes_nothing(gpu, size);
    if (precision == DP_PRECISION_BF16) {
        assert_rounded_copy_is_current(gpu, size);
    }
    stop(&cpu);
    stop(&gpu);
}

TEST_EACH(fused_updates_match_the_cpu, COUNT_OF(gradient_cases)) {
    const dp_optimizer_options *optimizer = &optimizers[iteration % COUNT_OF(optimizers)];
    const dp_optimizer_options *next = &optimizers[(iteration + 1) % COUNT_OF(optimizers)];
    check_update(gradient_cases[iteration], DP_PRECISION_TF32, optimizer);
    check_update(gradient_cases[iteration], DP_PRECISION_BF16, next);
}
