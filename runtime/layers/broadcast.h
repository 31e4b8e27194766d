/* For layers of two inputs, one of which may be repeated to fit the other. */
#ifndef DP_LAYERS_BROADCAST_H
#define DP_LAYERS_BROADCAST_H

#include "runtime/backend/kernels/convert.h"
#include "runtime/module/builder.h"

/* The input that is repeated; the second if the shapes are equal. */
static inline int32_t dp_repeated_input(const dp_op *op) {
    return op->inputs[0].shape.rank < op->inputs[1].shape.rank ? 0 : 1;
}

dp_status dp_describe_broadcast(dp_op *op);

/* What dp_sum_repeats needs at the start of the scratch; 0 if backward has nothing to sum. */
size_t dp_sum_repeats_scratch(const dp_op *op);

/* `gradient` reads an array as large as the output. This sums the array's repeats in fp32, and
 * makes `gradient` read the sums. */
dp_status dp_sum_repeats(const dp_op *op, dp_conversion *gradient);

#endif
