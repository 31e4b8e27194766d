/* Waiting for queued steps, and reporting the faults that devices found in them. */
#include "runtime/parallel/handle.h"

#include <inttypes.h>

static dp_status read_progress(dp_worker *worker) {
    return dp_replica_read_progress(&worker->replica);
}

static dp_status clear_trouble(dp_worker *worker) {
    return dp_replica_clear_trouble(&worker->replica);
}

dp_status dp_drain_worker(dp_worker *worker) {
    return worker->replica.backend != NULL ? dp_replica_drain(&worker->replica) : DP_OK;
}

dp_status dp_drain(dp_parallel *parallel) {
    return dp_dispatch(parallel, dp_drain_worker, DP_JOB_STEP);
}

static const dp_trouble *trouble_of(const dp_worker *worker) {
    return &worker->replica.mailbox->progress.trouble;
}

/* The worker with the earliest fault. Within a step a failed callback comes first, since it leaves
 * undefined values to the operations after it. */
static const dp_worker *first_at_fault(const dp_parallel *parallel) {
    const dp_worker *first = NULL;
    for (const dp_worker *worker = parallel->workers;
         worker < parallel->workers + parallel->worker_count; worker++) {
        const dp_fault *fault = &trouble_of(worker)->fault;
        if (fault->kind == DP_FAULT_NONE) {
            continue;
        }
        int64_t earliest = first != NULL ? trouble_of(first)->fault.step : INT64_MAX;
        if (fault->step < earliest ||
            (fault->step == earliest && fault->kind == DP_FAULT_CALLBACK)) {
            first = worker;
        }
    }
    return first;
}

static dp_status describe_fault(const dp_worker *worker) {
    const dp_module *module = worker->parallel->module;
    const dp_fault *fault = &trouble_of(worker)->fault;
    if (fault->kind == DP_FAULT_CALLBACK) {
        return DP_OK;
    }
    const dp_node *node = fault->node < module->node_count ? &module->nodes[fault->node] : NULL;
    return DP_FAIL(
        DP_ERROR_ARGUMENT,
        "step %" PRId64 ": %s: \"%s\": %s %" PRId64 " is out of range: there are %" PRId64
        ", numbered 0 to %" PRId64 "; that step and those queued behind it applied nothing",
        fault->step, dp_worker_label(worker).text, node != NULL ? node->name : "loss",
        node != NULL ? node->limit.noun : "label", fault->value, fault->limit, fault->limit - 1);
}

dp_status dp_report_faults(dp_parallel *parallel) {
    const dp_worker *culprit = first_at_fault(parallel);
    const dp_trouble trouble = *trouble_of(culprit != NULL ? culprit : parallel->workers);
    parallel->unchecked = false;
    if (culprit == NULL && trouble.held_step == 0) {
        return DP_OK;
    }
    dp_error fault;
    dp_error_keep(&fault, culprit != NULL
                              ? describe_fault(culprit)
                              : DP_FAIL(DP_ERROR_STATE,
                                        "step %" PRId64 " and those queued behind it "
                                        "applied nothing, because of a fault in another process",
                                        trouble.held_step));
    parallel->module->draws = culprit != NULL ? trouble.fault.draw : trouble.held_draw;
    parallel->pending = NULL;
    parallel->world.cleared_fault = true;
    /* A forward alone cannot have spoiled the gradients gathered before it. */
    if (culprit == NULL || trouble.fault.step <= parallel->gathered_step) {
        parallel->gradients = DP_GRADIENTS_NONE;
    }
    DP_TRY(dp_dispatch(parallel, clear_trouble, DP_JOB_STEP));
    return dp_error_raise(&fault);
}

dp_status dp_settle(dp_parallel *parallel) {
    if (!parallel->unchecked) {
        return dp_check_usable(parallel);
    }
    DP_TRY(dp_dispatch(parallel, read_progress, DP_JOB_STEP));
    return dp_report_faults(parallel);
}

dp_status dp_synchronize(dp_parallel *parallel) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, dp_settle(parallel)));
}
