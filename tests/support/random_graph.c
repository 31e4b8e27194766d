#include "tests/support/random_graph.h"

#include "tests/support/assertions.h"
#include "tests/support/owned.h"
#include "tests/support/runner.h"

enum { MAX_INPUTS = 2, MAX_LAYERS = 12 };

typedef struct builder {
    dp_module *net;
    rng random;
    dp_value values[MAX_INPUTS + MAX_LAYERS]; /* all with rows, differing only in their width */
    int count;
    bool smooth;
} builder;

static int draw(builder *graph, int lowest, int highest) {
    return random_between(&graph->random, lowest, highest);
}

static int64_t random_width(builder *graph) {
    return draw(graph, 0, 2) == 0 ? 16 * draw(graph, 1, 5) : draw(graph, 1, 40);
}

static int64_t width_of(builder *graph, dp_value value) {
    dp_shape shape = dp_value_shape(graph->net, value);
    ASSERT(shape.rank > 0);
    return shape.dims[shape.rank - 1];
}

static dp_value any_value(builder *graph) {
    return graph->values[draw(graph, 0, graph->count - 1)];
}

static const char *new_name(builder *graph) {
    return text("p%d", dp_parameter_count(graph->net));
}

static dp_value linear_to(builder *graph, dp_value x, int64_t width) {
    int no_bias = draw(graph, 0, 3) == 0;
    return dp_linear_with(graph->net, new_name(graph), x, width,
                          DP_LINEAR_OPTIONS(.no_bias = no_bias));
}

static dp_value linear(builder *graph, dp_value x) {
    return linear_to(graph, x, random_width(graph));
}

static dp_value activation(builder *graph, dp_value x) {
    static dp_value (*const functions[])(dp_module *, dp_value) = {
        dp_relu, dp_relu, dp_gelu, dp_tanh, dp_sigmoid, dp_softmax, dp_silu, dp_gelu_tanh};
    return functions[draw(graph, graph->smooth ? 2 : 0, COUNT_OF(functions) - 1)](graph->net, x);
}

static dp_value dense(builder *graph, dp_value x) {
    return activation(graph, linear(graph, x));
}

static dp_value dropout(builder *graph, dp_value x) {
    return dp_dropout(graph->net, x, 0.1 * draw(graph, 1, 5));
}

static dp_value residual(builder *graph, dp_value x) {
    dp_value skipped = any_value(graph);
    int64_t width = width_of(graph, skipped);
    return dp_add(graph->net, skipped,
                  width_of(graph, x) == width ? x : linear_to(graph, x, width));
}

static dp_value random_parameter(builder *graph, dp_shape shape) {
    return dp_parameter(graph->net, new_name(graph), shape,
                        DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM, .scale = 0.3));
}

static dp_value offset(builder *graph, dp_value x) {
    if (draw(graph, 0, 1)) {
        x = dp_linear_with(graph->net, new_name(graph), x, width_of(graph, x),
                           DP_LINEAR_OPTIONS(.no_bias = 1));
    }
    dp_value addend = random_parameter(graph, DP_SHAPE(width_of(graph, x)));
    return draw(graph, 0, 1) ? dp_add(graph->net, x, addend) : dp_add(graph->net, addend, x);
}

static dp_value tied(builder *graph, dp_value x) {
    dp_value weight = random_parameter(graph, DP_SHAPE(width_of(graph, x), width_of(graph, x)));
    dp_value once = activation(graph, dp_linear_using(graph->net, x, weight, dp_no_value()));
    return dp_linear_using(graph->net, once, weight, dp_no_value());
}

static dp_value gated(builder *graph, dp_value x) {
    dp_value gate = draw(graph, 0, 1) ? activation(graph, linear_to(graph, x, width_of(graph, x)))
                                      : random_parameter(graph, DP_SHAPE(width_of(graph, x)));
    return dp_multiply(graph->net, x, gate);
}

/* Of a fresh product, since a narrow or a constant row would magnify rounding. */
static dp_value normalized_sum(builder *graph, dp_value x) {
    dp_value stream = linear_to(graph, x, 8 + random_width(graph));
    for (int blocks = draw(graph, 1, 2); blocks > 0; blocks--) {
        dp_value branch = linear_to(graph, x, width_of(graph, stream));
        stream = dp_add(graph->net, stream, draw(graph, 0, 1) ? dropout(graph, branch) : branch);
        int no_affine = draw(graph, 0, 3) == 0;
        x = draw(graph, 0, 2) == 0 ? dp_rms_norm(graph->net, new_name(graph), stream,
                                                 DP_RMS_NORM_OPTIONS(.no_affine = no_affine))
                                   : dp_layer_norm(graph->net, new_name(graph), stream,
                                                   DP_LAYER_NORM_OPTIONS(.no_affine = no_affine));
        stream = draw(graph, 0, 2) == 0 ? x : stream;
    }
    return x;
}

static dp_value reshaped(builder *graph, dp_value x) {
    dp_shape shape = dp_value_shape(graph->net, x);
    dp_value flat = activation(graph, dp_flatten(graph->net, x));
    return dp_reshape(graph->net, flat, dp_make_shape(shape.rank - 1, shape.dims + 1));
}

static dp_value like(builder *graph, dp_value x) {
    return linear_to(graph, x, draw(graph, 0, 1) ? width_of(graph, x) : 1);
}

/* Between 1 and 2, where logarithms, roots and quotients are tame. */
static dp_value above_one(builder *graph, dp_value x) {
    return dp_add(graph->net, dp_sigmoid(graph->net, x), dp_scalar(graph->net, 1));
}

static dp_value loss_value(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    dp_value targets = dp_softmax(net, linear_to(graph, x, width_of(graph, x)));
    switch (draw(graph, 0, 2)) {
    case 0:
        return dp_binary_cross_entropy(net, x, targets, dp_scalar(net, 2));
    case 1:
        return dp_huber_loss(net, x, targets, 0.5);
    default:
        return dp_kl_divergence(net, dp_log_softmax(net, x), targets);
    }
}

static dp_value smooth_maths(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    switch (draw(graph, 0, 8)) {
    case 8:
        return loss_value(graph, x);
    case 0:
        return dp_subtract(net, x, like(graph, x));
    case 1:
        return dp_divide(net, x, above_one(graph, like(graph, x)));
    case 2: {
        dp_value exponent = dp_tanh(net, like(graph, x));
        return dp_power(net, above_one(graph, x), exponent);
    }
    case 3:
        return dp_exp(net, dp_negate(net, dp_softplus(net, x)));
    case 4:
        return dp_log(net, dp_sqrt(net, above_one(graph, x)));
    case 5:
        return dp_log_softmax(net, linear(graph, x));
    case 6:
        return dp_l2_normalize(net, linear_to(graph, x, 8 + random_width(graph)), -1);
    default:
        return dp_multiply(net, x, dp_stop_gradient(net, dp_sigmoid(net, x)));
    }
}

/* Of a fresh product, in which ties and zeros are unlikely. */
static dp_value kinked_maths(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    const int32_t last = -1;
    x = linear_to(graph, x, 1 + random_width(graph));
    switch (draw(graph, 0, 5)) {
    case 0:
        return (draw(graph, 0, 1) ? dp_abs : dp_hard_swish)(net, x);
    case 1:
        return dp_leaky_relu(net, dp_clamp(net, x, -0.5, 0.3), 0.1);
    case 2: {
        dp_value other = like(graph, x);
        return (draw(graph, 0, 1) ? dp_maximum : dp_minimum)(net, x, other);
    }
    case 3:
        return dp_where(net, dp_greater(net, x, dp_scalar(net, 0.1)), x, like(graph, x));
    default:
        return dp_subtract(net, x,
                           (draw(graph, 0, 1) ? dp_reduce_max : dp_reduce_min)(net, x, &last, 1,
                                                                               DP_KEEP_DIMENSIONS));
    }
}

static dp_value maths(builder *graph, dp_value x) {
    return graph->smooth || draw(graph, 0, 1) ? smooth_maths(graph, x) : kinked_maths(graph, x);
}

static dp_value sliced(builder *graph, dp_value x) {
    int width = (int)width_of(graph, x);
    int begin = draw(graph, 0, width / 2);
    int end = draw(graph, width - width / 3, width);
    return dp_slice(graph->net, x, -1, begin, end > begin ? end : width, draw(graph, 1, 2));
}

static dp_value gated_halves(builder *graph, dp_value x) {
    int64_t width = random_width(graph);
    dp_value halves[2];
    dp_split(graph->net, linear_to(graph, x, 2 * width), -1, (int64_t[]){width, width}, 2, halves);
    return dp_multiply(graph->net, activation(graph, halves[0]), halves[1]);
}

/* `x` with its last dimension replaced by these. */
static dp_value unflattened(builder *graph, dp_value x, dp_shape end) {
    dp_shape shape = dp_value_shape(graph->net, x);
    dp_shape row = dp_make_shape(shape.rank - 2, shape.dims + 1);
    for (int64_t i = 0; i < end.rank; i++) {
        row.dims[row.rank++] = end.dims[i];
    }
    return dp_reshape(graph->net, x, row);
}

/* Each position becomes a small matrix, and then one of its rows, or a sum of them. */
static dp_value through_matrices(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    const int32_t down = -2;
    int64_t height = draw(graph, 1, 4);
    int64_t width = draw(graph, 1, 9);
    dp_value matrix = linear_to(graph, x, height * (width + 1));
    matrix =
        dp_slice(net, unflattened(graph, matrix, DP_SHAPE(height, width + 1)), -1, 1, INT64_MAX, 1);
    matrix = draw(graph, 0, 1) ? dp_transpose(net, matrix, -1, -2) : matrix;
    switch (draw(graph, 0, 3)) {
    case 0:
        matrix = dp_matmul(net, dp_tanh(net, matrix), dp_transpose(net, matrix, -1, -2));
        break;
    case 1:
        matrix =
            dp_matmul(net, matrix, random_parameter(graph, DP_SHAPE(width_of(graph, matrix), 5)));
        break;
    default:
        matrix = dropout(graph, matrix);
    }
    return draw(graph, 0, 1) ? dp_select(net, matrix, down, -1)
                             : (draw(graph, 0, 1) ? dp_reduce_sum : dp_reduce_mean)(
                                   net, matrix, &down, 1, DP_DROP_DIMENSIONS);
}

static dp_value shuffled(builder *graph, dp_value x) {
    enum { TAKEN = 7 };
    int64_t indices[TAKEN];
    for (int i = 0; i < TAKEN; i++) {
        indices[i] = draw(graph, 0, (int)width_of(graph, x) - 1);
    }
    dp_shape shape = dp_value_shape(graph->net, x);
    shape.dims[shape.rank - 1] = TAKEN;
    dp_value constant = dp_integer_constant(graph->net, DP_SHAPE(TAKEN), indices, TAKEN);
    return dp_take_along(graph->net, x, dp_expand(graph->net, constant, shape), -1);
}

static void add_inputs(builder *graph) {
    int positions = draw(graph, 0, 3) == 0 ? draw(graph, 1, 4) : 0;
    for (int i = draw(graph, 1, MAX_INPUTS); i > 0; i--) {
        int64_t width = random_width(graph);
        int gradient = draw(graph, 0, 1);
        graph->values[graph->count++] =
            dp_input_with(graph->net, text("x%d", i), DP_F32,
                          positions > 0 ? DP_SHAPE(positions, width) : DP_SHAPE(width),
                          DP_INPUT_OPTIONS(.gradient = gradient));
    }
}

static dp_module *build_graph(uint64_t seed, bool smooth) {
    static dp_value (*const layers[])(builder *, dp_value) = {
        linear,   dense,  dense,  activation,   dropout,          residual,
        residual, offset, tied,   gated,        normalized_sum,   reshaped,
        maths,    maths,  sliced, gated_halves, through_matrices, shuffled};
    builder graph = {.net = empty_module(seed), .random = {seed}, .smooth = smooth};
    add_inputs(&graph);
    for (int i = draw(&graph, 1, MAX_LAYERS); i > 0; i--) {
        dp_value x = draw(&graph, 0, 4) == 0 ? any_value(&graph) : graph.values[graph.count - 1];
        dp_value y = layers[draw(&graph, 0, COUNT_OF(layers) - 1)](&graph, x);
        graph.values[graph.count++] = y;
    }
    dp_value last = graph.values[graph.count - 1];
    dp_output(graph.net, "logits", linear_to(&graph, last, RANDOM_GRAPH_CLASSES));
    for (int i = draw(&graph, 0, 2); i > 0; i--) {
        dp_output(graph.net, text("extra%d", i), any_value(&graph));
    }
    ASSERT_OK(dp_module_status(graph.net));
    return graph.net;
}

dp_module *random_graph(uint64_t seed) {
    return build_graph(seed, false);
}

dp_module *smooth_random_graph(uint64_t seed) {
    return build_graph(seed, true);
}

dp_tensor *random_graph_labels(dp_module *module, rng *random, int64_t rows) {
    dp_shape shape = with_rows(output_info(module, 0).shape, rows);
    shape.rank--;
    floats labels =
        values_of(random_labels(random, dp_shape_elements(shape), RANDOM_GRAPH_CLASSES));
    for (int64_t i = 1; i < labels.count; i++) {
        if (random_between(random, 0, 7) == 0) {
            labels.at[i] = -100;
        }
    }
    return tensor_on(dp_cpu(), DP_I64, shape, labels);
}
