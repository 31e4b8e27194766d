/* dp_positions, as a step for a composer. */
#ifndef DP_LAYERS_CONSTANT_H
#define DP_LAYERS_CONSTANT_H

#include "runtime/layers/composer.h"

dp_value dp_compose_positions(dp_composer *with, int64_t count);

#endif
