#include "runtime/parallel/step_agreement.h"

#include "runtime/base/hash.h"
#include "runtime/parallel/capture.h"

/* After a fault each process's gate stays closed until that process has reported it, so those that
 * have not do now. A step that only accumulates closes no other process's gate, so the proposals
 * tell of dropped gradients.
 */
static dp_status catch_up_on_faults(dp_parallel *parallel, bool cleared, bool dropped) {
    /* The sync may set it again, for the next proposal. */
    parallel->agreement.dropped_gradients = false;
    dp_status status = cleared ? dp_sync_and_report(&parallel->sync) : DP_OK;
    parallel->agreement.cleared_fault = false;
    if (!dropped || dp_gathered_count(&parallel->gradients) == 0) {
        return status;
    }
    parallel->gradients.state = DP_GRADIENTS_NONE;
    return status != DP_OK ? status
                           : DP_FAIL(DP_ERROR_STATE, "a fault in one of the processes dropped the "
                                                     "gradients gathered since the last update");
}

/* Each process may have its own lengths, but for what an operation sums over all of them. */
static uint64_t hash_exchanged_sizes(const dp_module *module, const dp_batch_rows *batch) {
    const dp_lengths *lengths = &batch->lengths;
    uint64_t hash = 0;
    for (int32_t i = 0; batch->total_rows > 0 && module->length_count > 0 && i < module->node_count;
         i++) {
        const dp_node *node = &module->nodes[i];
        if (node->traits->summarize_forward != NULL) {
            const dp_shape shape = dp_shape_at(module->values[node->inputs[0]].shape, lengths);
            hash = dp_hash_bytes(hash, shape.dims, (size_t)shape.rank * sizeof shape.dims[0]);
        }
    }
    return hash;
}

static dp_proposal propose_batch(const dp_parallel *parallel) {
    const dp_module *module = parallel->module;
    const bool weights_set = module->version != parallel->agreement.agreed_version;
    return (dp_proposal){.weights_set = weights_set,
                         .cleared_fault = parallel->agreement.cleared_fault,
                         .dropped_gradients = parallel->agreement.dropped_gradients,
                         .rows = parallel->call.batch.rows,
                         .seed = module->seed,
                         .draws = module->draws};
}

static bool brings_news(const dp_proposal *proposal) {
    return proposal->weights_set || proposal->cleared_fault || proposal->dropped_gradients;
}

dp_status dp_agree_on_batch(dp_parallel *parallel) {
    dp_module *module = parallel->module;
    dp_batch_rows *batch = &parallel->call.batch;
    batch->first_row = 0;
    batch->total_rows = batch->rows;
    if (!dp_agreement_is_owed(&parallel->agreement)) {
        return DP_OK;
    }
    const dp_proposal *all = parallel->agreement.unread;
    parallel->agreement.unread = NULL;
    parallel->agreement.guessing = false;
    if (all == NULL) {
        DP_TRY(dp_agreement_exchange(&parallel->agreement, propose_batch(parallel), &all));
    }
    int32_t setter = -1;
    bool cleared_fault = false;
    bool dropped_gradients = false;
    batch->total_rows = 0;
    for (int32_t rank = dp_cluster_process_count(parallel->topology.cluster) - 1; rank >= 0;
         rank--) {
        setter = all[rank].weights_set ? rank : setter;
        cleared_fault |= all[rank].cleared_fault != 0;
        dropped_gradients |= all[rank].dropped_gradients != 0;
        batch->first_row += rank < dp_cluster_rank(parallel->topology.cluster) ? all[rank].rows : 0;
        batch->total_rows += all[rank].rows;
    }
    if (parallel->agreement.call_kind == DP_CALL_TRAIN_STEP) {
        parallel->last_step_batch = *batch;
    }
    module->seed = all[dp_max(setter, 0)].seed;
    module->draws = all[dp_max(setter, 0)].draws;
    DP_TRY(catch_up_on_faults(parallel, cleared_fault, dropped_gradients));
    return setter >= 0 ? dp_adopt_weights(&parallel->weights, setter) : DP_OK;
}

dp_status dp_place_batch(dp_parallel *parallel) {
    DP_TRY(dp_agree_on_batch(parallel));
    DP_REQUIRE(parallel->call.batch.total_rows > 0, "the batch is empty: every process has 0 rows");
    return DP_OK;
}

bool dp_guess_batch(dp_parallel *parallel) {
    dp_batch_rows *batch = &parallel->call.batch;
    const dp_batch_rows *last = &parallel->last_step_batch;
    const dp_proposal own = propose_batch(parallel);
    parallel->agreement.guessing = dp_agreement_is_owed(&parallel->agreement) &&
                                   last->total_rows > 0 && last->rows == batch->rows &&
                                   !brings_news(&own);
    if (parallel->agreement.guessing) {
        batch->first_row = last->first_row;
        batch->total_rows = last->total_rows;
    }
    return parallel->agreement.guessing;
}

/* To a process that has made no guess, this is the first exchange. */
static dp_status check_guess(dp_parallel *parallel, uint64_t fingerprint) {
    dp_agreement *agreement = &parallel->agreement;
    dp_proposal own = propose_batch(parallel);
    const dp_proposal *all = NULL;
    own.guessed = true;
    own.fingerprint = fingerprint;
    agreement->guessing = false;
    DP_TRY(dp_agreement_exchange(agreement, own, &all));
    for (int32_t rank = 0; rank < dp_cluster_process_count(parallel->topology.cluster); rank++) {
        const dp_proposal *other = &all[rank];
        if (!other->guessed || brings_news(other) || other->fingerprint != fingerprint ||
            other->seed != own.seed || other->draws != own.draws) {
            agreement->unread = all;
            return DP_ERROR_STATE;
        }
    }
    agreement->call_kind = DP_CALL_NONE;
    return DP_OK;
}

static uint64_t hash_optimizer(uint64_t hash, const dp_parallel *parallel) {
    const dp_update_policy *policy = &parallel->workers.at[0].replica.policy;
    const dp_update_rule *rule = &policy->rule;
    hash = DP_HASH_NUMBERS(hash, rule->kind, rule->beta1, rule->beta2, rule->epsilon,
                           rule->nesterov, policy->dampening, policy->clip_norm,
                           policy->skip_nonfinite, policy->average_decay, policy->averages_buffers,
                           policy->sharded, policy->keeps_masters);
    return dp_hash_bytes(hash, parallel->settings.values,
                         (size_t)parallel->module->parameter_count * sizeof(dp_parameter_settings));
}

#define SETTINGS                                                                                   \
    "their mode, loss, frozen parameters, accumulation, learning rate or optimizer settings"

/* Processes that differed in any of this would drift apart, or wait in different collectives. */
dp_status dp_agree_on_run(dp_parallel *parallel, const dp_cached_plan *plan,
                          const dp_control *control) {
    if (!dp_agreement_is_owed(&parallel->agreement)) {
        parallel->agreement.common_offer = (dp_capture_offer){0};
        return DP_OK;
    }
    parallel->agreement.offer = dp_offer_capture(&parallel->workers, plan);
    const dp_module *module = parallel->module;
    const dp_loss *loss = plan->loss.loss;
    uint64_t hash = DP_HASH_NUMBERS(
        parallel->call.fingerprint ^ hash_exchanged_sizes(module, &plan->batch),
        plan->options.training, plan->options.accumulates, plan->options.updates,
        control->learning_rate, (double)control->starts_gathering, plan->options.micro_batches > 1);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        hash = DP_HASH_NUMBERS(hash, module->parameters[i].frozen,
                               plan->options.with_backward && parallel->holdings.has_gradient[i]);
    }
    if (loss != NULL) {
        hash = DP_HASH_NUMBERS(dp_hash_text(hash, loss->node.name), loss->node.inputs[0]);
    }
    hash = plan->options.updates ? hash_optimizer(hash, parallel) : hash;
    if (parallel->agreement.guessing) {
        return check_guess(parallel, hash);
    }
    return dp_agree_on(&parallel->agreement, hash,
                       module->length_count > 0
                           ? "the lengths that BatchNorm or dp_whole_batch takes, or in " SETTINGS
                           : SETTINGS,
                       true);
}
