/* Scatter and gather, as one replica sees them: its rows of the caller's tensors enter the plan's
 * buffers through one conversion kernel, and leave the same way. */
#ifndef DP_REPLICA_TRANSFER_H
#define DP_REPLICA_TRANSFER_H

#include "runtime/replica/program.h"
#include "runtime/replica/run_args.h"

/* The DP_ARENA_STAGING that a run needs. Any thread may ask. */
size_t dp_staging_bytes(const dp_replica *replica, const dp_program *program, const dp_run *run);

/* What a run's entries have taken so far. It starts as zeros. */
typedef struct dp_upload {
    int64_t rows;
    size_t pinned_bytes;
    size_t staged;
    bool reads_host; /* a copy from the caller's host memory may still be under way */
} dp_upload;

/* For a run's program, and then for each of its micro-batches in order. */
dp_status dp_queue_entries(dp_replica *replica, const dp_program *program, const dp_run *run,
                           dp_upload *upload);
dp_status dp_deliver_exits(dp_replica *replica, const dp_program *program, const dp_run *run);

#endif
