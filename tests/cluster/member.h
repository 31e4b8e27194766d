/* What each process of a test's cluster does alike. */
#ifndef DPAR_TESTS_CLUSTER_MEMBER_H
#define DPAR_TESTS_CLUSTER_MEMBER_H

#include "tests/support/support.h"

/* Joined on first use, and left when the process exits. */
dp_cluster *world(void);
int own_rank(void);
int process_count(void);

/* A handle in `options.cluster`, or in the world: two CPU replicas, or one GPU and NCCL. */
dp_status try_joining(dp_module *module, dp_parallel_options options, dp_parallel **parallel);
rig join(dp_module *module, dp_parallel_options options);

/* A batch in which process r has rows[r] rows, and this process's part of it. */
int64_t total_of(const int64_t *rows);
dp_tensor *own_part(dp_tensor *whole, const int64_t *rows);
batch own_batch(batch whole, const int64_t *rows);

/* A handle on one CPU replica, outside the cluster. */
rig start_alone(dp_module *module);

/* Gives it SGD with momentum and clipping, and a trainer. */
void equip(rig *run, int32_t accumulate);

/* All processes hold the same bits; in the second, close to those of `single`. */
void assert_processes_agree(rig run);
void assert_matches(rig run, rig single);

#endif
