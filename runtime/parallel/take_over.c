/* Making an optimizer from a rescue. */
#include "runtime/parallel/rescue.h"
#include "runtime/parallel/step_agreement.h"

#include <string.h>

/* A process's state, but for its arrays. */
typedef struct outline {
    uint64_t seed;
    double learning_rate;
    dp_update_stats stats;
    int64_t uses_average;
} outline;

typedef struct succession {
    dp_parallel *parallel;
    const dp_rescue *rescue;
    dp_training_state *state; /* the rescue's, or else the next */
    dp_training_state *received;
    bool *present; /* for each array of each parameter: rank 0 has it */
    bool uses_average;
} succession;

static dp_status add_present_arrays(const succession *next) {
    const dp_module *module = next->parallel->module;
    for (int32_t i = 0; i < module->parameter_count * DP_STATE_ARENAS; i++) {
        float **array = &next->state->parameters[i / DP_STATE_ARENAS].arrays[i % DP_STATE_ARENAS];
        if (next->present[i] && *array == NULL) {
            DP_NEW(*array, module->parameters[i / DP_STATE_ARENAS].count);
        }
    }
    return DP_OK;
}

static dp_status broadcast_arrays(succession *next) {
    dp_agreement *agreement = &next->parallel->agreement;
    const dp_module *module = next->parallel->module;
    const int32_t count = module->parameter_count * DP_STATE_ARENAS;
    DP_NEW(next->present, count);
    if (dp_cluster_rank(next->parallel->topology.cluster) > 0) {
        DP_TRY(dp_training_state_create(module, &next->received));
        next->state = next->received;
    }
    const dp_parameter_state *parameters = next->state->parameters;
    for (int32_t i = 0; i < count; i++) {
        next->present[i] = parameters[i / DP_STATE_ARENAS].arrays[i % DP_STATE_ARENAS] != NULL;
    }
    DP_TRY(dp_agree_ready(agreement, false));
    DP_TRY(dp_agreement_broadcast(agreement, next->present, (size_t)count * sizeof(bool), 0));
    DP_TRY(add_present_arrays(next));
    DP_TRY(dp_agree_ready(agreement, false));
    for (int32_t i = 0; i < count; i++) {
        size_t bytes = (size_t)module->parameters[i / DP_STATE_ARENAS].count * sizeof(float);
        DP_TRY(dp_agreement_broadcast(agreement,
                                      parameters[i / DP_STATE_ARENAS].arrays[i % DP_STATE_ARENAS],
                                      next->present[i] ? bytes : 0, 0));
    }
    return dp_agreement_broadcast(agreement, next->state->steps,
                                  (size_t)module->parameter_count * sizeof(int64_t), 0);
}

/* A failure can leave the processes an update apart, and the handle has rank 0's weights. */
static dp_status follow_rank_0(succession *next) {
    dp_agreement *agreement = &next->parallel->agreement;
    const dp_training_state *state = next->state;
    const outline own = {state->seed, state->learning_rate, state->stats, next->uses_average};
    const void *gathered = NULL;
    DP_TRY(dp_agree_on(agreement, (uint64_t)next->rescue->policy.rule.kind,
                       "the kind of their optimizers", false));
    DP_TRY(dp_agreement_gather(agreement, &own, sizeof own, &gathered));
    const outline *all = gathered;
    const outline first = all[0];
    bool in_step = true;
    for (int32_t i = 1; i < dp_cluster_process_count(next->parallel->topology.cluster); i++) {
        in_step &= all[i].stats.updates == first.stats.updates &&
                   all[i].stats.skipped_updates == first.stats.skipped_updates &&
                   all[i].uses_average == first.uses_average;
    }
    if (in_step) {
        return DP_OK;
    }
    DP_TRY(broadcast_arrays(next));
    next->state->seed = first.seed;
    next->state->learning_rate = first.learning_rate;
    next->state->stats = first.stats;
    next->uses_average = first.uses_average != 0;
    return DP_OK;
}

static dp_status take_over(succession *next, dp_optimizer **made) {
    dp_parallel *parallel = next->parallel;
    dp_module *module = parallel->module;
    const dp_rescue *rescue = next->rescue;
    dp_agreement_begin(&parallel->agreement, DP_CALL_TAKE_OVER);
    DP_REQUIRE_POINTER(rescue);
    DP_REQUIRE(rescue->module == module, "the rescue belongs to another module");
    next->state = rescue->state;
    next->uses_average = rescue->uses_average;
    DP_TRY(dp_agree_on_batch(parallel));
    if (parallel->topology.cluster != NULL) {
        DP_TRY(follow_rank_0(next));
    }
    DP_TRY(dp_module_pull(module, true));
    for (int32_t i = 0; i < module->parameter_count; i++) {
        next->state->parameters[i].weights = module->parameters[i].values;
    }
    DP_TRY(dp_new_optimizer(parallel, &rescue->policy, next->state->learning_rate, made));
    DP_TRY(dp_training_state_write(*made, next->state));
    memcpy(parallel->settings.values, rescue->settings,
           (size_t)module->parameter_count * sizeof *rescue->settings);
    (*made)->uses_average = next->uses_average;
    for (int32_t i = 0; i < parallel->config.worker_count; i++) {
        parallel->workers.at[i].replica.uses_average = next->uses_average;
    }
    return dp_agree_ready(&parallel->agreement, true);
}

dp_status dp_optimizer_take_over(dp_parallel *parallel, const dp_rescue *rescue,
                                 dp_optimizer **optimizer) {
    DP_TRY(DP_PUBLIC(DP_CLEAR_RESULT(optimizer)));
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    succession next = {.parallel = parallel, .rescue = rescue};
    dp_status status = dp_parallel_leave(parallel, take_over(&next, optimizer));
    dp_training_state_destroy(next.received);
    free(next.present);
    if (status != DP_OK) {
        dp_optimizer_destroy(*optimizer);
        *optimizer = NULL;
    }
    return DP_PUBLIC(status);
}
