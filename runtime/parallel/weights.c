/* Keeping the module's weights and the replicas' in step, in both directions. */
#include "runtime/device/device_call.h"
#include "runtime/parallel/handle.h"

#include <string.h>

static dp_status load_weights(dp_worker *worker) {
    return dp_replica_load_weights(&worker->replica, worker->parallel->version);
}

dp_status dp_replicate_weights(dp_parallel *parallel) {
    dp_module *module = parallel->module;
    if (parallel->version == module->version) {
        return DP_OK;
    }
    /* A fault in another handle's steps is for its own caller to hear of. */
    DP_TRY(dp_module_pull(module, false));
    DP_TRY(dp_dispatch(parallel, load_weights, DP_JOB_STEP));
    parallel->version = module->version;
    return DP_OK;
}

static dp_status download_stage(dp_parallel *parallel, const dp_replica *replica, void *stream,
                                const dp_deadline *deadline) {
    const dp_module *module = parallel->module;
    DP_TRY(dp_wait_for_stream(replica->backend, replica->queue.stream, deadline));
    for (int32_t i = 0; i < module->parameter_count; i++) {
        dp_graph_parameter *parameter = &module->parameters[i];
        if (parameter->stage == replica->stage) {
            const float *weights = dp_replica_floats(replica, DP_ARENA_WEIGHTS) + parameter->offset;
            DP_TRY(replica->backend->copy(parameter->values, dp_cpu(), weights,
                                          dp_replica_device(replica),
                                          (size_t)parameter->count * sizeof(float), stream));
            parameter->version = parallel->version;
        }
    }
    return dp_wait_for_stream(replica->backend, stream, deadline);
}

/* This takes no memory and no new thread, so destroying a handle cannot fail for want of them. */
static dp_status download_first_replica(dp_worker *worker) {
    const dp_replica *replica = &worker->replica;
    if (dp_replica_of(worker) > 0) {
        return DP_OK;
    }
    return download_stage(worker->parallel, replica, replica->queue.stream, &replica->deadline);
}

/* After a failure the workers may be stuck, so the reading is done from outside them. */
static dp_status download_from_outside(const dp_device_call *device_call, void *context) {
    const dp_worker *worker = context;
    dp_deadline deadline = device_call->deadline;
    dp_deadline_restart(&deadline, dp_step_timeout(worker->parallel));
    return download_stage(worker->parallel, &worker->replica, device_call->stream, &deadline);
}

static dp_status download_replica(dp_parallel *parallel, int32_t index) {
    for (int32_t stage = 0; stage < parallel->module->stage_count; stage++) {
        dp_worker *worker = dp_worker_at(parallel, index, stage);
        DP_TRY(
            dp_call_on_device(dp_replica_device(&worker->replica), download_from_outside, worker));
    }
    return DP_OK;
}

static bool is_busy(const dp_parallel *parallel, int32_t replica) {
    bool busy = false;
    for (int32_t stage = 0; stage < parallel->module->stage_count; stage++) {
        busy |= dp_worker_thread_busy(parallel->threads,
                                      dp_worker_at(parallel, replica, stage)->replica.index);
    }
    return busy;
}

/* After a failure the replicas may differ by a step, so one's whole state is the truth: the first
 * that can be read, preferring those whose threads have returned. The halt flag holds the rest
 * still. */
static dp_status salvage(dp_parallel *parallel) {
    dp_status status = DP_ERROR_DEVICE;
    dp_await_stragglers(parallel);
    for (int round = 0; round < 2; round++) {
        for (int32_t i = 0; i < parallel->replica_count && status != DP_OK; i++) {
            if (round == 1 || !is_busy(parallel, i)) {
                status = download_replica(parallel, i);
            }
        }
    }
    return status;
}

static dp_status pull(void *owner, bool report) {
    dp_parallel *parallel = owner;
    if (!parallel->failure_reported) {
        dp_status status = report ? dp_sync_and_report(parallel) : dp_drain(parallel);
        if (report) {
            DP_TRY(status);
        }
    }
    if (dp_alarm_raised(&parallel->alarm)) {
        return salvage(parallel);
    }
    return dp_dispatch(parallel, download_first_replica, DP_JOB_STEP);
}

void dp_note_weights_changed(dp_parallel *parallel, bool gated) {
    parallel->change_is_gated = gated;
    parallel->version = ++parallel->module->version;
    parallel->topology.agreed_version = parallel->version;
    parallel->module->holder = (dp_weight_holder){pull, parallel};
}

static dp_status receive_weights(dp_worker *worker) {
    dp_replica *replica = &worker->replica;
    const dp_block *weights = &replica->arenas[DP_ARENA_WEIGHTS];
    if (weights->bytes == 0) {
        return DP_OK;
    }
    DP_TRY(replica->peers.group->methods->broadcast(&replica->peers, weights->data, weights->bytes,
                                                    worker->parallel->arguments.index));
    return dp_replica_drain(replica);
}

static dp_status round_weights(dp_worker *worker) {
    DP_TRY(dp_replica_round_weights(&worker->replica, 0,
                                    dp_replica_layout(&worker->replica)->elements));
    return dp_replica_drain(&worker->replica);
}

dp_status dp_adopt_weights(dp_parallel *parallel, int32_t process) {
    DP_TRY(dp_replicate_weights(parallel));
    DP_TRY(dp_drain(parallel));
    DP_TRY(dp_agree_ready(parallel, false));
    parallel->arguments.index = parallel->topology.first_ranks[process];
    DP_TRY(dp_dispatch(parallel, receive_weights, DP_JOB_SETUP));
    DP_TRY(dp_dispatch(parallel, round_weights, DP_JOB_STEP));
    dp_note_weights_changed(parallel, false);
    return DP_OK;
}

static dp_status export_weights(dp_worker *worker) {
    const dp_parallel *parallel = worker->parallel;
    dp_replica *replica = &worker->replica;
    if (replica->index != 0) {
        return DP_OK;
    }
    const dp_convert_args args = {
        .done_flag = dp_replica_done_flag(replica, parallel->arguments.data[1]),
        .item_count = 1,
        .items = {{dp_replica_floats(replica, DP_ARENA_WEIGHTS), parallel->arguments.data[0],
                   dp_replica_layout(replica)->elements, DP_F32, DP_F32, false}}};
    DP_TRY(DP_KERNEL(convert, &replica->queue, &args));
    /* If the change is known to have finished, no later call will wait for the copy. */
    return parallel->unchecked ? DP_OK : dp_replica_drain(replica);
}

dp_status dp_export_weights(dp_parallel *parallel, float *weights, int32_t *done_flag) {
    parallel->arguments.data[0] = weights;
    parallel->arguments.data[1] = done_flag;
    /* A failure stays for the handle's own caller to hear of. */
    dp_dispatch_regardless(parallel, export_weights, DP_JOB_STEP);
    DP_TRY(dp_alarm_check(&parallel->alarm));
    return dp_error_raise(&parallel->workers[0].error);
}

dp_status dp_check_replica(const dp_parallel *parallel, int32_t replica) {
    DP_REQUIRE(replica >= 0 && replica < parallel->replica_count,
               "replica %d is out of range: the handle has %d", replica, parallel->replica_count);
    return DP_OK;
}

dp_status dp_read_slice(dp_parallel *parallel, int32_t replica, dp_arena arena, int32_t parameter,
                        float *values) {
    const dp_graph_parameter *entry = &parallel->module->parameters[parameter];
    const dp_replica *holder = &dp_worker_at(parallel, replica, entry->stage)->replica;
    return dp_device_copy(values, dp_cpu(), dp_replica_floats(holder, arena) + entry->offset,
                          dp_replica_device(holder), (size_t)entry->count * sizeof(float));
}

static dp_status get_replica_parameter(dp_parallel *parallel, int32_t replica, const char *name,
                                       float *values, int64_t count) {
    int32_t parameter = 0;
    DP_TRY(dp_check_replica(parallel, replica));
    DP_TRY(dp_locate_parameter(parallel->module, name, values, count, &parameter));
    DP_TRY(dp_sync_and_report(parallel));
    DP_TRY(dp_replicate_weights(parallel));
    return dp_read_slice(parallel, replica, DP_ARENA_WEIGHTS, parameter, values);
}

dp_status dp_get_replica_parameter(dp_parallel *parallel, int32_t replica, const char *name,
                                   float *values, int64_t count) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(
        dp_parallel_leave(parallel, get_replica_parameter(parallel, replica, name, values, count)));
}

dp_status dp_replicate(dp_parallel *parallel) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, dp_replicate_weights(parallel)));
}
