/* What a layer's builder function is made of:
 *
 *     dp_value dp_layer(dp_module *module, ...) {
 *         dp_value result = dp_no_value();
 *         if (dp_build_begin(module, __func__)) {
 *             dp_build_end(module, __func__, add_layer(module, ..., &result));
 *         }
 *         return result;
 *     }
 *
 * The other functions here are for use between those two. */
#ifndef DP_MODULE_BUILDER_H
#define DP_MODULE_BUILDER_H

#include "runtime/module/module.h"
#include "runtime/module/op.h"

/* Takes the lock; false, without it, if the module cannot be built on. */
bool dp_build_begin(dp_module *module, const char *function);

/* Makes a failure stick, and releases the lock. */
void dp_build_end(dp_module *module, const char *function, dp_status status);

/* The graph's entry for a caller's value. It is valid until the next value is added. */
dp_status dp_build_look_up(const dp_module *module, dp_value value, const dp_graph_value **entry);

/* Refuses a shape with a size that a call's inputs would not decide. */
dp_status dp_check_lengths_given(const dp_module *module, dp_shape shape);

/* Declares the parameter `name` followed by `suffix`. */
dp_status dp_build_parameter(dp_module *module, const char *name, const char *suffix,
                             dp_shape shape, const dp_parameter_options *options, dp_value *value);

/* `weights` may be dp_no_value(). See dp_graph_metric. */
dp_status dp_build_metric(dp_module *module, const char *name, dp_value terms, dp_value weights);

/* -1 if there is none of that name. */
int32_t dp_metric_index(const dp_module *module, const char *name);

typedef struct dp_layer_call {
    const dp_operation *operation;
    const dp_traits *traits;
    const dp_value *inputs;
    int32_t input_count;
    dp_operation_options options;
} dp_layer_call;

dp_status dp_build_node(dp_module *module, const dp_layer_call *call, dp_value *first_output);

/* The same for an operation with no `describe`, and perhaps no inputs: `result` has its one
 * output's type and shape. */
dp_status dp_build_described_node(dp_module *module, const dp_layer_call *call,
                                  const dp_graph_value *result, dp_value *output);

/* A whole builder function, for a layer with no parameters and nothing to check beforehand. */
dp_value dp_build_layer(dp_module *module, const char *function, const dp_layer_call *call);

/* Adds a node like a built-in one that exists already, with `x` as its first input. */
dp_status dp_build_again(dp_module *module, const dp_node *node, dp_value x, dp_value *result);

#endif
