#include "runtime/device/device_call.h"
#include "runtime/parallel/handle.h"

dp_status dp_call_open(dp_call *call, const dp_module *module) {
    int32_t capacity = module->input_count + module->output_count + DP_MAX_OP_INPUTS;
    DP_NEW(call->tensors, capacity);
    DP_NEW(call->views, capacity);
    call->capacity = capacity;
    return DP_OK;
}

void dp_call_close(dp_call *call) {
    for (int32_t i = 0; i < call->capacity; i++) {
        free(call->tensors[i].bounce.data);
    }
    free(call->tensors);
    free(call->views);
}

static bool bounces(const dp_parallel *parallel, const dp_tensor *tensor) {
    return tensor != NULL && dp_is_gpu(tensor->device) &&
           (parallel->has_cpu || !parallel->peers_sound);
}

static dp_status make_view(dp_parallel *parallel, int32_t index) {
    dp_call *call = &parallel->call;
    const dp_tensor *tensor = call->tensors[index].tensor;
    dp_view *view = &call->views[index];
    *view = tensor != NULL ? (dp_view){tensor->data, tensor->device, tensor->dtype} : (dp_view){0};
    if (!bounces(parallel, tensor)) {
        return DP_OK;
    }
    dp_block *bounce = &call->tensors[index].bounce;
    size_t bytes = dp_tensor_bytes(tensor);
    if (bytes > bounce->bytes) {
        void *memory = NULL;
        DP_TRY(dp_allocate_aligned(bytes, &memory));
        free(bounce->data);
        *bounce = (dp_block){memory, bytes};
    }
    *view = (dp_view){bounce->data, dp_cpu(), tensor->dtype};
    bool arrives = index < call->entry_count;
    return arrives ? dp_device_copy(bounce->data, dp_cpu(), tensor->data, tensor->device, bytes)
                   : DP_OK;
}

static dp_status finish_tensor(const dp_parallel *parallel, int32_t index) {
    const dp_call *call = &parallel->call;
    const dp_tensor *tensor = call->tensors[index].tensor;
    bool arrives = index < call->entry_count;
    if (!arrives && bounces(parallel, tensor)) {
        return dp_device_copy(tensor->data, tensor->device, call->views[index].data, dp_cpu(),
                              dp_tensor_bytes(tensor));
    }
    if (arrives && call->exit_count == 0 && dp_is_gpu(call->views[index].device)) {
        return dp_tensor_note_reader(tensor, parallel->fence, parallel->tickets);
    }
    return DP_OK;
}

static size_t staging_needed(const dp_worker *worker) {
    return dp_staging_bytes(&worker->replica, dp_job_program(worker), &worker->run);
}

static dp_status reserve_staging(dp_worker *worker) {
    dp_replica *replica = &worker->replica;
    return dp_replica_reserve(replica, &replica->arenas[DP_ARENA_STAGING], staging_needed(worker));
}

static dp_status await_room(dp_worker *worker) {
    return dp_replica_await(&worker->replica, worker->run.ticket - DP_STEPS_IN_FLIGHT);
}

static dp_status run_program(dp_worker *worker) {
    dp_status status = dp_program_run(&worker->replica, dp_job_program(worker), &worker->run);
    /* Whatever else ends a run part-way would leave the other replicas waiting. */
    return status == DP_OK || status == DP_ERROR_CALLBACK || dp_status_is_fatal(status)
               ? status
               : DP_ERROR_DEVICE;
}

static dp_status prepare_runs(dp_parallel *parallel, const dp_cached_plan *plan, dp_run run) {
    bool lacks_staging = false;
    for (int32_t i = 0; i < parallel->worker_count; i++) {
        dp_worker *worker = &parallel->workers[i];
        run.first_row = plan->shards[dp_replica_of(worker)].first_row - plan->shards[0].first_row;
        run.delivers_unsplit = dp_replica_of(worker) == 0;
        worker->run = run;
        lacks_staging |= staging_needed(worker) > worker->replica.arenas[DP_ARENA_STAGING].bytes;
    }
    if (lacks_staging) {
        DP_TRY(dp_drain(parallel));
        DP_TRY(dp_dispatch(parallel, reserve_staging, DP_JOB_SETUP));
    }
    return DP_OK;
}

static dp_status dispatch_run(dp_parallel *parallel, bool warms_up) {
    bool spins = parallel->collective == DP_COLLECTIVE_NCCL;
    bool ordered = parallel->has_gpu && (spins || warms_up);
    /* Waiting for room must not hold up other handles. */
    if (ordered) {
        DP_TRY(dp_dispatch(parallel, await_room, DP_JOB_STEP));
    }
    parallel->tickets++;
    return dp_dispatch(parallel, run_program, ordered ? DP_JOB_ORDERED : DP_JOB_STEP);
}

dp_status dp_call_run(dp_parallel *parallel, dp_cached_plan *plan, dp_pass_kind pass,
                      dp_control control) {
    dp_call *call = &parallel->call;
    const dp_plan *first = plan->programs[0].plan;
    bool changes_progress = first->may_fault || first->commits ||
                            plan->key.purpose != DP_PLAN_FORWARD || pass == DP_PASS_BACKWARD;
    bool waits = call->exit_count > 0;
    const dp_run run = {.pass = pass,
                        .control = control,
                        .ticket = parallel->tickets + 1,
                        .entries = call->views,
                        .exits = waits ? call->views + call->entry_count : NULL,
                        .warms_up = !plan->warmed_up[pass],
                        .reads_progress = waits && (changes_progress || parallel->unchecked),
                        .callback_failed = &call->callback_failed};
    for (int32_t i = 0; i < call->entry_count + call->exit_count; i++) {
        DP_TRY(make_view(parallel, i));
    }
    parallel->arguments.plan = plan;
    DP_TRY(prepare_runs(parallel, plan, run));
    DP_TRY(dp_agree_on_run(parallel, &plan->key, &control));

    atomic_store(&call->callback_failed, false);
    if (plan->key.purpose == DP_PLAN_TRAIN || pass == DP_PASS_BACKWARD) {
        parallel->gathered_step = control.step;
        parallel->gathered_count++;
    }
    parallel->pending = NULL;
    parallel->unchecked |= changes_progress;
    dp_status status = dispatch_run(parallel, run.warms_up);
    if (status == DP_ERROR_CALLBACK) {
        return dp_recover_from_callback(parallel);
    }
    /* Even a run that failed may have got through the gate on some replica, which is then the
     * truth. */
    if (plan->key.updates || (first->commits && pass == DP_PASS_MAIN)) {
        dp_note_weights_changed(parallel, true);
    }
    DP_TRY(status);
    plan->warmed_up[pass] = true;
    if (run.reads_progress) {
        DP_TRY(dp_report_faults(parallel, NULL));
    }
    for (int32_t i = 0; i < call->entry_count + call->exit_count; i++) {
        DP_TRY(finish_tensor(parallel, i));
    }
    return DP_OK;
}
