#include "runtime/backend/kernels/rotary.h"

#include "runtime/base/sized.h"
#include "runtime/layers/constant.h"
#include "runtime/layers/packed_heads.h"

#include <dpar/attention.h>
#include <inttypes.h>
#include <math.h>

enum { X, FREQUENCIES, POSITIONS, INPUT_COUNT };

typedef struct settings {
    int64_t heads;
    int64_t interleaved;
} settings;

static dp_status turn(dp_op *op) {
    const settings *given = dp_op_settings(op);
    const dp_slot *x = &op->inputs[X];
    const dp_slot *y = &op->outputs[0];
    const int64_t *dims = x->shape.dims;
    const dp_rotary_args args = {.type = x->dtype,
                                 .interleaved = given->interleaved != 0,
                                 .backward = op->backward,
                                 .tokens = dims[0] * dims[1],
                                 .length = dims[1],
                                 .heads = dims[2],
                                 .turned_heads = given->heads,
                                 .head_size = dims[3],
                                 .pairs = dp_slot_elements(&op->inputs[FREQUENCIES]),
                                 .frequencies = op->inputs[FREQUENCIES].data,
                                 .positions = op->inputs[POSITIONS].data,
                                 .position_count = dp_slot_elements(&op->inputs[POSITIONS]),
                                 .from = op->backward ? y->gradient : x->data,
                                 .to = op->backward ? x->gradient : y->data};
    return DP_KERNEL(rotary, op->queue, &args);
}

static dp_status default_frequencies(double base, int64_t count, float **values) {
    DP_REQUIRE(base >= 1 && isfinite((float)base),
               "`base` is %g, but must be finite and at least 1", base);
    DP_NEW(*values, count);
    for (int64_t i = 0; i < count; i++) {
        (*values)[i] = 1 / powf((float)base, (float)i / (float)count);
    }
    return DP_OK;
}

static dp_value frequencies_of(dp_composer *with, const dp_rotary_options *options, int64_t pairs) {
    int64_t count = options->frequency_count;
    if (options->frequencies != NULL || count != 0) {
        (void)DP_ENSURE(with, options->base == 0, "give `base` or `frequencies`, not both");
        (void)DP_ENSURE(with, options->frequencies != NULL, "`frequencies` is NULL");
        (void)DP_ENSURE(with, count > 0 && count <= pairs,
                        "`frequency_count` is %" PRId64 ", but must be 1 to %" PRId64
                        ", half the head size",
                        count, pairs);
        return dp_compose_constant(with, DP_SHAPE(count), options->frequencies, count);
    }
    float *values = NULL;
    if (with->status == DP_OK) {
        dp_compose_keep(
            with, default_frequencies(options->base != 0 ? options->base : 1e4, pairs, &values));
    }
    dp_value result = dp_compose_constant(with, DP_SHAPE(pairs), values, pairs);
    free(values);
    return result;
}

static dp_value add_rotary(dp_composer *with, dp_value x, const dp_rotary_options *options) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "rotary", .flags = DP_OP_BACKWARD_IGNORES_OUTPUTS,
                .forward = turn, .backward = turn);
    static const uint32_t gradient_reads[INPUT_COUNT] = {[X] = 1 << FREQUENCIES | 1 << POSITIONS};
    static const dp_traits traits = {.bf16_inputs = 1 << X, .gradient_reads = gradient_reads};
    const dp_shape shape = dp_heads_shape(with, x, "x");
    (void)DP_ENSURE(with, shape.dims[3] % 2 == 0, "the head size is %" PRId64 ", but must be even",
                    shape.dims[3]);
    (void)DP_ENSURE(with, options->heads >= 0 && options->heads <= shape.dims[2],
                    "`heads` is %" PRId64 ", but the shape %s has %" PRId64, options->heads,
                    dp_shape_label(shape).text, shape.dims[2]);
    bool has_positions = options->positions.id != 0;
    if (has_positions) {
        const dp_shape own = dp_typed_shape(with, options->positions, DP_I64);
        (void)DP_ENSURE(with,
                        dp_shapes_equal(own, dp_make_shape(2, shape.dims)) ||
                            dp_shapes_equal(own, DP_SHAPE(shape.dims[1])),
                        "`positions` has the shape %s, but must be the [batch, length] or the "
                        "[length] of %s",
                        dp_shape_label(own).text, dp_shape_label(shape).text);
    }
    const settings given = {options->heads != 0 ? options->heads : shape.dims[2],
                            options->interleaved != 0};
    const dp_value inputs[] = {x, frequencies_of(with, options, shape.dims[3] / 2),
                               options->positions};
    const dp_layer_call call = {&operation, &traits, inputs, POSITIONS + has_positions,
                                .options = {.settings = &given, .settings_bytes = sizeof given}};
    return dp_compose_node(with, call, DP_F32, shape);
}

dp_value dp_rotary(dp_module *module, dp_value x, const dp_rotary_options *options) {
    dp_composer with = dp_compose(module, __func__);
    dp_rotary_options given = {0};
    if (with.status == DP_OK) {
        dp_compose_keep(&with, DP_READ_OPTIONS(options, given));
    }
    return dp_composed(&with, add_rotary(&with, x, &given));
}
