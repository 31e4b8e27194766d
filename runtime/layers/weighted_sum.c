#include "runtime/layers/weighted_sum.h"

#include <math.h>

dp_status dp_declare_weight_and_bias(dp_module *module, const char *name, dp_shape shape,
                                     dp_value *weight, dp_value *bias) {
    int64_t terms = dp_shape_elements(dp_make_shape(shape.rank - 1, shape.dims + 1));
    const dp_parameter_options *start = DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_UNIFORM,
                                                             .scale = 1 / sqrt((double)terms));
    DP_TRY(dp_build_parameter(module, name, ".weight", shape, start, weight));
    return bias != NULL
               ? dp_build_parameter(module, name, ".bias", DP_SHAPE(shape.dims[0]), start, bias)
               : DP_OK;
}
