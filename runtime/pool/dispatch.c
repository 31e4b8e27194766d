#include "runtime/pool/dispatch.h"

#include "runtime/pool/plans.h"
#include "runtime/pool/queue.h"
#include "runtime/replica/fast_forward.h"

/* About what it takes to gather a batch and get it to a GPU. The next batch is taken this long
 * before the device is due to finish, and no sooner, so that it can go on filling. */
#define LEAD (12 * DP_MICROSECOND)

static void conclude(dp_pool_worker *worker, dp_request *requests, dp_status status) {
    (void)dp_pool_worker_error(worker, status);
    for (dp_request *request = requests; request != NULL; request = request->next) {
        dp_error_keep(&request->error, status);
    }
    /* First, so that a caller who tries again is sent elsewhere. */
    if (dp_status_is_fatal(status) && worker->queue.failure.status == DP_OK) {
        dp_retire_pool_worker(worker, status);
    }
    dp_finish_requests(worker, requests);
}

static dp_request *drop_expired(dp_pool_worker *worker, dp_request *requests) {
    dp_time now = dp_now();
    for (dp_request **link = &requests; *link != NULL;) {
        dp_request *request = *link;
        if (request->deadline > now) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        request->next = NULL;
        conclude(worker, request, dp_deadline_error(request, false));
    }
    return requests;
}

/* True if the worker is out of service, and the requests have been told why. */
static bool refuse_if_retired(dp_pool_worker *worker, dp_request *requests) {
    if (worker->queue.failure.status == DP_OK) {
        return false;
    }
    for (dp_request *request = requests; request != NULL; request = request->next) {
        request->error = worker->queue.failure;
    }
    dp_finish_requests(worker, requests);
    return true;
}

static dp_status update_weights(dp_pool_worker *worker) {
    dp_pool *pool = worker->pool;
    uint64_t before = worker->version;
    DP_TRY(dp_snapshots_load(&pool->snapshots, &worker->replica, &worker->version));
    if (worker->version != before) {
        dp_spinlock_acquire(&pool->lock);
        worker->counts.weight_loads++;
        dp_spinlock_release(&pool->lock);
    }
    return DP_OK;
}

static dp_status plan_and_compute(dp_pool_batch batch) {
    DP_TRY(dp_plan_batch(&batch));
    return dp_compute_batch(&batch);
}

/* So that only the request at fault fails. One whose rows are in place is the first. */
static void serve_singly(dp_pool_worker *worker, dp_request *requests) {
    while (requests != NULL) {
        dp_request *request = requests;
        requests = request->next;
        request->next = NULL;
        if (!refuse_if_retired(worker, request)) {
            const dp_pool_batch alone = dp_form_batch(worker, request, 0);
            dp_restart_worker_deadline(worker);
            conclude(worker, request, plan_and_compute(alone));
        }
    }
}

static void serve_and_wait(const dp_pool_batch *batch) {
    dp_status status = plan_and_compute(*batch);
    if (status != DP_OK && !dp_status_is_fatal(status) && batch->requests->next != NULL) {
        serve_singly(batch->worker, batch->requests);
    } else {
        conclude(batch->worker, batch->requests, status);
    }
}

/* False if that fails, and the requests have been told. */
static bool launch(const dp_pool_batch *batch) {
    dp_status status = dp_launch_batch(batch);
    if (status != DP_OK) {
        conclude(batch->worker, batch->requests, status);
    }
    return status == DP_OK;
}

/* Takes the requests to follow a batch in flight. NULL if it finishes before there are any. */
static dp_request *take_next_requests(const dp_pool_batch *ahead, dp_time began) {
    dp_pool_worker *worker = ahead->worker;
    dp_time due = began + ahead->plan->run_time - LEAD;
    uint32_t seen = dp_signal_count(&worker->work) - 1;
    for (dp_time now = began; now - began < DP_FAST_FORWARD_SPIN && !dp_batch_is_done(ahead);
         now = dp_now()) {
        uint32_t count = dp_signal_count(&worker->work);
        if (now < due) {
            dp_preview_queue(worker);
        } else if (count != seen) {
            seen = count;
            dp_request *requests = drop_expired(worker, dp_take_batch(worker, &(bool){false}));
            if (requests != NULL) {
                return requests;
            }
        }
    }
    return NULL;
}

/* Keeps the device busy by launching each batch before the one ahead of it has finished. Returns
 * the requests, if any, that were taken but cannot run that way. */
static dp_request *serve_overlapped(dp_pool_batch ahead) {
    dp_pool_worker *worker = ahead.worker;
    for (;;) {
        dp_time began = dp_now();
        const dp_pool_batch next = dp_form_batch(worker, take_next_requests(&ahead, began),
                                                 (ahead.slot + 1) % DP_MAX_IO_SLOTS);
        bool overlaps = next.requests != NULL && dp_batch_can_overlap(&next) &&
                        dp_snapshots_is_current(&worker->pool->snapshots, worker->version);
        bool launched = overlaps && launch(&next);
        dp_status status = dp_finish_batch(&ahead);
        ahead.plan->run_time = dp_now() - began;
        conclude(worker, ahead.requests, status);
        if (!launched) {
            return overlaps ? NULL : next.requests;
        }
        if (status == DP_OK) {
            dp_restart_worker_deadline(worker);
        }
        ahead = next;
    }
}

/* Returns the requests to serve next, if it has taken any. */
static dp_request *serve_batch(dp_pool_worker *worker, dp_request *requests) {
    if (requests == NULL || refuse_if_retired(worker, requests)) {
        return NULL;
    }
    const dp_pool_batch batch = dp_form_batch(worker, requests, 0);
    dp_restart_worker_deadline(worker);
    dp_status status = update_weights(worker);
    if (status != DP_OK) {
        conclude(worker, requests, status);
    } else if (!dp_batch_can_overlap(&batch)) {
        serve_and_wait(&batch);
    } else if (launch(&batch)) {
        return serve_overlapped(batch);
    }
    return NULL;
}

void dp_serve_requests(dp_pool_worker *worker, dp_request *requests) {
    if (requests->launched) {
        dp_restart_worker_deadline(worker);
        requests = serve_overlapped(dp_form_batch(worker, requests, 0));
    }
    while (requests != NULL) {
        requests = serve_batch(worker, drop_expired(worker, requests));
    }
}

static dp_status launch_as_caller(const dp_pool_batch *batch) {
    const dp_replica *replica = &batch->worker->replica;
    DP_TRY(replica->backend->push_context(dp_replica_device(replica)));
    dp_status status = dp_launch_batch(batch);
    replica->backend->pop_context();
    return status;
}

/* False if the worker's thread must go on with the batch. */
static bool try_as_caller(const dp_pool_batch *batch) {
    dp_pool_worker *worker = batch->worker;
    if (!dp_batch_can_overlap(batch) ||
        !dp_snapshots_is_current(&worker->pool->snapshots, worker->version)) {
        return false;
    }
    dp_status status = launch_as_caller(batch);
    if (status == DP_OK && !dp_fast_forward_ends_soon(&batch->plan->program, batch->slot)) {
        batch->requests->launched = true;
        return false;
    }
    conclude(worker, batch->requests, status == DP_OK ? dp_finish_batch(batch) : status);
    return true;
}

void dp_serve_as_caller(dp_pool_worker *worker, dp_request *request) {
    const dp_pool_batch batch = dp_form_batch(worker, request, 0);
    dp_return_worker(worker, try_as_caller(&batch) ? NULL : request);
}
