#include "runtime/parallel/training_state.h"

#include "runtime/module/stored_order.h"
#include "runtime/replica/memory.h"

dp_status dp_training_state_create(const dp_optimizer *optimizer, dp_training_state **state) {
    const dp_module *module = optimizer->parallel->module;
    DP_NEW(*state, 1);
    dp_training_state *made = *state;
    made->moment_count = dp_policy_moments(&optimizer->policy);
    DP_NEW(made->steps, module->parameter_count);
    for (int32_t stage = 0; stage < module->stage_count; stage++) {
        for (int32_t i = 0; i < made->moment_count; i++) {
            DP_NEW(made->moments[stage][i], module->layouts[stage].weight_elements);
        }
    }
    return DP_OK;
}

void dp_training_state_destroy(dp_training_state *state) {
    if (state == NULL || state->abandoned) {
        return;
    }
    for (int32_t stage = 0; stage < DP_MAX_STAGES; stage++) {
        free(state->moments[stage][0]);
        free(state->moments[stage][1]);
    }
    free(state->steps);
    free(state);
}

static dp_status move(dp_replica *replica, bool writes, void *device, void *host, size_t bytes) {
    if (bytes == 0) {
        return DP_OK;
    }
    return writes ? dp_replica_write(replica, device, host, bytes)
                  : dp_replica_read(replica, host, device, bytes);
}

typedef struct move_job {
    dp_training_state *state;
    bool writes;
} move_job;

/* Every replica is written, and the first is read. Every stage's gate keeps all the counts. */
static dp_status move_state(dp_worker *worker, const void *arguments) {
    const move_job *job = arguments;
    dp_training_state *state = job->state;
    bool writes = job->writes;
    dp_replica *replica = &worker->replica;
    if (!writes && dp_replica_of(worker) > 0) {
        return DP_OK;
    }
    size_t bytes = (size_t)dp_replica_layout(replica)->weight_elements * sizeof(float);
    for (int32_t i = 0; i < state->moment_count; i++) {
        DP_TRY(move(replica, writes, replica->arenas[DP_ARENA_FIRST_MOMENTS + i].data,
                    state->moments[replica->stage][i], bytes));
    }
    if (!writes && replica->stage > 0) {
        return DP_OK;
    }
    DP_TRY(move(replica, writes, replica->steps, state->steps,
                (size_t)replica->module->parameter_count * sizeof(int64_t)));
    DP_TRY(
        move(replica, writes, &replica->progress->stats, &state->stats, sizeof(dp_update_stats)));
    return dp_replica_read_progress(replica);
}

static dp_status dispatch_move(dp_parallel *parallel, dp_training_state *state, bool writes) {
    const move_job job = {state, writes};
    dp_status status = dp_dispatch(&parallel->workers, DP_JOB_WITH(move_state, DP_JOB_STEP, job));
    state->abandoned = status != DP_OK && !dp_await_stragglers(&parallel->workers);
    return status;
}

static dp_status reorder_moments(const dp_module *module, const dp_training_state *state,
                                 dp_status (*reorder)(const dp_module *, int32_t, float *)) {
    for (int32_t index = 0; index < module->parameter_count; index++) {
        const dp_graph_parameter *parameter = &module->parameters[index];
        for (int32_t i = 0; parameter->channels_last && i < state->moment_count; i++) {
            DP_TRY(reorder(module, index, state->moments[parameter->stage][i] + parameter->offset));
        }
    }
    return DP_OK;
}

dp_status dp_training_state_read(dp_optimizer *optimizer, dp_training_state *state) {
    dp_parallel *parallel = optimizer->parallel;
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_refuse_while_accumulating(&parallel->gradients));
    if (parallel->gradients.state == DP_GRADIENTS_GATHERED) {
        return DP_FAIL(DP_ERROR_STATE, "gradients are waiting, which a file cannot hold; call "
                                       "dp_optimizer_step or dp_zero_gradients first");
    }
    state->seed = parallel->module->seed;
    state->draws = parallel->module->draws;
    state->learning_rate = optimizer->learning_rate;
    DP_TRY(dispatch_move(parallel, state, false));
    return reorder_moments(parallel->module, state, dp_reorder_from_stored);
}

dp_status dp_training_state_write(dp_optimizer *optimizer, dp_training_state *state) {
    dp_parallel *parallel = optimizer->parallel;
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(reorder_moments(parallel->module, state, dp_reorder_to_stored));
    DP_TRY(dispatch_move(parallel, state, true));
    parallel->module->seed = state->seed;
    parallel->module->draws = state->draws;
    parallel->gradients.state = DP_GRADIENTS_NONE;
    optimizer->learning_rate = state->learning_rate;
    return DP_OK;
}
