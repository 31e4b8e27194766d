/* The lanes' queues: choosing one for a request, and what leaves them. */
#include "runtime/pool/pool.h"

static bool has_room(const dp_lane *lane) {
    return lane->queue.failure.status == DP_OK &&
           lane->queue.waiting < lane->pool->options.queue_depth;
}

/* Ties go to the lane that has been chosen least, so equal devices end with equal shares. */
static bool is_less_busy(const dp_lane_queue *queue, const dp_lane_queue *other) {
    return queue->load != other->load ? queue->load < other->load : queue->chosen < other->chosen;
}

static bool is_better(const dp_lane *lane, const dp_lane *best, dp_route route) {
    if (has_room(lane) != has_room(best)) {
        return has_room(lane);
    }
    if (!has_room(best)) {
        return best->queue.failure.status != DP_OK;
    }
    return route == DP_ROUTE_LEAST_BUSY && is_less_busy(&lane->queue, &best->queue);
}

static dp_lane *find_lane(const dp_pool *pool, const dp_request_options *options) {
    dp_route route = (dp_route)options->route;
    if (route == DP_ROUTE_NAMED) {
        return &pool->lanes[options->device_index];
    }
    int32_t count = dp_lane_count(pool);
    int32_t first = route == DP_ROUTE_ROUND_ROBIN ? pool->turn : 0;
    dp_lane *best = &pool->lanes[first];
    for (int32_t i = 1; i < count; i++) {
        dp_lane *lane = &pool->lanes[(first + i) % count];
        best = is_better(lane, best, route) ? lane : best;
    }
    return best;
}

static void append(dp_lane *lane, dp_request *request) {
    dp_lane_queue *queue = &lane->queue;
    request->lane = lane;
    request->state = DP_REQUEST_QUEUED;
    request->next = NULL;
    *(queue->last != NULL ? &queue->last->next : &queue->first) = request;
    queue->last = request;
    queue->waiting++;
    queue->load += request->rows;
    queue->chosen += request->options.route == DP_ROUTE_LEAST_BUSY;
    if (request->options.route == DP_ROUTE_ROUND_ROBIN) {
        dp_pool *pool = request->pool;
        pool->turn = (int32_t)(lane - pool->lanes + 1) % dp_lane_count(pool);
    }
}

/* `before` is the request ahead of it, if any. */
static void unlink_request(dp_lane_queue *queue, dp_request *before, dp_request *request) {
    *(before != NULL ? &before->next : &queue->first) = request->next;
    queue->last = queue->last == request ? before : queue->last;
    queue->waiting--;
    request->next = NULL;
}

dp_status dp_enqueue(dp_request *request) {
    dp_pool *pool = request->pool;
    dp_latch_acquire(&pool->latch);
    dp_lane *lane = find_lane(pool, &request->options);
    bool accepted = has_room(lane);
    bool retired = lane->queue.failure.status != DP_OK;
    if (accepted) {
        append(lane, request);
    } else if (!retired) {
        lane->counts.refused++;
    }
    dp_latch_release(&pool->latch);
    if (accepted) {
        dp_signal_raise(&lane->work);
        return DP_OK;
    }
    if (retired) {
        return dp_within("out of service", dp_error_raise(&lane->queue.failure));
    }
    return dp_lane_error(lane, DP_FAIL(DP_ERROR_QUEUE_FULL, "the queue is full, with %d requests",
                                       pool->options.queue_depth));
}

dp_lane *dp_enqueue_in_place(dp_request *request) {
    dp_pool *pool = request->pool;
    dp_latch_acquire(&pool->latch);
    dp_lane *lane = find_lane(pool, &request->options);
    bool idle = has_room(lane) && lane->queue.load == 0;
    if (idle) {
        request->in_place = true;
        atomic_store_explicit(&request->arrived, false, memory_order_relaxed);
        append(lane, request);
    }
    dp_latch_release(&pool->latch);
    return idle ? lane : NULL;
}

void dp_preview_queue(void *lane) {
    enum { REQUESTS = 32, BYTES = 8192, LINE = 64 };
    dp_lane *self = lane;
    uint32_t count = dp_signal_count(&self->work);
    if (count == self->previewed) {
        return;
    }
    self->previewed = count;
    dp_parcel parcels[REQUESTS];
    int found = 0;
    dp_latch_acquire(&self->pool->latch);
    for (const dp_request *request = self->queue.first; request != NULL && found < REQUESTS;
         request = request->next) {
        parcels[found++] = request->inputs;
    }
    dp_latch_release(&self->pool->latch);
    for (int i = 0; i < found; i++) {
        for (size_t at = 0; at < parcels[i].capacity && at < BYTES; at += LINE) {
            __builtin_prefetch(parcels[i].data + at, 0, 2);
        }
    }
}

dp_request *dp_take_batch(dp_lane *lane, bool *closing) {
    dp_pool *pool = lane->pool;
    dp_lane_queue *queue = &lane->queue;
    dp_request *batch = NULL;
    dp_request **end = &batch;
    int32_t room = pool->options.max_batch_rows;
    dp_latch_acquire(&pool->latch);
    while (queue->first != NULL && queue->first->rows <= room && queue->first->arrived) {
        dp_request *request = queue->first;
        unlink_request(queue, NULL, request);
        request->state = DP_REQUEST_RUNNING;
        room -= request->rows;
        *end = request;
        end = &request->next;
    }
    *closing = queue->closing;
    dp_latch_release(&pool->latch);
    return batch;
}

static void count_request(dp_lane *lane, const dp_request *request, dp_time now) {
    dp_pool_stats *counts = &lane->counts;
    if (request->error.status == DP_OK) {
        counts->served++;
        counts->rows += (uint64_t)request->rows;
        dp_histogram_add(&lane->latencies, now - request->submitted);
    } else if (request->error.status == DP_ERROR_EXPIRED) {
        counts->expired++;
    } else {
        counts->failed++;
    }
}

void dp_finish_requests(dp_lane *lane, dp_request *requests) {
    enum { AT_ONCE = 64 };
    dp_pool *pool = lane->pool;
    dp_time now = dp_now();
    bool ran = requests != NULL && requests->error.status == DP_OK;
    while (requests != NULL) {
        /* Once the latch is released a caller may reuse its request, so the list is read first. */
        dp_request *finished[AT_ONCE];
        bool abandoned[AT_ONCE];
        int count = 0;
        dp_latch_acquire(&pool->latch);
        lane->counts.batches += ran;
        for (; requests != NULL && count < AT_ONCE; requests = requests->next, count++) {
            finished[count] = requests;
            abandoned[count] = requests->state == DP_REQUEST_ABANDONED;
            requests->state = DP_REQUEST_DONE;
            lane->queue.load -= requests->rows;
            if (!abandoned[count]) {
                count_request(lane, requests, now);
            }
        }
        dp_latch_release(&pool->latch);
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
    dp_latch_acquire(&pool->latch);
    dp_lane *lane = request->lane;
    dp_request_state state = request->state;
    if (state != DP_REQUEST_DONE) {
        request->state = DP_REQUEST_ABANDONED;
        lane->counts.expired += expired;
        lane->counts.cancelled += !expired;
        if (expired) {
            (void)dp_lane_error(lane, dp_deadline_error(request, state == DP_REQUEST_RUNNING));
        }
    }
    if (state == DP_REQUEST_QUEUED) {
        dp_request *before = NULL;
        for (dp_request *other = lane->queue.first; other != request; other = other->next) {
            before = other;
        }
        unlink_request(&lane->queue, before, request);
        lane->queue.load -= request->rows;
    }
    dp_latch_release(&pool->latch);
    if (state == DP_REQUEST_QUEUED) {
        dp_request_dispose(request);
    }
    return state != DP_REQUEST_DONE;
}

void dp_retire_lane(dp_lane *lane, dp_status status) {
    dp_pool *pool = lane->pool;
    dp_lane_queue *queue = &lane->queue;
    dp_request *stranded = NULL;
    dp_latch_acquire(&pool->latch);
    dp_error_keep(&queue->failure, status);
    while (queue->first != NULL) {
        dp_request *request = queue->first;
        unlink_request(queue, NULL, request);
        dp_lane *other = find_lane(pool, &request->options);
        if (has_room(other) && !other->queue.closing) {
            queue->load -= request->rows;
            append(other, request);
            continue;
        }
        request->state = DP_REQUEST_RUNNING;
        dp_error_keep(&request->error, status);
        request->next = stranded;
        stranded = request;
    }
    dp_latch_release(&pool->latch);
    dp_finish_requests(lane, stranded);
    for (int32_t i = 0; i < dp_lane_count(pool); i++) {
        dp_signal_raise(&pool->lanes[i].work);
    }
}
