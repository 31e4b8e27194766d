/* A strided copy from integers, to integers, or both. A formula's fp32 would lose large ones. */
#ifndef DP_BACKEND_KERNELS_INTEGER_COPY_H
#define DP_BACKEND_KERNELS_INTEGER_COPY_H

#include "runtime/backend/kernels/elementwise.h"

/* From input 0 to output 0, at least one of which is DP_I64. The formula is not read. */
DP_DECLARE_KERNEL(dp_status, integer_copy, dp_elementwise_args)

/* Towards zero. C leaves the rest undefined, so it is fixed here for every device: a number out of
 * range saturates, and a NaN becomes the lowest integer, which is no valid index. */
DP_SHARED_MATH int64_t dp_truncate(float value) {
    const float limit = 9223372036854775808.0F;
    if (value >= limit) {
        return INT64_MAX;
    }
    return value > -limit ? (int64_t)value : INT64_MIN;
}

#endif
