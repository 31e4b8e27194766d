/* Which devices there are, and which back end serves each. */
#ifndef DP_DEVICE_DISCOVERY_H
#define DP_DEVICE_DISCOVERY_H

#include "runtime/backend/device.h"
#include "runtime/base/shape.h"

/* The device must have passed dp_check_device. */
const dp_backend *dp_backend_of(dp_device device);

/* "cpu", "cuda:1" */
dp_label dp_device_label(dp_device device);

dp_status dp_describe_system(dp_system_info *info);
dp_status dp_describe_device(dp_device device, dp_device_info *info);

/* Refuses a device that is missing, or that this build cannot run. */
dp_status dp_check_device(dp_device device);

/* Fails with DP_ERROR_NO_DEVICE, adding the visible GPUs to this thread's message. */
dp_status dp_no_such_device(void);

#endif
