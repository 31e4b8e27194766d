/* Groups over NCCL. This header needs none of NCCL's. */
#ifndef DP_CUDA_NCCL_GROUP_H
#define DP_CUDA_NCCL_GROUP_H

#include "runtime/backend/group.h"

typedef struct dp_nccl_id {
    char bytes[128];
} dp_nccl_id;

/* Before 2.24, the thread that launches a non-blocking call makes a context on GPU 0. */
#define DP_OLDEST_NCCL 22400

int32_t dp_nccl_version(void);

/* Call it from a thread bound to a listed GPU. */
dp_status dp_nccl_make_id(dp_nccl_id *id);

/* A communicator runs its collectives in order, so urgent ones need a second. */
#define DP_MAX_COMMUNICATORS 2

/* Takes an id for each communicator. Makes no NCCL call: each member does that when it joins. */
dp_status dp_nccl_group_create(const dp_nccl_id *ids, int32_t id_count, int32_t size,
                               int32_t first_rank, bool allow_nvls, dp_group **group);

#endif
