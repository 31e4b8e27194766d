#include "runtime/layers/normalization.h"

#include <math.h>

dp_status dp_start_normalization(const dp_module *module, const char *name, dp_value x,
                                 double *epsilon, const dp_graph_value **input) {
    DP_REQUIRE_POINTER(name);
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
