/* A replica's place among its peers, and among its own stages. */
#ifndef DP_REPLICA_GROUPS_H
#define DP_REPLICA_GROUPS_H

#include "runtime/replica/replica.h"

dp_status dp_replica_join(dp_replica *replica);
/* Sums a known value over the group, which also makes NCCL connect. */
dp_status dp_replica_test_group(dp_replica *replica, const dp_member *member);
void dp_replica_abort_groups(dp_replica *replica);
void dp_replica_leave_groups(dp_replica *replica);

#endif
