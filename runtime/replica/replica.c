#include "runtime/replica/replica.h"

dp_status dp_replica_check_confirmed(const dp_replica *replica) {
    if (dp_replica_may_confirm(replica) && replica->pinned->unconfirmed != 0) {
        return DP_FAIL(DP_ERROR_COLLECTIVE,
                       "another process gave up in the middle of a collective, whose result was "
                       "therefore not used");
    }
    return DP_OK;
}

dp_status dp_replica_await(dp_replica *replica, int64_t ticket) {
    dp_timeline *timeline = dp_replica_timeline(replica);
    if (timeline->finished < ticket) {
        DP_TRY(dp_poll_until(&replica->deadline, "a queued step", replica->backend->poll_event,
                             timeline->events[ticket % DP_STEPS_IN_FLIGHT]));
        timeline->finished = ticket;
    }
    return DP_OK;
}

dp_status dp_replica_drain(dp_replica *replica) {
    void *streams[] = {replica->queue.stream, replica->collective_stream, replica->transfer_stream};
    for (size_t i = 0; i < DP_LENGTH(streams) && streams[i] != NULL; i++) {
        DP_TRY(dp_wait_for_stream(replica->backend, streams[i], &replica->deadline));
    }
    dp_replica_timeline(replica)->finished = replica->queued;
    return dp_replica_check_confirmed(replica);
}

dp_status dp_await_weights(const dp_replica *replica, const dp_deadline *deadline) {
    DP_TRY(dp_wait_for_stream(replica->backend, replica->queue.stream, deadline));
    /* An overlapped gather ends on the other stream. */
    return replica->policy.keeps_masters
               ? dp_wait_for_stream(replica->backend, replica->collective_stream, deadline)
               : DP_OK;
}

dp_status dp_replica_poll(dp_replica *replica, bool *busy) {
    dp_timeline *timeline = dp_replica_timeline(replica);
    bool done = true;
    if (timeline->finished < replica->queued) {
        DP_TRY(replica->backend->poll_event(timeline->events[replica->queued % DP_STEPS_IN_FLIGHT],
                                            &done));
        timeline->finished = done ? replica->queued : timeline->finished;
    }
    *busy = !done;
    return dp_replica_check_confirmed(replica);
}
