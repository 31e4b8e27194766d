/* All the operators, and what can be told about a node without its inputs. */
#ifndef DP_ONNX_CATALOGUE_H
#define DP_ONNX_CATALOGUE_H

#include "runtime/onnx/operator.h"

bool dp_is_onnx_domain(const char *domain);

/* The node's operator, or NULL after adding all that is in the way. */
const dp_operator *dp_admit_node(const Onnx__NodeProto *node, dp_obstacles *obstacles);

#endif
