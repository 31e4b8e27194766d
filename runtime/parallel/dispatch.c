/* Jobs, deadlines, and what happens when one replica fails for good: it raises the alarm, every
 * wait on the other threads ends, and each aborts its own communicator. */
#include "runtime/base/process.h"
#include "runtime/device/peer.h"
#include "runtime/parallel/handle.h"

#include <stdio.h>

/* Workers keep the deadline themselves. The caller waits this much longer, for their better
 * message. */
#define GRACE (300 * DP_MILLISECOND)

/* Longer than the host's share of a small step, so a busy loop never sleeps and an idle one soon
 * does. */
#define SPIN (200 * DP_MICROSECOND)

dp_time dp_step_timeout(const dp_parallel *parallel) {
    return parallel->options.timeout_ms * DP_MILLISECOND;
}

static dp_time timeout_of(const dp_parallel *parallel, dp_job_kind kind) {
    return kind == DP_JOB_SETUP ? parallel->options.setup_timeout_ms * DP_MILLISECOND
                                : dp_step_timeout(parallel);
}

dp_label dp_worker_label(const dp_worker *worker) {
    dp_label label;
    char stage[24] = "";
    if (worker->parallel->module->stage_count > 1) {
        (void)snprintf(stage, sizeof stage, ", stage %d", worker->replica.stage);
    }
    (void)snprintf(label.text, sizeof label.text, "replica %d%s (%.16s)",
                   worker->parallel->topology.first_replica + dp_replica_of(worker), stage,
                   dp_device_label(dp_replica_device(&worker->replica)).text);
    return label;
}

static dp_status conclude(dp_worker *worker, dp_status status) {
    dp_alarm *alarm = &worker->parallel->alarm;
    if (status != DP_OK) {
        dp_prefix_message("%s", dp_worker_label(worker).text);
    }
    if (dp_status_is_fatal(status)) {
        dp_alarm_raise(alarm, status);
    }
    return status;
}

static void work(void *context, int32_t index) {
    dp_parallel *parallel = context;
    dp_worker *worker = &parallel->workers[index];
    dp_deadline_restart(&worker->replica.deadline, timeout_of(parallel, parallel->job_kind));
    dp_gpu_order_lend(parallel->job_kind != DP_JOB_STEP && parallel->has_gpu);
    dp_error_keep(&worker->error, conclude(worker, parallel->job(worker)));
    if (dp_alarm_raised(&parallel->alarm)) {
        dp_replica_abort_groups(&worker->replica);
    }
}

/* Queued steps have a deadline even if nobody waits for them: a collective that spun for ever would
 * hang the next cudaFree anywhere in the process. */
static bool poll_idle(void *context, int32_t index) {
    dp_parallel *parallel = context;
    dp_worker *worker = &parallel->workers[index];
    bool busy = false;
    dp_status status =
        worker->replica.backend != NULL ? dp_replica_poll(&worker->replica, &busy) : DP_OK;
    if (status == DP_OK && busy) {
        status = dp_deadline_check(&worker->replica.deadline, "a queued step");
    }
    if (conclude(worker, status) != DP_OK) {
        dp_replica_abort_groups(&worker->replica);
    }
    return busy && status == DP_OK;
}

dp_status dp_start_workers(dp_parallel *parallel) {
    /* A spinning thread must have a core to itself, and CPU replicas leave none for the caller. */
    dp_time spin = dp_core_count() > parallel->worker_count ? SPIN : 0;
    const dp_worker_callbacks callbacks = {work, poll_idle, parallel, spin,
                                           parallel->has_cpu ? 0 : spin};
    for (int32_t i = 0; i < parallel->worker_count; i++) {
        parallel->workers[i].replica.deadline =
            (dp_deadline){.spin = spin, .alarm = &parallel->alarm};
    }
    return dp_worker_threads_create(parallel->worker_count, &callbacks, &parallel->threads);
}

static dp_status report_failure(dp_parallel *parallel) {
    dp_status status = dp_error_raise(&parallel->alarm.error);
    if (status != DP_ERROR_DEVICE &&
        (parallel->worker_count > 1 || parallel->topology.cluster != NULL)) {
        bool between_gpus = parallel->collective == DP_COLLECTIVE_NCCL;
        dp_set_message("%s (devices %s%s)", dp_last_error(),
                       dp_device_list_label(&parallel->devices).text,
                       between_gpus ? "; " DP_PEER_ADVICE : "");
    }
    for (int32_t i = 0; status == DP_ERROR_TIMEOUT && i < parallel->worker_count; i++) {
        if (dp_worker_thread_busy(parallel->threads, i)) {
            dp_set_message("%s; %s has not returned", dp_last_error(),
                           dp_worker_label(&parallel->workers[i]).text);
        }
    }
    if (parallel->failure_reported) {
        dp_prefix_message("the handle failed earlier and must be made anew");
    }
    parallel->failure_reported = true;
    return status;
}

dp_status dp_check_usable(dp_parallel *parallel) {
    return dp_alarm_raised(&parallel->alarm) ? report_failure(parallel) : DP_OK;
}

bool dp_dispatch_regardless(dp_parallel *parallel, dp_job job, dp_job_kind kind) {
    bool ordered = kind != DP_JOB_STEP && parallel->has_gpu;
    dp_time timeout = timeout_of(parallel, kind);
    if (ordered) {
        dp_gpu_order_acquire();
    }
    parallel->job = job;
    parallel->job_kind = kind;
    dp_worker_threads_start(parallel->threads);
    bool finished = dp_worker_threads_wait(parallel->threads, dp_now() + timeout + GRACE);
    if (!finished) {
        dp_set_message("timed out at the deadline of %g s", (double)timeout / DP_SECOND);
        dp_alarm_raise(&parallel->alarm, DP_ERROR_TIMEOUT);
    }
    if (ordered) {
        dp_gpu_order_release();
    }
    return finished;
}

dp_status dp_dispatch(dp_parallel *parallel, dp_job job, dp_job_kind kind) {
    DP_TRY(dp_check_usable(parallel));
    dp_dispatch_regardless(parallel, job, kind);
    DP_TRY(dp_check_usable(parallel));
    for (int32_t i = 0; i < parallel->worker_count; i++) {
        DP_TRY(dp_error_raise(&parallel->workers[i].error));
    }
    return DP_OK;
}

bool dp_await_stragglers(dp_parallel *parallel) {
    dp_time grace = dp_min(dp_step_timeout(parallel), 5 * DP_SECOND);
    if (parallel->stragglers_due == 0 && !dp_worker_threads_wait(parallel->threads, dp_now())) {
        parallel->stragglers_due = dp_now() + grace;
    }
    return dp_worker_threads_wait(parallel->threads, parallel->stragglers_due);
}

dp_status dp_parallel_enter(dp_parallel *parallel) {
    DP_REQUIRE_POINTER(parallel);
    DP_TRY(dp_module_enter(parallel->module));
    dp_status status = dp_check_usable(parallel);
    return status == DP_OK ? DP_OK : dp_parallel_leave(parallel, status);
}

dp_status dp_parallel_leave(dp_parallel *parallel, dp_status status) {
    return dp_module_leave(parallel->module, dp_agreement_end(parallel, status));
}
