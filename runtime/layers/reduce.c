#include "runtime/layers/reduce.h"

#include "runtime/layers/arithmetic.h"
#include "runtime/layers/strided.h"

#include <dpar/math.h>

dp_value dp_compose_reduction(dp_composer *with, dp_reduction function, dp_value x,
                              uint32_t dimensions) {
    static const dp_traits traits = {.is_reduction = true};
    dp_shape shape = dp_typed_shape(with, x, DP_F32);
    for (int32_t i = 0; i < shape.rank; i++) {
        shape.dims[i] = dp_has_bit(dimensions, i) ? 1 : shape.dims[i];
    }
    const dp_layer_call call = {
        .traits = &traits,
        .inputs = &x,
        .input_count = 1,
        .options = {.settings = &function, .settings_bytes = sizeof function}};
    return dp_compose_node(with, call, DP_F32, shape);
}

static uint32_t set_of(dp_composer *with, dp_value x, const int32_t *dimensions, int32_t count) {
    const dp_shape shape = dp_entry_of(with, x).shape;
    uint32_t set = 0;
    if (!DP_ENSURE(with, count > 0, "`count` is %d, but must be positive", count) ||
        !DP_ENSURE(with, dimensions != NULL, "`dimensions` is NULL")) {
        return 0;
    }
    for (int32_t i = 0; i < count && with->status == DP_OK; i++) {
        int32_t dimension = dp_find_dimension(with, shape, dimensions[i], "reduced");
        (void)DP_ENSURE(with, !dp_has_bit(set, dimension), "`dimensions` names dimension %d twice",
                        dimension);
        set |= 1U << dimension;
    }
    return set;
}

static dp_value reduce(dp_module *module, const char *name, dp_reduction function, dp_value x,
                       const int32_t *dimensions, int32_t count, dp_reduced_dimensions reduced) {
    dp_composer with = dp_compose(module, name);
    (void)DP_ENSURE(&with, (unsigned)reduced <= DP_KEEP_DIMENSIONS,
                    "`reduced` is %d, which is no dp_reduced_dimensions", (int)reduced);
    uint32_t set = set_of(&with, x, dimensions, count);
    x = dp_compose_reduction(&with, function, x, set);
    return dp_composed(&with,
                       reduced == DP_KEEP_DIMENSIONS ? x : dp_compose_squeeze(&with, x, set));
}

dp_value dp_l2_normalize(dp_module *module, dp_value x, int32_t dimension) {
    const double shortest = 1e-12;
    dp_composer with = dp_compose(module, __func__);
    dimension = dp_find_dimension(&with, dp_entry_of(&with, x).shape, dimension, "normalised");
    dp_value squares = dp_compose_binary(&with, DP_BINARY_POWER, x, dp_compose_scalar(&with, 2));
    dp_value sum = dp_compose_reduction(&with, DP_REDUCE_SUM, squares, 1U << dimension);
    /* The bound comes before the root, whose slope at zero is infinite. */
    sum = dp_compose_binary(&with, DP_BINARY_AT_LEAST, sum,
                            dp_compose_scalar(&with, shortest * shortest));
    dp_value length = dp_compose_unary(&with, DP_UNARY_SQRT, sum);
    return dp_composed(&with, dp_compose_binary(&with, DP_BINARY_DIVIDE, x, length));
}

dp_value dp_reduce_sum(dp_module *module, dp_value x, const int32_t *dimensions, int32_t count,
                       dp_reduced_dimensions reduced) {
    return reduce(module, __func__, DP_REDUCE_SUM, x, dimensions, count, reduced);
}

dp_value dp_reduce_mean(dp_module *module, dp_value x, const int32_t *dimensions, int32_t count,
                        dp_reduced_dimensions reduced) {
    return reduce(module, __func__, DP_REDUCE_MEAN, x, dimensions, count, reduced);
}

dp_value dp_reduce_max(dp_module *module, dp_value x, const int32_t *dimensions, int32_t count,
                       dp_reduced_dimensions reduced) {
    return reduce(module, __func__, DP_REDUCE_MAX, x, dimensions, count, reduced);
}

dp_value dp_reduce_min(dp_module *module, dp_value x, const int32_t *dimensions, int32_t count,
                       dp_reduced_dimensions reduced) {
    return reduce(module, __func__, DP_REDUCE_MIN, x, dimensions, count, reduced);
}
