#include "runtime/layers/strided.h"

#include <dpar/math.h>
#include <dpar/views.h>
#include <inttypes.h>
#include <string.h>

static const dp_traits strided = {.is_view = true, .is_strided = true};

/* A view that is being made: at first, all of its source. */
typedef struct draft {
    dp_value source;
    dp_dtype dtype;
    dp_shape shape;
    dp_view_map map;
} draft;

static draft draft_of(dp_composer *with, dp_value x, dp_view_kind kind) {
    const dp_graph_value entry = dp_entry_of(with, x);
    draft view = {x, entry.dtype, entry.shape, {.kind = kind}};
    for (int64_t i = 0; i < entry.shape.rank; i++) {
        view.map.sources[i] = i;
        view.map.steps[i] = 1;
    }
    return view;
}

static dp_value add_view(dp_composer *with, const dp_traits *traits, const draft *view) {
    const dp_layer_call call = {
        .traits = traits,
        .inputs = &view->source,
        .input_count = 1,
        .options = {.settings = &view->map, .settings_bytes = sizeof view->map}};
    return dp_compose_node(with, call, view->dtype, view->shape);
}

static dp_value permute(dp_composer *with, dp_value x, const int32_t *order, int32_t count) {
    draft view = draft_of(with, x, DP_VIEW_PERMUTE);
    const dp_shape from = view.shape;
    if (!DP_ENSURE(with, count == from.rank, "`count` is %d, but the shape %s has %d dimensions",
                   count, dp_shape_label(from).text, (int)from.rank) ||
        !DP_ENSURE(with, order != NULL, "`order` is NULL")) {
        return dp_no_value();
    }
    uint32_t seen = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t source = dp_find_dimension(with, from, order[i], i > 0 ? "moved" : NULL);
        (void)DP_ENSURE(with, !dp_has_bit(seen, source), "`order` names dimension %d twice",
                        source);
        seen |= 1U << source;
        view.map.sources[i] = source;
        view.shape.dims[i] = from.dims[source];
    }
    return add_view(with, &strided, &view);
}

dp_value dp_compose_transpose(dp_composer *with, dp_value x, int32_t first, int32_t second) {
    int32_t order[DP_MAX_RANK];
    for (int32_t i = 0; i < DP_MAX_RANK; i++) {
        order[i] = i;
    }
    order[first] = second;
    order[second] = first;
    return permute(with, x, order, (int32_t)dp_entry_of(with, x).shape.rank);
}

bool dp_is_transposed_view(dp_composer *with, dp_value x) {
    const dp_graph_value entry = dp_entry_of(with, x);
    if (entry.source != DP_SOURCE_NODE || entry.shape.rank < 2) {
        return false;
    }
    const dp_node *node = &with->module->nodes[entry.index];
    const dp_view_map *map = node->settings;
    return node->traits == &strided && map->kind == DP_VIEW_PERMUTE &&
           map->sources[entry.shape.rank - 2] == entry.shape.rank - 1;
}

dp_value dp_compose_expand(dp_composer *with, dp_value x, dp_shape shape) {
    draft view = draft_of(with, x, DP_VIEW_EXPAND);
    const dp_shape from = view.shape;
    const dp_shape both = dp_broadcast_shapes(with, from, shape);
    if (!DP_ENSURE(with, dp_shapes_equal(both, shape),
                   "the shape %s cannot be expanded to %s, which must be the whole shape: only a "
                   "dimension that is missing or of size 1 can grow",
                   dp_shape_label(from).text, dp_shape_label(shape).text) ||
        dp_shapes_equal(from, shape)) {
        return x;
    }
    for (int64_t i = 0; i < shape.rank; i++) {
        int64_t source = i - (shape.rank - from.rank);
        view.map.sources[i] = dp_max(source, 0);
        view.map.steps[i] = source >= 0 && from.dims[source] == shape.dims[i];
    }
    view.shape = shape;
    return add_view(with, &strided, &view);
}

static dp_value reshape(dp_composer *with, dp_value x, dp_shape shape) {
    static const dp_traits traits = {.is_view = true};
    const dp_layer_call call = {.traits = &traits, .inputs = &x, .input_count = 1};
    return dp_compose_node(with, call, dp_entry_of(with, x).dtype, shape);
}

dp_value dp_compose_squeeze(dp_composer *with, dp_value x, uint32_t dimensions) {
    const dp_shape from = dp_entry_of(with, x).shape;
    dp_shape shape = DP_SCALAR;
    for (int32_t i = 0; i < from.rank; i++) {
        if (!dp_has_bit(dimensions, i)) {
            shape.dims[shape.rank++] = from.dims[i];
        }
    }
    return reshape(with, x, shape);
}

dp_value dp_compose_unsqueeze(dp_composer *with, dp_value x) {
    dp_shape shape = dp_entry_of(with, x).shape;
    if (DP_ENSURE(with, shape.rank < DP_MAX_RANK, "the shape %s has no room for another dimension",
                  dp_shape_label(shape).text)) {
        shape.dims[shape.rank++] = 1;
    }
    return reshape(with, x, shape);
}

dp_value dp_permute(dp_module *module, dp_value x, const int32_t *order, int32_t count) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, permute(&with, x, order, count));
}

dp_value dp_transpose(dp_module *module, dp_value x, int32_t first, int32_t second) {
    dp_composer with = dp_compose(module, __func__);
    const dp_shape shape = dp_entry_of(&with, x).shape;
    first = dp_find_dimension(&with, shape, first, "moved");
    second = dp_find_dimension(&with, shape, second, "moved");
    return dp_composed(&with, dp_compose_transpose(&with, x, first, second));
}

static int32_t sliced_dimension(dp_composer *with, dp_shape shape, int32_t dimension) {
    int32_t found = dp_find_dimension(with, shape, dimension, "sliced");
    (void)DP_ENSURE(with, shape.dims[found] != DP_WHOLE_BATCH,
                    "dimension %d of %s cannot be sliced, as its size changes from step to step",
                    dimension, dp_shape_label(shape).text);
    return found;
}

static int64_t largest(const dp_composer *with, int64_t size) {
    return with->status == DP_OK ? dp_size_at(size, &with->module->longest) : size;
}

/* A bound that is inside the dimension at only some lengths stays, and each plan checks it. */
static int64_t bound_within(dp_composer *with, int64_t bound, int64_t size) {
    int64_t most = largest(with, size);
    if (dp_size_varies(bound)) {
        if (with->status == DP_OK) {
            dp_compose_keep(with, dp_check_lengths_given(with->module, DP_SHAPE(bound)));
        }
        return bound;
    }
    if (bound >= 0) {
        return bound < most ? bound : size;
    }
    int64_t place = 0;
    (void)DP_ENSURE(with, bound < -most || dp_add_sizes(size, bound, &place),
                    "the bound %" PRId64 " is too far from the end of a size that varies", bound);
    return place;
}

/* How many places lie from `begin` up to `end`. */
static bool count_places(int64_t begin, int64_t end, int64_t step, int64_t *count) {
    return dp_subtract_sizes(end, begin, count) && dp_add_sizes(*count, -1, count) &&
           dp_divide_size(*count, step, count) && dp_add_sizes(*count, 1, count);
}

static dp_value slice(dp_composer *with, dp_value x, int32_t dimension, int64_t begin, int64_t end,
                      int64_t step) {
    draft view = draft_of(with, x, DP_VIEW_SLICE);
    dimension = sliced_dimension(with, view.shape, dimension);
    int64_t size = view.shape.dims[dimension];
    int64_t first = bound_within(with, begin, size);
    int64_t last = bound_within(with, end, size);
    /* Counted from the end, the longest's size is the start at every length. */
    first = begin == -largest(with, size) ? 0 : first;
    int64_t count = 0;
    if (!DP_ENSURE(with, step > 0, "`step` is %" PRId64 ", but must be positive", step) ||
        !DP_ENSURE(with, count_places(first, last, step, &count),
                   "the slice from %s to %s of dimension %d of %s has no size that is fixed or "
                   "grows evenly with the lengths",
                   dp_size_label(begin).text, dp_size_label(end).text, dimension,
                   dp_shape_label(view.shape).text) ||
        !DP_ENSURE(with, largest(with, count) > 0,
                   "the slice from %s to %s of dimension %d of %s is empty",
                   dp_size_label(begin).text, dp_size_label(end).text, dimension,
                   dp_shape_label(view.shape).text)) {
        return dp_no_value();
    }
    view.map.starts[dimension] = first;
    view.map.steps[dimension] = dp_min(step, largest(with, size));
    view.shape.dims[dimension] = count;
    return add_view(with, &strided, &view);
}

dp_value dp_slice(dp_module *module, dp_value x, int32_t dimension, int64_t begin, int64_t end,
                  int64_t step) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, slice(&with, x, dimension, begin, end, step));
}

dp_value dp_select(dp_module *module, dp_value x, int32_t dimension, int64_t index) {
    dp_composer with = dp_compose(module, __func__);
    draft view = draft_of(&with, x, DP_VIEW_SLICE);
    dimension = sliced_dimension(&with, view.shape, dimension);
    int64_t size = view.shape.dims[dimension];
    int64_t most = largest(&with, size);
    if (DP_ENSURE(&with, dp_size_varies(index) || (index >= -most && index < most),
                  "index %" PRId64 " is out of range for dimension %d of %s", index, dimension,
                  dp_shape_label(view.shape).text)) {
        view.map.starts[dimension] = bound_within(&with, index, size);
        view.shape.rank--;
        for (int64_t i = dimension; i < view.shape.rank; i++) {
            view.map.sources[i] = i + 1;
            view.shape.dims[i] = view.shape.dims[i + 1];
        }
    }
    return dp_composed(&with, add_view(&with, &strided, &view));
}

static void split(dp_composer *with, dp_value x, int32_t dimension, const int64_t *sizes,
                  int32_t count, dp_value *parts) {
    const dp_shape shape = dp_entry_of(with, x).shape;
    int64_t size = shape.dims[sliced_dimension(with, shape, dimension)];
    int64_t begin = 0;
    for (int32_t i = 0; i < count && with->status == DP_OK; i++) {
        int64_t end = 0;
        bool fits = dp_add_sizes(begin, sizes[i], &end) &&
                    (i == count - 1 ? end == size : largest(with, end) < largest(with, size));
        if (DP_ENSURE(with, largest(with, sizes[i]) > 0 && fits,
                      "the sizes must be positive, and add up to %s, that of dimension %d of %s",
                      dp_size_label(size).text, dimension, dp_shape_label(shape).text)) {
            parts[i] = slice(with, x, dimension, begin, end, 1);
            begin = end;
        }
    }
}

void dp_split(dp_module *module, dp_value x, int32_t dimension, const int64_t *sizes, int32_t count,
              dp_value *parts) {
    dp_composer with = dp_compose(module, __func__);
    if (DP_ENSURE(&with, count > 0, "`count` is %d, but must be positive", count) &&
        DP_ENSURE(&with, sizes != NULL, "`sizes` is NULL") &&
        DP_ENSURE(&with, parts != NULL, "`parts` is NULL")) {
        split(&with, x, dimension, sizes, count, parts);
    }
    if (with.status != DP_OK && parts != NULL && count > 0) {
        memset(parts, 0, (size_t)count * sizeof *parts);
    }
    dp_composed(&with, dp_no_value());
}

dp_value dp_expand(dp_module *module, dp_value x, dp_shape shape) {
    dp_composer with = dp_compose(module, __func__);
    if (with.status == DP_OK) {
        dp_compose_keep(&with, dp_check_value_shape(dp_shape_with_batch(shape, 1, 1)));
    }
    (void)DP_ENSURE(
        &with, !dp_spans_whole_batch(shape) || dp_spans_whole_batch(dp_entry_of(&with, x).shape),
        "only dp_whole_batch can bring DP_WHOLE_BATCH into a shape");
    return dp_composed(&with, dp_compose_expand(&with, x, shape));
}

dp_value dp_compose_stop_gradient(dp_composer *with, dp_value x) {
    static const dp_traits traits = {.is_view = true, .is_strided = true, .constant_inputs = 1};
    const draft view = draft_of(with, x, DP_VIEW_PERMUTE);
    return add_view(with, &traits, &view);
}

dp_value dp_stop_gradient(dp_module *module, dp_value x) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, dp_compose_stop_gradient(&with, x));
}
