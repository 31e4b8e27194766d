/* Reading, setting and dropping the gradients that a handle has gathered. */
#include "runtime/module/stored_order.h"
#include "runtime/parallel/handle.h"
#include "runtime/parallel/inspect.h"
#include "runtime/replica/memory.h"

#include <string.h>

static dp_status get_gradient(dp_parallel *parallel, int32_t replica, const char *name,
                              float *values, int64_t count) {
    int32_t parameter = 0;
    DP_TRY(dp_check_replica(&parallel->workers, replica));
    DP_TRY(dp_locate_parameter(parallel->module, name, values, count, &parameter));
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_refuse_while_accumulating(&parallel->gradients));
    if (parallel->gradients.state == DP_GRADIENTS_CONSUMED) {
        return DP_FAIL(DP_ERROR_STATE, "the training step did not keep its gradients; set the "
                                       "trainer's `keep_gradients`");
    }
    if (parallel->gradients.state == DP_GRADIENTS_NONE || !parallel->gradients.reached[parameter] ||
        !dp_parameter_trains(&parallel->module->parameters[parameter])) {
        memset(values, 0, (size_t)count * sizeof(float));
        return DP_OK;
    }
    DP_TRY(dp_read_slice(&parallel->workers, replica, DP_ARENA_GRADIENTS, parameter, values));
    float scale =
        dp_worker_at(&parallel->workers, replica, 0)->replica.pinned->progress.gradient_scale;
    for (int64_t i = 0; parallel->gradients.state == DP_GRADIENTS_USED && i < count; i++) {
        values[i] *= scale;
    }
    return DP_OK;
}

static dp_status reserve_gradients(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return dp_replica_reserve_gradients(&worker->replica);
}

typedef struct gradient_job {
    int32_t parameter;
    const float *values;
    bool clears_others;
} gradient_job;

static dp_status write_gradient(dp_worker *worker, const void *arguments) {
    const gradient_job *job = arguments;
    dp_replica *replica = &worker->replica;
    const dp_graph_parameter *parameter = &replica->module->parameters[job->parameter];
    const dp_block *arena = &replica->arenas[DP_ARENA_GRADIENTS];
    if (job->clears_others) {
        DP_TRY(replica->backend->clear(arena->data, arena->bytes, replica->queue.stream));
    }
    if (parameter->stage != replica->stage) {
        return DP_OK;
    }
    int64_t offset = dp_mapped_offset(&replica->maps[DP_ARENA_GRADIENTS], job->parameter);
    return dp_replica_write(replica, (float *)arena->data + offset, job->values,
                            (size_t)parameter->count * sizeof(float));
}

static dp_status set_gradient(dp_parallel *parallel, const char *name, const float *values,
                              int64_t count) {
    int32_t parameter = 0;
    DP_TRY(dp_locate_parameter(parallel->module, name, values, count, &parameter));
    DP_REQUIRE(dp_parameter_trains(&parallel->module->parameters[parameter]),
               "\"%s\" is frozen or a buffer, so it has no gradient", name);
    if (parallel->topology.cluster != NULL) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "in a cluster, one process cannot set a gradient that all share");
    }
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_refuse_while_accumulating(&parallel->gradients));
    if (!parallel->holdings.gradients_fit || !parallel->holdings.has_gradient[parameter]) {
        DP_TRY(dp_fit_gradients(&parallel->holdings));
    }
    DP_TRY(dp_dispatch(&parallel->workers, DP_JOB(reserve_gradients, DP_JOB_SETUP)));
    float *stored = NULL;
    DP_NEW(stored, count);
    dp_copy_to_stored(parallel->module, parameter, values, stored);
    const gradient_job job = {parameter, stored, dp_begin_gathering(&parallel->gradients)};
    dp_status status =
        dp_dispatch(&parallel->workers, DP_JOB_WITH(write_gradient, DP_JOB_STEP, job));
    /* A worker that is stuck may still read the copy. */
    if (status == DP_OK || dp_await_stragglers(&parallel->workers)) {
        free(stored);
    }
    DP_TRY(status);
    parallel->gradients.reached[parameter] = true;
    parallel->gradients.state = DP_GRADIENTS_GATHERED;
    return DP_OK;
}

dp_status dp_get_gradient(dp_parallel *parallel, const char *name, float *values, int64_t count) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, get_gradient(parallel, 0, name, values, count)));
}

dp_status dp_get_replica_gradient(dp_parallel *parallel, int32_t replica, const char *name,
                                  float *values, int64_t count) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(
        dp_parallel_leave(parallel, get_gradient(parallel, replica, name, values, count)));
}

dp_status dp_set_gradient(dp_parallel *parallel, const char *name, const float *values,
                          int64_t count) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, set_gradient(parallel, name, values, count)));
}

dp_status dp_zero_gradients(dp_parallel *parallel) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    parallel->gradients.state = DP_GRADIENTS_NONE;
    return dp_parallel_leave(parallel, DP_OK);
}
