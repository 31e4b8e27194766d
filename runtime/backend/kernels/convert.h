/* Copying arrays with a change of type: how data enters and leaves a plan. */
#ifndef DP_BACKEND_KERNELS_CONVERT_H
#define DP_BACKEND_KERNELS_CONVERT_H

#include "runtime/backend/kernels/progress.h"

#define DP_CONVERT_ITEMS 8

/* Floats become floats, integers DP_I64, and DP_U8 either. On the CPU, any type may also stay as it
 * is. The ends need only their elements' alignment. */
typedef struct dp_conversion {
    const void *from; /* NULL for zeros */
    void *to;
    int64_t count;
    dp_dtype from_type;
    dp_dtype to_type;
    bool add; /* to what is there; floats only */
} dp_conversion;

DP_SHARED_MATH int64_t dp_load_integer(const void *array, dp_dtype type, int64_t i) {
    if (type == DP_U8) {
        return ((const uint8_t *)array)[i];
    }
    return type == DP_I32 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

typedef enum dp_done_state {
    DP_DONE_PENDING = 0,
    DP_DONE_GATE_OPEN = 1, /* the items are written, and the last gate let state change */
    DP_DONE_GATE_CLOSED = 2
} dp_done_state;

/* Tells the host that the items are written, which it learns sooner than by asking the stream. */
typedef struct dp_done_flag {
    int32_t *flag; /* a dp_done_state in pinned memory; NULL if none is wanted */
    const dp_progress *progress;
    uint32_t *finished_blocks; /* on the device, and zero between launches */
} dp_done_flag;

static inline dp_done_state dp_read_done_flag(const int32_t *flag) {
    return (dp_done_state)__atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

DP_SHARED_MATH int32_t dp_done_value(const dp_done_flag *done_flag) {
    return done_flag->progress->open ? DP_DONE_GATE_OPEN : DP_DONE_GATE_CLOSED;
}

typedef struct dp_convert_args {
    dp_progress *progress; /* if set, receives `control`, which saves a step a launch */
    dp_control control;
    dp_done_flag done_flag;
    bool recorded; /* in a graph, so it may use a kernel that was not loaded with the replica */
    int32_t item_count;
    dp_conversion items[DP_CONVERT_ITEMS];
} dp_convert_args;

DP_DECLARE_KERNEL(dp_status, convert, dp_convert_args)

#endif
