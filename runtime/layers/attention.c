#include "runtime/backend/kernels/attention.h"

#include "runtime/base/sized.h"
#include "runtime/layers/packed_heads.h"
#include "runtime/layers/strided.h"

#include <dpar/attention.h>
#include <inttypes.h>
#include <math.h>

enum { Q, K, V };

/* The node's inputs are those that hold the heads, then any lengths, then any mask. */
typedef struct settings {
    dp_head_place places[DP_MAX_PACKED];
    int64_t key_heads;
    int64_t causal;
    int64_t lengths_input; /* these two are 0 if there is none */
    int64_t mask_input;
    double scale;
    double dropout;
} settings;

static void *advanced(void *pointer, int64_t elements, dp_dtype type) {
    return pointer != NULL ? (char *)pointer + (size_t)elements * dp_dtype_size(type) : NULL;
}

static dp_attention_operand operand_in(const dp_slot *slot, dp_head_place place) {
    int64_t features = dp_shape_elements(dp_make_shape(slot->shape.rank - 2, slot->shape.dims + 2));
    return (dp_attention_operand){advanced(slot->data, place.first_element, slot->dtype),
                                  advanced(slot->gradient, place.first_element, slot->dtype),
                                  slot->shape.dims[1] * features, features, place.head_stride};
}

static dp_attention_mask mask_in(const dp_slot *slot) {
    dp_attention_mask mask = {slot->data, slot->dtype, {0}};
    int64_t stride = 1;
    for (int64_t i = slot->shape.rank - 1; i >= 0; i--) {
        mask.strides[i + 4 - slot->shape.rank] = slot->shape.dims[i] != 1 ? stride : 0;
        stride *= slot->shape.dims[i];
    }
    return mask;
}

static dp_attention_args args_of(const dp_op *op) {
    const settings *given = dp_op_settings(op);
    const dp_head_place *places = given->places;
    const dp_slot *out = &op->outputs[0];
    const int64_t *dims = out->shape.dims;
    return (dp_attention_args){
        .type = out->dtype,
        .backward = op->backward,
        .causal = given->causal != 0,
        .batch = dims[0],
        .queries = dims[1],
        .keys = op->inputs[places[K].input].shape.dims[1],
        .heads = dims[2],
        .key_heads = given->key_heads,
        .head_size = dims[3],
        .scale = (float)given->scale,
        .q = operand_in(&op->inputs[places[Q].input], places[Q]),
        .k = operand_in(&op->inputs[places[K].input], places[K]),
        .v = operand_in(&op->inputs[places[V].input], places[V]),
        .out = operand_in(out, (dp_head_place){.head_stride = dims[3]}),
        .log_sums = op->saved,
        .scratch = op->scratch,
        .key_lengths = given->lengths_input != 0 ? op->inputs[given->lengths_input].data : NULL,
        .mask = given->mask_input != 0 ? mask_in(&op->inputs[given->mask_input])
                                       : (dp_attention_mask){0},
        .dropout = {.probability = op->training ? (float)given->dropout : 0,
                    .scale = given->dropout < 1 ? (float)(1 / (1 - given->dropout)) : 0,
                    .node = op->node_index,
                    .first_element = op->shard.first_row * dims[2] * dims[1],
                    .control = op->progress != NULL ? &op->progress->control : NULL},
        .progress = op->progress};
}

static dp_status prepare(dp_op *op) {
    const int64_t *dims = op->outputs[0].shape.dims;
    op->saved_bytes = (size_t)(dims[0] * dims[1] * dims[2]) * sizeof(float);
    return DP_OK;
}

static size_t scratch_bytes(const dp_op *op) {
    const dp_attention_args args = args_of(op);
    return DP_KERNEL(attention_scratch, op->queue, &args);
}

static dp_status forward(dp_op *op) {
    const dp_attention_args args = args_of(op);
    return DP_KERNEL(attention_forward, op->queue, &args);
}

static dp_status backward(dp_op *op) {
    const dp_attention_args args = args_of(op);
    return DP_KERNEL(attention_backward, op->queue, &args);
}

static void check_shapes(dp_composer *with, dp_shape q, dp_shape k, dp_shape v) {
    (void)DP_ENSURE(with, dp_shapes_equal(k, v), "`k` and `v` must have one shape, not %s and %s",
                    dp_shape_label(k).text, dp_shape_label(v).text);
    (void)DP_ENSURE(with, q.dims[3] == k.dims[3],
                    "`q` and `k` must have one head size, but their shapes are %s and %s",
                    dp_shape_label(q).text, dp_shape_label(k).text);
    (void)DP_ENSURE(with, q.dims[2] % k.dims[2] == 0,
                    "the %" PRId64 " heads of `q` must be a multiple of the %" PRId64
                    " of `k`; the shapes are [batch, length, heads, head size]",
                    q.dims[2], k.dims[2]);
}

static dp_value checked_lengths(dp_composer *with, dp_value lengths) {
    const dp_shape shape = dp_typed_shape(with, lengths, DP_I64);
    (void)DP_ENSURE(with,
                    dp_shapes_equal(shape, DP_SHAPE(DP_BATCH)) ||
                        dp_shapes_equal(shape, DP_SHAPE(DP_BATCH, 1)),
                    "`key_lengths` has the shape %s, but must have one integer for each row",
                    dp_shape_label(shape).text);
    return lengths;
}

static dp_value checked_mask(dp_composer *with, dp_value mask, dp_shape scores) {
    const dp_shape shape = dp_entry_of(with, mask).shape;
    bool fits = shape.rank <= scores.rank;
    for (int64_t i = 0; fits && i < shape.rank; i++) {
        fits = shape.dims[i] == 1 || shape.dims[i] == scores.dims[scores.rank - shape.rank + i];
    }
    (void)DP_ENSURE(with, fits,
                    "`mask` has the shape %s, which does not broadcast to the scores' %s; "
                    "dp_reshape can add dimensions of size 1",
                    dp_shape_label(shape).text, dp_shape_label(scores).text);
    return dp_compose_stop_gradient(with, mask);
}

static dp_value add_attention(dp_composer *with, const dp_value *heads,
                              const dp_attention_options *options) {
    static const dp_operation operation =
        DP_INIT(dp_operation, .name = "attention", .prepare = prepare, .forward = forward,
                .backward = backward);
#define TRAITS(heads)                                                                              \
    { .bf16_inputs = (heads), .either_type_inputs = ~(heads), .scratch_bytes = scratch_bytes }
    static const dp_traits traits[DP_MAX_PACKED] = {TRAITS(1U), TRAITS(3U), TRAITS(7U)};
#undef TRAITS
    const dp_shape q = dp_heads_shape(with, heads[Q], "q");
    const dp_shape k = dp_heads_shape(with, heads[K], "k");
    check_shapes(with, q, k, dp_heads_shape(with, heads[V], "v"));
    (void)DP_ENSURE(with, isfinite((float)options->scale), "`scale` is %g, but must be finite",
                    options->scale);
    (void)DP_ENSURE(with, options->dropout >= 0 && options->dropout <= 1,
                    "`dropout` is %g, but must be 0 to 1", options->dropout);
    settings given = {.key_heads = k.dims[2],
                      .causal = options->causal != 0,
                      .scale = options->scale != 0 ? options->scale : 1 / sqrt((double)q.dims[3]),
                      .dropout = options->dropout};
    dp_value inputs[DP_MAX_PACKED + 2] = {{0}};
    int32_t count = dp_pack_heads(with, heads, inputs, given.places);
    dp_layer_call call = {&operation, &traits[count - 1], inputs, count,
                          .options = {.settings = &given, .settings_bytes = sizeof given}};
    if (options->key_lengths.id != 0) {
        given.lengths_input = call.input_count;
        inputs[call.input_count++] = checked_lengths(with, options->key_lengths);
    }
    if (options->mask.id != 0) {
        given.mask_input = call.input_count;
        inputs[call.input_count++] =
            checked_mask(with, options->mask, DP_SHAPE(DP_BATCH, q.dims[2], q.dims[1], k.dims[1]));
    }
    dp_value result = dp_compose_node(with, call, DP_F32, q);
    if (given.lengths_input != 0) {
        dp_compose_limit(with, (dp_index_limit){.noun = "key length",
                                                .is_length = true,
                                                .input = (int32_t)given.lengths_input,
                                                .count = k.dims[1] + 1});
    }
    return result;
}

dp_value dp_attention(dp_module *module, dp_value q, dp_value k, dp_value v,
                      const dp_attention_options *options) {
    dp_composer with = dp_compose(module, __func__);
    dp_attention_options given = {0};
    if (with.status == DP_OK) {
        dp_compose_keep(&with, DP_READ_OPTIONS(options, given));
    }
    return dp_composed(&with, add_attention(&with, (dp_value[]){q, k, v}, &given));
}
