#include "runtime/parallel/weights.h"

#include "runtime/device/device_call.h"
#include "runtime/replica/average.h"
#include "runtime/replica/confirm.h"
#include "runtime/replica/memory.h"

static dp_status load_weights(dp_worker *worker, const void *arguments) {
    const uint64_t *version = arguments;
    return dp_replica_load_weights(&worker->replica, *version);
}

dp_status dp_replicate_weights(dp_weights *weights) {
    dp_module *module = weights->module;
    if (weights->version == module->version) {
        return DP_OK;
    }
    /* A fault in another handle's steps is for its own caller to hear of. */
    DP_TRY(dp_module_pull(module, false));
    DP_TRY(dp_dispatch(weights->workers, DP_JOB_WITH(load_weights, DP_JOB_STEP, weights->version)));
    weights->version = module->version;
    return DP_OK;
}

static dp_status download_stage(const dp_replica *replica, uint64_t version, void *stream,
                                const dp_deadline *deadline) {
    const dp_module *module = replica->module;
    DP_TRY(dp_await_weights(replica, deadline));
    for (int32_t i = 0; i < module->parameter_count; i++) {
        dp_graph_parameter *parameter = &module->parameters[i];
        if (parameter->stage == replica->stage) {
            const float *weights = dp_replica_floats(replica, DP_ARENA_WEIGHTS) + parameter->offset;
            DP_TRY(replica->backend->copy(parameter->values, dp_cpu(), weights,
                                          dp_replica_device(replica),
                                          (size_t)parameter->count * sizeof(float), stream));
            parameter->version = version;
        }
    }
    return dp_wait_for_stream(replica->backend, stream, deadline);
}

/* This takes no memory and no new thread, so destroying a handle cannot fail for want of them. */
static dp_status download_first_replica(dp_worker *worker, const void *arguments) {
    const uint64_t *version = arguments;
    const dp_replica *replica = &worker->replica;
    if (dp_replica_of(worker) > 0) {
        return DP_OK;
    }
    return download_stage(replica, *version, replica->queue.stream, &replica->deadline);
}

typedef struct download {
    const dp_weights *weights;
    const dp_replica *replica;
} download;

/* After a failure the workers may be stuck, so the reading is done from outside them. */
static dp_status download_from_outside(const dp_device_call *device_call, void *context) {
    const download *wanted = context;
    dp_deadline deadline = device_call->deadline;
    dp_deadline_restart(&deadline, dp_step_timeout(wanted->weights->workers->config));
    return download_stage(wanted->replica, wanted->weights->version, device_call->stream,
                          &deadline);
}

static dp_status download_replica(dp_weights *weights, int32_t index) {
    for (int32_t stage = 0; stage < weights->module->stage_count; stage++) {
        download wanted = {weights, &dp_worker_at(weights->workers, index, stage)->replica};
        DP_TRY(
            dp_call_on_device(dp_replica_device(wanted.replica), download_from_outside, &wanted));
    }
    return DP_OK;
}

bool dp_replica_is_suspect(const dp_workers *workers, int32_t replica) {
    bool suspect = false;
    for (int32_t stage = 0; stage < workers->config->module->stage_count; stage++) {
        const dp_worker *worker = dp_worker_at(workers, replica, stage);
        suspect |=
            worker->at_fault || dp_worker_thread_busy(workers->threads, worker->replica.index);
    }
    return suspect;
}

/* After a failure the replicas may differ by a step, so one's whole state is the truth: the first
 * that can be read, preferring those that are not suspect. The halt flag holds the rest
 * still. */
static dp_status salvage(dp_weights *weights) {
    dp_status status = DP_ERROR_DEVICE;
    dp_await_stragglers(weights->workers);
    for (int round = 0; round < 2; round++) {
        for (int32_t i = 0; i < weights->workers->config->replica_count && status != DP_OK; i++) {
            if (round == 1 || !dp_replica_is_suspect(weights->workers, i)) {
                status = download_replica(weights, i);
            }
        }
    }
    weights->salvaged = true;
    return status;
}

dp_status dp_salvage_from(dp_weights *weights, int32_t replica) {
    dp_module *module = weights->module;
    if (module->holder.owner == weights ||
        (weights->salvaged && weights->version == module->version)) {
        DP_TRY(download_replica(weights, replica));
        module->holder = (dp_weight_holder){0};
        weights->salvaged = true;
    }
    return DP_OK;
}

static dp_status pull(void *owner, bool report) {
    dp_weights *weights = owner;
    if (!weights->workers->failure_reported) {
        dp_status status = report ? dp_sync_and_report(weights->sync) : dp_drain(weights->workers);
        if (report) {
            DP_TRY(status);
        }
    }
    if (dp_alarm_raised(&weights->workers->alarm)) {
        return salvage(weights);
    }
    return dp_dispatch(weights->workers,
                       DP_JOB_WITH(download_first_replica, DP_JOB_STEP, weights->version));
}

typedef struct export_job {
    float *to;
    int32_t *done_flag;
    bool waits;
    bool averaged;
} export_job;

static dp_status queue_export(dp_worker *worker, const void *arguments) {
    const export_job *job = arguments;
    dp_replica *replica = &worker->replica;
    if (replica->index != 0) {
        return DP_OK;
    }
    dp_convert_args args = {
        .done_flag = dp_replica_done_flag(replica, job->done_flag),
        .item_count = 1,
        .items = {{dp_replica_floats(replica, DP_ARENA_WEIGHTS), job->to,
                   dp_replica_layout(replica)->elements, DP_F32, DP_F32, false}}};
    if (job->averaged && !replica->uses_average) {
        const dp_convert_args copy = {.item_count = 1, .items = {args.items[0]}};
        DP_TRY(DP_KERNEL(convert, &replica->queue, &copy));
        DP_TRY(dp_queue_average_overlay(replica, job->to));
        args.item_count = 0;
    }
    DP_TRY(DP_KERNEL(convert, &replica->queue, &args));
    return job->waits ? dp_replica_drain(replica) : DP_OK;
}

static dp_status export_arena(const dp_weights *weights, float *to, int32_t *done_flag,
                              bool averaged) {
    dp_workers *workers = weights->workers;
    /* If the change is known to have finished, no later call will wait for the copy. */
    export_job job = {.waits = !weights->sync->unchecked, .averaged = averaged};
    job.to = to;
    job.done_flag = done_flag;
    /* A failure stays for the handle's own caller to hear of. */
    dp_dispatch_regardless(workers, DP_JOB_WITH(queue_export, DP_JOB_STEP, job));
    DP_TRY(dp_alarm_check(&workers->alarm));
    return dp_error_raise(&workers->at[0].error);
}

static dp_status export_weights(void *owner, float *to, int32_t *done_flag) {
    return export_arena(owner, to, done_flag, false);
}

/* Parameters that have no average are taken from the weights, which the host may have set. */
static dp_status export_average(void *owner, float *to, int32_t *done_flag) {
    DP_TRY(dp_replicate_weights(owner));
    return export_arena(owner, to, done_flag, true);
}

void dp_offer_average(dp_weights *weights) {
    dp_module *module = weights->module;
    module->averager = (dp_weight_holder){.export_weights = export_average,
                                          .owner = weights,
                                          .alarm = &weights->workers->alarm,
                                          .device = weights->workers->config->devices.devices[0]};
    /* A pool may still be serving an earlier optimizer's average. */
    module->version += module->followers != NULL;
}

void dp_note_weights_changed(dp_weights *weights, bool gated) {
    weights->version = ++weights->module->version;
    weights->agreement->agreed_version = weights->version;
    weights->module->holder =
        (dp_weight_holder){.pull = pull,
                           .export_weights = export_weights,
                           .owner = weights,
                           .alarm = &weights->workers->alarm,
                           .device = weights->workers->config->devices.devices[0],
                           .change_is_gated = gated};
}

void dp_hand_back_weights(dp_weights *weights) {
    dp_module *module = weights->module;
    if (module->holder.owner == weights) {
        dp_error_keep(&module->lost, dp_module_pull(module, false));
        module->holder = (dp_weight_holder){0};
    }
}

static dp_status receive_weights(dp_worker *worker, const void *arguments) {
    const int32_t *root = arguments;
    dp_replica *replica = &worker->replica;
    const dp_block *weights = &replica->arenas[DP_ARENA_WEIGHTS];
    if (weights->bytes == 0) {
        return DP_OK;
    }
    DP_TRY(replica->peers.group->methods->broadcast(&replica->peers, weights->data, weights->bytes,
                                                    *root));
    DP_TRY(dp_replica_confirm(replica, NULL));
    return dp_replica_drain(replica);
}

static dp_status round_weights(dp_worker *worker, const void *arguments) {
    (void)arguments;
    DP_TRY(dp_replica_round_weights(&worker->replica, 0,
                                    dp_replica_layout(&worker->replica)->elements));
    return dp_replica_drain(&worker->replica);
}

dp_status dp_adopt_weights(dp_weights *weights, int32_t process) {
    DP_TRY(dp_replicate_weights(weights));
    /* A broadcast that is cut short spoils the devices' weights, so the host needs the last good.
     */
    DP_TRY(dp_module_pull(weights->module, false));
    DP_TRY(dp_drain(weights->workers));
    DP_TRY(dp_agree_ready(weights->agreement, false));
    const int32_t root = weights->workers->topology->first_ranks[process];
    DP_TRY(dp_dispatch(weights->workers, DP_JOB_WITH(receive_weights, DP_JOB_SETUP, root)));
    DP_TRY(dp_dispatch(weights->workers, DP_JOB(round_weights, DP_JOB_STEP)));
    dp_note_weights_changed(weights, false);
    return DP_OK;
}
