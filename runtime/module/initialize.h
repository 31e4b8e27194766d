/* A parameter's first values. */
#ifndef DP_MODULE_INITIALIZE_H
#define DP_MODULE_INITIALIZE_H

#include "runtime/module/graph.h"

void dp_initialize(dp_graph_parameter *parameter, const dp_parameter_options *options,
                   uint64_t seed);

#endif
