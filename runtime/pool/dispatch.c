/* What becomes of the requests that a lane takes: which run, when, and what each is told. */
#include "runtime/pool/batch.h"
#include "runtime/replica/express.h"

/* About what it takes to gather a batch and get it to a GPU. The next batch is taken this long
 * before the device is due to finish, and no sooner, so that it can go on filling. */
#define LEAD (12 * DP_MICROSECOND)

static void conclude(dp_lane *lane, dp_request *requests, dp_status status) {
    (void)dp_lane_error(lane, status);
    for (dp_request *request = requests; request != NULL; request = request->next) {
        dp_error_keep(&request->error, status);
    }
    /* First, so that a caller who tries again is sent elsewhere. */
    if (dp_status_is_fatal(status) && lane->queue.failure.status == DP_OK) {
        dp_retire_lane(lane, status);
    }
    dp_finish_requests(lane, requests);
}

static dp_request *drop_expired(dp_lane *lane, dp_request *requests) {
    dp_time now = dp_now();
    for (dp_request **link = &requests; *link != NULL;) {
        dp_request *request = *link;
        if (request->deadline > now) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        request->next = NULL;
        conclude(lane, request, dp_deadline_error(request, false));
    }
    return requests;
}

/* True if the lane is out of service, and the requests have been told why. */
static bool turn_away(dp_lane *lane, dp_request *requests) {
    if (lane->queue.failure.status == DP_OK) {
        return false;
    }
    for (dp_request *request = requests; request != NULL; request = request->next) {
        request->error = lane->queue.failure;
    }
    dp_finish_requests(lane, requests);
    return true;
}

static dp_status update_weights(dp_lane *lane) {
    dp_pool *pool = lane->pool;
    uint64_t before = lane->version;
    DP_TRY(dp_feed_load(&pool->feed, &lane->replica, &lane->version));
    if (lane->version != before) {
        dp_latch_acquire(&pool->latch);
        lane->counts.weight_loads++;
        dp_latch_release(&pool->latch);
    }
    return DP_OK;
}

/* So that only the request at fault fails. One whose rows are in place is the first. */
static void serve_singly(dp_lane *lane, dp_request *requests) {
    while (requests != NULL) {
        dp_request *request = requests;
        requests = request->next;
        request->next = NULL;
        if (!turn_away(lane, request)) {
            const dp_lane_batch alone = dp_form_batch(lane, request, 0);
            dp_restart_lane_watch(lane);
            conclude(lane, request, dp_compute_batch(&alone));
        }
    }
}

static void serve_and_wait(const dp_lane_batch *batch) {
    dp_status status = dp_compute_batch(batch);
    if (status != DP_OK && !dp_status_is_fatal(status) && batch->requests->next != NULL) {
        serve_singly(batch->lane, batch->requests);
    } else {
        conclude(batch->lane, batch->requests, status);
    }
}

/* False if that fails, and the requests have been told. */
static bool launch(const dp_lane_batch *batch) {
    dp_status status = dp_launch_batch(batch);
    if (status != DP_OK) {
        conclude(batch->lane, batch->requests, status);
    }
    return status == DP_OK;
}

/* Takes the requests to follow a batch in flight. NULL if it arrives before there are any. */
static dp_request *take_followers(const dp_lane_batch *ahead, dp_time began) {
    dp_lane *lane = ahead->lane;
    dp_time due = began + lane->run_times[ahead->plan] - LEAD;
    uint32_t seen = dp_signal_count(&lane->work) - 1;
    for (dp_time now = began; now - began < DP_EXPRESS_PATIENCE && !dp_batch_has_arrived(ahead);
         now = dp_now()) {
        uint32_t count = dp_signal_count(&lane->work);
        if (now < due) {
            dp_preview_queue(lane);
        } else if (count != seen) {
            seen = count;
            dp_request *requests = drop_expired(lane, dp_take_batch(lane, &(bool){false}));
            if (requests != NULL) {
                return requests;
            }
        }
    }
    return NULL;
}

/* Keeps the device busy by launching each batch before the one ahead of it has landed. Returns the
 * requests, if any, that were taken but cannot run that way. */
static dp_request *relay(dp_lane_batch ahead) {
    dp_lane *lane = ahead.lane;
    for (;;) {
        dp_time began = dp_now();
        const dp_lane_batch next =
            dp_form_batch(lane, take_followers(&ahead, began), (ahead.desk + 1) % DP_DESKS);
        bool overlaps = next.requests != NULL && dp_batch_can_overlap(&next) &&
                        dp_feed_is_at(&lane->pool->feed, lane->version);
        bool launched = overlaps && launch(&next);
        dp_status status = dp_land_batch(&ahead);
        lane->run_times[ahead.plan] = dp_now() - began;
        conclude(lane, ahead.requests, status);
        if (!launched) {
            return overlaps ? NULL : next.requests;
        }
        if (status == DP_OK) {
            dp_restart_lane_watch(lane);
        }
        ahead = next;
    }
}

/* Returns the requests to serve next, if it has taken any. */
static dp_request *serve_batch(dp_lane *lane, dp_request *requests) {
    if (requests == NULL || turn_away(lane, requests)) {
        return NULL;
    }
    const dp_lane_batch batch = dp_form_batch(lane, requests, 0);
    dp_restart_lane_watch(lane);
    dp_status status = update_weights(lane);
    if (status != DP_OK) {
        conclude(lane, requests, status);
    } else if (!dp_batch_can_overlap(&batch)) {
        serve_and_wait(&batch);
    } else if (launch(&batch)) {
        return relay(batch);
    }
    return NULL;
}

void dp_serve_requests(dp_lane *lane, dp_request *requests) {
    while (requests != NULL) {
        requests = serve_batch(lane, drop_expired(lane, requests));
    }
}
