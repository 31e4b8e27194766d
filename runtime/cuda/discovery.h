/* Which GPUs there are. This header needs none of CUDA's. */
#ifndef DP_CUDA_DISCOVERY_H
#define DP_CUDA_DISCOVERY_H

#include <dpar/device.h>

/* These three make no context, so any thread may call them. */
dp_status dp_cuda_describe_system(dp_system_info *info);
dp_status dp_cuda_describe(int32_t index, dp_device_info *info);
dp_status dp_cuda_can_access_peer(int32_t from, int32_t to, int32_t *can);

#endif
