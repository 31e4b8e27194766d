/* One entry of a device list: its streams, its memory and its place in the groups. Every function
 * in this folder is called on the replica's own thread. */
#ifndef DP_REPLICA_REPLICA_H
#define DP_REPLICA_REPLICA_H

#include "runtime/backend/group.h"
#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/gate.h"
#include "runtime/base/barrier.h"
#include "runtime/base/memory.h"
#include "runtime/device/fence.h"
#include "runtime/module/arena_map.h"
#include "runtime/module/graph.h"
#include "runtime/optim/policy.h"
#include "runtime/plan/request.h"
#include "runtime/replica/spans.h"
#include "runtime/replica/stage_order.h"

#include <dpar/parallel.h>

typedef enum dp_arena {
    DP_ARENA_STATE, /* progress, and the optimizer's tables */
    DP_ARENA_WEIGHTS,
    DP_ARENA_BF16_WEIGHTS,
    DP_ARENA_GRADIENTS, /* these five hold only the parameters in their maps */
    DP_ARENA_FIRST_MOMENTS,
    DP_ARENA_SECOND_MOMENTS,
    DP_ARENA_MASTERS,
    DP_ARENA_AVERAGES,
    DP_ARENA_ROW_MAJOR_WEIGHTS, /* for dp_worker_parameter, of those that are stored otherwise */
    DP_ARENA_BF16_BUCKET,       /* one of gradients at a time, or all the new weights */
    DP_ARENA_ACTIVATIONS,       /* shared by all plans, since only one runs at a time */
    DP_ARENA_STAGING /* a slot for each step in flight, for tensors that come from elsewhere */
} dp_arena;
#define DP_ARENAS 12

/* An optimizer's; see DP_STATE_ARENAS. */
static inline dp_arena dp_state_arena(int32_t index) {
    return (dp_arena)(DP_ARENA_FIRST_MOMENTS + index);
}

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
    _Alignas(DP_ALIGNMENT) char inputs[DP_STEPS_IN_FLIGHT][DP_PINNED_IO_BYTES];
    char outputs[DP_PINNED_IO_BYTES];
    dp_progress progress; /* as of the last dp_replica_read_progress */
    _Atomic int32_t halt;
    _Atomic int32_t unconfirmed; /* set by the device; see confirm.h */
} dp_pinned_state;

typedef struct dp_device_counters {
    uint64_t confirmations;
    uint32_t finished_blocks; /* for done flags */
    uint32_t tiles;           /* see dp_queue */
} dp_device_counters;

/* How a stage's replicas take turns in a plan's first run; see run.h. */
typedef struct dp_warm_up {
    dp_barrier *barrier;   /* NULL where collectives never spin on a device */
    dp_lock *launch_lock;  /* NULL with one stage */
    dp_stage_order *order; /* likewise, and for all but the process's first replica */
} dp_warm_up;

typedef struct dp_replica dp_replica;

struct dp_replica {
    /* The owner sets these before dp_replica_open. */
    const dp_module *module;
    int32_t index; /* in the device list, and among the fence's timelines and the alarm's flags */
    int32_t stage;
    dp_precision precision;
    bool eager;
    bool bf16_gradients;
    bool local_batch_norm;
    dp_queue queue; /* its device, and for the CPU its threads */
    dp_deadline deadline;
    dp_alarm *alarm;
    dp_fence *fence;

    /* And these before dp_replica_join. A member's group is NULL if it would be alone in it. */
    dp_member peers;  /* the same stage of every replica */
    dp_member stages; /* every stage of this replica */
    dp_warm_up warm_up;
    bool confirms;                                /* NCCL joins it to other processes */
    const dp_replica *siblings[DP_UPDATE_COPIES]; /* the peers, if all are on one device */

    const dp_backend *backend;
    void *collective_stream;
    void *transfer_stream;
    void *handover; /* an event, for one stream to follow another */
    int64_t queued; /* the last run's ticket */
    dp_block arenas[DP_ARENAS];
    dp_arena_map maps[DP_ARENAS];
    dp_pinned_state *pinned;
    dp_update_policy policy;
    dp_sharding sharding;
    dp_block next_moments[DP_AVERAGE_STATE]; /* see dp_replica_prepare_shards */
    dp_arena_map next_maps[DP_AVERAGE_STATE];
    const void *gathering_for; /* the loss of the step whose gather may be under way, or NULL */
    uint64_t widened_hash;     /* of that step's plan */
    void *gathered[DP_GATHER_PARTS]; /* an event for each part of it */
    bool uses_average;               /* the weights and their averages have changed places */

    /* In DP_ARENA_STATE. */
    dp_progress *progress;
    dp_parameter_settings *settings;
    int64_t *steps;
    dp_update_factors *factors;
    float *probe;
    dp_device_counters *counters;

    struct dp_captured_step *captured_steps; /* a list; see captured_step.h */

    dp_device_usage usage;
    dp_trace trace;
};

static inline dp_device dp_replica_device(const dp_replica *replica) {
    return replica->queue.device;
}

static inline dp_timeline *dp_replica_timeline(const dp_replica *replica) {
    return &replica->fence->timelines[replica->index];
}

static inline float *dp_replica_floats(const dp_replica *replica, dp_arena arena) {
    return (float *)replica->arenas[arena].data;
}

static inline const dp_stage_layout *dp_replica_layout(const dp_replica *replica) {
    return &replica->module->layouts[replica->stage];
}

/* The replica's place among its peers, for what the compute stream runs itself. */
static inline dp_member dp_urgent_member(const dp_replica *replica) {
    dp_member member = replica->peers;
    member.queue = replica->queue;
    member.urgent = true;
    return member;
}

/* A sharded update confirms its gather in any group: a replica that was halted just before its gate
 * has sent no new weights, though the others' gates may have opened. */
static inline bool dp_replica_may_confirm(const dp_replica *replica) {
    return replica->confirms || dp_is_sharded(&replica->sharding);
}

/* Fails if the device has found that a collective was cut short. */
dp_status dp_replica_check_confirmed(const dp_replica *replica);

/* Waits for the run with this ticket, or for everything. */
dp_status dp_replica_await(dp_replica *replica, int64_t ticket);
dp_status dp_replica_drain(dp_replica *replica);

/* For any thread: waits until the queued steps have left the weights and the optimizer's state. */
dp_status dp_await_weights(const dp_replica *replica, const dp_deadline *deadline);

/* Notes which runs have finished, without waiting. `busy` says whether any has not. */
dp_status dp_replica_poll(dp_replica *replica, bool *busy);

#endif
