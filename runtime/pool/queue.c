#include "runtime/pool/queue.h"

static bool has_room(const dp_pool_worker *worker) {
    return worker->queue.failure.status == DP_OK &&
           worker->queue.waiting < worker->pool->options.queue_depth;
}

/* Ties go to the worker that has been chosen least, so equal devices end with equal shares. */
static bool is_less_busy(const dp_request_queue *queue, const dp_request_queue *other) {
    return queue->load != other->load ? queue->load < other->load : queue->chosen < other->chosen;
}

static bool is_better(const dp_pool_worker *worker, const dp_pool_worker *best, dp_route route) {
    if (has_room(worker) != has_room(best)) {
        return has_room(worker);
    }
    if (!has_room(best)) {
        return best->queue.failure.status != DP_OK;
    }
    return route == DP_ROUTE_LEAST_BUSY && is_less_busy(&worker->queue, &best->queue);
}

static dp_pool_worker *find_worker(const dp_pool *pool, const dp_request_options *options) {
    dp_route route = (dp_route)options->route;
    if (route == DP_ROUTE_NAMED) {
        return &pool->workers[options->device_index];
    }
    int32_t count = dp_pool_worker_count(pool);
    int32_t first = route == DP_ROUTE_ROUND_ROBIN ? pool->turn : 0;
    dp_pool_worker *best = &pool->workers[first];
    for (int32_t i = 1; i < count; i++) {
        dp_pool_worker *worker = &pool->workers[(first + i) % count];
        best = is_better(worker, best, route) ? worker : best;
    }
    return best;
}

static void append(dp_pool_worker *worker, dp_request *request) {
    dp_request_queue *queue = &worker->queue;
    request->worker = worker;
    request->state = DP_REQUEST_QUEUED;
    request->next = NULL;
    *(queue->last != NULL ? &queue->last->next : &queue->first) = request;
    queue->last = request;
    queue->waiting++;
    queue->load += request->extent.rows;
    queue->chosen += request->options.route == DP_ROUTE_LEAST_BUSY;
    if (request->options.route == DP_ROUTE_ROUND_ROBIN) {
        dp_pool *pool = request->pool;
        pool->turn = (int32_t)(worker - pool->workers + 1) % dp_pool_worker_count(pool);
    }
}

/* `before` is the request ahead of it, if any. */
static void unlink_request(dp_request_queue *queue, dp_request *before, dp_request *request) {
    *(before != NULL ? &before->next : &queue->first) = request->next;
    queue->last = queue->last == request ? before : queue->last;
    queue->waiting--;
    request->next = NULL;
}

dp_status dp_enqueue(dp_request *request) {
    dp_pool *pool = request->pool;
    dp_spinlock_acquire(&pool->lock);
    dp_pool_worker *worker = find_worker(pool, &request->options);
    bool accepted = has_room(worker);
    bool retired = worker->queue.failure.status != DP_OK;
    if (accepted) {
        append(worker, request);
    } else if (!retired) {
        worker->counts.refused++;
    }
    dp_spinlock_release(&pool->lock);
    if (accepted) {
        dp_signal_raise(&worker->work);
        return DP_OK;
    }
    if (retired) {
        return dp_within("out of service", dp_error_raise(&worker->queue.failure));
    }
    return dp_pool_worker_error(worker,
                                DP_FAIL(DP_ERROR_QUEUE_FULL, "the queue is full, with %d requests",
                                        pool->options.queue_depth));
}

dp_pool_worker *dp_enqueue_in_place(dp_request *request) {
    dp_pool *pool = request->pool;
    dp_spinlock_acquire(&pool->lock);
    dp_pool_worker *worker = find_worker(pool, &request->options);
    bool idle = has_room(worker) && worker->queue.load == 0 && !worker->queue.lent;
    if (idle) {
        request->in_place = true;
        atomic_store_explicit(&request->has_inputs, false, memory_order_relaxed);
        append(worker, request);
    }
    dp_spinlock_release(&pool->lock);
    return idle ? worker : NULL;
}

dp_pool_worker *dp_borrow_worker(dp_request *request) {
    dp_pool *pool = request->pool;
    dp_spinlock_acquire(&pool->lock);
    dp_pool_worker *worker = find_worker(pool, &request->options);
    dp_request_queue *queue = &worker->queue;
    bool lends = has_room(worker) && queue->load == 0 && !queue->lent && !queue->closing &&
                 dp_is_gpu(dp_replica_device(&worker->replica)) &&
                 dp_signal_has_sleepers(&worker->work);
    if (lends) {
        append(worker, request);
        unlink_request(queue, NULL, request);
        request->state = DP_REQUEST_RUNNING;
        request->in_place = true;
        queue->lent = true;
    }
    dp_spinlock_release(&pool->lock);
    return lends ? worker : NULL;
}

void dp_return_worker(dp_pool_worker *worker, dp_request *unfinished) {
    dp_request_queue *queue = &worker->queue;
    dp_spinlock_acquire(&worker->pool->lock);
    queue->lent = false;
    queue->handed_back = unfinished;
    bool has_work = queue->load > 0 || queue->closing;
    dp_spinlock_release(&worker->pool->lock);
    if (has_work) {
        dp_signal_raise(&worker->work);
    }
}

void dp_preview_queue(void *worker) {
    enum { REQUESTS = 32, BYTES = 8192, LINE = 64 };
    dp_pool_worker *self = worker;
    uint32_t count = dp_signal_count(&self->work);
    if (count == self->previewed) {
        return;
    }
    self->previewed = count;
    dp_byte_buffer buffers[REQUESTS];
    int found = 0;
    dp_spinlock_acquire(&self->pool->lock);
    for (const dp_request *request = self->queue.first; request != NULL && found < REQUESTS;
         request = request->next) {
        buffers[found++] = request->inputs;
    }
    dp_spinlock_release(&self->pool->lock);
    for (int i = 0; i < found; i++) {
        for (size_t at = 0; at < buffers[i].capacity && at < BYTES; at += LINE) {
            __builtin_prefetch(buffers[i].data + at, 0, 2);
        }
    }
}

dp_request *dp_take_batch(dp_pool_worker *worker, bool *closing) {
    enum { MOST_PASSED = 256 }; /* which bounds the time under the lock */
    dp_pool *pool = worker->pool;
    dp_request_queue *queue = &worker->queue;
    dp_request *batch = NULL;
    dp_request **end = &batch;
    int32_t room = pool->options.max_batch_rows;
    dp_spinlock_acquire(&pool->lock);
    if (queue->lent || queue->handed_back != NULL) {
        batch = queue->handed_back;
        queue->handed_back = NULL;
        room = 0;
    }
    dp_request *before = NULL;
    dp_request *request = queue->first;
    for (int32_t passed = 0; request != NULL && passed < MOST_PASSED;
         request = before != NULL ? before->next : queue->first) {
        if (batch != NULL && !dp_lengths_equal(&request->extent.lengths, &batch->extent.lengths)) {
            before = request;
            passed++;
            continue;
        }
        if (request->extent.rows > room || !request->has_inputs) {
            break;
        }
        unlink_request(queue, before, request);
        request->state = DP_REQUEST_RUNNING;
        room -= request->extent.rows;
        *end = request;
        end = &request->next;
    }
    *closing = queue->closing && !queue->lent;
    dp_spinlock_release(&pool->lock);
    return batch;
}

static void count_request(dp_pool_worker *worker, const dp_request *request, dp_time now) {
    dp_pool_stats *counts = &worker->counts;
    if (request->error.status == DP_OK) {
        counts->served++;
        counts->rows += (uint64_t)request->extent.rows;
        dp_histogram_add(&worker->latencies, now - request->submitted);
    } else if (request->error.status == DP_ERROR_EXPIRED) {
        counts->expired++;
    } else {
        counts->failed++;
    }
}

void dp_finish_requests(dp_pool_worker *worker, dp_request *requests) {
    enum { AT_ONCE = 64 };
    dp_pool *pool = worker->pool;
    dp_time now = dp_now();
    bool ran = requests != NULL && requests->error.status == DP_OK;
    while (requests != NULL) {
        /* Once the lock is released a caller may reuse its request, so the list is read first. */
        dp_request *finished[AT_ONCE];
        bool abandoned[AT_ONCE];
        int count = 0;
        dp_spinlock_acquire(&pool->lock);
        worker->counts.batches += ran;
        for (; requests != NULL && count < AT_ONCE; requests = requests->next, count++) {
            finished[count] = requests;
            abandoned[count] = requests->state == DP_REQUEST_ABANDONED;
            requests->state = DP_REQUEST_DONE;
            worker->queue.load -= requests->extent.rows;
            if (!abandoned[count]) {
                count_request(worker, requests, now);
            }
        }
        dp_spinlock_release(&pool->lock);
        ran = false;
        for (int i = 0; i < count; i++) {
            if (abandoned[i]) {
                dp_request_dispose(finished[i]);
            } else {
                dp_signal_raise(&finished[i]->finished);
            }
        }
    }
}

dp_status dp_deadline_error(const dp_request *request, bool started) {
    return DP_FAIL(DP_ERROR_EXPIRED, "the request's deadline of %g s passed while it was %s",
                   (double)(request->deadline - request->submitted) / DP_SECOND,
                   started ? "running" : "queued");
}

bool dp_withdraw(dp_request *request, bool expired) {
    dp_pool *pool = request->pool;
    dp_spinlock_acquire(&pool->lock);
    dp_pool_worker *worker = request->worker;
    dp_request_state state = request->state;
    if (state != DP_REQUEST_DONE) {
        request->state = DP_REQUEST_ABANDONED;
        worker->counts.expired += expired;
        worker->counts.cancelled += !expired;
        if (expired) {
            (void)dp_pool_worker_error(worker,
                                       dp_deadline_error(request, state == DP_REQUEST_RUNNING));
        }
    }
    if (state == DP_REQUEST_QUEUED) {
        dp_request *before = NULL;
        for (dp_request *other = worker->queue.first; other != request; other = other->next) {
            before = other;
        }
        unlink_request(&worker->queue, before, request);
        worker->queue.load -= request->extent.rows;
    }
    dp_spinlock_release(&pool->lock);
    if (state == DP_REQUEST_QUEUED) {
        dp_request_dispose(request);
    }
    return state != DP_REQUEST_DONE;
}

void dp_retire_pool_worker(dp_pool_worker *worker, dp_status status) {
    dp_pool *pool = worker->pool;
    dp_request_queue *queue = &worker->queue;
    dp_request *stranded = NULL;
    dp_spinlock_acquire(&pool->lock);
    dp_error_keep(&queue->failure, status);
    while (queue->first != NULL) {
        dp_request *request = queue->first;
        unlink_request(queue, NULL, request);
        dp_pool_worker *other = find_worker(pool, &request->options);
        if (has_room(other) && !other->queue.closing) {
            queue->load -= request->extent.rows;
            append(other, request);
            continue;
        }
        request->state = DP_REQUEST_RUNNING;
        dp_error_keep(&request->error, status);
        request->next = stranded;
        stranded = request;
    }
    dp_spinlock_release(&pool->lock);
    dp_finish_requests(worker, stranded);
    for (int32_t i = 0; i < dp_pool_worker_count(pool); i++) {
        dp_signal_raise(&pool->workers[i].work);
    }
}
