#include "runtime/replica/trace.h"

static void *stream_of(const dp_replica *replica, dp_track track) {
    void *const streams[DP_TRACKS] = {replica->transfer_stream, replica->queue.stream,
                                      replica->collective_stream};
    return streams[track];
}

static dp_status mark(const dp_replica *replica, dp_track track, dp_moment *moment) {
    moment->time = dp_now();
    return replica->backend->record(moment->event, stream_of(replica, track));
}

dp_status dp_replica_start_trace(dp_replica *replica, int32_t capacity) {
    dp_trace *trace = &replica->trace;
    dp_replica_stop_trace(replica);
    DP_NEW(trace->spans, capacity);
    trace->capacity = capacity;
    for (dp_span *span = trace->spans; span < trace->spans + capacity; span++) {
        DP_TRY(replica->backend->create_event(true, &span->begin.event));
        DP_TRY(replica->backend->create_event(true, &span->end.event));
    }
    /* The device is idle, so this event ties its clock to the host's within microseconds. */
    DP_TRY(replica->backend->create_event(true, &trace->origin.event));
    DP_TRY(mark(replica, DP_TRACK_COMPUTE, &trace->origin));
    return dp_replica_drain(replica);
}

static dp_status resolve(const dp_replica *replica, dp_moment *moment) {
    const dp_moment *origin = &replica->trace.origin;
    DP_TRY(replica->backend->elapsed(origin->event, moment->event, &moment->time));
    moment->time += origin->time;
    return DP_OK;
}

dp_status dp_replica_resolve_trace(dp_replica *replica) {
    const dp_trace *trace = &replica->trace;
    for (int32_t i = 0; replica->backend->asynchronous && i < trace->count; i++) {
        DP_TRY(resolve(replica, &trace->spans[i].begin));
        DP_TRY(resolve(replica, &trace->spans[i].end));
    }
    return DP_OK;
}

void dp_replica_stop_trace(dp_replica *replica) {
    dp_trace *trace = &replica->trace;
    for (int32_t i = 0; i < trace->capacity; i++) {
        replica->backend->destroy_event(trace->spans[i].begin.event);
        replica->backend->destroy_event(trace->spans[i].end.event);
    }
    replica->backend->destroy_event(trace->origin.event);
    free(trace->spans);
    *trace = (dp_trace){0};
}

void dp_span_begin(dp_replica *replica, dp_track track, const char *name, int64_t step,
                   size_t bytes) {
    dp_trace *trace = &replica->trace;
    replica->backend->push_range(name);
    if (trace->count < trace->capacity) {
        dp_span *span = &trace->spans[trace->count];
        span->track = track;
        span->name = name;
        span->step = step;
        span->bytes = bytes;
        /* A device that fails here fails the work that follows too. */
        (void)mark(replica, track, &span->begin);
    }
}

dp_status dp_span_end(dp_replica *replica, dp_status status) {
    dp_trace *trace = &replica->trace;
    replica->backend->pop_range();
    if (status != DP_OK || trace->count == trace->capacity) {
        return status;
    }
    dp_span *span = &trace->spans[trace->count++];
    return mark(replica, span->track, &span->end);
}
