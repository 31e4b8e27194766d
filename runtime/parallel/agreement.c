#include "runtime/base/hash.h"
#include "runtime/parallel/handle.h"

typedef struct proposal {
    int32_t call_kind;
    int32_t status;
    int32_t weights_set;
    int16_t cleared_fault;
    int16_t dropped_gradients;
    int64_t rows;
    uint64_t fingerprint;
    uint64_t seed;
    uint64_t draws;
} proposal;

void dp_agreement_begin(dp_parallel *parallel, dp_call_kind call_kind) {
    parallel->topology.call_kind = parallel->topology.cluster != NULL ? call_kind : DP_CALL_NONE;
}

dp_status dp_topology_gather(dp_parallel *parallel, const void *own, size_t bytes,
                             const void **all) {
    dp_topology *topology = &parallel->topology;
    int64_t timeout_ms = topology->call_kind == DP_CALL_CREATE ? parallel->options.setup_timeout_ms
                                                               : parallel->options.timeout_ms;
    dp_status status =
        dp_cluster_gather(topology->cluster, own, bytes, timeout_ms * DP_MILLISECOND, all);
    if (status != DP_OK) {
        topology->call_kind = DP_CALL_NONE;
        dp_alarm_raise(&parallel->alarm, status);
        parallel->failure_reported = true;
    }
    return status;
}

/* Every process gets the first failure. Those that failed keep their own. */
static dp_status share_failure(dp_parallel *parallel, dp_status own, int32_t rank,
                               dp_status status) {
    dp_error failure = {own, ""};
    const void *all = NULL;
    dp_error_keep(&failure, own);
    dp_status passed = dp_topology_gather(parallel, &failure, sizeof failure, &all);
    if (own != DP_OK || passed != DP_OK) {
        return own != DP_OK ? dp_error_raise(&failure) : passed;
    }
    dp_set_message("process %d failed: %s", rank, ((const dp_error *)all)[rank].message);
    if (dp_status_is_fatal(status)) {
        dp_alarm_raise(&parallel->alarm, status);
        parallel->failure_reported = true;
    }
    return status;
}

static dp_status count(dp_parallel *parallel, const proposal *own, const proposal *all) {
    static const char *const calls[] = {
        [DP_CALL_CREATE] = "dp_parallel_create", [DP_CALL_FORWARD] = "dp_forward",
        [DP_CALL_BACKWARD] = "dp_backward",      [DP_CALL_OPTIMIZER_STEP] = "dp_optimizer_step",
        [DP_CALL_TRAIN_STEP] = "dp_train_step",  [DP_CALL_FLUSH] = "dp_trainer_flush",
        [DP_CALL_BROADCAST] = "dp_broadcast",    [DP_CALL_ALL_REDUCE] = "dp_all_reduce"};
    int32_t processes = dp_cluster_process_count(parallel->topology.cluster);
    for (int32_t rank = 0; rank < processes; rank++) {
        if (all[rank].call_kind <= DP_CALL_NONE ||
            all[rank].call_kind >= (int32_t)DP_LENGTH(calls)) {
            return DP_FAIL(DP_ERROR_STATE, "process %d sent nonsense; do all run the same dpar?",
                           rank);
        }
        if (all[rank].status != DP_OK) {
            return share_failure(parallel, (dp_status)own->status, rank,
                                 (dp_status)all[rank].status);
        }
    }
    for (int32_t rank = 1; rank < processes; rank++) {
        if (all[rank].call_kind != all[0].call_kind) {
            return DP_FAIL(DP_ERROR_STATE, "process 0 called %s, but process %d called %s",
                           calls[all[0].call_kind], rank, calls[all[rank].call_kind]);
        }
    }
    return DP_OK;
}

/* On success `*all` holds every process's proposal. On failure no exchange is owed any more. */
static dp_status cast(dp_parallel *parallel, proposal own, const proposal **all) {
    const void *gathered = NULL;
    own.call_kind = (int32_t)parallel->topology.call_kind;
    DP_TRY(dp_topology_gather(parallel, &own, sizeof own, &gathered));
    *all = gathered;
    dp_status status = count(parallel, &own, *all);
    parallel->topology.call_kind = status == DP_OK ? parallel->topology.call_kind : DP_CALL_NONE;
    return status;
}

dp_status dp_agree_on(dp_parallel *parallel, uint64_t fingerprint, const char *subject, bool last) {
    dp_topology *topology = &parallel->topology;
    const proposal *all = NULL;
    if (topology->call_kind == DP_CALL_NONE) {
        return DP_OK;
    }
    DP_TRY(cast(parallel, (proposal){.fingerprint = fingerprint}, &all));
    for (int32_t rank = 1; rank < dp_cluster_process_count(topology->cluster); rank++) {
        if (all[rank].fingerprint != all[0].fingerprint) {
            topology->call_kind = DP_CALL_NONE;
            return DP_FAIL(DP_ERROR_ARGUMENT, "processes 0 and %d differ in %s", rank, subject);
        }
    }
    topology->call_kind = last ? DP_CALL_NONE : topology->call_kind;
    return DP_OK;
}

dp_status dp_agreement_end(dp_parallel *parallel, dp_status status) {
    const proposal *all = NULL;
    /* A worker that is stuck may be using the cluster. The others then meet their deadline. */
    bool can_exchange = parallel->threads == NULL || dp_worker_threads_wait(parallel->threads, 0);
    if (parallel->topology.call_kind != DP_CALL_NONE && status != DP_OK && can_exchange) {
        dp_error failure;
        dp_error_keep(&failure, status);
        (void)cast(parallel, (proposal){.status = (int32_t)status}, &all);
        dp_error_raise(&failure);
    }
    parallel->topology.call_kind = DP_CALL_NONE;
    return status;
}

/* A gate stays shut until every process has heard why, so those that have not yet do now. A step
 * that only accumulates shuts no other process's gate, so the proposals tell of dropped gradients.
 */
static dp_status catch_up_on_faults(dp_parallel *parallel, bool cleared, bool dropped) {
    parallel->topology.dropped_gradients = false; /* the sync may set it for the next proposal */
    dp_status status = cleared ? dp_sync_and_report(parallel) : DP_OK;
    parallel->topology.cleared_fault = false;
    if (!dropped || dp_gathered_count(parallel) == 0) {
        return status;
    }
    parallel->gradients = DP_GRADIENTS_NONE;
    return status != DP_OK ? status
                           : DP_FAIL(DP_ERROR_STATE, "a fault in one of the processes dropped the "
                                                     "gradients gathered since the last update");
}

dp_status dp_agree_on_batch(dp_parallel *parallel) {
    dp_topology *topology = &parallel->topology;
    dp_module *module = parallel->module;
    dp_call *call = &parallel->call;
    call->first_row = 0;
    call->total_rows = call->rows;
    if (topology->call_kind == DP_CALL_NONE) {
        return DP_OK;
    }
    const proposal own = {.weights_set = module->version != topology->agreed_version,
                          .cleared_fault = topology->cleared_fault,
                          .dropped_gradients = topology->dropped_gradients,
                          .rows = call->rows,
                          .seed = module->seed,
                          .draws = module->draws};
    const proposal *all = NULL;
    DP_TRY(cast(parallel, own, &all));
    int32_t setter = -1;
    bool cleared_fault = false;
    bool dropped_gradients = false;
    call->total_rows = 0;
    for (int32_t rank = dp_cluster_process_count(topology->cluster) - 1; rank >= 0; rank--) {
        setter = all[rank].weights_set ? rank : setter;
        cleared_fault |= all[rank].cleared_fault != 0;
        dropped_gradients |= all[rank].dropped_gradients != 0;
        call->first_row += rank < dp_cluster_rank(topology->cluster) ? all[rank].rows : 0;
        call->total_rows += all[rank].rows;
    }
    module->seed = all[dp_max(setter, 0)].seed;
    module->draws = all[dp_max(setter, 0)].draws;
    DP_TRY(catch_up_on_faults(parallel, cleared_fault, dropped_gradients));
    return setter >= 0 ? dp_adopt_weights(parallel, setter) : DP_OK;
}

static uint64_t hash_optimizer(uint64_t hash, const dp_parallel *parallel) {
    const dp_update_policy *policy = &parallel->workers[0].replica.policy;
    const dp_update_rule *rule = &policy->rule;
    hash =
        DP_HASH_NUMBERS(hash, rule->kind, rule->beta1, rule->beta2, rule->epsilon, rule->nesterov,
                        policy->dampening, policy->clip_norm, policy->skip_nonfinite);
    return dp_hash_bytes(hash, parallel->settings,
                         (size_t)parallel->module->parameter_count * sizeof(dp_parameter_settings));
}

/* Processes that differed in any of this would drift apart, or wait in different collectives. */
dp_status dp_agree_on_run(dp_parallel *parallel, const dp_plan_key *key,
                          const dp_control *control) {
    if (parallel->topology.call_kind == DP_CALL_NONE) {
        return DP_OK;
    }
    const dp_module *module = parallel->module;
    uint64_t hash =
        DP_HASH_NUMBERS(parallel->call.fingerprint, key->training, key->accumulates, key->updates,
                        control->learning_rate, (double)control->starts_gathering);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        hash = DP_HASH_NUMBERS(hash, module->parameters[i].frozen);
    }
    if (key->loss != NULL) {
        hash = DP_HASH_NUMBERS(dp_hash_text(hash, key->loss->node.name), key->loss->node.inputs[0]);
    }
    return dp_agree_on(
        parallel, key->updates ? hash_optimizer(hash, parallel) : hash,
        "their mode, loss, frozen parameters, accumulation, learning rate or optimizer settings",
        true);
}
