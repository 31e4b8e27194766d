/* A node's attributes, and the inputs that must be known at import. */
#ifndef DP_ONNX_ATTRIBUTES_H
#define DP_ONNX_ATTRIBUTES_H

#include "runtime/onnx/visit.h"

typedef struct dp_integers {
    int32_t count;
    int64_t at[DP_MAX_KNOWN];
} dp_integers;

/* NULL if the node lacks it. */
const Onnx__AttributeProto *dp_attribute(const Onnx__NodeProto *node, const char *name);

int64_t dp_integer_attribute(const Onnx__NodeProto *node, const char *name, int64_t otherwise);
double dp_real_attribute(const Onnx__NodeProto *node, const char *name, double otherwise);
bool dp_attribute_is(const Onnx__NodeProto *node, const char *name, const char *text);

/* Each is empty if the node lacks it. */
dp_integers dp_list_attribute(dp_visit *visit, const char *name);
dp_integers dp_list_input(dp_visit *visit, int32_t index);

/* The numbers of an input, which may be sizes that vary. NULL, with no failure, if it is left out.
 */
const dp_number *dp_numbers_input(dp_visit *visit, int32_t index, dp_element element,
                                  int32_t *count);
double dp_real_input(dp_visit *visit, int32_t index, double otherwise);
int64_t dp_integer_input(dp_visit *visit, int32_t index, int64_t otherwise);

/* A list of sizes as a shape, unchecked. */
dp_dims dp_dims_input(dp_visit *visit, int32_t index);

/* Counted from the start; a bit for each. */
int32_t dp_axis(dp_visit *visit, int64_t axis, int32_t rank);
uint32_t dp_axes(dp_visit *visit, const dp_integers *axes, int32_t rank);

static inline uint32_t dp_axes_from(int32_t first, int32_t rank) {
    return first >= 0 && first < rank ? (1U << rank) - (1U << first) : 0;
}

#endif
