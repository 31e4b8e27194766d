/* The CPU as a device. */
#ifndef DP_CPU_BACKEND_H
#define DP_CPU_BACKEND_H

#include "runtime/backend/device.h"

extern const dp_backend dp_cpu_backend;

void dp_cpu_describe(dp_device_info *info);

/* The threads that CPU replicas may divide: the cores, or OMP_NUM_THREADS if that is fewer. */
int32_t dp_cpu_thread_budget(void);

#endif
