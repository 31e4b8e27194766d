#include "runtime/onnx/attributes.h"

#include <inttypes.h>
#include <string.h>

const Onnx__AttributeProto *dp_attribute(const Onnx__NodeProto *node, const char *name) {
    for (size_t i = 0; i < node->n_attribute; i++) {
        if (strcmp(dp_text(node->attribute[i]->name), name) == 0) {
            return node->attribute[i];
        }
    }
    return NULL;
}

int64_t dp_integer_attribute(const Onnx__NodeProto *node, const char *name, int64_t otherwise) {
    const Onnx__AttributeProto *attribute = dp_attribute(node, name);
    return attribute != NULL ? attribute->i : otherwise;
}

double dp_real_attribute(const Onnx__NodeProto *node, const char *name, double otherwise) {
    const Onnx__AttributeProto *attribute = dp_attribute(node, name);
    if (attribute == NULL) {
        return otherwise;
    }
    return attribute->has_i ? (double)attribute->i : attribute->f;
}

bool dp_attribute_is(const Onnx__NodeProto *node, const char *name, const char *text) {
    const Onnx__AttributeProto *attribute = dp_attribute(node, name);
    return attribute != NULL && attribute->s.len == strlen(text) &&
           memcmp(attribute->s.data, text, attribute->s.len) == 0;
}

dp_integers dp_list_attribute(dp_visit *visit, const char *name) {
    const Onnx__AttributeProto *attribute = dp_attribute(visit->node, name);
    dp_integers list = {0};
    if (attribute != NULL && DP_NEED(visit, attribute->n_ints <= DP_MAX_KNOWN,
                                     "`%s` with more than %d entries", name, DP_MAX_KNOWN)) {
        for (; (size_t)list.count < attribute->n_ints; list.count++) {
            list.at[list.count] = attribute->ints[list.count];
        }
    }
    return list;
}

const dp_number *dp_numbers_input(dp_visit *visit, int32_t index, dp_element element,
                                  int32_t *count) {
    const dp_term *input = dp_optional_input(visit, index);
    *count = 0;
    if (input == NULL ||
        !DP_NEED(visit, input->numbers != NULL,
                 "input %d must be a constant of at most %d elements, or come from shapes", index,
                 DP_MAX_KNOWN) ||
        !DP_NEED(visit, input->element == element, "input %d has the wrong type", index)) {
        return NULL;
    }
    *count = (int32_t)dp_fixed_count(&input->dims);
    return input->numbers;
}

dp_integers dp_list_input(dp_visit *visit, int32_t index) {
    dp_integers list = {0};
    const dp_number *numbers = dp_numbers_input(visit, index, DP_WHOLE, &list.count);
    for (int32_t i = 0; i < list.count; i++) {
        if (!DP_NEED(visit, dp_is_fixed(numbers[i].whole),
                     "input %d depends on the batch or on a length", index)) {
            return (dp_integers){0};
        }
        list.at[i] = numbers[i].whole.factor;
    }
    return list;
}

int64_t dp_integer_input(dp_visit *visit, int32_t index, int64_t otherwise) {
    const dp_integers list = dp_list_input(visit, index);
    return dp_optional_input(visit, index) != NULL &&
                   DP_NEED(visit, list.count == 1, "input %d must be one number", index)
               ? list.at[0]
               : otherwise;
}

double dp_real_input(dp_visit *visit, int32_t index, double otherwise) {
    int32_t count = 0;
    const dp_number *numbers = dp_numbers_input(visit, index, DP_REAL, &count);
    return numbers != NULL && DP_NEED(visit, count == 1, "input %d must be one number", index)
               ? numbers[0].real
               : otherwise;
}

dp_dims dp_dims_input(dp_visit *visit, int32_t index) {
    dp_dims dims = {0};
    int32_t count = 0;
    const dp_number *numbers = dp_numbers_input(visit, index, DP_WHOLE, &count);
    if (DP_NEED(visit, count <= DP_MAX_RANK, "more than %d dimensions", DP_MAX_RANK)) {
        for (; dims.rank < count; dims.rank++) {
            dims.sizes[dims.rank] = numbers[dims.rank].whole;
        }
    }
    return dims;
}

int32_t dp_axis(dp_visit *visit, int64_t axis, int32_t rank) {
    return DP_NEED(visit, axis >= -rank && axis < rank,
                   "axis %" PRId64 " of a tensor that has %d dimensions", axis, rank)
               ? (int32_t)(axis < 0 ? axis + rank : axis)
               : 0;
}

uint32_t dp_axes(dp_visit *visit, const dp_integers *axes, int32_t rank) {
    uint32_t set = 0;
    for (int32_t i = 0; i < axes->count; i++) {
        uint32_t bit = 1U << dp_axis(visit, axes->at[i], rank);
        (void)DP_NEED(visit, (set & bit) == 0, "an axis that is named twice");
        set |= bit;
    }
    return set;
}
