/* dp_constant and dp_positions, as steps for a composer. */
#ifndef DP_LAYERS_CONSTANT_H
#define DP_LAYERS_CONSTANT_H

#include "runtime/layers/composer.h"

dp_value dp_compose_constant(dp_composer *with, dp_shape shape, const float *values, int64_t count);
dp_value dp_compose_positions(dp_composer *with, int64_t count);

#endif
