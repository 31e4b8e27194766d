#include "runtime/module/stored_order.h"

#include "runtime/base/memory.h"

#include <string.h>

enum { LINEAR_WEIGHT = 1 };

/* A band of rows at a time, so that both sides use whole cache lines. */
static void transpose(const float *from, int64_t rows, int64_t columns, float *to) {
    enum { BAND = 16 };
    for (int64_t first = 0; first < rows; first += BAND) {
        int64_t end = dp_min(first + BAND, rows);
        for (int64_t column = 0; column < columns; column++) {
            for (int64_t row = first; row < end; row++) {
                to[column * rows + row] = from[row * columns + column];
            }
        }
    }
}

/* Channels-last transposes each filter, as a matrix with a row for each channel. */
static void reorder(const dp_module *module, int32_t index, bool to_stored, const float *from,
                    float *to) {
    const dp_graph_parameter *parameter = &module->parameters[index];
    if (parameter->order == DP_STORED_ROW_MAJOR) {
        memcpy(to, from, (size_t)parameter->count * sizeof(float));
        return;
    }
    const int64_t *dims = module->values[parameter->value].shape.dims;
    bool by_filter = parameter->order == DP_STORED_CHANNELS_LAST;
    int64_t matrix = by_filter ? parameter->count / dims[0] : parameter->count;
    int64_t rows = to_stored ? dims[by_filter] : matrix / dims[by_filter];
    for (int64_t first = 0; first < parameter->count; first += matrix) {
        transpose(from + first, rows, matrix / rows, to + first);
    }
}

void dp_copy_to_stored(const dp_module *module, int32_t parameter, const float *from, float *to) {
    reorder(module, parameter, true, from, to);
}

void dp_copy_from_stored(const dp_module *module, int32_t parameter, const float *from, float *to) {
    reorder(module, parameter, false, from, to);
}

static dp_status reorder_in_place(const dp_module *module, int32_t index, bool to_stored,
                                  float *values) {
    void *copy = NULL;
    if (module->parameters[index].order != DP_STORED_ROW_MAJOR) {
        DP_TRY(
            dp_copy_bytes(values, (size_t)module->parameters[index].count * sizeof(float), &copy));
        reorder(module, index, to_stored, copy, values);
    }
    free(copy);
    return DP_OK;
}

dp_status dp_reorder_to_stored(const dp_module *module, int32_t parameter, float *values) {
    return reorder_in_place(module, parameter, true, values);
}

dp_status dp_reorder_from_stored(const dp_module *module, int32_t parameter, float *values) {
    return reorder_in_place(module, parameter, false, values);
}

/* The parameter that a value is, or -1. */
static int32_t parameter_of(const dp_module *module, int32_t value) {
    const dp_graph_value *entry = &module->values[value];
    return entry->source == DP_SOURCE_PARAMETER ? entry->index : -1;
}

/* The matrix among the parameters that the node transposes, or -1. */
static int32_t transposed_by(const dp_module *module, const dp_node *node) {
    const dp_view_map *map = node->traits->is_strided ? node->settings : NULL;
    return map != NULL && map->kind == DP_VIEW_PERMUTE && map->sources[0] == 1 &&
                   module->values[node->inputs[0]].shape.rank == 2
               ? parameter_of(module, node->inputs[0])
               : -1;
}

bool dp_is_stored_transposition(const dp_module *module, const dp_node *node) {
    int32_t index = transposed_by(module, node);
    return index >= 0 && module->parameters[index].order == DP_STORED_TRANSPOSED;
}

/* How a parameter is read. */
typedef struct readers {
    bool channels_last;
    bool transposed_by_linear;
    bool untransposed;
} readers;

static void note_value(const dp_module *module, int32_t value, bool channels_last, readers *all) {
    int32_t index = value >= 0 ? parameter_of(module, value) : -1;
    if (index >= 0) {
        all[index].untransposed = true;
        all[index].channels_last |= channels_last;
    }
}

static void note_node(const dp_module *module, const dp_node *node, readers *all) {
    for (int32_t i = 0; transposed_by(module, node) < 0 && i < node->input_count; i++) {
        note_value(module, node->inputs[i], dp_has_bit(node->traits->channels_last_inputs, i), all);
    }
    const dp_graph_value *weight =
        node->traits->is_linear ? &module->values[node->inputs[LINEAR_WEIGHT]] : NULL;
    int32_t index = weight != NULL && weight->source == DP_SOURCE_NODE
                        ? transposed_by(module, &module->nodes[weight->index])
                        : -1;
    if (index >= 0) {
        all[index].transposed_by_linear = true;
    }
}

static void find_readers(const dp_module *module, readers *all) {
    for (int32_t i = 0; i < module->node_count; i++) {
        note_node(module, &module->nodes[i], all);
    }
    for (int32_t i = 0; i < module->output_count; i++) {
        note_value(module, module->outputs[i].value, false, all);
    }
    for (int32_t i = 0; i < module->metric_count; i++) {
        note_value(module, module->metrics[i].terms, false, all);
        note_value(module, module->metrics[i].weights, false, all);
    }
}

static dp_stored_order order_for(const dp_module *module, int32_t index, readers read) {
    const dp_graph_parameter *parameter = &module->parameters[index];
    const dp_shape shape = module->values[parameter->value].shape;
    if (parameter->kind != DP_PARAMETER_WEIGHT) {
        return DP_STORED_ROW_MAJOR;
    }
    if (read.channels_last && shape.rank >= 3 && shape.dims[1] > 1 &&
        parameter->count > shape.dims[0] * shape.dims[1]) {
        return DP_STORED_CHANNELS_LAST;
    }
    return read.transposed_by_linear && !read.untransposed ? DP_STORED_TRANSPOSED
                                                           : DP_STORED_ROW_MAJOR;
}

/* Returns the size of the largest that changes. With room for that, it also reorders them. */
static int64_t visit_weights(dp_module *module, const readers *all, float *room) {
    int64_t largest = 0;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        dp_graph_parameter *parameter = &module->parameters[i];
        dp_stored_order order = order_for(module, i, all[i]);
        largest = dp_max(largest, order != parameter->order ? parameter->count : 0);
        if (order != parameter->order && room != NULL) {
            dp_copy_from_stored(module, i, parameter->values, room);
            parameter->order = order;
            dp_copy_to_stored(module, i, room, parameter->values);
        }
    }
    return largest;
}

static dp_status reorder_weights(dp_module *module, const readers *all) {
    float *room = NULL;
    DP_NEW(room, visit_weights(module, all, NULL));
    visit_weights(module, all, room);
    free(room);
    return DP_OK;
}

dp_status dp_choose_stored_orders(dp_module *module) {
    readers *all = NULL;
    DP_NEW(all, module->parameter_count);
    find_readers(module, all);
    dp_status status = reorder_weights(module, all);
    free(all);
    return status;
}
