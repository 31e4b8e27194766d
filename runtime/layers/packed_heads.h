/* Finds heads that are views of one packed value, so that a layer can take that value itself. It
 * then needs no copy of them, and writes their gradients side by side with nothing to clear. */
#ifndef DP_LAYERS_PACKED_HEADS_H
#define DP_LAYERS_PACKED_HEADS_H

#include "runtime/layers/composer.h"

/* Where the heads lie among the elements of one position of a row-major input. */
typedef struct dp_head_place {
    int64_t input;
    int64_t first_element;
    int64_t head_stride;
} dp_head_place;

enum { DP_MAX_PACKED = 3 };

/* `values` are [batch, length, heads, head size]. Those that hold each element of one value exactly
 * once become that one input, and any other is an input of its own. Returns the inputs' count. */
int32_t dp_pack_heads(dp_composer *with, const dp_value values[DP_MAX_PACKED],
                      dp_value inputs[DP_MAX_PACKED], dp_head_place places[DP_MAX_PACKED]);

/* The shape of such a value. */
dp_shape dp_heads_shape(dp_composer *with, dp_value value, const char *noun);

#endif
