/* What maths and views refuse, and their results where PyTorch's fixtures do not reach. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

#include <math.h>

static dp_module *net;
static dp_value x; /* [rows, 2, 3] */

static void begin(void) {
    net = empty_module(1);
    x = dp_input(net, "x", DP_F32, DP_SHAPE(2, 3));
}

static dp_value input(dp_dtype dtype, dp_shape row) {
    return dp_input(net, text("input%d", dp_input_count(net)), dtype, row);
}

#define ASSERT_MISTAKE(mistake, ...)                                                               \
    do {                                                                                           \
        set_context("%s", #mistake);                                                               \
        begin();                                                                                   \
        (void)(mistake);                                                                           \
        ASSERT_REFUSED(dp_module_status(net), __VA_ARGS__);                                        \
    } while (0)

#define SUM(count, ...) dp_reduce_sum(net, x, (int32_t[]){__VA_ARGS__}, count, DP_DROP_DIMENSIONS)

TEST(whatever_would_mix_rows_is_refused) {
    const char *why = "mix rows";
    ASSERT_MISTAKE(SUM(2, 1, -3), "dp_reduce_sum", "batch", why);
    ASSERT_MISTAKE(dp_l2_normalize(net, x, 0), why);
    ASSERT_MISTAKE(dp_argmax(net, x, 0), "dp_argmax", why);
    ASSERT_MISTAKE(dp_transpose(net, x, 0, 1), why);
    ASSERT_MISTAKE(dp_permute(net, x, (int32_t[]){1, 0, 2}, 3), why);
    ASSERT_MISTAKE(dp_slice(net, x, 0, 0, 1, 1), why);
    ASSERT_MISTAKE(dp_select(net, x, 0, 0), why);
    ASSERT_MISTAKE(dp_take_along(net, x, input(DP_I64, DP_SHAPE(2, 3)), 0), why);
    ASSERT_MISTAKE(dp_subtract(net, x, input(DP_F32, DP_SHAPE(3))), "[batch, 3]", why);
    ASSERT_MISTAKE(dp_expand(net, x, DP_SHAPE(5, DP_BATCH, 2, 3)), "dp_expand");
    ASSERT_MISTAKE(dp_expand(net, x, DP_SHAPE(5, 1, 2, 3)), why);
    ASSERT_MISTAKE(dp_matmul(net, x, input(DP_F32, DP_SHAPE(3))), "sum over the batch", why);
    ASSERT_MISTAKE(dp_matmul(net, input(DP_F32, DP_SHAPE(2)), x), why);
}

TEST(bad_arguments_are_named) {
    dp_value parts[2] = {{1, 1}, {1, 1}};
    ASSERT_MISTAKE(dp_split(net, x, 2, (int64_t[]){1, 1}, 2, parts), "add up to 3");
    ASSERT_EQUAL(parts[0].id, 0);
    ASSERT_MISTAKE(dp_split(net, x, 2, NULL, 2, parts), "`sizes`");
    ASSERT_MISTAKE(SUM(2, 2, -1), "twice");
    ASSERT_MISTAKE(SUM(1, 3), "no dimension 3");
    ASSERT_MISTAKE(dp_argmax(net, x, -4), "no dimension -4");
    ASSERT_MISTAKE(SUM(0, 1), "`count`");
    ASSERT_MISTAKE(dp_permute(net, x, (int32_t[]){0, 1, 1}, 3), "twice");
    ASSERT_MISTAKE(dp_permute(net, x, (int32_t[]){0, 1}, 2), "3 dimensions");
    ASSERT_MISTAKE(dp_slice(net, x, 2, 2, 1, 1), "empty");
    ASSERT_MISTAKE(dp_slice(net, x, 2, 0, 3, -1), "`step`");
    ASSERT_MISTAKE(dp_select(net, x, 2, -4), "index -4");
    ASSERT_MISTAKE(dp_expand(net, x, DP_SHAPE(2, 3)), "whole shape");
    ASSERT_MISTAKE(dp_matmul(net, x, x), "do not fit");
    ASSERT_MISTAKE(dp_take_along(net, x, x, 1), "integer");
    ASSERT_MISTAKE(dp_exp(net, dp_positions(net, 3)), "dp_exp", "dp_cast");
    ASSERT_MISTAKE(dp_cast(net, x, DP_BF16), "precision");
    ASSERT_MISTAKE(dp_clamp(net, x, 1, NAN), "bounds");
    ASSERT_MISTAKE(dp_constant(net, DP_SHAPE(3), (float[]){1, 2}, 2), "3 elements");
    ASSERT_MISTAKE(dp_constant(net, DP_SHAPE(DP_BATCH), (float[]){1}, 1), "no rows");
    ASSERT_MISTAKE(dp_positions(net, 0), "positive");
    ASSERT_MISTAKE(dp_where(net, x, x, dp_no_value()), "dp_where", "no value");
}

TEST(large_integers_pass_through_views_exactly) {
    const int64_t large[] = {(INT64_C(1) << 60) + 1, -3, INT64_MIN + 1, 7};
    begin();
    dp_value table = dp_integer_constant(net, DP_SHAPE(2, 2), large, 4);
    dp_output(net, "y", dp_expand(net, dp_select(net, table, 1, 0), DP_SHAPE(DP_BATCH, 2)));
    int64_t seen[6];
    dp_tensor *given = tensor_of(DP_SHAPE(3, 2, 3), filled(18, 0));
    ASSERT_OK(dp_tensor_read(forward_all(start(net, 2), &given)[0], seen, sizeof seen));
    for (int i = 0; i < COUNT_OF(seen); i++) {
        ASSERT_EQUAL(seen[i], large[i % 2 * 2]);
    }
    ASSERT_EQUAL(dp_parameter_count(net), 0);
}

TEST(what_is_computed_from_a_cast_is_not_rounded_to_bf16) {
    net = empty_module(1);
    dp_value next =
        dp_add(net, dp_cast(net, input(DP_I64, DP_SCALAR), DP_F32), dp_scalar(net, 1.5));
    dp_output(net, "y", dp_cast(net, next, DP_I64));
    rig run =
        start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = DP_PRECISION_BF16));
    ASSERT_SAME_BITS(forward(run, labels_of(FLOATS(50256, -1000))), FLOATS(50257, -998));
}

TEST(a_computed_index_out_of_range_is_reported) {
    begin();
    dp_output(net, "y", dp_take_along(net, x, dp_cast(net, x, DP_I64), 2));
    rig run = start(net, 1);
    dp_tensor *given = tensor_of(DP_SHAPE(1, 2, 3), FLOATS(0, 1, 2, 0, 3, 1));
    dp_tensor *output = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, &given, &output), "take_along", "index 3");
}

TEST(argmax_takes_any_dimension) {
    net = empty_module(1);
    x = input(DP_F32, DP_SHAPE(2, 3, 2));
    const int32_t dimensions[] = {1, -2, 3};
    for (int i = 0; i < COUNT_OF(dimensions); i++) {
        dp_output(net, text("y%d", i), dp_cast(net, dp_argmax(net, x, dimensions[i]), DP_F32));
    }
    dp_tensor *given =
        tensor_of(DP_SHAPE(1, 2, 3, 2), FLOATS(1, 5, 4, 5, 2, 0, 3, 5, 0, NAN, 7, 9));
    dp_tensor **outputs = forward_all(start(net, 1), &given);
    ASSERT_SAME_BITS(values_of(outputs[0]), FLOATS(1, 0, 0, 1, 1, 1));
    ASSERT_SAME_BITS(values_of(outputs[1]), FLOATS(1, 0, 2, 1));
    ASSERT_SAME_BITS(values_of(outputs[2]), FLOATS(1, 1, 0, 1, 1, 1));
    ASSERT_EQUAL(dp_tensor_shape(outputs[1]).rank, 3);
}

/* Enough terms for a GPU to cut them into bands, side by side in memory and not. */
TEST_EACH(long_reductions, 2) {
    enum { TERMS = 5000, RESULTS = 3 };
    net = empty_module(1);
    dp_value terms =
        input(DP_F32, iteration == 0 ? DP_SHAPE(RESULTS, TERMS) : DP_SHAPE(TERMS, RESULTS));
    const int32_t dimension = 2 - iteration;
    dp_output(net, "mean", dp_reduce_mean(net, terms, &dimension, 1, DP_DROP_DIMENSIONS));
    dp_output(net, "max", dp_reduce_max(net, terms, &dimension, 1, DP_DROP_DIMENSIONS));
    floats values = filled(RESULTS * TERMS, 0);
    for (int i = 0; i < values.count; i++) {
        int number = iteration == 0 ? i : i % RESULTS * TERMS + i / RESULTS;
        values.at[i] = (float)-number;
    }
    dp_tensor *given = tensor_of(with_rows(dp_value_shape(net, terms), 1), values);
    dp_tensor **outputs = forward_all(start(net, 1), &given);
    ASSERT_CLOSE(values_of(outputs[0]), FLOATS(-2499.5, -7499.5, -12499.5), 1e-6);
    ASSERT_WITHIN(values_of(outputs[1]), FLOATS(0, -5000, -10000), 0);
}

TEST(a_parameter_behind_a_stopped_gradient_does_not_decay) {
    net = empty_module(1);
    dp_value features = input(DP_F32, DP_SHAPE(3));
    dp_value teacher = dp_stop_gradient(net, dp_linear(net, "teacher", features, 2));
    dp_value open = dp_linear(net, "condition", features, 2);
    dp_output(net, "y", dp_where(net, open, dp_linear(net, "student", features, 2), teacher));
    rig run = start(net, 2);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.1, .weight_decay = 0.5));
    floats before = all_parameters(net);
    rng random = {1};
    (void)forward(run, random_tensor(&random, DP_SHAPE(4, 3)));
    backward(run, random_tensor(&random, DP_SHAPE(4, 2)));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_SAME_BITS(part_of(all_parameters(net), 0, 16), part_of(before, 0, 16));
    ASSERT(!same_bits(all_parameters(net), before));
}

static dp_module *views_in_stages(int32_t second_stage) {
    begin();
    dp_value hidden = dp_linear(net, "first", x, 6);
    dp_value odd = dp_slice(net, hidden, 2, 1, 6, 2);
    dp_value scale = dp_constant(net, DP_SHAPE(3), (float[]){1, 2, 3}, 3);
    dp_value half = dp_scalar(net, 0.5);
    dp_set_stage(net, second_stage);
    dp_value mixed = dp_add(net, dp_multiply(net, odd, scale), dp_slice(net, hidden, 2, 0, 3, 1));
    dp_output(net, "y", dp_linear(net, "second", dp_multiply(net, mixed, half), 2));
    return net;
}

TEST(views_and_constants_cross_stages) {
    rig staged = start(views_in_stages(1), 2);
    rig whole = start(views_in_stages(0), 1);
    rng random = {1};
    dp_tensor *given = random_tensor(&random, DP_SHAPE(5, 2, 3));
    dp_tensor *gradient = random_tensor(&random, DP_SHAPE(5, 2, 2));
    ASSERT_CLOSE(forward(staged, given), forward(whole, given), ROUNDING);
    backward(staged, gradient);
    backward(whole, gradient);
    ASSERT_CLOSE(all_gradients(staged), all_gradients(whole), ROUNDING);
}
