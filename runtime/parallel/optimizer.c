#include "runtime/parallel/optimizer.h"

#include "runtime/base/sized.h"
#include "runtime/parallel/run.h"
#include "runtime/parallel/step_agreement.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/state.h"

dp_status dp_optimizer_enter(dp_optimizer *optimizer) {
    DP_REQUIRE_POINTER(optimizer);
    return dp_parallel_enter(optimizer->parallel);
}

static dp_status create_state(dp_worker *worker, const void *arguments) {
    const dp_update_policy *policy = arguments;
    const dp_topology *topology = worker->all->topology;
    const dp_sharding sharding = dp_make_sharding(topology->first_replica + dp_replica_of(worker),
                                                  policy->sharded ? topology->replica_count : 1,
                                                  worker->all->config->options.bucket_bytes);
    return dp_replica_set_optimizer(&worker->replica, policy, sharding);
}

static dp_status drop_state(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return dp_replica_set_optimizer(&worker->replica, NULL, (dp_sharding){0});
}

static void release_state(dp_parallel *parallel) {
    dp_error before;
    dp_error_keep(&before, DP_ERROR_STATE);
    dp_cache_forget_training(&parallel->cache, NULL);
    if (!dp_alarm_raised(&parallel->workers.alarm) && dp_drain(&parallel->workers) == DP_OK) {
        dp_dispatch_regardless(&parallel->workers, DP_JOB(drop_state, DP_JOB_SETUP));
    }
    dp_error_raise(&before);
}

dp_status dp_new_optimizer(dp_parallel *parallel, const dp_update_policy *policy,
                           double learning_rate, dp_optimizer **optimizer) {
    dp_module *module = parallel->module;
    if (module->has_optimizer) {
        return DP_FAIL(
            DP_ERROR_STATE,
            "the module already has an optimizer; destroy that one, and its trainers, first");
    }
    DP_TRY(dp_sync_and_report(&parallel->sync));
    dp_optimizer *made = NULL;
    DP_NEW(made, 1);
    dp_status status =
        dp_dispatch(&parallel->workers, DP_JOB_WITH(create_state, DP_JOB_SETUP, *policy));
    dp_forget_history(&parallel->holdings);
    status = status != DP_OK ? status : dp_fit_state(&parallel->holdings);
    if (status != DP_OK) {
        release_state(parallel);
        free(made);
        return status;
    }
    for (int32_t i = 0; i < module->parameter_count; i++) {
        parallel->settings.values[i] = (dp_parameter_settings){1, 0, false};
    }
    parallel->settings.changed = true;
    module->has_optimizer = true;
    if (dp_policy_keeps(policy, DP_AVERAGE_STATE)) {
        dp_offer_average(&parallel->weights);
    }
    *made = (dp_optimizer){.references = 1,
                           .parallel = dp_parallel_retain(parallel),
                           .policy = *policy,
                           .learning_rate = learning_rate};
    *optimizer = made;
    return DP_OK;
}

static dp_status create(dp_parallel *parallel, const dp_optimizer_options *options,
                        dp_optimizer **optimizer) {
    dp_optimizer_options settings;
    dp_update_policy policy;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(dp_make_policy(&settings, &policy));
    DP_TRY(dp_new_optimizer(
        parallel, &policy, settings.learning_rate != 0 ? settings.learning_rate : 1e-3, optimizer));
    for (int32_t i = 0; i < parallel->module->parameter_count; i++) {
        parallel->settings.values[i].weight_decay = settings.weight_decay;
    }
    return DP_OK;
}

dp_status dp_optimizer_create(dp_parallel *parallel, const dp_optimizer_options *options,
                              dp_optimizer **optimizer) {
    DP_TRY(DP_PUBLIC(DP_CLEAR_RESULT(optimizer)));
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, create(parallel, options, optimizer)));
}

void dp_optimizer_destroy(dp_optimizer *optimizer) {
    if (optimizer == NULL || --optimizer->references > 0) {
        return;
    }
    dp_parallel *parallel = optimizer->parallel;
    if (dp_module_enter(parallel->module) == DP_OK) {
        release_state(parallel);
        parallel->module->has_optimizer = false;
        parallel->module->averager = (dp_weight_holder){0};
        dp_parallel_leave(parallel, DP_OK);
    }
    dp_parallel_destroy(parallel);
    free(optimizer);
}

dp_status dp_refuse_while_averaged(const dp_optimizer *optimizer) {
    return optimizer->uses_average
               ? DP_FAIL(DP_ERROR_STATE, "the average stands in for the weights; call "
                                         "dp_use_average with 0 first")
               : DP_OK;
}

dp_status dp_prepare_update(dp_optimizer *optimizer) {
    DP_TRY(dp_refuse_while_averaged(optimizer));
    return dp_fit_arenas(&optimizer->parallel->holdings);
}

static dp_status write_settings(dp_worker *worker, const void *arguments) {
    const dp_settings_table *table = arguments;
    dp_replica *replica = &worker->replica;
    size_t bytes = (size_t)replica->module->parameter_count * sizeof(dp_parameter_settings);
    return dp_replica_write(replica, replica->settings, table->values, bytes);
}

dp_status dp_send_settings(dp_parallel *parallel) {
    const dp_module *module = parallel->module;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        bool active = parallel->gradients.reached[i] && dp_parameter_trains(&module->parameters[i]);
        parallel->settings.changed |= parallel->settings.values[i].active != active;
        parallel->settings.values[i].active = active;
    }
    if (parallel->settings.changed) {
        DP_TRY(dp_dispatch(&parallel->workers,
                           DP_JOB_WITH(write_settings, DP_JOB_STEP, parallel->settings)));
        parallel->settings.changed = false;
    }
    return DP_OK;
}

static dp_status step(dp_optimizer *optimizer) {
    dp_parallel *parallel = optimizer->parallel;
    dp_agreement_begin(&parallel->agreement, DP_CALL_OPTIMIZER_STEP);
    dp_call_begin(&parallel->call);
    DP_TRY(dp_agree_on_batch(parallel));
    DP_TRY(dp_refuse_while_accumulating(&parallel->gradients));
    if (parallel->gradients.state != DP_GRADIENTS_GATHERED) {
        return DP_FAIL(DP_ERROR_STATE,
                       "there are no new gradients; call dp_backward or dp_set_gradient first");
    }
    const dp_plan_options options = {.purpose = DP_PLAN_UPDATE,
                                     .updates = true,
                                     .needs_norm = dp_policy_needs_norm(&optimizer->policy)};
    const dp_control control = {.draw = parallel->module->draws,
                                .step = dp_max(parallel->steps, 1),
                                .learning_rate = optimizer->learning_rate};
    DP_TRY(dp_prepare_update(optimizer));
    dp_cached_plan *plan = NULL;
    DP_TRY(dp_cache_find(&parallel->cache, &options, &parallel->call.batch, NULL, NULL, &plan));
    DP_TRY(dp_replicate_weights(&parallel->weights));
    DP_TRY(dp_send_settings(parallel));
    /* A backward that follows is refused for the changed weights, which is the better message. */
    dp_cached_plan *pending = parallel->cache.pending.plan;
    DP_TRY(dp_call_run(parallel, plan, DP_SECTION_MAIN, control));
    parallel->cache.pending.plan = pending;
    parallel->gradients.state = DP_GRADIENTS_USED;
    return DP_OK;
}

dp_status dp_optimizer_step(dp_optimizer *optimizer) {
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    return DP_PUBLIC(dp_parallel_leave(optimizer->parallel, step(optimizer)));
}

dp_status dp_set_learning_rate(dp_optimizer *optimizer, double learning_rate) {
    DP_TRY(DP_PUBLIC(dp_check_not_negative("learning_rate", learning_rate)));
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    optimizer->learning_rate = learning_rate;
    return dp_parallel_leave(optimizer->parallel, DP_OK);
}

static dp_status change_settings(dp_optimizer *optimizer, const char *pattern, bool decay,
                                 double value) {
    DP_TRY(dp_check_not_negative(decay ? "weight_decay" : "scale", value));
    DP_TRY(dp_optimizer_enter(optimizer));
    dp_parallel *parallel = optimizer->parallel;
    const dp_module *module = parallel->module;
    dp_pattern selection = {0};
    dp_status status = dp_read_pattern(module, pattern, &selection);
    for (int32_t i = 0; status == DP_OK && i < module->parameter_count; i++) {
        double *setting = decay ? &parallel->settings.values[i].weight_decay
                                : &parallel->settings.values[i].rate_scale;
        if (dp_name_matches(module->parameters[i].name, selection) && *setting != value) {
            *setting = value;
            parallel->settings.changed = true;
        }
    }
    return dp_parallel_leave(parallel, status);
}

dp_status dp_set_learning_rate_scale(dp_optimizer *optimizer, const char *pattern, double scale) {
    return DP_PUBLIC(change_settings(optimizer, pattern, false, scale));
}

dp_status dp_set_weight_decay(dp_optimizer *optimizer, const char *pattern, double weight_decay) {
    return DP_PUBLIC(change_settings(optimizer, pattern, true, weight_decay));
}
