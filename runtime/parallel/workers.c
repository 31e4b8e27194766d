#include "runtime/parallel/workers.h"

#include "runtime/base/process.h"
#include "runtime/device/peer.h"
#include "runtime/replica/groups.h"
#include "runtime/replica/overlapped_gather.h"

#include <stdio.h>
#include <string.h>

/* Workers keep the deadline themselves. The caller waits this much longer, for their better
 * message. */
#define GRACE (300 * DP_MILLISECOND)

/* Longer than the host's share of a small step, so a busy loop never sleeps and an idle one soon
 * does. */
#define SPIN (200 * DP_MICROSECOND)

static dp_time timeout_of(const dp_workers *workers, dp_job_kind kind) {
    return kind == DP_JOB_SETUP ? dp_setup_timeout(workers->config)
                                : dp_step_timeout(workers->config);
}

dp_label dp_worker_label(const dp_worker *worker) {
    dp_label label;
    char stage[24] = "";
    if (worker->replica.module->stage_count > 1) {
        (void)snprintf(stage, sizeof stage, ", stage %d", worker->replica.stage);
    }
    (void)snprintf(label.text, sizeof label.text, "replica %d%s (%.16s)",
                   worker->all->topology->first_replica + dp_replica_of(worker), stage,
                   dp_device_label(dp_replica_device(&worker->replica)).text);
    return label;
}

static dp_status conclude(dp_worker *worker, dp_status status) {
    dp_alarm *alarm = &worker->all->alarm;
    if (status != DP_OK) {
        dp_prefix_message("%s", dp_worker_label(worker).text);
    }
    if (status == DP_ERROR_DEVICE && !dp_alarm_raised(alarm)) {
        worker->at_fault = true;
    }
    if (dp_status_is_fatal(status)) {
        dp_alarm_raise(alarm, status);
    }
    return status;
}

static void work(void *context, int32_t index) {
    dp_workers *workers = context;
    dp_worker *worker = &workers->at[index];
    dp_deadline_restart(&worker->replica.deadline, timeout_of(workers, workers->job.kind));
    dp_gpu_order_lend(workers->job.kind != DP_JOB_STEP && workers->config->has_gpu);
    /* A device that fails here fails the job too, which may be one that must run regardless. */
    if (!workers->job.overlaps_gather) {
        (void)dp_join_gather(&worker->replica);
    }
    dp_error_keep(&worker->error,
                  conclude(worker, workers->job.function(worker, workers->job.arguments)));
    if (dp_alarm_raised(&workers->alarm)) {
        dp_replica_abort_groups(&worker->replica);
    }
}

/* Queued steps have a deadline even if nobody waits for them: a collective that spun for ever would
 * hang the next cudaFree anywhere in the process. */
static bool poll_idle(void *context, int32_t index) {
    dp_workers *workers = context;
    dp_worker *worker = &workers->at[index];
    bool busy = false;
    dp_lock_acquire(&worker->idle_lock);
    dp_status status =
        worker->replica.backend != NULL ? dp_replica_poll(&worker->replica, &busy) : DP_OK;
    if (status == DP_OK && busy) {
        status = dp_deadline_check(&worker->replica.deadline, "a queued step");
    }
    if (conclude(worker, status) != DP_OK) {
        dp_replica_abort_groups(&worker->replica);
    }
    dp_lock_release(&worker->idle_lock);
    return busy && status == DP_OK;
}

static dp_replica describe_replica(dp_workers *workers, int32_t index, dp_time spin) {
    const dp_config *config = workers->config;
    int32_t processors = dp_threads_for(config, index, workers->topology->neighbours);
    return (dp_replica){
        .module = config->module,
        .index = index,
        .stage = index % config->module->stage_count,
        .precision = (dp_precision)config->options.precision,
        .bf16_gradients = config->options.bf16_gradients != 0,
        .local_batch_norm = config->options.local_batch_norm != 0,
        .eager = config->options.eager != 0,
        .queue = {.device = config->devices.devices[index], .processors = processors},
        .deadline = {.spin = spin, .alarm = &workers->alarm},
        .alarm = &workers->alarm,
        .fence = workers->fence};
}

dp_status dp_workers_start(dp_workers *workers) {
    const dp_config *config = workers->config;
    /* A spinning thread must have a core to itself, and CPU replicas leave none for the caller. */
    dp_time spin = dp_core_count() > config->worker_count ? SPIN : 0;
    DP_NEW(workers->at, config->worker_count);
    DP_TRY(dp_fence_create(config->worker_count, &workers->fence));
    for (int32_t i = 0; i < config->worker_count; i++) {
        workers->at[i].all = workers;
        workers->at[i].replica = describe_replica(workers, i, spin);
    }
    const dp_worker_callbacks callbacks = {work, poll_idle, workers, spin,
                                           config->has_cpu ? 0 : spin};
    return dp_worker_threads_create(config->worker_count, &callbacks, &workers->threads);
}

void dp_workers_destroy(dp_workers *workers) {
    dp_worker_threads_destroy(workers->threads);
    while (workers->deferred != NULL) {
        dp_deferred *deferred = workers->deferred;
        workers->deferred = deferred->next;
        deferred->release(deferred->object);
    }
    dp_fence_release(workers->fence);
    free(workers->at);
}

void dp_workers_defer(dp_workers *workers, dp_deferred *deferred) {
    deferred->next = workers->deferred;
    workers->deferred = deferred;
}

void dp_workers_fail(dp_workers *workers, dp_status status) {
    dp_alarm_raise(&workers->alarm, status);
    workers->failure_reported = true;
}

static dp_status report_failure(dp_workers *workers) {
    dp_status status = dp_error_raise(&workers->alarm.error);
    if (status != DP_ERROR_DEVICE &&
        (workers->config->worker_count > 1 || workers->topology->cluster != NULL)) {
        bool between_gpus = workers->topology->collective == DP_COLLECTIVE_NCCL;
        dp_set_message("%s (devices %s%s)", dp_last_error(),
                       dp_device_list_label(&workers->config->devices).text,
                       between_gpus ? "; " DP_PEER_ADVICE : "");
    }
    for (int32_t i = 0; status == DP_ERROR_TIMEOUT && i < workers->config->worker_count; i++) {
        if (dp_worker_thread_busy(workers->threads, i)) {
            dp_set_message("%s; %s has not returned", dp_last_error(),
                           dp_worker_label(&workers->at[i]).text);
        }
    }
    if (workers->failure_reported) {
        dp_prefix_message("the handle failed earlier and must be made anew");
    }
    workers->failure_reported = true;
    return status;
}

dp_status dp_check_usable(dp_workers *workers) {
    return dp_alarm_raised(&workers->alarm) ? report_failure(workers) : DP_OK;
}

bool dp_dispatch_regardless(dp_workers *workers, dp_job job) {
    bool ordered = job.kind != DP_JOB_STEP && workers->config->has_gpu;
    dp_time timeout = timeout_of(workers, job.kind);
    if (ordered) {
        dp_gpu_order_acquire();
    }
    workers->job = job;
    if (job.arguments != NULL) {
        workers->job.arguments = memcpy(workers->arguments, job.arguments, job.bytes);
    }

    dp_worker_threads_start(workers->threads);
    bool finished = dp_worker_threads_wait(workers->threads, dp_now() + timeout + GRACE);
    if (!finished) {
        for (int32_t i = 0; i < workers->config->worker_count; i++) {
            workers->at[i].at_fault =
                workers->at[i].at_fault || dp_worker_thread_busy(workers->threads, i);
        }
        dp_set_message("timed out at the deadline of %g s", (double)timeout / DP_SECOND);
        dp_alarm_raise(&workers->alarm, DP_ERROR_TIMEOUT);
    }
    if (ordered) {
        dp_gpu_order_release();
    }
    return finished;
}

dp_status dp_dispatch(dp_workers *workers, dp_job job) {
    DP_TRY(dp_check_usable(workers));
    dp_dispatch_regardless(workers, job);
    DP_TRY(dp_check_usable(workers));
    for (int32_t i = 0; i < workers->config->worker_count; i++) {
        DP_TRY(dp_error_raise(&workers->at[i].error));
    }
    return DP_OK;
}

bool dp_await_stragglers(dp_workers *workers) {
    dp_time grace = dp_min(dp_step_timeout(workers->config), 5 * DP_SECOND);
    if (workers->stragglers_due == 0 && !dp_worker_threads_wait(workers->threads, dp_now())) {
        workers->stragglers_due = dp_now() + grace;
    }
    return dp_worker_threads_wait(workers->threads, workers->stragglers_due);
}

dp_status dp_drain_worker(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return worker->replica.backend != NULL ? dp_replica_drain(&worker->replica) : DP_OK;
}

dp_status dp_drain(dp_workers *workers) {
    return dp_dispatch(workers, DP_JOB(dp_drain_worker, DP_JOB_STEP));
}
