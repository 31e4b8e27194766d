#include "runtime/parallel/caller_forward.h"

#include "runtime/replica/fast_forward.h"

bool dp_caller_can_forward(const dp_workers *workers, const dp_cached_plan *plan,
                           const dp_run *run) {
    bool alone = workers->config->worker_count == 1 ||
                 (workers->config->module->stage_count == 1 && !plan->options.with_backward &&
                  plan->shards[0].rows == plan->batch.rows);
    return alone && !run->warms_up && !run->reads_progress &&
           dp_fast_forward_takes(&plan->programs[0], run);
}

typedef struct forward_job {
    const dp_program *program;
    dp_run run;
} forward_job;

static dp_status launch(dp_replica *replica, const forward_job *job) {
    DP_TRY(replica->backend->push_context(dp_replica_device(replica)));
    dp_status status = dp_fast_forward_start(replica, job->program, &job->run);
    replica->backend->pop_context();
    return status;
}

/* The first worker's `error` has the outcome of the launch. */
static dp_status finish_on_worker(dp_worker *worker, const void *arguments) {
    const forward_job *job = arguments;
    if (worker->replica.index != 0) {
        return DP_OK;
    }
    DP_TRY(dp_error_raise(&worker->error));
    return dp_fast_forward_finish(&worker->replica, job->program, &job->run);
}

dp_status dp_forward_as_caller(dp_workers *workers, const dp_cached_plan *plan, const dp_run *run) {
    dp_worker *first = &workers->at[0];
    forward_job job = {&plan->programs[0], *run};
    job.run.ticket = first->replica.queued;
    DP_TRY(dp_check_usable(workers));

    dp_lock_acquire(&first->idle_lock);
    dp_error_keep(&first->error, launch(&first->replica, &job));
    bool done = first->error.status == DP_OK && dp_fast_forward_ends_soon(job.program, run->slot) &&
                dp_fast_forward_finish(&first->replica, job.program, &job.run) == DP_OK;
    dp_lock_release(&first->idle_lock);
    return done ? DP_OK : dp_dispatch(workers, DP_JOB_WITH(finish_on_worker, DP_JOB_STEP, job));
}
