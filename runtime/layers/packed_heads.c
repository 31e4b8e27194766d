#include "runtime/layers/packed_heads.h"

enum { FIRST_FEATURE = 2 }; /* the dimension after the batch and the length */

dp_shape dp_heads_shape(dp_composer *with, dp_value value, const char *noun) {
    const dp_shape shape = dp_typed_shape(with, value, DP_F32);
    return DP_ENSURE(with,
                     shape.rank == 4 && dp_shape_has_rows(shape) && shape.dims[2] > 0 &&
                         shape.dims[3] > 0,
                     "`%s` has the shape %s, but must be [batch, length, heads, head size], with "
                     "the last two fixed; dp_reshape can split a dimension into heads",
                     noun, dp_shape_label(shape).text)
               ? shape
               : DP_SHAPE(DP_BATCH, 1, 1, 1);
}

/* Of one position; 0 if that is not fixed. */
static int64_t feature_count(dp_shape shape) {
    int64_t count = 1;
    for (int64_t i = FIRST_FEATURE; i < shape.rank; i++) {
        count *= dp_max(shape.dims[i], 0);
    }
    return count;
}

/* The view that made a value, if it keeps to each position's own elements and passes gradients. */
static const dp_node *view_of(const dp_module *module, int32_t value) {
    const dp_graph_value *entry = &module->values[value];
    const dp_node *node = entry->source == DP_SOURCE_NODE ? &module->nodes[entry->index] : NULL;
    if (node == NULL || !node->traits->is_view || node->traits->constant_inputs != 0) {
        return NULL;
    }
    const dp_shape source = module->values[node->inputs[0]].shape;
    const dp_view_map *map = node->traits->is_strided ? node->settings : NULL;
    bool keeps = source.rank >= FIRST_FEATURE && source.dims[1] == entry->shape.dims[1] &&
                 feature_count(source) > 0 &&
                 (map == NULL || dp_shape_lengths(dp_make_shape(source.rank, map->starts)) == 0);
    return keeps && (map == NULL || (map->kind != DP_VIEW_EXPAND && map->sources[1] == 1)) ? node
                                                                                           : NULL;
}

static int32_t root_of(const dp_module *module, int32_t value) {
    for (const dp_node *view; (view = view_of(module, value)) != NULL;) {
        value = view->inputs[0];
    }
    return value;
}

static int64_t feature_in_source(const dp_view_map *map, dp_shape view, dp_shape source,
                                 int64_t feature) {
    int64_t coordinates[DP_MAX_RANK] = {0};
    for (int64_t i = view.rank - 1; i >= FIRST_FEATURE; i--) {
        coordinates[map->sources[i]] = feature % view.dims[i] * map->steps[i];
        feature /= view.dims[i];
    }
    int64_t found = 0;
    for (int64_t i = FIRST_FEATURE; i < source.rank; i++) {
        found = found * source.dims[i] + map->starts[i] + coordinates[i];
    }
    return found;
}

static int64_t feature_in_root(const dp_module *module, int32_t value, int64_t feature) {
    for (const dp_node *view; (view = view_of(module, value)) != NULL; value = view->inputs[0]) {
        if (view->traits->is_strided) {
            feature = feature_in_source(view->settings, module->values[value].shape,
                                        module->values[view->inputs[0]].shape, feature);
        }
    }
    return feature;
}

/* Whether its heads are evenly spaced runs of the root's features, of which none is taken yet. */
static bool claim(const dp_module *module, int32_t value, bool *taken, dp_head_place *place) {
    int64_t heads = module->values[value].shape.dims[2];
    int64_t size = module->values[value].shape.dims[3];
    place->first_element = feature_in_root(module, value, 0);
    place->head_stride =
        heads > 1 ? feature_in_root(module, value, size) - place->first_element : size;
    for (int64_t i = 0; i < heads * size; i++) {
        int64_t feature = feature_in_root(module, value, i);
        if (taken[feature] ||
            feature != place->first_element + i / size * place->head_stride + i % size) {
            return false;
        }
        taken[feature] = true;
    }
    return true;
}

/* Whether the values that are views of `root` make it up. If so, their places are in it. */
static bool make_up(dp_composer *with, const int32_t *values, int32_t root, dp_head_place *places) {
    const dp_module *module = with->module;
    int64_t features = feature_count(module->values[root].shape);
    int64_t held = 0;
    for (int32_t i = 0; i < DP_MAX_PACKED; i++) {
        held +=
            root_of(module, values[i]) == root ? feature_count(module->values[values[i]].shape) : 0;
    }
    if (held != features) {
        return false;
    }
    bool *taken = dp_allocate((size_t)features, sizeof *taken);
    bool fits = dp_compose_keep(with, taken != NULL ? DP_OK : DP_ERROR_OUT_OF_MEMORY);
    for (int32_t i = 0; taken != NULL && fits && i < DP_MAX_PACKED; i++) {
        fits = root_of(module, values[i]) != root || claim(module, values[i], taken, &places[i]);
    }
    free(taken);
    return fits;
}

int32_t dp_pack_heads(dp_composer *with, const dp_value values[DP_MAX_PACKED],
                      dp_value inputs[DP_MAX_PACKED], dp_head_place places[DP_MAX_PACKED]) {
    if (with->status != DP_OK) {
        return DP_MAX_PACKED;
    }
    int32_t indices[DP_MAX_PACKED];
    for (int32_t i = 0; i < DP_MAX_PACKED; i++) {
        indices[i] = (int32_t)values[i].id - 1;
    }
    int32_t count = 0;
    for (int32_t i = 0; i < DP_MAX_PACKED; i++) {
        int32_t root = root_of(with->module, indices[i]);
        dp_head_place packed[DP_MAX_PACKED] = {{0}};
        bool is_packed = make_up(with, indices, root, packed);
        const dp_value input =
            is_packed ? (dp_value){values[i].module, (uint32_t)root + 1} : values[i];
        places[i] = is_packed ? packed[i]
                              : (dp_head_place){.head_stride =
                                                    with->module->values[indices[i]].shape.dims[3]};
        while (places[i].input < count && !(is_packed && inputs[places[i].input].id == input.id)) {
            places[i].input++;
        }
        inputs[places[i].input] = input;
        count += places[i].input == count;
    }
    return count;
}
