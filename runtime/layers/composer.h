/* For builder functions that are made of several nodes. The first failure sticks, and every step
 * after it does nothing and gives no value, so steps can be nested like an expression:
 *
 *     dp_composer with = dp_compose(module, __func__);
 *     return dp_composed(&with, dp_compose_unary(&with, DP_UNARY_EXP, x)); */
#ifndef DP_LAYERS_COMPOSER_H
#define DP_LAYERS_COMPOSER_H

#include "runtime/module/builder.h"

typedef struct dp_composer {
    dp_module *module;
    const char *function; /* the public one, which the nodes are named after */
    bool locked;
    dp_status status;
} dp_composer;

dp_composer dp_compose(dp_module *module, const char *function);

/* Ends the builder function, and gives its result. */
dp_value dp_composed(dp_composer *with, dp_value result);

/* Whether all is still well. Neither the condition nor the message is evaluated after a failure. */
#define DP_ENSURE(with, condition, ...)                                                            \
    ((with)->status == DP_OK &&                                                                    \
     ((condition) || ((with)->status = DP_FAIL(DP_ERROR_ARGUMENT, __VA_ARGS__), false)))

/* Keeps a first failure, and returns whether all is still well. */
bool dp_compose_keep(dp_composer *with, dp_status status);

/* The graph's entry; a floating-point scalar after a failure. */
dp_graph_value dp_entry_of(dp_composer *with, dp_value value);

/* The shape of a value that must be of this type. */
dp_shape dp_typed_shape(dp_composer *with, dp_value value, dp_dtype dtype);

/* A caller's dimension, counted from 0. It may be the batch only if `verb` is NULL; otherwise that
 * completes "the batch cannot be". */
int32_t dp_find_dimension(dp_composer *with, dp_shape shape, int32_t dimension, const char *verb);

/* The shape that both broadcast to. */
dp_shape dp_broadcast_shapes(dp_composer *with, dp_shape a, dp_shape b);

/* Adds a node with one output. `call` needs no operation if the node has no callbacks. */
dp_value dp_compose_node(dp_composer *with, dp_layer_call call, dp_dtype dtype, dp_shape shape);

/* Gives the node that was added last a limit on its indices. */
void dp_compose_limit(dp_composer *with, dp_index_limit limit);

#endif
