#include "runtime/parallel/training_state.h"

#include "runtime/replica/memory.h"

#include <string.h>

dp_status dp_training_state_create(const dp_module *module, dp_training_state **state) {
    DP_NEW(*state, 1);
    DP_NEW((*state)->steps, module->parameter_count);
    DP_NEW((*state)->parameters, module->parameter_count);
    (*state)->parameter_count = module->parameter_count;
    return DP_OK;
}

void dp_training_state_destroy(dp_training_state *state) {
    if (state == NULL || state->abandoned) {
        return;
    }
    for (int32_t i = 0; i < state->parameter_count; i++) {
        for (int32_t array = 0; array < DP_STATE_ARENAS; array++) {
            free(state->parameters[i].arrays[array]);
        }
    }
    free(state->parameters);
    free(state->steps);
    free(state);
}

typedef struct move_job {
    dp_training_state *state;
    bool writes;
} move_job;

static dp_status move(const dp_replica *replica, bool writes, void *device, void *host,
                      size_t bytes) {
    const dp_device own = dp_replica_device(replica);
    void *stream = replica->queue.stream;
    if (bytes == 0) {
        return DP_OK;
    }
    return writes ? replica->backend->copy(device, own, host, dp_cpu(), bytes, stream)
                  : replica->backend->copy(host, dp_cpu(), device, own, bytes, stream);
}

static dp_status move_array(const dp_replica *replica, const move_job *job, int32_t parameter,
                            int32_t array) {
    const dp_arena arena = dp_state_arena(array);
    int64_t offset = dp_mapped_offset(&replica->maps[arena], parameter);
    if (offset == DP_ABSENT) {
        return DP_OK;
    }
    float *device = dp_replica_floats(replica, arena) + offset;
    float *host = job->state->parameters[parameter].arrays[array];
    size_t bytes = (size_t)replica->module->parameters[parameter].count * sizeof(float);
    if (host == NULL && job->writes && array == DP_AVERAGE_STATE) {
        host = job->state->parameters[parameter].weights;
    }
    if (host != NULL) {
        return move(replica, job->writes, device, host, bytes);
    }
    return job->writes ? replica->backend->clear(device, bytes, replica->queue.stream) : DP_OK;
}

/* Every replica is written, and the first is read. Every stage's gate keeps all the counts. */
static dp_status move_state(dp_worker *worker, const void *arguments) {
    const move_job *job = arguments;
    dp_training_state *state = job->state;
    dp_replica *replica = &worker->replica;
    if (!job->writes && dp_replica_of(worker) > 0) {
        return DP_OK;
    }
    DP_TRY(dp_replica_drain(replica));
    for (int32_t i = 0; i < state->parameter_count; i++) {
        for (int32_t array = 0; array < DP_STATE_ARENAS; array++) {
            DP_TRY(move_array(replica, job, i, array));
        }
    }
    if (job->writes || replica->stage == 0) {
        DP_TRY(move(replica, job->writes, replica->steps, state->steps,
                    (size_t)state->parameter_count * sizeof(int64_t)));
        DP_TRY(move(replica, job->writes, &replica->progress->stats, &state->stats,
                    sizeof(dp_update_stats)));
    }
    return dp_replica_read_progress(replica);
}

static dp_status dispatch_move(dp_parallel *parallel, dp_training_state *state, bool writes) {
    const move_job job = {state, writes};
    dp_status status = dp_dispatch(&parallel->workers, DP_JOB_WITH(move_state, DP_JOB_STEP, job));
    state->abandoned = status != DP_OK && !dp_await_stragglers(&parallel->workers);
    return status;
}

dp_status dp_training_state_reorder(const dp_module *module, const dp_training_state *state,
                                    dp_status (*reorder)(const dp_module *, int32_t, float *)) {
    for (int32_t i = 0; i < module->parameter_count; i++) {
        for (int32_t array = 0; array < DP_STATE_ARENAS; array++) {
            float *values = state->parameters[i].arrays[array];
            DP_TRY(values != NULL ? reorder(module, i, values) : DP_OK);
        }
    }
    return DP_OK;
}

/* A parameter that has just been thawed has zeros for moments, and as yet no average. */
static dp_status add_arrays(const dp_optimizer *optimizer, dp_training_state *state) {
    const dp_parallel *parallel = optimizer->parallel;
    for (int32_t i = 0; i < state->parameter_count; i++) {
        const dp_graph_parameter *parameter = &parallel->module->parameters[i];
        const dp_replica *first = &dp_worker_at(&parallel->workers, 0, parameter->stage)->replica;
        bool has_average = dp_mapped_offset(&first->maps[DP_ARENA_AVERAGES], i) != DP_ABSENT;
        for (int32_t array = 0; dp_needs_state(&parallel->holdings, i) && array < DP_STATE_ARENAS;
             array++) {
            if (dp_has_array(&optimizer->policy, parameter, array) &&
                (array != DP_AVERAGE_STATE || has_average)) {
                DP_NEW(state->parameters[i].arrays[array], parameter->count);
            }
        }
    }
    return DP_OK;
}

dp_status dp_training_state_read(dp_optimizer *optimizer, dp_training_state *state) {
    dp_parallel *parallel = optimizer->parallel;
    DP_TRY(dp_refuse_while_averaged(optimizer));
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_refuse_while_accumulating(&parallel->gradients));
    if (parallel->gradients.state == DP_GRADIENTS_GATHERED) {
        return DP_FAIL(DP_ERROR_STATE, "gradients are waiting, which a file cannot hold; call "
                                       "dp_optimizer_step or dp_zero_gradients first");
    }
    state->seed = parallel->module->seed;
    state->draws = parallel->module->draws;
    state->learning_rate = optimizer->learning_rate;
    DP_TRY(add_arrays(optimizer, state));
    return dispatch_move(parallel, state, false);
}

static bool is_all_zeros(const float *values, int64_t count) {
    for (int64_t i = 0; values != NULL && i < count; i++) {
        if (values[i] != 0) {
            return false;
        }
    }
    return true;
}

/* Files of version 1 have zeros for the moments of parameters that were always frozen. */
static bool has_history(const dp_module *module, const dp_training_state *state, int32_t index) {
    float *const *arrays = state->parameters[index].arrays;
    int64_t count = module->parameters[index].count;
    return state->steps[index] > 0 || arrays[DP_AVERAGE_STATE] != NULL ||
           !is_all_zeros(arrays[0], count) || !is_all_zeros(arrays[1], count);
}

/* The old state keeps its room too, so that nothing is lost if there is none for the new. */
static dp_status make_room(dp_holdings *holdings, const bool *histories, int32_t count) {
    bool *old = holdings->has_history;
    bool *both = NULL;
    DP_NEW(both, count);
    for (int32_t i = 0; i < count; i++) {
        both[i] = old[i] || histories[i];
    }
    holdings->has_history = both;
    dp_status status = dp_fit_state(holdings);
    holdings->has_history = old;
    free(both);
    return status;
}

static dp_status write_state(dp_parallel *parallel, dp_training_state *state, bool *histories) {
    for (int32_t i = 0; i < state->parameter_count; i++) {
        histories[i] = has_history(parallel->module, state, i);
    }
    DP_TRY(make_room(&parallel->holdings, histories, state->parameter_count));
    DP_TRY(dispatch_move(parallel, state, true));
    memcpy(parallel->holdings.has_history, histories,
           (size_t)state->parameter_count * sizeof(bool));
    return DP_OK;
}

dp_status dp_training_state_write(dp_optimizer *optimizer, dp_training_state *state) {
    dp_parallel *parallel = optimizer->parallel;
    DP_TRY(dp_refuse_while_averaged(optimizer));
    DP_TRY(dp_sync_and_report(&parallel->sync));
    bool *histories = NULL;
    DP_NEW(histories, state->parameter_count);
    dp_status status = write_state(parallel, state, histories);
    free(histories);
    DP_TRY(status);
    parallel->module->seed = state->seed;
    parallel->module->draws = state->draws;
    parallel->gradients.state = DP_GRADIENTS_NONE;
    optimizer->learning_rate = state->learning_rate;
    return DP_OK;
}
