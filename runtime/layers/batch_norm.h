/* What fusion needs to know of BatchNorm. Its saved memory holds a dp_channel_map for each channel.
 */
#ifndef DP_LAYERS_BATCH_NORM_H
#define DP_LAYERS_BATCH_NORM_H

#include "runtime/module/op.h"

bool dp_is_batch_norm(const dp_node *node);

#endif
