#include "runtime/replica/replica.h"

#include "runtime/backend/kernels/convert.h"

#include <string.h>

static dp_timeline *timeline_of(const dp_replica *replica) {
    return &replica->fence->timelines[replica->index];
}

static dp_status open_streams(dp_replica *replica) {
    const dp_backend *backend = replica->backend;
    DP_TRY(backend->create_stream(false, &replica->queue.stream));
    DP_TRY(backend->create_stream(true, &replica->collective_stream));
    DP_TRY(backend->create_stream(false, &replica->transfer_stream));
    DP_TRY(backend->create_event(false, &replica->handover));
    for (int32_t i = 0; i < DP_STEPS_IN_FLIGHT; i++) {
        DP_TRY(backend->create_event(false, &timeline_of(replica)->events[i]));
    }
    return DP_OK;
}

static dp_status open_state(dp_replica *replica) {
    size_t parameters = (size_t)replica->module->parameter_count;
    size_t settings = dp_align(sizeof(dp_progress));
    size_t steps = settings + dp_align(parameters * sizeof(dp_parameter_settings));
    size_t factors = steps + dp_align(parameters * sizeof(int64_t));
    size_t probe = factors + dp_align(parameters * sizeof(dp_update_factors));
    size_t finished_blocks = probe + dp_align(DP_PROBE_FLOATS * sizeof(float));
    dp_block *state = &replica->arenas[DP_ARENA_STATE];
    DP_TRY(dp_replica_reserve(replica, state, finished_blocks + sizeof(uint32_t)));
    replica->progress = (dp_progress *)state->data;
    replica->settings = (dp_parameter_settings *)(state->data + settings);
    replica->steps = (int64_t *)(state->data + steps);
    replica->factors = (dp_update_factors *)(state->data + factors);
    replica->probe = (float *)(state->data + probe);
    replica->finished_blocks = (uint32_t *)(state->data + finished_blocks);

    void *pinned = NULL;
    DP_TRY(replica->backend->allocate_pinned(sizeof(dp_pinned_state), &pinned));
    replica->pinned = memset(pinned, 0, sizeof(dp_pinned_state));
    dp_alarm_attach(replica->alarm, replica->index, &replica->pinned->halt);
    return DP_OK;
}

/* These two may first be needed while a collective is under way, when loading them could hang. */
static dp_status load_kernels(dp_replica *replica) {
    const dp_convert_args nothing = {0};
    const dp_fault_args fault = {replica->progress};
    DP_TRY(DP_KERNEL(convert, &replica->queue, &nothing));
    DP_TRY(DP_KERNEL(report_callback_fault, &replica->queue, &fault));
    return replica->backend->clear(replica->progress, sizeof(dp_progress), replica->queue.stream);
}

dp_status dp_replica_open(dp_replica *replica) {
    const dp_backend *backend = dp_backend_of(dp_replica_device(replica));
    DP_TRY(backend->bind(dp_replica_device(replica)));
    replica->backend = backend;
    replica->usage.device = dp_replica_device(replica);
    replica->queue.tf32 = replica->precision == DP_PRECISION_TF32;
    DP_TRY(backend->describe_queue(&replica->queue));
    DP_TRY(backend->open_libraries(&replica->queue.libraries));
    DP_TRY(open_streams(replica));
    DP_TRY(open_state(replica));
    size_t elements = (size_t)dp_replica_layout(replica)->elements;
    DP_TRY(
        dp_replica_reserve(replica, &replica->arenas[DP_ARENA_WEIGHTS], elements * sizeof(float)));
    if (replica->precision == DP_PRECISION_BF16) {
        DP_TRY(dp_replica_reserve(replica, &replica->arenas[DP_ARENA_BF16_WEIGHTS],
                                  elements * sizeof(uint16_t)));
    }
    DP_TRY(load_kernels(replica));
    return dp_replica_drain(replica);
}

void dp_replica_close(dp_replica *replica) {
    const dp_backend *backend = replica->backend;
    dp_fence_close_timeline(replica->fence, replica->index);
    if (backend == NULL) {
        return;
    }
    dp_replica_stop_trace(replica);
    for (int32_t i = 0; i < DP_ARENAS; i++) {
        dp_replica_release(replica, &replica->arenas[i]);
    }
    dp_alarm_attach(replica->alarm, replica->index, NULL);
    backend->release_pinned(replica->pinned);
    for (int32_t i = 0; i < DP_STEPS_IN_FLIGHT; i++) {
        backend->destroy_event(timeline_of(replica)->events[i]);
    }
    backend->destroy_event(replica->handover);
    backend->destroy_stream(replica->transfer_stream);
    backend->destroy_stream(replica->collective_stream);
    backend->destroy_stream(replica->queue.stream);
    backend->close_libraries(replica->queue.libraries);
    replica->backend = NULL;
}

dp_status dp_replica_await(dp_replica *replica, int64_t ticket) {
    dp_timeline *timeline = timeline_of(replica);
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
    timeline_of(replica)->finished = replica->queued;
    return DP_OK;
}

dp_status dp_replica_poll(dp_replica *replica, bool *busy) {
    dp_timeline *timeline = timeline_of(replica);
    bool done = true;
    if (timeline->finished < replica->queued) {
        DP_TRY(replica->backend->poll_event(timeline->events[replica->queued % DP_STEPS_IN_FLIGHT],
                                            &done));
        timeline->finished = done ? replica->queued : timeline->finished;
    }
    *busy = !done;
    return DP_OK;
}
