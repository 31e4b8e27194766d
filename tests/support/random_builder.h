/* What the parts of random_graph.c share. */
#ifndef DPAR_TESTS_RANDOM_BUILDER_H
#define DPAR_TESTS_RANDOM_BUILDER_H

#include "tests/support/assertions.h"
#include "tests/support/owned.h"
#include "tests/support/runner.h"

enum { MAX_INPUTS = 2, MAX_LAYERS = 12 };

typedef struct builder {
    dp_module *net;
    rng random;
    dp_value values[MAX_INPUTS + MAX_LAYERS]; /* all with rows, differing only in their width */
    int count;
    int fewest_positions; /* that a call may bring, if the values have any */
    bool smooth;
    int turn; /* if not negative, what `choose` gives */
} builder;

static inline int draw(builder *graph, int lowest, int highest) {
    return random_between(&graph->random, lowest, highest);
}

static inline int64_t random_width(builder *graph) {
    return draw(graph, 0, 2) == 0 ? 16 * draw(graph, 1, 5) : draw(graph, 1, 40);
}

static inline int64_t width_of(builder *graph, dp_value value) {
    dp_shape shape = dp_value_shape(graph->net, value);
    ASSERT(shape.rank > 0);
    return shape.dims[shape.rank - 1];
}

static inline const char *new_name(builder *graph) {
    return text("p%d", dp_parameter_count(graph->net));
}

static inline dp_value linear_to(builder *graph, dp_value x, int64_t width) {
    int no_bias = draw(graph, 0, 3) == 0;
    return dp_linear_with(graph->net, new_name(graph), x, width,
                          DP_LINEAR_OPTIONS(.no_bias = no_bias));
}

static inline dp_value random_parameter(builder *graph, dp_shape shape) {
    return dp_parameter(graph->net, new_name(graph), shape,
                        DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM, .scale = 0.3));
}

/* `x` with its last dimension replaced by these. */
static inline dp_value unflattened(builder *graph, dp_value x, dp_shape end) {
    dp_shape shape = dp_value_shape(graph->net, x);
    dp_shape row = dp_make_shape(shape.rank - 2, shape.dims + 1);
    for (int64_t i = 0; i < end.rank; i++) {
        row.dims[row.rank++] = end.dims[i];
    }
    return dp_reshape(graph->net, x, row);
}

/* One of `count` operations. */
static inline int choose(builder *graph, int count) {
    return graph->turn >= 0 ? graph->turn % count : draw(graph, 0, count - 1);
}

/* More layers. Each returns a value that differs from `x` only in its width. */
dp_value random_smooth_maths(builder *graph, dp_value x);
dp_value random_kinked_maths(builder *graph, dp_value x);
dp_value random_loss_value(builder *graph, dp_value x);
dp_value random_discrete_maths(builder *graph, dp_value x);
dp_value random_recurrence(builder *graph, dp_value x);

/* Declares the target for the logits, and the metric "total" of several terms. */
void add_random_metric(builder *graph, dp_value logits);

#endif
