/* The names of a graph's tensors: where each is defined, and whether an output depends on it. */
#ifndef DP_ONNX_NAMES_H
#define DP_ONNX_NAMES_H

#include "runtime/onnx/wire.h"

typedef struct dp_name {
    const char *text;
    const Onnx__TensorProto *initializer; /* or NULL */
    int64_t node;                         /* that computes it, or -1 */
    bool is_needed;
    bool is_used; /* perhaps only by a node that is not needed */
} dp_name;

typedef struct dp_names {
    dp_name *entries; /* sorted */
    size_t count;
} dp_names;

/* Refuses a name that is defined twice or never, and a cycle. The caller frees `entries`, also
 * after a failure. */
dp_status dp_index_names(const Onnx__GraphProto *graph, dp_names *names);

/* NULL for the empty name of an operand that is left out. */
dp_name *dp_find_name(const dp_names *names, const char *text);

bool dp_node_is_needed(const dp_names *names, const Onnx__NodeProto *node);

/* For messages: its name or, if it has none, that of its first output. */
const char *dp_node_name(const Onnx__NodeProto *node);

#endif
