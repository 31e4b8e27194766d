/* Reading, setting and dropping the gradients that a handle has gathered. */
#include "runtime/parallel/handle.h"

#include <string.h>

static bool is_gathering(const dp_parallel *parallel) {
    return parallel->gradients == DP_GRADIENTS_GATHERED ||
           parallel->gradients == DP_GRADIENTS_ACCUMULATING;
}

bool dp_begin_gathering(dp_parallel *parallel) {
    bool starts = !is_gathering(parallel);
    if (starts) {
        parallel->gathered_count = 0;
        parallel->gradients = DP_GRADIENTS_NONE;
        memset(parallel->reached, 0, (size_t)parallel->module->parameter_count * sizeof(bool));
    }
    memset(parallel->marks, 0, (size_t)parallel->module->value_count * sizeof(bool));
    return starts;
}

int64_t dp_gathered_count(const dp_parallel *parallel) {
    return is_gathering(parallel) ? parallel->gathered_count : 0;
}

dp_status dp_refuse_while_accumulating(const dp_parallel *parallel) {
    if (parallel->gradients == DP_GRADIENTS_ACCUMULATING) {
        return DP_FAIL(DP_ERROR_STATE, "a trainer is part-way through accumulating gradients; call "
                                       "dp_trainer_flush or dp_zero_gradients first");
    }
    return DP_OK;
}

static dp_status get_gradient(dp_parallel *parallel, int32_t replica, const char *name,
                              float *values, int64_t count) {
    int32_t parameter = 0;
    DP_TRY(dp_check_replica(parallel, replica));
    DP_TRY(dp_locate_parameter(parallel->module, name, values, count, &parameter));
    DP_TRY(dp_sync_and_report(parallel));
    DP_TRY(dp_refuse_while_accumulating(parallel));
    if (parallel->gradients == DP_GRADIENTS_CONSUMED) {
        return DP_FAIL(DP_ERROR_STATE, "the training step did not keep its gradients; set the "
                                       "trainer's `keep_gradients`");
    }
    if (parallel->gradients == DP_GRADIENTS_NONE || !parallel->reached[parameter] ||
        !dp_parameter_trains(&parallel->module->parameters[parameter])) {
        memset(values, 0, (size_t)count * sizeof(float));
        return DP_OK;
    }
    DP_TRY(dp_read_slice(parallel, replica, DP_ARENA_GRADIENTS, parameter, values));
    float scale = dp_worker_at(parallel, replica, 0)->replica.pinned->progress.gradient_scale;
    for (int64_t i = 0; parallel->gradients == DP_GRADIENTS_USED && i < count; i++) {
        values[i] *= scale;
    }
    return DP_OK;
}

static dp_status reserve_gradients(dp_worker *worker) {
    return dp_replica_reserve_gradients(&worker->replica);
}

static dp_status write_gradient(dp_worker *worker) {
    const dp_job_arguments *arguments = &worker->parallel->arguments;
    dp_replica *replica = &worker->replica;
    const dp_graph_parameter *parameter = &replica->module->parameters[arguments->index];
    const dp_block *arena = &replica->arenas[DP_ARENA_GRADIENTS];
    if (arguments->flag) {
        DP_TRY(replica->backend->clear(arena->data, arena->bytes, replica->queue.stream));
    }
    if (parameter->stage != replica->stage) {
        return DP_OK;
    }
    return dp_replica_write(replica, (float *)arena->data + parameter->offset, arguments->data[0],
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
    DP_TRY(dp_sync_and_report(parallel));
    DP_TRY(dp_refuse_while_accumulating(parallel));
    DP_TRY(dp_dispatch(parallel, reserve_gradients, DP_JOB_SETUP));
    parallel->arguments.index = parameter;
    parallel->arguments.data[0] = (void *)values;
    parallel->arguments.flag = dp_begin_gathering(parallel);
    DP_TRY(dp_dispatch(parallel, write_gradient, DP_JOB_STEP));
    parallel->reached[parameter] = true;
    parallel->gradients = DP_GRADIENTS_GATHERED;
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
    parallel->gradients = DP_GRADIENTS_NONE;
    return dp_parallel_leave(parallel, DP_OK);
}
