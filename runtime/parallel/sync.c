/* Waiting for queued steps, and reporting the faults that devices found in them. */
#include "runtime/parallel/handle.h"

#include <inttypes.h>

static dp_status read_progress(dp_worker *worker) {
    return dp_replica_read_progress(&worker->replica);
}

static dp_status clear_faults(dp_worker *worker) {
    return dp_replica_clear_faults(&worker->replica);
}

dp_status dp_drain_worker(dp_worker *worker) {
    return worker->replica.backend != NULL ? dp_replica_drain(&worker->replica) : DP_OK;
}

dp_status dp_drain(dp_parallel *parallel) {
    return dp_dispatch(parallel, dp_drain_worker, DP_JOB_STEP);
}

static const dp_fault_state *faults_of(const dp_worker *worker) {
    return &worker->replica.pinned->progress.faults;
}

/* The worker with the earliest fault. Within a step a failed callback comes first, since it leaves
 * undefined values to the operations after it. */
static const dp_worker *first_at_fault(const dp_parallel *parallel) {
    const dp_worker *first = NULL;
    for (const dp_worker *worker = parallel->workers;
         worker < parallel->workers + parallel->worker_count; worker++) {
        const dp_fault *fault = &faults_of(worker)->fault;
        if (fault->kind == DP_FAULT_NONE) {
            continue;
        }
        int64_t earliest = first != NULL ? faults_of(first)->fault.control.step : INT64_MAX;
        if (fault->control.step < earliest ||
            (fault->control.step == earliest && fault->kind == DP_FAULT_CALLBACK)) {
            first = worker;
        }
    }
    return first;
}

/* Of the step in which the fault began. With no faulty worker, that was in another process. */
static const dp_control *control_at_fault(const dp_parallel *parallel, const dp_worker *faulty) {
    return faulty != NULL ? &faults_of(faulty)->fault.control : &faults_of(parallel->workers)->held;
}

/* A forward alone cannot have spoiled the gradients gathered before it. */
static bool spoils_gradients(const dp_parallel *parallel, const dp_worker *faulty) {
    return control_at_fault(parallel, faulty)->step <= parallel->gathered_step;
}

static dp_status describe_fault(const dp_parallel *parallel, const dp_worker *faulty,
                                const dp_error *callback) {
    if (faulty == NULL) {
        return DP_FAIL(DP_ERROR_STATE,
                       "step %" PRId64 " and those queued behind it applied nothing, because of a "
                       "fault in another process",
                       faults_of(parallel->workers)->held.step);
    }
    const dp_fault *fault = &faults_of(faulty)->fault;
    if (fault->kind == DP_FAULT_CALLBACK) {
        return callback != NULL ? dp_error_raise(callback) : DP_OK;
    }
    dp_status status =
        dp_within(dp_worker_label(faulty).text, dp_index_error(parallel->module, fault));
    if (spoils_gradients(parallel, faulty)) {
        dp_set_message("step %" PRId64 ": %s; that step and those queued behind it applied nothing",
                       fault->control.step, dp_last_error());
    }
    return status;
}

dp_status dp_report_faults(dp_parallel *parallel, const dp_error *callback) {
    const dp_worker *faulty = first_at_fault(parallel);
    const dp_control *control = control_at_fault(parallel, faulty);
    parallel->unchecked = false;
    if (faulty == NULL && control->step == 0) {
        return DP_OK;
    }
    dp_status status = describe_fault(parallel, faulty, callback);
    if (spoils_gradients(parallel, faulty)) {
        parallel->gradients = DP_GRADIENTS_NONE;
        parallel->gathered_step = 0;
        parallel->topology.dropped_gradients = true;
        if (status != DP_OK && !control->starts_gathering) {
            dp_set_message("%s; the gradients gathered since the last update were dropped",
                           dp_last_error());
        }
    }
    dp_error fault;
    dp_error_keep(&fault, status);
    parallel->module->draws = control->draw;
    parallel->pending = NULL;
    parallel->topology.cleared_fault = true;
    DP_TRY(dp_dispatch(parallel, clear_faults, DP_JOB_STEP));
    return dp_error_raise(&fault);
}

static dp_status sync_and_report(dp_parallel *parallel, const dp_error *callback) {
    DP_TRY(dp_dispatch(parallel, read_progress, DP_JOB_STEP));
    return dp_report_faults(parallel, callback);
}

dp_status dp_sync_and_report(dp_parallel *parallel) {
    return parallel->unchecked ? sync_and_report(parallel, NULL) : dp_check_usable(parallel);
}

dp_status dp_recover_from_callback(dp_parallel *parallel) {
    dp_error failure;
    dp_error_keep(&failure, DP_ERROR_CALLBACK);
    parallel->unchecked = true;
    DP_TRY(sync_and_report(parallel, &failure));
    return dp_error_raise(&failure);
}

dp_status dp_synchronize(dp_parallel *parallel) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, dp_sync_and_report(parallel)));
}
