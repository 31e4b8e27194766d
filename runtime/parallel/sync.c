#include "runtime/parallel/sync.h"

#include "runtime/module/op.h"
#include "runtime/replica/memory.h"

#include <inttypes.h>

static dp_status read_progress(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return dp_replica_read_progress(&worker->replica);
}

static dp_status clear_faults(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return dp_replica_clear_faults(&worker->replica);
}

static const dp_fault_state *faults_of(const dp_worker *worker) {
    return &worker->replica.pinned->progress.faults;
}

/* The worker with the earliest fault. Within a step a failed callback comes first, since it leaves
 * undefined values to the operations after it. */
static const dp_worker *first_at_fault(const dp_sync *sync) {
    const dp_worker *first = NULL;
    for (const dp_worker *worker = sync->workers->at;
         worker < sync->workers->at + sync->workers->config->worker_count; worker++) {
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
static const dp_control *control_at_fault(const dp_sync *sync, const dp_worker *faulty) {
    return faulty != NULL ? &faults_of(faulty)->fault.control : &faults_of(sync->workers->at)->held;
}

/* A forward alone cannot have spoiled the gradients gathered before it. */
static bool spoils_gradients(const dp_sync *sync, const dp_worker *faulty) {
    return control_at_fault(sync, faulty)->step <= sync->gradients->last_step;
}

static dp_status describe_fault(const dp_sync *sync, const dp_worker *faulty,
                                const dp_error *callback) {
    if (faulty == NULL) {
        return DP_FAIL(DP_ERROR_STATE,
                       "step %" PRId64 " and those queued behind it applied nothing, because of a "
                       "fault in another process",
                       faults_of(sync->workers->at)->held.step);
    }
    const dp_fault *fault = &faults_of(faulty)->fault;
    if (fault->kind == DP_FAULT_CALLBACK) {
        return callback != NULL ? dp_error_raise(callback) : DP_OK;
    }
    dp_status status = dp_within(dp_worker_label(faulty).text,
                                 dp_index_error(sync->workers->config->module, fault));
    if (spoils_gradients(sync, faulty)) {
        dp_set_message("step %" PRId64 ": %s; that step and those queued behind it applied nothing",
                       fault->control.step, dp_last_error());
    }
    return status;
}

dp_status dp_report_faults(dp_sync *sync, const dp_error *callback) {
    const dp_worker *faulty = first_at_fault(sync);
    const dp_control *control = control_at_fault(sync, faulty);
    sync->unchecked = false;
    if (faulty == NULL && control->step == 0) {
        return DP_OK;
    }
    dp_status status = describe_fault(sync, faulty, callback);
    if (spoils_gradients(sync, faulty)) {
        sync->gradients->state = DP_GRADIENTS_NONE;
        sync->gradients->last_step = 0;
        sync->agreement->dropped_gradients = true;
        if (status != DP_OK && !control->starts_gathering) {
            dp_set_message("%s; the gradients gathered since the last update were dropped",
                           dp_last_error());
        }
    }
    dp_error fault;
    dp_error_keep(&fault, status);
    sync->workers->config->module->draws = control->draw;
    sync->pending->plan = NULL;
    sync->agreement->cleared_fault = true;
    DP_TRY(dp_dispatch(sync->workers, DP_JOB(clear_faults, DP_JOB_STEP)));
    return dp_error_raise(&fault);
}

static dp_status sync_and_report(dp_sync *sync, const dp_error *callback) {
    DP_TRY(dp_dispatch(sync->workers, DP_JOB(read_progress, DP_JOB_STEP)));
    return dp_report_faults(sync, callback);
}

dp_status dp_sync_and_report(dp_sync *sync) {
    return sync->unchecked ? sync_and_report(sync, NULL) : dp_check_usable(sync->workers);
}

dp_status dp_recover_from_callback(dp_sync *sync) {
    dp_error failure;
    dp_error_keep(&failure, DP_ERROR_CALLBACK);
    sync->unchecked = true;
    DP_TRY(sync_and_report(sync, &failure));
    return dp_error_raise(&failure);
}
