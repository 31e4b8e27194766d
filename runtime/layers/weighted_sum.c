#include "runtime/layers/weighted_sum.h"

#include <math.h>

dp_status dp_declare_uniform(dp_module *module, const char *name, const char *suffix,
                             dp_shape weight, dp_shape shape, dp_value *value) {
    int64_t terms = dp_shape_elements(dp_make_shape(weight.rank - 1, weight.dims + 1));
    const dp_parameter_options *start = DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM,
                                                             .scale = 1 / sqrt((double)terms));
    return dp_build_parameter(module, name, suffix, shape, start, value);
}

dp_status dp_declare_weight_and_bias(dp_module *module, const char *name, dp_shape shape,
                                     dp_value *weight, dp_value *bias) {
    DP_TRY(dp_declare_uniform(module, name, ".weight", shape, shape, weight));
    return bias != NULL
               ? dp_declare_uniform(module, name, ".bias", shape, DP_SHAPE(shape.dims[0]), bias)
               : DP_OK;
}
