/* The pinned memory through which a fast forward's tensors pass; see fast_forward.c. */
#ifndef DP_REPLICA_IO_SLOT_H
#define DP_REPLICA_IO_SLOT_H

#include "runtime/backend/device.h"
#include "runtime/backend/kernels/progress.h"

#define DP_SLOT_INPUT_BYTES 131072
#define DP_SLOT_OUTPUT_BYTES 65536

/* With two, the host fills one while the device works from the other. */
#define DP_MAX_IO_SLOTS 2

/* The bits of a float that the device has yet to write: a NaN that no arithmetic gives. A result
 * that does have them is only slower to deliver. */
#define DP_UNWRITTEN UINT32_C(0xFFD9A7E1)

/* Tensors are packed in the order of their ports, each aligned as a device's memory is. */
typedef struct dp_io_slot {
    _Alignas(256) char inputs[DP_SLOT_INPUT_BYTES]; /* the first input may be there already */
    char outputs[DP_SLOT_OUTPUT_BYTES];
    dp_control control;
    int32_t done_flag;
} dp_io_slot;

/* Whoever runs a replica's fast forwards owns the slots. Starts as zeros. */
typedef struct dp_io_slots {
    dp_io_slot *at;
    int32_t count;
} dp_io_slots;

/* On a thread that is bound to the device. Closing needs a drained replica, and is safe even if
 * opening failed or never ran. */
dp_status dp_io_slots_open(dp_io_slots *slots, const dp_backend *backend, int32_t count);
void dp_io_slots_close(dp_io_slots *slots, const dp_backend *backend);

#endif
