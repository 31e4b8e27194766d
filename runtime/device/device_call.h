/* Doing a little work on a device for a caller whose own thread must stay as it is. CUDA cannot
 * restore "no current device" on a thread, so the work runs on a short-lived one. */
#ifndef DP_DEVICE_DEVICE_CALL_H
#define DP_DEVICE_DEVICE_CALL_H

#include "runtime/device/discovery.h"

typedef struct dp_device_call {
    dp_device device;
    const dp_backend *backend;
    void *stream; /* drained before the call ends */
    dp_deadline deadline;
} dp_device_call;

typedef dp_status (*dp_device_function)(const dp_device_call *device_call, void *context);

dp_status dp_call_on_device(dp_device device, dp_device_function function, void *context);

/* Zeroed memory on `device`, or pinned for it. */
dp_status dp_device_allocate(dp_device device, bool pinned, size_t bytes, void **memory);
void dp_device_release(dp_device device, bool pinned, void *memory);

/* One end is on the host, or both are on one device. */
dp_status dp_device_copy(void *to, dp_device to_device, const void *from, dp_device from_device,
                         size_t bytes);

#endif
