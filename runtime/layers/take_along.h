/* dp_take_along, as a step for a composer. */
#ifndef DP_LAYERS_TAKE_ALONG_H
#define DP_LAYERS_TAKE_ALONG_H

#include "runtime/layers/composer.h"

dp_value dp_compose_take_along(dp_composer *with, dp_value x, dp_value indices, int32_t dimension);

#endif
