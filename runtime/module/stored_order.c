#include "runtime/module/stored_order.h"

#include "runtime/base/memory.h"

#include <string.h>

static void reorder(const dp_module *module, int32_t index, bool to_stored, const float *from,
                    float *to) {
    const dp_graph_parameter *parameter = &module->parameters[index];
    if (!parameter->channels_last) {
        memcpy(to, from, (size_t)parameter->count * sizeof(float));
        return;
    }
    const int64_t *dims = module->values[parameter->value].shape.dims;
    int64_t filter = parameter->count / dims[0];
    int64_t rows = to_stored ? dims[1] : filter / dims[1];
    int64_t columns = filter / rows;
    for (int64_t first = 0; first < parameter->count; first += filter) {
        for (int64_t row = 0; row < rows; row++) {
            for (int64_t column = 0; column < columns; column++) {
                to[first + column * rows + row] = from[first + row * columns + column];
            }
        }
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
    if (module->parameters[index].channels_last) {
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

/* The weight that a node's input is, if the node wants it in another order; or -1. */
static int32_t weight_to_reorder(const dp_module *module, const dp_node *node, int32_t input) {
    const dp_graph_value *value = &module->values[node->inputs[input]];
    if (!dp_has_bit(node->traits->channels_last_inputs, input) ||
        value->source != DP_SOURCE_PARAMETER || value->shape.rank < 3) {
        return -1;
    }
    const dp_graph_parameter *parameter = &module->parameters[value->index];
    int64_t channels = value->shape.dims[1];
    bool differs = channels > 1 && parameter->count > value->shape.dims[0] * channels;
    return parameter->kind == DP_PARAMETER_WEIGHT && !parameter->channels_last && differs
               ? value->index
               : -1;
}

/* Returns the size of the largest. With room for that, it also reorders them. */
static int64_t visit_weights(dp_module *module, float *room) {
    int64_t largest = 0;
    for (const dp_node *node = module->nodes; node < module->nodes + module->node_count; node++) {
        for (int32_t input = 0; input < node->input_count; input++) {
            int32_t index = weight_to_reorder(module, node, input);
            dp_graph_parameter *parameter = index >= 0 ? &module->parameters[index] : NULL;
            largest = dp_max(largest, parameter != NULL ? parameter->count : 0);
            if (parameter != NULL && room != NULL) {
                dp_copy_from_stored(module, index, parameter->values, room);
                parameter->channels_last = true;
                dp_copy_to_stored(module, index, room, parameter->values);
            }
        }
    }
    return largest;
}

dp_status dp_choose_stored_orders(dp_module *module) {
    int64_t largest = visit_weights(module, NULL);
    float *room = NULL;
    if (largest > 0) {
        DP_NEW(room, largest);
        visit_weights(module, room);
    }
    free(room);
    return DP_OK;
}
