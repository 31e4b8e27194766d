/* The property tests prove nothing of an operation that their random modules never draw. */
#include "runtime/module/graph.h"
#include "tests/support/random_graph.h"
#include "tests/support/support.h"

#include <string.h>

/* A node has its builder function's name, unless it has parameters. */
static const char *const operations[] = {"permute",       "transpose",
                                         "slice",         "select",
                                         "split",         "expand",
                                         "reshape",       "concat",
                                         "constant",      "integer_constant",
                                         "scalar",        "positions",
                                         "cast",          "stop_gradient",
                                         "matmul",        "reduce_sum",
                                         "reduce_mean",   "reduce_max",
                                         "reduce_min",    "add",
                                         "subtract",      "multiply",
                                         "divide",        "power",
                                         "negate",        "exp",
                                         "log",           "sqrt",
                                         "abs",           "clamp",
                                         "maximum",       "minimum",
                                         "equal",         "not_equal",
                                         "less",          "less_equal",
                                         "greater",       "greater_equal",
                                         "where",         "take_along",
                                         "argmax",        "softmax",
                                         "log_softmax",   "l2_normalize",
                                         "relu",          "gelu",
                                         "gelu_tanh",     "tanh",
                                         "sigmoid",       "silu",
                                         "leaky_relu",    "hard_swish",
                                         "softplus",      "dropout",
                                         "cross_entropy", "binary_cross_entropy",
                                         "l1_loss",       "huber_loss",
                                         "kl_divergence", "whole_batch",
                                         "row_numbers"};

/* The recurrent layers are known by their outputs, one more for each part of the state. */
enum { GRU_OUTPUTS = 2, LSTM_OUTPUTS = 3 };

static const char *with_nodes_of(const char *names, random_recipe recipe) {
    const dp_module *net = random_graph_of(recipe);
    for (const dp_node *node = net->nodes; node < net->nodes + net->node_count; node++) {
        const char *name = node->output_count == GRU_OUTPUTS ? "gru" : node->name;
        name = text(" %s ", node->output_count == LSTM_OUTPUTS ? "lstm" : name);
        names = strstr(names, name) == NULL ? text("%s%s", names, name) : names;
    }
    return names;
}

static void assert_complete(const char *names) {
    for (int i = 0; i < COUNT_OF(operations); i++) {
        ASSERT_CONTAINS(names, text(" %s ", operations[i]));
    }
    ASSERT_CONTAINS(names, " gru ");
    ASSERT_CONTAINS(names, " lstm ");
}

TEST(the_chains_draw_on_every_operation) {
    const char *names = "";
    for (uint64_t seed = 0; seed < 150; seed++) {
        names = with_nodes_of(names, (random_recipe){seed, .has_metric = seed % 2 == 1});
    }
    assert_complete(names);
}

TEST(one_module_has_them_all) {
    assert_complete(with_nodes_of("", (random_recipe){.has_everything = true, .has_metric = true}));
}
