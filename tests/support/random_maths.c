/* The random modules' maths, losses, integers and recurrent layers. */
#include "tests/support/random_builder.h"

static dp_value like(builder *graph, dp_value x) {
    return linear_to(graph, x, draw(graph, 0, 1) ? width_of(graph, x) : 1);
}

/* Between 1 and 2, where logarithms, roots and quotients are tame. */
static dp_value above_one(builder *graph, dp_value x) {
    return dp_add(graph->net, dp_sigmoid(graph->net, x), dp_scalar(graph->net, 1));
}

/* Whole numbers from 0 to count - 1, with `x`'s shape but for its width. They come from an input,
 * which is the same on every device, or from constants if that may be rounded. */
static dp_value whole_numbers(builder *graph, dp_value x, int64_t count) {
    dp_module *net = graph->net;
    dp_shape shape = dp_value_shape(net, x);
    shape.rank--;
    if (graph->smooth) {
        int64_t number = draw(graph, 0, (int)count - 1);
        return dp_expand(net, dp_integer_constant(net, DP_SHAPE(1), &number, 1), shape);
    }
    dp_value size = dp_abs(net, dp_select(net, graph->values[0], -1, 0));
    return dp_cast(net, dp_multiply(net, size, dp_scalar(net, (double)count - 0.01)), DP_I64);
}

static dp_value with_width_of_one(builder *graph, dp_value x) {
    dp_shape shape = dp_value_shape(graph->net, x);
    dp_shape row = dp_make_shape(shape.rank - 1, shape.dims + 1);
    row.dims[row.rank++] = 1;
    return dp_reshape(graph->net, x, row);
}

static dp_value cross_entropy(builder *graph, dp_value x, dp_value targets) {
    double smoothing = 0.1 * draw(graph, 0, 2);
    dp_value losses = dp_cross_entropy(graph->net, x, targets,
                                       DP_CROSS_ENTROPY_OPTIONS(.label_smoothing = smoothing));
    return dp_subtract(graph->net, x,
                       dp_log(graph->net, above_one(graph, with_width_of_one(graph, losses))));
}

dp_value random_loss_value(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    dp_value targets = dp_softmax(net, linear_to(graph, x, width_of(graph, x)));
    switch (choose(graph, graph->smooth ? 5 : 6)) {
    case 0:
        return dp_binary_cross_entropy(net, x, targets, dp_scalar(net, 2));
    case 1:
        return dp_huber_loss(net, x, targets, 0.5);
    case 2:
        return dp_kl_divergence(net, dp_log_softmax(net, x), targets);
    case 3:
        return cross_entropy(graph, x, targets);
    case 4:
        return cross_entropy(graph, x, whole_numbers(graph, x, width_of(graph, x)));
    default:
        return dp_l1_loss(net, linear_to(graph, x, width_of(graph, x)), targets);
    }
}

dp_value random_smooth_maths(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    switch (choose(graph, 9)) {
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
        return dp_log_softmax(net, linear_to(graph, x, random_width(graph)));
    case 6:
        return dp_l2_normalize(net, linear_to(graph, x, 8 + random_width(graph)), -1);
    case 7: {
        const floats factors = random_floats(&graph->random, width_of(graph, x));
        return dp_multiply(net, dp_cast(net, x, DP_F32),
                           dp_constant(net, DP_SHAPE(factors.count), factors.at, factors.count));
    }
    default:
        return dp_multiply(net, x, dp_stop_gradient(net, dp_sigmoid(net, x)));
    }
}

/* Of a fresh product, in which ties and zeros are unlikely. */
dp_value random_kinked_maths(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    const int32_t last = -1;
    if (graph->smooth) {
        return random_smooth_maths(graph, x);
    }
    x = linear_to(graph, x, 1 + random_width(graph));
    int kind = choose(graph, 8);
    switch (kind) {
    case 0:
    case 1:
        return (kind == 0 ? dp_abs : dp_hard_swish)(net, x);
    case 2:
    case 3:
        return (kind == 2 ? dp_maximum : dp_minimum)(net, x, like(graph, x));
    case 4:
    case 5:
        return dp_subtract(
            net, x,
            (kind == 4 ? dp_reduce_max : dp_reduce_min)(net, x, &last, 1, DP_KEEP_DIMENSIONS));
    case 6:
        return dp_leaky_relu(net, dp_clamp(net, x, -0.5, 0.3), 0.1);
    default:
        return dp_where(net, dp_greater(net, x, dp_scalar(net, 0.1)), x, like(graph, x));
    }
}

dp_value random_discrete_maths(builder *graph, dp_value x) {
    static dp_value (*const comparisons[])(dp_module *, dp_value, dp_value) = {
        dp_equal, dp_not_equal, dp_less, dp_less_equal, dp_greater, dp_greater_equal};
    dp_module *net = graph->net;
    const int64_t width = width_of(graph, x);
    const int kind = choose(graph, COUNT_OF(comparisons) + (graph->smooth ? 1 : 2));
    if (kind < COUNT_OF(comparisons)) {
        dp_value bounds = with_width_of_one(graph, whole_numbers(graph, x, width));
        dp_value holds = comparisons[kind](net, dp_positions(net, width), bounds);
        return dp_where(net, holds, x, like(graph, x));
    }
    const int64_t entries = width_of(graph, graph->values[0]);
    dp_value indices = kind == COUNT_OF(comparisons) ? whole_numbers(graph, x, entries)
                                                     : dp_argmax(net, graph->values[0], -1);
    return dp_multiply(net, x, dp_embedding(net, new_name(graph), indices, entries, width, NULL));
}

/* Each row picks its own among the rows of the whole batch. */
static dp_value contrastive_term(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    dp_value rows = dp_value_shape(net, x).rank > 2 ? dp_select(net, x, 1, -1) : x;
    const int64_t width = random_width(graph);
    dp_value queries = linear_to(graph, rows, width);
    dp_value keys = dp_tanh(net, dp_whole_batch(net, linear_to(graph, rows, width)));
    dp_value scores = dp_matmul(net, queries, dp_transpose(net, keys, 0, 1));
    dp_value losses = dp_cross_entropy(net, scores, dp_row_numbers(net), NULL);
    dp_metric(net, "contrastive", losses, dp_no_value());
    return dp_value_shape(net, x).rank > 2 ? with_width_of_one(graph, losses) : losses;
}

void add_random_metric(builder *graph, dp_value logits) {
    dp_module *net = graph->net;
    const dp_shape shape = dp_value_shape(net, logits);
    dp_value labels =
        dp_target(net, "labels", DP_I64, dp_make_shape(shape.rank - 2, shape.dims + 1));
    dp_value total = dp_cross_entropy(net, logits, labels, NULL);
    if (choose(graph, 3) < 2) {
        dp_value term = contrastive_term(graph, graph->values[draw(graph, 0, graph->count - 1)]);
        total = dp_add(net, total, dp_multiply(net, term, dp_scalar(net, 0.5)));
    }
    dp_value counted = dp_not_equal(net, labels, dp_scalar(net, -100));
    dp_metric(net, "total", total, draw(graph, 0, 1) ? counted : dp_no_value());
}

/* `source` gives the initial state. */
static dp_value recurrent_layer(builder *graph, dp_value x, dp_value source, int64_t longest,
                                dp_recurrent_state *last) {
    dp_module *net = graph->net;
    const bool lstm = choose(graph, 2) == 0;
    const int64_t hidden = draw(graph, 0, 1) ? 8 * draw(graph, 1, 3) : draw(graph, 1, 12);
    dp_recurrent_options options = DP_INIT(dp_recurrent_options, .layers = draw(graph, 1, 2));
    options.bidirectional = draw(graph, 0, 1);
    options.no_bias = draw(graph, 0, 3) == 0;
    options.dropout = 0.2 * draw(graph, 0, 1);
    const int64_t states = options.layers * (1 + options.bidirectional);
    dp_value *const parts[] = {&options.initial.hidden, &options.initial.cell};
    for (int i = 0; i < (lstm ? 2 : 1); i++) {
        if (draw(graph, 0, 1)) {
            *parts[i] = dp_reshape(net, linear_to(graph, source, states * hidden),
                                   DP_SHAPE(states, hidden));
        }
    }
    if (draw(graph, 0, 1)) {
        dp_value numbers = whole_numbers(graph, graph->values[0], longest + 1);
        options.lengths =
            dp_value_shape(net, numbers).rank > 1 ? dp_select(net, numbers, 1, 0) : numbers;
    }
    return (lstm ? dp_lstm : dp_gru)(net, new_name(graph), x, hidden, &options, last);
}

/* Along the positions if there are any. Otherwise a row is cut into steps, and gives its state. */
dp_value random_recurrence(builder *graph, dp_value x) {
    dp_module *net = graph->net;
    dp_recurrent_state last;
    if (dp_value_shape(net, x).rank > 2) {
        return recurrent_layer(graph, x, dp_select(net, x, 1, 0), graph->fewest_positions, NULL);
    }
    const int64_t steps = draw(graph, 1, 4);
    dp_value cut = unflattened(graph, linear_to(graph, x, steps * 5), DP_SHAPE(steps, 5));
    recurrent_layer(graph, cut, x, steps, &last);
    return dp_flatten(net, last.cell.id != 0 ? dp_add(net, last.hidden, last.cell) : last.hidden);
}
