/* The layers' results against their formulas, also where a naive formula would overflow. */
/* Placements: cpu gpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

static double relu(double x) {
    return fmax(x, 0);
}

static double gelu(double x) {
    return x * erfc(-x / sqrt(2)) / 2;
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static const struct {
    dp_value (*layer)(dp_module *, dp_value);
    double (*formula)(double);
} activations[] = {{dp_relu, relu}, {dp_gelu, gelu}, {dp_tanh, tanh}, {dp_sigmoid, sigmoid}};

static rig start_layer(dp_value (*layer)(dp_module *, dp_value), int64_t width) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(width), DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "y", layer(net, x));
    return start(net, 1);
}

static observation observe_column(rig run, floats x) {
    return observe(run, (stimulus){TENSORS(column_of(x)), TENSORS(column_of(filled(x.count, 1)))});
}

TEST_EACH(activations_follow_their_formulas, COUNT_OF(activations)) {
    double (*formula)(double) = activations[iteration].formula;
    rng random = {1};
    floats x = joined(scaled(random_floats(&random, 200), 6), FLOATS(-1e4, -90, -20, 20, 90, 1e4));
    observation seen = observe_column(start_layer(activations[iteration].layer, 1), x);
    for (int64_t i = 0; i < x.count; i++) {
        double at = x.at[i];
        set_context("x = %g", at);
        ASSERT_WITHIN(part_of(seen.outputs[0], i, 1), FLOATS(formula(at)),
                      1e-6 * fmax(1, fabs(formula(at))));
        ASSERT_WITHIN(part_of(seen.input_gradients[0], i, 1),
                      FLOATS((formula(at + 1e-5) - formula(at - 1e-5)) / 2e-5), 2e-6);
    }
}

TEST_EACH(activations_pass_nan_on, COUNT_OF(activations)) {
    floats y = forward(start_layer(activations[iteration].layer, 1), column_of(FLOATS(NAN, 1)));
    ASSERT(isnan(y.at[0]));
    ASSERT(isfinite(y.at[1]));
}

TEST(relu_has_no_slope_at_zero) {
    ASSERT_ALL(observe_column(start_layer(dp_relu, 1), FLOATS(0, -0.0)).input_gradients[0], 0);
}

TEST(softmax_survives_large_and_masked_logits) {
    floats logits = FLOATS(0, log(2), log(5), 1e4, 1e4, -1e4, -1e4, -INFINITY, -1e4);
    ASSERT_CLOSE(forward(start_layer(dp_softmax, 3), tensor_of(DP_SHAPE(3, 3), logits)),
                 FLOATS(0.125, 0.25, 0.625, 0.5, 0.5, 0, 0.5, 0, 0.5), 1e-6);
}

TEST(add_repeats_the_shorter_shape) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2, 2));
    dp_value sum = dp_add(net, x, dp_parameter(net, "pair", DP_SHAPE(2), NULL));
    dp_value scalar = dp_parameter(net, "scalar", DP_SCALAR, DP_PARAMETER_OPTIONS(.scale = 100));
    dp_output(net, "y", dp_add(net, scalar, sum));
    set_parameter(net, "pair", FLOATS(10, 20));
    rig run = start(net, 2);
    dp_tensor *counting = tensor_of(DP_SHAPE(2, 2, 2), FLOATS(1, 2, 3, 4, 5, 6, 7, 8));
    ASSERT_SAME_BITS(forward(run, counting), FLOATS(111, 122, 113, 124, 115, 126, 117, 128));
    backward(run, counting);
    ASSERT_SAME_BITS(all_gradients(run), FLOATS(16, 20, 36));
}

/* Element (row, column) of a matrix in `values`, which may be stored transposed. */
typedef struct matrix {
    floats values;
    int64_t row_stride;
    int64_t column_stride;
} matrix;

static floats product(matrix a, matrix b, int64_t rows, int64_t inner, int64_t columns) {
    floats result = filled(rows * columns, 0);
    for (int64_t i = 0; i < result.count; i++) {
        double sum = 0;
        for (int64_t k = 0; k < inner; k++) {
            sum += (double)a.values.at[i / columns * a.row_stride + k * a.column_stride] *
                   b.values.at[k * b.row_stride + i % columns * b.column_stride];
        }
        result.at[i] = (float)sum;
    }
    return result;
}

static const struct {
    int64_t rows, in, out;
} products[] = {{1, 1, 1}, {2, 3, 4}, {1, 300, 257}, {1025, 3, 2}, {67, 129, 65}, {256, 208, 272}};

TEST_EACH(linear_is_three_matrix_products, COUNT_OF(products)) {
    int64_t rows = products[iteration].rows;
    int64_t in = products[iteration].in;
    int64_t out = products[iteration].out;
    dp_module *net = empty_module(1);
    dp_value input = dp_input_with(net, "x", DP_F32, DP_SHAPE(in), DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "y", dp_linear(net, "fc", input, out));
    stimulus given = random_stimulus(net, 1, rows);
    observation seen = observe(start(net, 1), given);

    floats weight = parameter_of(net, "fc.weight");
    matrix x = {values_of(given.inputs[0]), in, 1};
    matrix dy = {values_of(given.output_gradients[0]), out, 1};
    matrix dy_transposed = {dy.values, 1, out};
    matrix ones = {filled(1, 1), 0, 0};
    floats biases = product(ones, (matrix){parameter_of(net, "fc.bias"), 0, 1}, rows, 1, out);
    ASSERT_CLOSE(seen.outputs[0], plus(product(x, (matrix){weight, 1, in}, rows, in, out), biases),
                 ROUNDING);
    ASSERT_CLOSE(seen.input_gradients[0], product(dy, (matrix){weight, in, 1}, rows, out, in),
                 ROUNDING);
    ASSERT_CLOSE(seen.parameter_gradients[0], product(dy_transposed, x, out, rows, in), ROUNDING);
    ASSERT_CLOSE(seen.parameter_gradients[1], product(ones, dy, 1, rows, out), ROUNDING);
}
