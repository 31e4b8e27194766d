/* What a replica can know of the whole batch, as steps for a composer. */
#ifndef DP_LAYERS_WHOLE_BATCH_H
#define DP_LAYERS_WHOLE_BATCH_H

#include "runtime/layers/composer.h"

dp_value dp_compose_whole_batch(dp_composer *with, dp_value x);
dp_value dp_compose_row_numbers(dp_composer *with);

#endif
