/* Strided views, as steps for a composer. Dimensions count from 0. */
#ifndef DP_LAYERS_STRIDED_H
#define DP_LAYERS_STRIDED_H

#include "runtime/layers/composer.h"

dp_value dp_compose_transpose(dp_composer *with, dp_value x, int32_t first, int32_t second);

/* `x` itself, if it has that shape already. */
dp_value dp_compose_expand(dp_composer *with, dp_value x, dp_shape shape);

/* Drops the dimensions in a set of bits, or puts a new one last. All have size 1. */
dp_value dp_compose_squeeze(dp_composer *with, dp_value x, uint32_t dimensions);
dp_value dp_compose_unsqueeze(dp_composer *with, dp_value x);

/* Whether `x` is a view that has moved its source's last dimension to the place before. */
bool dp_is_transposed_view(dp_composer *with, dp_value x);

dp_value dp_compose_stop_gradient(dp_composer *with, dp_value x);

#endif
