#include "runtime/parallel/training_state.h"

#include <string.h>

/* A parameter that has just been thawed has zeros for moments, and as yet no average. */
dp_status dp_training_state_prepare(const dp_optimizer *optimizer, int32_t replica,
                                    dp_training_state *state) {
    const dp_parallel *parallel = optimizer->parallel;
    state->seed = parallel->module->seed;
    state->learning_rate = optimizer->learning_rate;
    for (int32_t i = 0; i < state->parameter_count; i++) {
        const dp_graph_parameter *parameter = &parallel->module->parameters[i];
        const dp_replica *holder =
            &dp_worker_at(&parallel->workers, replica, parameter->stage)->replica;
        bool has_average = dp_mapped_offset(&holder->maps[DP_ARENA_AVERAGES], i) != DP_ABSENT;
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
    DP_TRY(dp_training_state_prepare(optimizer, 0, state));
    DP_TRY(dp_download_state(&parallel->agreement, state));
    state->stats.draws = parallel->module->draws;
    return DP_OK;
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
    dp_status status = dp_make_room_for_state(holdings);
    holdings->has_history = old;
    free(both);
    return status;
}

static dp_status start_missing_averages(const dp_parallel *parallel, const bool *histories,
                                        dp_training_state *state) {
    for (int32_t i = 0; i < state->parameter_count; i++) {
        dp_parameter_state *parameter = &state->parameters[i];
        bool held = histories[i] || dp_needs_state(&parallel->holdings, i);
        if (held && parameter->arrays[DP_AVERAGE_STATE] == NULL) {
            void *copy = NULL;
            DP_TRY(dp_copy_bytes(parameter->weights,
                                 (size_t)parallel->module->parameters[i].count * sizeof(float),
                                 &copy));
            parameter->arrays[DP_AVERAGE_STATE] = copy;
        }
    }
    return DP_OK;
}

static dp_status write_state(dp_optimizer *optimizer, dp_training_state *state, bool *histories) {
    dp_parallel *parallel = optimizer->parallel;
    for (int32_t i = 0; i < state->parameter_count; i++) {
        histories[i] = has_history(parallel->module, state, i);
    }
    if (dp_policy_keeps(&optimizer->policy, DP_AVERAGE_STATE)) {
        DP_TRY(start_missing_averages(parallel, histories, state));
    }
    DP_TRY(make_room(&parallel->holdings, histories, state->parameter_count));
    state->stats.adopted = state->stats.updates;
    parallel->holdings.half_written = true;
    DP_TRY(dp_upload_state(&parallel->workers, state));
    parallel->holdings.half_written = false;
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
    dp_status status = write_state(optimizer, state, histories);
    free(histories);
    DP_TRY(status);
    parallel->module->seed = state->seed;
    parallel->module->draws = state->stats.draws;
    parallel->gradients.state = DP_GRADIENTS_NONE;
    optimizer->learning_rate = state->learning_rate;
    return DP_OK;
}
