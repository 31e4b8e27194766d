/* What fusion needs to know of max pooling. Its saved memory holds the winners. */
#ifndef DP_LAYERS_POOL2D_H
#define DP_LAYERS_POOL2D_H

#include "runtime/module/op.h"

bool dp_is_max_pool2d(const dp_node *node);
dp_window dp_pool2d_window(const dp_op *op);

#endif
