/* What a parallel handle holds, and how the caller's thread drives its workers. Unless noted, a
 * function here needs the module's lock. A job reads only what the handle holds, never the caller's
 * stack, because after a timeout it may outlive the call. */
#ifndef DP_PARALLEL_HANDLE_H
#define DP_PARALLEL_HANDLE_H

#include "runtime/base/worker_threads.h"
#include "runtime/cuda/backend.h"
#include "runtime/device/list.h"
#include "runtime/device/tensor.h"
#include "runtime/module/module.h"
#include "runtime/parallel/cache.h"
#include "runtime/parallel/call.h"
#include "runtime/parallel/topology.h"
#include "runtime/replica/bind.h"
#include "runtime/replica/groups.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/run.h"
#include "runtime/replica/setup.h"
#include "runtime/replica/trace.h"
#include "runtime/replica/transfer.h"

#include <dpar/primitives.h>

struct dp_worker {
    dp_parallel *parallel;
    dp_replica replica;
    dp_io_slots slots;
    dp_run run;
    dp_error error; /* of the last job */
};

typedef dp_status (*dp_job)(dp_worker *worker);

typedef enum dp_job_kind {
    DP_JOB_STEP,
    DP_JOB_ORDERED, /* a step that holds the process's GPU order; see process.h */
    DP_JOB_SETUP    /* likewise, and under the longer deadline */
} dp_job_kind;

typedef enum dp_gradient_state {
    DP_GRADIENTS_NONE,
    DP_GRADIENTS_GATHERED,     /* reduced sums, from dp_backward or dp_set_gradient */
    DP_GRADIENTS_ACCUMULATING, /* each replica's own sums, from a trainer's steps */
    DP_GRADIENTS_USED,         /* by an update, and still there */
    DP_GRADIENTS_CONSUMED      /* by an update that did not keep them */
} dp_gradient_state;

/* What the caller's thread hands to a job. */
typedef struct dp_job_arguments {
    dp_cached_plan *plan;
    dp_update_policy policy;
    dp_worker_function function;
    void *user;
    void *data[DP_MAX_DEVICES];
    size_t bytes;
    int32_t index;
    bool flag;
} dp_job_arguments;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by their job.
struct dp_parallel {
    _Atomic int32_t references;
    dp_module *module;
    dp_parallel_options options; /* with the defaults filled in, and without the strings */
    dp_device_list devices;
    dp_device output_device;
    int32_t worker_count;
    int32_t replica_count;
    double shares[DP_MAX_DEVICES]; /* of each replica */
    bool has_cpu;
    bool has_gpu;
    bool peers_sound;
    char notice[256];

    dp_topology topology;
    dp_collective collective;
    dp_group *stage_groups[DP_MAX_STAGES];    /* each over one stage's replicas */
    dp_group *replica_groups[DP_MAX_DEVICES]; /* each over one replica's stages */
    dp_nccl_id nccl_id;
    dp_barrier barriers[DP_MAX_STAGES];
    dp_lock launch_lock;

    dp_worker *workers;
    dp_worker_threads *threads;
    dp_job job;
    dp_job_kind job_kind;
    dp_job_arguments arguments;
    dp_alarm alarm;
    bool failure_reported;
    dp_time stragglers_due; /* 0 until a worker is found late */
    dp_fence *fence;

    dp_plan_cache cache;
    dp_call call;
    dp_mode mode;
    uint64_t version; /* of the weights that the replicas hold */
    int64_t tickets;
    int64_t steps;
    bool change_is_gated; /* the one that made `version` */
    bool unchecked;       /* the pinned states' progress is behind the queued work */

    /* The forward that dp_backward would follow. */
    dp_cached_plan *pending;
    dp_control pending_control;
    uint64_t pending_version;

    dp_gradient_state gradients;
    int64_t gathered_step;  /* the last that added to them */
    int64_t gathered_count; /* the steps or backward passes in them */
    bool *reached;          /* for each parameter: it has a gradient */
    bool *marks;            /* for each value: scratch for dp_mark_reached */
    dp_parameter_settings *settings;
    bool settings_changed;
    struct dp_trainer *accumulator; /* whose steps are accumulating */
    struct dp_trainer *abandoned;   /* destroyed while a stuck worker might read them */
};

/* dispatch.c */
dp_status dp_start_workers(dp_parallel *parallel);
/* Runs the job on every worker. Returns the handle's failure if it has one, else the first
 * worker's. */
dp_status dp_dispatch(dp_parallel *parallel, dp_job job, dp_job_kind kind);
/* The same for a handle that may have failed. False if some worker is still busy afterwards. */
bool dp_dispatch_regardless(dp_parallel *parallel, dp_job job, dp_job_kind kind);
/* Gives workers that were late for the last job a few seconds more, over all calls. False if one
 * is still busy. */
bool dp_await_stragglers(dp_parallel *parallel);
dp_status dp_check_usable(dp_parallel *parallel);
dp_label dp_worker_label(const dp_worker *worker);
dp_time dp_step_timeout(const dp_parallel *parallel);

/* These two start and end a public call: the first takes the lock, unless the handle has failed. */
dp_status dp_parallel_enter(dp_parallel *parallel);
dp_status dp_parallel_leave(dp_parallel *parallel, dp_status status);

/* connect.c: checks peer copies, chooses the collective, and has the workers join their groups. */
dp_status dp_check_peers(dp_parallel *parallel);
dp_status dp_connect(dp_parallel *parallel);

/* sync.c. The first is a job, and passes over a replica that never opened. */
dp_status dp_drain_worker(dp_worker *worker);
dp_status dp_drain(dp_parallel *parallel);
/* Drains, and reports and clears a fault that a device found. */
dp_status dp_sync_and_report(dp_parallel *parallel);
/* The same, once the pinned states are current. A callback's fault is reported as `callback` says,
 * or as DP_OK if that is NULL. */
dp_status dp_report_faults(dp_parallel *parallel, const dp_error *callback);
/* After a run that ended in DP_ERROR_CALLBACK. An earlier step's fault has the first claim. */
dp_status dp_recover_from_callback(dp_parallel *parallel);

/* weights.c */
dp_status dp_replicate_weights(dp_parallel *parallel);
/* Notes that queued work changes the weights, so that this handle holds the newest. `gated`
 * says that it does so only if the gate opens. */
void dp_note_weights_changed(dp_parallel *parallel, bool gated);
/* Gives every replica in the cluster the weights of `process`. All processes call it together. */
dp_status dp_adopt_weights(dp_parallel *parallel, int32_t process);
/* Queues a copy of the first replica's weights, as the queued work will leave them, to memory on
 * its device. `done flag` is pinned; see dp_done_flag. The module must have one stage. */
dp_status dp_export_weights(dp_parallel *parallel, float *weights, int32_t *done_flag);
/* Reads a parameter's slice of one replica's arena. The replica must have drained. */
dp_status dp_read_slice(dp_parallel *parallel, int32_t replica, dp_arena arena, int32_t parameter,
                        float *values);
dp_status dp_check_replica(const dp_parallel *parallel, int32_t replica);

/* gradients.c: readies the state for more gradients. True if they start a new gathering. */
bool dp_begin_gathering(dp_parallel *parallel);

/* The steps or backward passes whose gradients await an update. */
int64_t dp_gathered_count(const dp_parallel *parallel);
dp_status dp_refuse_while_accumulating(const dp_parallel *parallel);

/* trainer.c. The workers must have ended. */
void dp_free_abandoned_trainers(dp_parallel *parallel);

/* parallel.c. It needs no lock, and dp_parallel_destroy undoes it. */
dp_parallel *dp_parallel_retain(dp_parallel *parallel);

static inline dp_worker *dp_worker_at(const dp_parallel *parallel, int32_t replica, int32_t stage) {
    return &parallel->workers[replica * parallel->module->stage_count + stage];
}

/* The worker's part of the plan that its job was handed. */
static inline dp_program *dp_job_program(const dp_worker *worker) {
    return &worker->parallel->arguments.plan->programs[worker->replica.index];
}

static inline int32_t dp_replica_of(const dp_worker *worker) {
    return worker->replica.index / worker->parallel->module->stage_count;
}

#endif
