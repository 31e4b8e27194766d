/* A reduction, as a step for a composer. */
#ifndef DP_LAYERS_REDUCE_H
#define DP_LAYERS_REDUCE_H

#include "runtime/layers/composer.h"

/* Over the dimensions in a set of bits, which keep a size of 1. */
dp_value dp_compose_reduction(dp_composer *with, dp_reduction function, dp_value x,
                              uint32_t dimensions);

#endif
