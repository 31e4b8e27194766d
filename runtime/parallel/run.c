#include "runtime/parallel/run.h"

#include "runtime/device/device_call.h"
#include "runtime/parallel/caller_forward.h"
#include "runtime/parallel/capture.h"
#include "runtime/parallel/step_agreement.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/run.h"
#include "runtime/replica/transfer.h"

static bool bounces(const dp_parallel *parallel, const dp_tensor *tensor) {
    return tensor != NULL && dp_is_gpu(dp_reached_through(&parallel->config, tensor)) &&
           (parallel->config.has_cpu || !parallel->topology.peers_sound);
}

static dp_status make_view(dp_parallel *parallel, int32_t index) {
    dp_call *call = &parallel->call;
    const dp_tensor *tensor = call->tensors[index].tensor;
    dp_view *view = &call->views[index];
    if (tensor == NULL) {
        *view = (dp_view){0};
        return DP_OK;
    }
    dp_device device = dp_reached_through(&parallel->config, tensor);
    *view = (dp_view){tensor->data, device, tensor->dtype};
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
    bool is_entry = index < call->entry_count;
    return is_entry ? dp_device_copy(bounce->data, dp_cpu(), tensor->data, device, bytes) : DP_OK;
}

static dp_status finish_tensor(const dp_parallel *parallel, int32_t index) {
    const dp_call *call = &parallel->call;
    const dp_tensor *tensor = call->tensors[index].tensor;
    bool is_entry = index < call->entry_count;
    if (!is_entry && bounces(parallel, tensor)) {
        return dp_device_copy(tensor->data, dp_reached_through(&parallel->config, tensor),
                              call->views[index].data, dp_cpu(), dp_tensor_bytes(tensor));
    }
    if (is_entry && call->exit_count == 0 && dp_is_gpu(call->views[index].device)) {
        return dp_tensor_note_reader(tensor, parallel->workers.fence, parallel->tickets);
    }
    return DP_OK;
}

/* The argument of the jobs that run a plan. */
typedef struct run_job {
    const dp_cached_plan *plan;
    dp_run run; /* but for what differs between replicas */
} run_job;

static dp_run run_of(const run_job *job, const dp_worker *worker) {
    const dp_shard *shards = job->plan->shards;
    int32_t replica = dp_replica_of(worker);
    dp_run run = job->run;
    run.first_row = shards[replica].first_row - shards[0].first_row;
    run.delivers_unsplit = replica == 0;
    return run;
}

static size_t staging_needed(const run_job *job, const dp_worker *worker) {
    const dp_run run = run_of(job, worker);
    return dp_staging_bytes(&worker->replica, dp_program_of(job->plan, worker), &run);
}

static dp_status reserve_staging(dp_worker *worker, const void *arguments) {
    dp_replica *replica = &worker->replica;
    return dp_replica_reserve(replica, &replica->arenas[DP_ARENA_STAGING],
                              staging_needed(arguments, worker));
}

static dp_status await_room(dp_worker *worker, const void *arguments) {
    const int64_t *ticket = arguments;
    return dp_replica_await(&worker->replica, *ticket - DP_STEPS_IN_FLIGHT);
}

static dp_status run_program(dp_worker *worker, const void *arguments) {
    const run_job *job = arguments;
    const dp_run run = run_of(job, worker);
    dp_status status = dp_program_run(&worker->replica, dp_program_of(job->plan, worker), &run);
    /* Whatever else ends a run part-way would leave the other replicas waiting. */
    return status == DP_OK || status == DP_ERROR_CALLBACK || dp_status_is_fatal(status)
               ? status
               : DP_ERROR_DEVICE;
}

static dp_status ensure_staging(dp_workers *workers, const run_job *job) {
    bool lacking = false;
    for (int32_t i = 0; i < workers->config->worker_count; i++) {
        const dp_worker *worker = &workers->at[i];
        lacking |= staging_needed(job, worker) > worker->replica.arenas[DP_ARENA_STAGING].bytes;
    }
    if (lacking) {
        DP_TRY(dp_drain(workers));
        DP_TRY(dp_dispatch(workers, DP_JOB_WITH(reserve_staging, DP_JOB_SETUP, *job)));
    }
    return DP_OK;
}

static dp_status dispatch_beside_gather(dp_workers *workers, dp_job job) {
    job.overlaps_gather = true;
    return dp_dispatch(workers, job);
}

static dp_status dispatch_run(dp_parallel *parallel, const run_job *job) {
    dp_workers *workers = &parallel->workers;
    if (dp_caller_can_forward(workers, job->plan, &job->run)) {
        return dp_forward_as_caller(workers, job->plan, &job->run);
    }
    bool spins = parallel->topology.collective == DP_COLLECTIVE_NCCL;
    bool ordered = parallel->config.has_gpu && (spins || job->run.warms_up);
    /* Waiting for room must not hold up other handles. */
    if (ordered) {
        DP_TRY(
            dispatch_beside_gather(workers, DP_JOB_WITH(await_room, DP_JOB_STEP, job->run.ticket)));
    }
    parallel->tickets++;
    return dispatch_beside_gather(
        workers, DP_JOB_WITH(run_program, ordered ? DP_JOB_ORDERED : DP_JOB_STEP, *job));
}

dp_status dp_call_run(dp_parallel *parallel, dp_cached_plan *plan, dp_section_kind section,
                      dp_control control) {
    dp_call *call = &parallel->call;
    const dp_plan *first = plan->programs[0].plan;
    bool changes_progress = first->may_fault || first->commits ||
                            plan->options.purpose != DP_PLAN_FORWARD ||
                            section == DP_SECTION_BACKWARD;
    bool waits = call->exit_count > 0;
    run_job job = {plan,
                   {.section = section,
                    .control = control,
                    .ticket = parallel->tickets + 1,
                    .entries = call->views,
                    .exits = waits ? call->views + call->entry_count : NULL,
                    .warms_up = !plan->warmed_up[section],
                    .reads_progress = waits && (changes_progress || parallel->sync.unchecked),
                    .callback_failed = &call->callback_failed}};
    for (int32_t i = 0; i < call->entry_count + call->exit_count; i++) {
        DP_TRY(make_view(parallel, i));
    }
    DP_TRY(ensure_staging(&parallel->workers, &job));
    DP_TRY(dp_agree_on_run(parallel, plan, &control));
    DP_TRY(dp_follow_offers(&parallel->agreement, plan, &job.run.replays));

    atomic_store(&call->callback_failed, false);
    if (plan->options.updates) {
        dp_note_update(&parallel->holdings);
    }
    if (plan->options.purpose == DP_PLAN_TRAIN || section == DP_SECTION_BACKWARD) {
        parallel->gradients.last_step = control.step;
        parallel->gradients.count++;
    }
    parallel->cache.pending.plan = NULL;
    parallel->sync.unchecked |= changes_progress;
    dp_status status = dispatch_run(parallel, &job);
    if (status == DP_ERROR_CALLBACK) {
        return dp_recover_from_callback(&parallel->sync);
    }
    /* Even a run that failed may have got through the gate on some replica, which is then the
     * truth. */
    if (plan->options.updates) {
        parallel->weights.in_parts = first->style == DP_STYLE_SHARED;
    }
    if (plan->options.updates || (first->commits && section == DP_SECTION_MAIN)) {
        dp_note_weights_changed(&parallel->weights, true);
    }
    DP_TRY(status);
    plan->warmed_up[section] = true;
    if (job.run.reads_progress) {
        DP_TRY(dp_report_faults(&parallel->sync, NULL));
    }
    for (int32_t i = 0; i < call->entry_count + call->exit_count; i++) {
        DP_TRY(finish_tensor(parallel, i));
    }
    return DP_OK;
}
