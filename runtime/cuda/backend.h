/* CUDA devices and NCCL groups. This header needs none of CUDA's. */
#ifndef DP_CUDA_BACKEND_H
#define DP_CUDA_BACKEND_H

#include "runtime/backend/group.h"

extern const dp_backend dp_cuda_backend;

/* These three make no context, so any thread may call them. */
dp_status dp_cuda_describe_system(dp_system_info *info);
dp_status dp_cuda_describe(int32_t index, dp_device_info *info);
dp_status dp_cuda_can_access_peer(int32_t from, int32_t to, int32_t *can);

typedef struct dp_nccl_id {
    char bytes[128];
} dp_nccl_id;

int32_t dp_nccl_version(void);

/* Call it from a thread bound to a listed GPU. */
dp_status dp_nccl_make_id(dp_nccl_id *id);

/* Makes no NCCL call: each member does that when it joins. */
dp_status dp_nccl_group_create(const dp_nccl_id *id, int32_t size, int32_t first_rank,
                               dp_group **group);

#endif
