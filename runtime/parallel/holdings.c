#include "runtime/parallel/holdings.h"

#include "runtime/parallel/host_state.h"
#include "runtime/replica/state.h"

#include <string.h>

dp_status dp_holdings_open(dp_holdings *holdings) {
    int32_t count = holdings->weights->module->parameter_count;
    DP_NEW(holdings->has_history, count);
    DP_NEW(holdings->has_gradient, count);
    DP_NEW(holdings->has_state, count);
    return DP_OK;
}

void dp_holdings_close(dp_holdings *holdings) {
    free(holdings->has_history);
    free(holdings->has_gradient);
    free(holdings->has_state);
}

static dp_status hold_gradients(dp_worker *worker, const void *arguments) {
    const dp_holdings *holdings = arguments;
    dp_gradient_state state = holdings->gradients->state;
    return dp_replica_hold_gradients(&worker->replica, holdings->has_gradient,
                                     state != DP_GRADIENTS_NONE && state != DP_GRADIENTS_CONSUMED);
}

dp_status dp_fit_gradients(dp_holdings *holdings) {
    const dp_module *module = holdings->weights->module;
    dp_workers *workers = holdings->weights->workers;
    bool *reached = holdings->gradients->reached;
    /* A parameter that is frozen in the middle of a gathering may be thawed before its end. Sharded
     * moments must lie as the gradients do, so each of the two has room for what the other has. */
    bool gathering = dp_is_gathering(holdings->gradients);
    bool sharded = dp_state_is_sharded(workers);
    holdings->gradients_fit &= holdings->padded == sharded;
    holdings->padded = sharded;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        bool has = dp_parameter_trains(parameter) || (gathering && reached[i]) ||
                   (sharded && holdings->has_history[i] && parameter->kind == DP_PARAMETER_WEIGHT);
        holdings->gradients_fit &= has == holdings->has_gradient[i];
        holdings->has_gradient[i] = has;
        reached[i] &= has;
    }
    if (!holdings->gradients_fit) {
        dp_cache_forget_gradients(holdings->cache);
        DP_TRY(dp_drain(workers));
        DP_TRY(dp_dispatch(workers, DP_JOB_WITH(hold_gradients, DP_JOB_SETUP, *holdings)));
        holdings->gradients_fit = true;
    }
    return DP_OK;
}

static dp_status hold_state(dp_worker *worker, const void *arguments) {
    const dp_holdings *holdings = arguments;
    return dp_replica_hold_state(&worker->replica, holdings->has_state);
}

static dp_status prepare_shards(dp_worker *worker, const void *arguments) {
    const dp_holdings *holdings = arguments;
    return dp_replica_prepare_shards(&worker->replica, holdings->has_state);
}

static dp_status settle_shards(dp_worker *worker, const void *arguments) {
    dp_replica_settle_shards(&worker->replica, *(const bool *)arguments);
    return DP_OK;
}

/* Every replica gets new moments, or none does, so the first tells of all. */
static bool shards_move(const dp_holdings *holdings) {
    const dp_module *module = holdings->weights->module;
    bool moves = false;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        const dp_replica *first =
            &dp_worker_at(holdings->weights->workers, 0, parameter->stage)->replica;
        int32_t array = dp_leading_state(&first->policy);
        bool held = dp_mapped_offset(&first->maps[dp_state_arena(array)], i) != DP_ABSENT;
        moves |= dp_has_array(&first->policy, parameter, array) && held != holdings->has_state[i];
    }
    return moves;
}

/* Leaves `*state` NULL if every moment is zero. */
static dp_status download_history(const dp_holdings *holdings, dp_training_state **state) {
    const dp_module *module = holdings->weights->module;
    const dp_update_policy *policy = &holdings->weights->workers->at[0].replica.policy;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        for (int32_t moment = 0; holdings->has_history[i] && moment < DP_AVERAGE_STATE; moment++) {
            if (dp_has_array(policy, &module->parameters[i], moment)) {
                DP_TRY(*state == NULL ? dp_training_state_create(module, state) : DP_OK);
                DP_NEW((*state)->parameters[i].arrays[moment], module->parameters[i].count);
            }
        }
    }
    return *state != NULL ? dp_download_state(holdings->weights->agreement, *state) : DP_OK;
}

/* The moments pass through the host, in `state` unless that is NULL, to reach their new owners. */
static dp_status replace_shards(dp_holdings *holdings, dp_training_state *state) {
    dp_workers *workers = holdings->weights->workers;
    dp_status status = dp_dispatch(workers, DP_JOB_WITH(prepare_shards, DP_JOB_SETUP, *holdings));
    if (status == DP_OK && state != NULL) {
        status = dp_agree_ready(holdings->weights->agreement, false);
    }
    const bool replaces = status == DP_OK;
    dp_error failure;
    dp_error_keep(&failure, status);
    holdings->half_written = replaces;
    DP_TRY(dp_dispatch(workers, DP_JOB_WITH(settle_shards, DP_JOB_SETUP, replaces)));
    DP_TRY(dp_error_raise(&failure));
    DP_TRY(state != NULL ? dp_upload_moments(workers, state) : DP_OK);
    holdings->half_written = false;
    return DP_OK;
}

static dp_status move_shards(dp_holdings *holdings, bool keeps) {
    dp_training_state *state = NULL;
    dp_status status = keeps ? download_history(holdings, &state) : DP_OK;
    status = status != DP_OK ? status : replace_shards(holdings, state);
    dp_training_state_destroy(state);
    return status;
}

static dp_status fit_state(dp_holdings *holdings, bool keeps) {
    dp_workers *workers = holdings->weights->workers;
    const bool sharded = dp_state_is_sharded(workers);
    const bool holds_gathered = keeps && sharded && dp_is_gathering(holdings->gradients);
    for (int32_t i = 0; i < holdings->weights->module->parameter_count; i++) {
        bool has =
            dp_needs_state(holdings, i) || (holds_gathered && holdings->gradients->reached[i]);
        holdings->state_fits &= has == holdings->has_state[i];
        holdings->has_state[i] = has;
    }
    if (holdings->state_fits) {
        return DP_OK;
    }
    /* A new average starts from the weights, which another process may be about to replace. */
    DP_TRY(dp_refuse_while_guessing(holdings->weights->agreement));
    dp_cache_forget_training(holdings->cache, NULL);
    if (workers->at[0].replica.policy.average_decay > 0) {
        DP_TRY(dp_replicate_weights(holdings->weights));
    }
    DP_TRY(dp_drain(workers));
    DP_TRY(dp_dispatch(workers, DP_JOB_WITH(hold_state, DP_JOB_SETUP, *holdings)));
    DP_TRY(sharded && shards_move(holdings) ? move_shards(holdings, keeps) : DP_OK);
    holdings->state_fits = true;
    return DP_OK;
}

dp_status dp_fit_state(dp_holdings *holdings) {
    return fit_state(holdings, true);
}

dp_status dp_make_room_for_state(dp_holdings *holdings) {
    return fit_state(holdings, false);
}

dp_status dp_fit_arenas(dp_holdings *holdings) {
    DP_TRY(dp_fit_gradients(holdings));
    return dp_fit_state(holdings);
}

void dp_note_update(dp_holdings *holdings) {
    const dp_module *module = holdings->weights->module;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        holdings->has_history[i] |= !parameter->frozen && (parameter->kind != DP_PARAMETER_WEIGHT ||
                                                           holdings->gradients->reached[i]);
    }
}

void dp_forget_history(dp_holdings *holdings) {
    memset(holdings->has_history, 0,
           (size_t)holdings->weights->module->parameter_count * sizeof(bool));
    holdings->state_fits = false;
}
