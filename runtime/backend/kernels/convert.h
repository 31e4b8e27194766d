/* Copying arrays with a change of type: how data enters and leaves a plan. */
#ifndef DP_BACKEND_KERNELS_CONVERT_H
#define DP_BACKEND_KERNELS_CONVERT_H

#include "runtime/backend/kernels/progress.h"

#define DP_CONVERT_ITEMS 8

/* Floats become floats, and integers DP_I64. The ends need only their elements' alignment. */
typedef struct dp_conversion {
    const void *from; /* NULL for zeros */
    void *to;
    int64_t count;
    dp_dtype from_type;
    dp_dtype to_type;
    bool add; /* to what is there; floats only */
} dp_conversion;

typedef struct dp_convert_args {
    dp_progress *progress; /* if set, receives `control`, which saves a step a launch */
    dp_control control;
    int32_t item_count;
    dp_conversion items[DP_CONVERT_ITEMS];
} dp_convert_args;

DP_DECLARE_KERNEL(dp_status, convert, dp_convert_args)

#endif
