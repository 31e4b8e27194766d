#include "runtime/parallel/holdings.h"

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
    /* A parameter that is frozen in the middle of a gathering may be thawed before its end. */
    bool gathering = dp_is_gathering(holdings->gradients);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        bool has = dp_parameter_trains(&module->parameters[i]) || (gathering && reached[i]);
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

dp_status dp_fit_state(dp_holdings *holdings) {
    dp_workers *workers = holdings->weights->workers;
    for (int32_t i = 0; i < holdings->weights->module->parameter_count; i++) {
        bool has = dp_needs_state(holdings, i);
        holdings->state_fits &= has == holdings->has_state[i];
        holdings->has_state[i] = has;
    }
    if (holdings->state_fits) {
        return DP_OK;
    }
    dp_cache_forget_training(holdings->cache, NULL);
    /* A new average starts from the weights. */
    if (workers->at[0].replica.policy.average_decay > 0) {
        DP_TRY(dp_replicate_weights(holdings->weights));
    }
    DP_TRY(dp_drain(workers));
    DP_TRY(dp_dispatch(workers, DP_JOB_WITH(hold_state, DP_JOB_SETUP, *holdings)));
    holdings->state_fits = true;
    return DP_OK;
}

dp_status dp_fit_arenas(dp_holdings *holdings) {
    DP_TRY(dp_fit_gradients(holdings));
    return dp_fit_state(holdings);
}

void dp_forget_history(dp_holdings *holdings) {
    memset(holdings->has_history, 0,
           (size_t)holdings->weights->module->parameter_count * sizeof(bool));
    holdings->state_fits = false;
}
