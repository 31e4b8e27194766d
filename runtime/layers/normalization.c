#include "runtime/layers/normalization.h"

#include "runtime/module/names.h"

#include <dpar/normalization.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The first normalisation layer that has the parameter NAME + `suffix`, or NULL. */
static const dp_node *norm_with(const dp_module *module, const char *name, const char *suffix) {
    char full_name[512];
    (void)snprintf(full_name, sizeof full_name, "%s%s", name, suffix);
    int32_t index = dp_parameter_index(module, full_name);
    if (index < 0 || module->parameters[index].first_node < 0) {
        return NULL;
    }
    const dp_graph_parameter *parameter = &module->parameters[index];
    const dp_node *node = &module->nodes[parameter->first_node];
    return node->traits->is_norm && node->inputs[0] != parameter->value ? node : NULL;
}

static const dp_node *norm_named(const dp_module *module, const char *name) {
    const dp_node *node = norm_with(module, name, ".running_mean");
    return node != NULL ? node : norm_with(module, name, ".weight");
}

dp_status dp_start_normalization(const dp_module *module, const char *name, dp_value x,
                                 double *epsilon, const dp_graph_value **input) {
    DP_REQUIRE_POINTER(name);
    DP_REQUIRE(
        norm_named(module, name) == NULL,
        "there is already a normalisation layer \"%s\"; to apply it again, use dp_reuse_norm",
        name);
    DP_REQUIRE(*epsilon >= 0 && isfinite(*epsilon),
               "%s: `epsilon` is %g, but must be finite and not negative", name, *epsilon);
    *epsilon = *epsilon != 0 ? *epsilon : 1e-5;
    return dp_within(name, dp_build_look_up(module, x, input));
}

dp_status dp_declare_affine(dp_module *module, const char *name, dp_shape shape, dp_value *weight,
                            dp_value *bias) {
    DP_TRY(dp_build_parameter(module, name, ".weight", shape, DP_PARAMETER_OPTIONS(.scale = 1),
                              weight));
    return bias != NULL ? dp_build_parameter(module, name, ".bias", shape, NULL, bias) : DP_OK;
}

dp_status dp_check_channels(dp_shape shape) {
    DP_REQUIRE(dp_shape_has_rows(shape) && shape.rank >= 2,
               "the input's shape is %s, but must be [batch, channels, ...]",
               dp_shape_label(shape).text);
    DP_REQUIRE(
        !dp_size_varies(shape.dims[1]),
        "dimension 1 of %s varies, but it is the channels, which must be fixed; dp_transpose "
        "can move a length behind them",
        dp_shape_label(shape).text);
    return DP_OK;
}

dp_status dp_describe_channel_norm(dp_op *op) {
    const dp_shape x = op->inputs[0].shape;
    DP_TRY(dp_check_channels(x));
    for (int32_t i = 1; i < dp_op_input_count(op); i++) {
        const dp_shape parameter = op->inputs[i].shape;
        DP_REQUIRE(parameter.rank == 0 || parameter.dims[0] == x.dims[1],
                   "the input's shape is %s, but the layer has %" PRId64 " channels",
                   dp_shape_label(x).text, parameter.dims[0]);
    }
    return dp_describe_like_input(op);
}

static dp_status add_use(dp_module *module, const char *name, dp_value x, dp_value *result) {
    DP_REQUIRE_POINTER(name);
    const dp_node *found = norm_named(module, name);
    DP_REQUIRE(found != NULL, "the module has no normalisation layer \"%.200s\" with parameters",
               name);
    return dp_build_again(module, found, x, result);
}

dp_value dp_reuse_norm(dp_module *module, const char *name, dp_value x) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_use(module, name, x, &result));
    }
    return result;
}
