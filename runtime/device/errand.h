/* Doing a little work on a device for a caller whose own thread must stay as it is. CUDA cannot
 * restore "no current device" on a thread, so the work runs on a short-lived one. */
#ifndef DP_DEVICE_ERRAND_H
#define DP_DEVICE_ERRAND_H

#include "runtime/device/discovery.h"

typedef struct dp_errand {
    dp_device device;
    const dp_backend *backend;
    void *stream; /* drained before the errand ends */
    dp_watch watch;
} dp_errand;

typedef dp_status (*dp_errand_function)(const dp_errand *errand, void *context);

dp_status dp_run_errand(dp_device device, dp_errand_function function, void *context);

/* Zeroed memory on `device`, or pinned for it. */
dp_status dp_device_allocate(dp_device device, bool pinned, size_t bytes, void **memory);
void dp_device_release(dp_device device, bool pinned, void *memory);

/* One end is on the host, or both are on one device. */
dp_status dp_device_copy(void *to, dp_device to_device, const void *from, dp_device from_device,
                         size_t bytes);

#endif
