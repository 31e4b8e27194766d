#include "tests/support/random_graph.h"

#include "tests/support/random_builder.h"

static dp_value any_value(builder *graph) {
    return graph->values[draw(graph, 0, graph->count - 1)];
}

static dp_value linear(builder *graph, dp_value x) {
    return linear_to(graph, x, random_width(graph));
}

static dp_value activation(builder *graph, dp_value x) {
    static dp_value (*const functions[])(dp_module *, dp_value) = {
        dp_relu, dp_relu, dp_gelu, dp_tanh, dp_sigmoid, dp_softmax, dp_silu, dp_gelu_tanh};
    const int first = graph->smooth ? 2 : 0;
    return functions[first + choose(graph, COUNT_OF(functions) - first)](graph->net, x);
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
        x = choose(graph, 3) == 0 ? dp_rms_norm(graph->net, new_name(graph), stream,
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
    switch (choose(graph, 4)) {
    case 0:
        matrix = dp_matmul(net, dp_tanh(net, matrix), dp_transpose(net, matrix, -1, -2));
        break;
    case 1:
        matrix =
            dp_matmul(net, matrix, random_parameter(graph, DP_SHAPE(width_of(graph, matrix), 5)));
        break;
    case 2:
        matrix = dp_value_shape(net, matrix).rank == 3
                     ? dp_permute(net, matrix, (int32_t[]){0, 2, 1}, 3)
                     : dp_permute(net, matrix, (int32_t[]){0, 1, 3, 2}, 4);
        break;
    default:
        matrix = dropout(graph, matrix);
    }
    const int ending = choose(graph, 3);
    return ending == 0 ? dp_select(net, matrix, down, -1)
                       : (ending == 1 ? dp_reduce_sum : dp_reduce_mean)(net, matrix, &down, 1,
                                                                        DP_DROP_DIMENSIONS);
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

static dp_value side_by_side(builder *graph, dp_value x) {
    return dp_concat(graph->net, (dp_value[]){x, any_value(graph)}, 2, -1);
}

/* How often each is drawn, and how many turns take it through all its operations. */
static const struct {
    dp_value (*add)(builder *graph, dp_value x);
    int chances;
    int turns;
} layers[] = {{linear, 1, 1},
              {dense, 3, 8},
              {activation, 1, 1},
              {dropout, 1, 1},
              {residual, 2, 1},
              {offset, 1, 1},
              {tied, 1, 1},
              {gated, 1, 1},
              {normalized_sum, 2, 2},
              {reshaped, 1, 1},
              {sliced, 1, 1},
              {gated_halves, 1, 1},
              {through_matrices, 1, 4},
              {shuffled, 1, 1},
              {side_by_side, 1, 1},
              {random_smooth_maths, 1, 9},
              {random_kinked_maths, 1, 8},
              {random_loss_value, 1, 6},
              {random_discrete_maths, 1, 8},
              {random_recurrence, 1, 2}};

static dp_value any_layer(builder *graph, dp_value x) {
    int chances = 0;
    for (int i = 0; i < COUNT_OF(layers); i++) {
        chances += layers[i].chances;
    }
    int kind = 0;
    for (int left = draw(graph, 0, chances - 1); left >= layers[kind].chances; kind++) {
        left -= layers[kind].chances;
    }
    return layers[kind].add(graph, x);
}

static void add_chain(builder *graph) {
    for (int i = draw(graph, 1, MAX_LAYERS); i > 0; i--) {
        dp_value x = draw(graph, 0, 4) == 0 ? any_value(graph) : graph->values[graph->count - 1];
        dp_value y = any_layer(graph, x);
        graph->values[graph->count++] = y;
    }
}

/* They lie side by side, since so deep a chain would magnify rounding. */
static void add_every_layer(builder *graph) {
    dp_module *net = graph->net;
    dp_value x = linear_to(graph, graph->values[0], 6);
    dp_value sum = x;
    for (int i = 0; i < COUNT_OF(layers); i++) {
        for (graph->turn = 0; graph->turn < layers[i].turns; graph->turn++) {
            sum = dp_add(net, sum, linear_to(graph, layers[i].add(graph, x), 6));
        }
    }
    graph->turn = 0;
    graph->values[graph->count++] = dp_multiply(net, sum, dp_scalar(net, 0.25));
}

static void add_inputs(builder *graph, int64_t positions) {
    graph->fewest_positions = positions != 0 ? RANDOM_GRAPH_SHORTEST : 0;
    if (positions == RANDOM_GRAPH_VARYING) {
        positions = dp_variable_length(graph->net, RANDOM_GRAPH_LONGEST);
    } else if (positions == 0 && draw(graph, 0, 3) == 0) {
        positions = graph->fewest_positions = draw(graph, 1, 4);
    }
    for (int i = draw(graph, 1, MAX_INPUTS); i > 0; i--) {
        int64_t width = random_width(graph);
        int gradient = draw(graph, 0, 1);
        graph->values[graph->count++] =
            dp_input_with(graph->net, text("x%d", i), DP_F32,
                          positions != 0 ? DP_SHAPE(positions, width) : DP_SHAPE(width),
                          DP_INPUT_OPTIONS(.gradient = gradient));
    }
}

dp_module *random_graph_of(random_recipe recipe) {
    builder graph = {.net = empty_module(recipe.seed),
                     .random = {recipe.seed},
                     .smooth = recipe.smooth,
                     .turn = -1};
    add_inputs(&graph, recipe.positions);
    (recipe.has_everything ? add_every_layer : add_chain)(&graph);
    dp_value logits = linear_to(&graph, graph.values[graph.count - 1], RANDOM_GRAPH_CLASSES);
    dp_output(graph.net, "logits", logits);
    for (int i = draw(&graph, 0, 2); i > 0; i--) {
        dp_output(graph.net, text("extra%d", i), any_value(&graph));
    }
    if (recipe.has_metric) {
        add_random_metric(&graph, logits);
    }
    ASSERT_OK(dp_module_status(graph.net));
    return graph.net;
}

dp_module *random_graph(uint64_t seed) {
    return random_graph_of((random_recipe){.seed = seed});
}

dp_module *smooth_random_graph(uint64_t seed) {
    return random_graph_of((random_recipe){.seed = seed, .smooth = true});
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
