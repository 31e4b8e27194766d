#include "runtime/layers/constant.h"

#include "runtime/backend/kernels/count_up.h"

#include <dpar/math.h>
#include <inttypes.h>

static dp_value add_constant(dp_composer *with, dp_dtype dtype, dp_shape shape, const void *values,
                             int64_t count) {
    static const dp_traits traits = {.is_constant = true};
    if (!DP_ENSURE(with, !dp_shape_has_rows(shape),
                   "a constant has no rows, so leave DP_BATCH out; dp_expand can give it some") ||
        !dp_compose_keep(with, dp_check_shape(shape, 1)) ||
        !DP_ENSURE(with, values != NULL, "`values` is NULL") ||
        !DP_ENSURE(with, count == dp_shape_elements(shape),
                   "`count` is %" PRId64 ", but the shape %s holds %" PRId64 " elements", count,
                   dp_shape_label(shape).text, dp_shape_elements(shape))) {
        return dp_no_value();
    }
    const dp_layer_call call = {
        .traits = &traits,
        .options = {.settings = values, .settings_bytes = (size_t)count * dp_dtype_size(dtype)}};
    return dp_compose_node(with, call, dtype, shape);
}

dp_value dp_compose_constant(dp_composer *with, dp_shape shape, const float *values,
                             int64_t count) {
    return add_constant(with, DP_F32, shape, values, count);
}

dp_value dp_constant(dp_module *module, dp_shape shape, const float *values, int64_t count) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_constant(&with, shape, values, count));
}

dp_value dp_integer_constant(dp_module *module, dp_shape shape, const int64_t *values,
                             int64_t count) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, add_constant(&with, DP_I64, shape, values, count));
}

static dp_status count_up(int64_t count, int64_t **values) {
    DP_REQUIRE(count > 0, "`count` is %" PRId64 ", but must be positive", count);
    DP_TRY(dp_check_shape(DP_SHAPE(count), 1));
    DP_NEW(*values, count);
    for (int64_t i = 0; i < count; i++) {
        (*values)[i] = i;
    }
    return DP_OK;
}

static dp_status number_positions(dp_op *op) {
    const dp_count_up_args args = {0, dp_slot_elements(&op->outputs[0]), op->outputs[0].data};
    return DP_KERNEL(count_up, op->queue, &args);
}

dp_value dp_compose_positions(dp_composer *with, int64_t count) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "positions", .forward = number_positions);
    static const dp_traits traits = {0};
    if (dp_size_varies(count)) {
        return dp_compose_node(with, (dp_layer_call){&operation, .traits = &traits}, DP_I64,
                               DP_SHAPE(count));
    }
    int64_t *values = NULL;
    dp_value result = with->status == DP_OK && dp_compose_keep(with, count_up(count, &values))
                          ? add_constant(with, DP_I64, DP_SHAPE(count), values, count)
                          : dp_no_value();
    free(values);
    return result;
}

dp_value dp_positions(dp_module *module, int64_t count) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_positions(&with, count));
}
