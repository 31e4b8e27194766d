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

typedef enum dp_receipt_state {
    DP_RECEIPT_PENDING = 0,
    DP_RECEIPT_GATE_OPEN = 1, /* the items are written, and the last gate let state change */
    DP_RECEIPT_GATE_CLOSED = 2
} dp_receipt_state;

/* Tells the host that the items are written, which it learns sooner than by asking the stream. */
typedef struct dp_receipt {
    int32_t *flag; /* a dp_receipt_state in pinned memory; NULL if none is wanted */
    const dp_progress *progress;
    uint32_t *arrivals; /* on the device, and zero between launches */
} dp_receipt;

static inline dp_receipt_state dp_read_receipt(const int32_t *flag) {
    return (dp_receipt_state)__atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

DP_SHARED_MATH int32_t dp_receipt_value(const dp_receipt *receipt) {
    return receipt->progress->open ? DP_RECEIPT_GATE_OPEN : DP_RECEIPT_GATE_CLOSED;
}

typedef struct dp_convert_args {
    dp_progress *progress; /* if set, receives `control`, which saves a step a launch */
    dp_control control;
    dp_receipt receipt;
    bool recorded; /* in a graph, so it may use a kernel that was not loaded with the replica */
    int32_t item_count;
    dp_conversion items[DP_CONVERT_ITEMS];
} dp_convert_args;

DP_DECLARE_KERNEL(dp_status, convert, dp_convert_args)

#endif
