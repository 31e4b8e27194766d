/* One entry of a device list: its streams, its memory and its place in the groups. Every function
 * here is called on the replica's own thread. */
#ifndef DP_REPLICA_REPLICA_H
#define DP_REPLICA_REPLICA_H

#include "runtime/backend/group.h"
#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/gate.h"
#include "runtime/base/barrier.h"
#include "runtime/base/memory.h"
#include "runtime/device/fence.h"
#include "runtime/module/graph.h"
#include "runtime/replica/io_slot.h"
#include "runtime/replica/trace.h"

#include <dpar/parallel.h>

typedef enum dp_arena {
    DP_ARENA_STATE, /* progress, and the optimizer's tables */
    DP_ARENA_WEIGHTS,
    DP_ARENA_BF16_WEIGHTS,
    DP_ARENA_GRADIENTS,
    DP_ARENA_FIRST_MOMENTS,
    DP_ARENA_SECOND_MOMENTS,
    DP_ARENA_ACTIVATIONS, /* shared by all plans, since only one runs at a time */
    DP_ARENA_STAGING      /* a slot for each step in flight, for tensors that come from elsewhere */
} dp_arena;
#define DP_ARENAS 8

typedef struct dp_block {
    char *data;
    size_t bytes;
} dp_block;

/* Host tensors up to this size skip the copy engines: a kernel reaches them in the pinned state. */
#define DP_PINNED_IO_BYTES 65536

/* What a trial all-reduce sums. */
#define DP_PROBE_FLOATS 64

/* Pinned memory that both the host and the device use. */
typedef struct dp_pinned_state {
    dp_io_slot slots[DP_IO_SLOTS];
    char inputs[DP_STEPS_IN_FLIGHT][DP_PINNED_IO_BYTES];
    char outputs[DP_PINNED_IO_BYTES];
    dp_progress progress; /* as of the last dp_replica_read_progress */
    _Atomic int32_t halt;
    int32_t done_flag;
} dp_pinned_state;

/* How a stage's replicas take turns in a plan's first run; see program.h. */
typedef struct dp_warm_up {
    dp_barrier *barrier;  /* NULL where collectives never spin on a device */
    dp_lock *launch_lock; /* NULL with one stage */
} dp_warm_up;

struct dp_replica {
    /* The owner sets these before dp_replica_open. */
    const dp_module *module;
    int32_t index; /* in the device list, and among the fence's timelines and the alarm's flags */
    int32_t stage;
    dp_precision precision;
    bool eager;
    bool overlaps_runs; /* fast forwards use every I/O slot, not only the first */
    dp_queue queue;     /* its device, and for the CPU its threads */
    dp_deadline deadline;
    dp_alarm *alarm;
    dp_fence *fence;

    /* And these before dp_replica_join. A member's group is NULL if it would be alone in it. */
    dp_member peers;  /* the same stage of every replica */
    dp_member stages; /* every stage of this replica */
    dp_warm_up warm_up;
    const dp_replica *siblings[DP_UPDATE_COPIES]; /* the peers, if they share an address space */

    const dp_backend *backend;
    void *collective_stream;
    void *transfer_stream;
    void *handover; /* an event, for one stream to follow another */
    int64_t queued; /* the last run's ticket */
    dp_block arenas[DP_ARENAS];
    dp_pinned_state *pinned;
    dp_update_policy policy;

    /* In DP_ARENA_STATE. */
    dp_progress *progress;
    dp_parameter_settings *settings;
    int64_t *steps;
    dp_update_factors *factors;
    float *probe;
    uint32_t *finished_blocks; /* for done flags */

    dp_device_usage usage;
    dp_trace trace;
};

static inline dp_device dp_replica_device(const dp_replica *replica) {
    return replica->queue.device;
}

static inline float *dp_replica_floats(const dp_replica *replica, dp_arena arena) {
    return (float *)replica->arenas[arena].data;
}

static inline const dp_stage_layout *dp_replica_layout(const dp_replica *replica) {
    return &replica->module->layouts[replica->stage];
}

/* replica.c. Closing is safe however far opening and joining got, once every replica has drained.
 */
dp_status dp_replica_open(dp_replica *replica);
void dp_replica_close(dp_replica *replica);

/* Waits for the run with this ticket, or for everything. */
dp_status dp_replica_await(dp_replica *replica, int64_t ticket);
dp_status dp_replica_drain(dp_replica *replica);

/* Notes which runs have finished, without waiting. `busy` says whether any has not. */
dp_status dp_replica_poll(dp_replica *replica, bool *busy);

/* groups.c */
dp_status dp_replica_join(dp_replica *replica);
/* Sums a known value over the group, which also makes NCCL connect. */
dp_status dp_replica_test_group(dp_replica *replica, const dp_member *member);
void dp_replica_abort_groups(dp_replica *replica);
void dp_replica_leave_groups(dp_replica *replica);

/* memory.c. A block is zeroed when it grows. Growing and releasing need a drained replica. */
dp_status dp_replica_reserve(dp_replica *replica, dp_block *block, size_t bytes);
void dp_replica_release(dp_replica *replica, dp_block *block);
dp_status dp_replica_reserve_gradients(dp_replica *replica);

/* Copies from and to the host, after all queued work. Complete on return. */
dp_status dp_replica_write(dp_replica *replica, void *to, const void *from, size_t bytes);
dp_status dp_replica_read(dp_replica *replica, void *to, const void *from, size_t bytes);

/* Copies in the stage's parameters whose host values are newer than `version`. */
dp_status dp_replica_load_weights(dp_replica *replica, uint64_t version);

/* Refreshes the bf16 copy of a range of the weights, if there is one. */
dp_status dp_replica_round_weights(dp_replica *replica, int64_t offset, int64_t count);

/* Drains, and copies the progress into the pinned state. */
dp_status dp_replica_read_progress(dp_replica *replica);

/* Forgets a fault, which lets the gate open again, and reads the progress. */
dp_status dp_replica_clear_faults(dp_replica *replica);

/* Marks `flag`, which is in pinned memory, as pending, for a conversion on the main stream. */
dp_done_flag dp_replica_done_flag(const dp_replica *replica, int32_t *flag);

/* Gives a new optimizer zeroed state, or with NULL releases it. */
dp_status dp_replica_set_optimizer(dp_replica *replica, const dp_update_policy *policy);

#endif
