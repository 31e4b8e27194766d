/* A handle's workers, one for each listed device, and the jobs that the caller's thread gives them.
 * A worker that fails for good raises the alarm: every wait on the other threads then ends, and
 * each aborts its own communicator. */
#ifndef DP_PARALLEL_WORKERS_H
#define DP_PARALLEL_WORKERS_H

#include "runtime/base/worker_threads.h"
#include "runtime/parallel/config.h"
#include "runtime/parallel/topology.h"
#include "runtime/replica/io_slot.h"
#include "runtime/replica/replica.h"

#include <dpar/primitives.h>
#include <stddef.h>

typedef struct dp_workers dp_workers;

struct dp_worker {
    dp_workers *all;
    dp_replica replica;
    dp_io_slots slots;
    dp_error error;       /* of the last job */
    atomic_bool at_fault; /* its device was the first to fail, or it outstayed a deadline */
    dp_lock idle_lock;    /* between jobs, held by whichever thread uses the replica */
};

/* Room for a pointer for each device, and a little more. */
#define DP_JOB_ARGUMENT_BYTES ((DP_MAX_DEVICES + 4) * sizeof(void *))

typedef enum dp_job_kind {
    DP_JOB_STEP,
    DP_JOB_ORDERED, /* a step that holds the process's GPU order; see process.h */
    DP_JOB_SETUP    /* likewise, and under the longer deadline */
} dp_job_kind;

/* After a timeout a job may outlive its call. So the workers get a copy of `arguments`, which must
 * not itself point into the caller's stack. */
typedef struct dp_job {
    dp_status (*function)(dp_worker *worker, const void *arguments);
    dp_job_kind kind;
    const void *arguments;
    size_t bytes;
    bool overlaps_gather; /* any other job first waits for it; see overlapped_gather.h */
} dp_job;

#define DP_JOB(function, kind) ((dp_job){(function), (kind), NULL, 0, false})

/* `value` is a variable of the type that `function` expects. One too large does not compile. */
#define DP_JOB_WITH(function, kind, value)                                                         \
    ((dp_job){(function), (kind), &(value),                                                        \
              sizeof(char[sizeof(value) <= DP_JOB_ARGUMENT_BYTES ? (int)sizeof(value) : -1]),      \
              false})

/* Something that its owner has given up while a stuck worker might still read it. */
typedef struct dp_deferred {
    void (*release)(void *object);
    void *object;
    struct dp_deferred *next;
} dp_deferred;

struct dp_workers {
    const dp_config *config;
    const dp_topology *topology;
    dp_worker *at;
    dp_worker_threads *threads;
    dp_fence *fence;
    dp_deferred *deferred;
    dp_time stragglers_due; /* 0 until a worker is found late */
    bool failure_reported;
    dp_alarm alarm;

    dp_job job; /* the last, whose arguments are the copy below */
    _Alignas(max_align_t) char arguments[DP_JOB_ARGUMENT_BYTES];
};

/* Starts the threads. The replicas are left for a job to open. */
dp_status dp_workers_start(dp_workers *workers);

/* No job may be running. Safe however far starting got. */
void dp_workers_destroy(dp_workers *workers);

/* Has dp_workers_destroy release it. */
void dp_workers_defer(dp_workers *workers, dp_deferred *deferred);

/* Runs the job on every worker. Returns the handle's failure if it has one, else the first
 * worker's. */
dp_status dp_dispatch(dp_workers *workers, dp_job job);

/* The same for a handle that may have failed, but has no worker still busy. False if one is busy
 * afterwards. */
bool dp_dispatch_regardless(dp_workers *workers, dp_job job);

/* Gives workers that were late for the last job a few seconds more, over all calls. False if one
 * is still busy. */
bool dp_await_stragglers(dp_workers *workers);

/* Waits for all queued work. The first is the job, and passes over a replica that never opened. */
dp_status dp_drain_worker(dp_worker *worker, const void *arguments);
dp_status dp_drain(dp_workers *workers);

/* DP_OK, or the failure that ended the handle. */
dp_status dp_check_usable(dp_workers *workers);

/* Ends the handle, for a failure that the current call is about to return. */
void dp_workers_fail(dp_workers *workers, dp_status status);

dp_label dp_worker_label(const dp_worker *worker);

static inline dp_worker *dp_worker_at(const dp_workers *workers, int32_t replica, int32_t stage) {
    return &workers->at[replica * workers->config->module->stage_count + stage];
}

static inline int32_t dp_replica_of(const dp_worker *worker) {
    return worker->replica.index / worker->replica.module->stage_count;
}

#endif
