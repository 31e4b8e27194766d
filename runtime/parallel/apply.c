/* Calling a function of the caller's on every worker. */
#include "runtime/module/names.h"
#include "runtime/parallel/handle.h"

typedef struct apply_job {
    dp_worker_function function;
    void *user;
} apply_job;

static dp_status call_function(dp_worker *worker, const void *arguments) {
    const apply_job *job = arguments;
    dp_error outcome;
    dp_begin_callback();
    dp_error_keep(&outcome, dp_callback_status(job->function(worker, job->user)));
    /* The function may have made another device current. */
    DP_TRY(worker->replica.backend->bind(dp_replica_device(&worker->replica)));
    DP_TRY(dp_replica_drain(&worker->replica));
    return dp_error_raise(&outcome);
}

static dp_status apply(dp_parallel *parallel, dp_worker_function function, void *user) {
    DP_REQUIRE_POINTER(function);
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_replicate_weights(&parallel->weights));
    const apply_job job = {function, user};
    return dp_dispatch(&parallel->workers, DP_JOB_WITH(call_function, DP_JOB_STEP, job));
}

dp_status dp_parallel_apply(dp_parallel *parallel, dp_worker_function function, void *user) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, apply(parallel, function, user)));
}

int32_t dp_worker_index(const dp_worker *worker) {
    return worker->replica.index;
}

dp_device dp_worker_device(const dp_worker *worker) {
    return dp_replica_device(&worker->replica);
}

void *dp_worker_stream(const dp_worker *worker) {
    return worker->replica.queue.stream;
}

const float *dp_worker_parameter(const dp_worker *worker, const char *name) {
    const dp_module *module = worker->replica.module;
    int32_t index = name != NULL ? dp_parameter_index(module, name) : -1;
    if (index < 0 || module->parameters[index].stage != worker->replica.stage) {
        return NULL;
    }
    return dp_replica_floats(&worker->replica, DP_ARENA_WEIGHTS) + module->parameters[index].offset;
}
