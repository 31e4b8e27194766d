/* What a pool holds. Each entry of the device list is a worker: a thread, a replica and a queue. */
#ifndef DP_POOL_POOL_H
#define DP_POOL_POOL_H

#include "runtime/pool/histogram.h"
#include "runtime/pool/signature.h"
#include "runtime/pool/snapshots.h"
#include "runtime/replica/program.h"
#include "runtime/replica/run_args.h"

#include <pthread.h>

/* Plans are for 1, 2, 4 and so on rows, and last for `max_batch_rows`. */
#define DP_POOL_BATCH_SIZES 13

typedef struct dp_pool_plan {
    dp_extent extent;
    bool bound; /* and warmed up */
    uint64_t last_used;
    dp_time run_time; /* the last, if it can overlap */
    dp_program program;
} dp_pool_plan;

typedef enum dp_request_state {
    DP_REQUEST_QUEUED,
    DP_REQUEST_RUNNING,
    DP_REQUEST_ABANDONED, /* running, but expired or destroyed: the worker disposes of it */
    DP_REQUEST_DONE
} dp_request_state;

typedef struct dp_pool_worker dp_pool_worker;

/* Requests are recycled and freed only with the pool, so a worker may signal one that has gone. */
struct dp_request {
    dp_pool *pool;
    dp_request *next; /* in a queue, a batch or the spares */
    dp_pool_worker *worker;
    dp_request_state state;
    dp_request_options options;
    dp_extent extent;
    dp_time submitted;
    dp_time deadline;
    dp_signal finished;
    uint32_t unfinished;    /* the signal's count until then */
    bool in_place;          /* its inputs go straight to the first rows of its worker's views */
    atomic_bool has_inputs; /* they are there, or in `inputs` */
    bool launched;          /* by its caller, who has left the rest to the worker */
    dp_byte_buffer inputs;
    dp_byte_buffer outputs;
    dp_reply reply;
    dp_error error;
};

/* What the pool's lock guards in a worker. */
typedef struct dp_request_queue {
    dp_request *first;
    dp_request *last;
    int32_t waiting;
    int64_t load;    /* rows, waiting or running */
    uint64_t chosen; /* as the least busy */
    bool lent;       /* to a caller, who has the use of what is otherwise the thread's own */
    dp_request *handed_back; /* running, and what that caller could not finish */
    bool closing;
    dp_error failure;
} dp_request_queue;

struct dp_pool_worker {
    dp_pool *pool;
    pthread_t thread;
    bool started;
    bool stuck;      /* its thread has ended, but its device never finished */
    dp_signal phase; /* raised once when it is ready or has failed to be, and again when it ends */
    dp_signal work;
    dp_request_queue queue;
    dp_pool_stats counts; /* under the lock, as is `latencies` */
    dp_histogram latencies;

    /* The thread's own. */
    dp_replica replica;
    dp_io_slots slots;
    dp_alarm alarm; /* never raised: a worker fails alone */
    dp_pool_plan *plans;
    int32_t plan_count;
    uint64_t clock; /* for their `last_used` */
    /* Pinned memory for a batch: the inputs, then the outputs. I/O slots share all but the first
     * input's, since a fast forward copies the others as it starts and as it finishes. */
    dp_view *views[DP_MAX_IO_SLOTS];
    uint64_t version;
    uint32_t previewed; /* the count of `work` at the last look ahead */
    atomic_bool callback_failed;
};

struct dp_pool {
    _Atomic int32_t users; /* the caller and the servers, who keep the workers running */
    uint32_t generation;
    dp_module *module;
    dp_pool_options options; /* with the defaults filled in, and without the string */
    dp_signature signature;
    dp_time callers_awake; /* how long they wait before they sleep */
    dp_time workers_awake;
    dp_fence *fence;
    dp_pool_worker *workers;
    dp_snapshots snapshots;

    dp_spinlock lock; /* for the queues, the counts, and what follows */
    int64_t holders;  /* one while there are users, and one for each request that is out */
    dp_request *spares;
    int32_t turn; /* the next worker in round robin */
};

static inline int32_t dp_pool_worker_count(const dp_pool *pool) {
    return pool->signature.counts.device_count;
}

static inline void dp_restart_worker_deadline(dp_pool_worker *worker) {
    dp_deadline_restart(&worker->replica.deadline,
                        worker->pool->options.setup_timeout_ms * DP_MILLISECOND);
}

dp_status dp_check_pool(const dp_pool *pool);

/* Puts the worker's device before a failure's message, and passes `status` on. */
dp_status dp_pool_worker_error(const dp_pool_worker *worker, dp_status status);

/* A spare request, or else a new one. It holds the pool's memory until it is disposed of. */
dp_status dp_take_request(dp_pool *pool, dp_request **request);
void dp_request_dispose(dp_request *request);

/* Ends the users' hold, once the workers have stopped. The last holder frees the pool. */
void dp_pool_release(dp_pool *pool);

#endif
