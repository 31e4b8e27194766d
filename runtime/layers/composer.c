#include "runtime/layers/composer.h"

dp_composer dp_compose(dp_module *module, const char *function) {
    bool locked = dp_build_begin(module, function);
    return (dp_composer){module, function, locked, locked ? DP_OK : DP_ERROR_STATE};
}

dp_value dp_composed(dp_composer *with, dp_value result) {
    if (with->locked) {
        dp_build_end(with->module, with->function, with->status);
    }
    return with->status == DP_OK ? result : dp_no_value();
}

bool dp_compose_keep(dp_composer *with, dp_status status) {
    with->status = with->status == DP_OK ? status : with->status;
    return with->status == DP_OK;
}

dp_graph_value dp_entry_of(dp_composer *with, dp_value value) {
    const dp_graph_value *entry = NULL;
    return with->status == DP_OK &&
                   dp_compose_keep(with, dp_build_look_up(with->module, value, &entry))
               ? *entry
               : (dp_graph_value){.dtype = DP_F32};
}

dp_shape dp_typed_shape(dp_composer *with, dp_value value, dp_dtype dtype) {
    const dp_graph_value entry = dp_entry_of(with, value);
    (void)DP_ENSURE(with, entry.dtype == dtype,
                    "the value of shape %s must be of %s type, not %s one; dp_cast converts it",
                    dp_shape_label(entry.shape).text,
                    dtype == DP_F32 ? "a floating-point" : "an integer",
                    dtype == DP_F32 ? "an integer" : "a floating-point");
    return entry.shape;
}

int32_t dp_find_dimension(dp_composer *with, dp_shape shape, int32_t dimension, const char *verb) {
    int64_t found = dimension + (dimension < 0 ? shape.rank : 0);
    return DP_ENSURE(with, found >= 0 && found < shape.rank, "the shape %s has no dimension %d",
                     dp_shape_label(shape).text, dimension) &&
                   DP_ENSURE(with, verb == NULL || shape.dims[found] != DP_BATCH,
                             "dimension %d of %s is the batch, which cannot be %s: that would mix "
                             "rows, and a replica sees only its own",
                             dimension, dp_shape_label(shape).text, verb)
               ? (int32_t)found
               : 0;
}

dp_shape dp_broadcast_shapes(dp_composer *with, dp_shape a, dp_shape b) {
    dp_shape whole = a.rank >= b.rank ? a : b;
    const dp_shape part = a.rank >= b.rank ? b : a;
    (void)DP_ENSURE(with, !dp_shape_has_rows(part) || part.rank == whole.rank,
                    "the shapes %s and %s line up at their ends, which puts a batch beside another "
                    "dimension and would mix rows; dp_reshape can add dimensions of size 1",
                    dp_shape_label(a).text, dp_shape_label(b).text);
    for (int64_t i = 0; i < part.rank; i++) {
        int64_t *size = &whole.dims[whole.rank - part.rank + i];
        (void)DP_ENSURE(with, part.dims[i] == *size || part.dims[i] == 1 || *size == 1,
                        "the shapes %s and %s do not broadcast: lined up at their ends, each two "
                        "sizes must be equal, or one of them 1%s",
                        dp_shape_label(a).text, dp_shape_label(b).text,
                        dp_size_varies(*size) != dp_size_varies(part.dims[i])
                            ? "; dp_slice can cut a fixed size to one that varies"
                            : "");
        *size = *size == 1 ? part.dims[i] : *size;
    }
    return whole;
}

dp_value dp_compose_node(dp_composer *with, dp_layer_call call, dp_dtype dtype, dp_shape shape) {
    static const dp_operation no_callbacks = DP_INIT(dp_operation, .name = "");
    const dp_graph_value result = {.dtype = dtype, .shape = dp_make_shape(shape.rank, shape.dims)};
    dp_value made = dp_no_value();
    call.operation = call.operation != NULL ? call.operation : &no_callbacks;
    call.options.name = with->function + sizeof "dp_" - 1;
    if (with->status == DP_OK &&
        dp_compose_keep(with, dp_check_value_shape(dp_shape_with_batch(shape, 1, 1)))) {
        dp_compose_keep(with, dp_build_described_node(with->module, &call, &result, &made));
    }
    return made;
}

void dp_compose_limit(dp_composer *with, dp_index_limit limit) {
    if (with->status == DP_OK) {
        with->module->nodes[with->module->node_count - 1].limit = limit;
    }
}
