/* Collectives by copies, summed in the members' order. They serve CPU replicas, a repeated GPU, a
 * mixed list, and hosts whose peer copies are broken. */
#ifndef DP_COLLECTIVE_COPY_GROUP_H
#define DP_COLLECTIVE_COPY_GROUP_H

#include "runtime/backend/group.h"

typedef enum dp_copy_path {
    DP_PATH_DIRECT, /* one device: all members are the CPU, or the same GPU */
    DP_PATH_PEER,   /* GPUs with sound peer copies; sums still go through the host */
    DP_PATH_HOST
} dp_copy_path;

/* Only a group made with `sends` may use that method, which takes an event for each pair. */
dp_status dp_copy_group_create(int32_t size, dp_copy_path path, bool sends, dp_group **group);

#endif
