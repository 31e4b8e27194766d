#include "runtime/parallel/agreement.h"

static dp_cluster *cluster_of(const dp_agreement *agreement) {
    return agreement->workers->topology->cluster;
}

void dp_agreement_begin(dp_agreement *agreement, dp_call_kind call_kind) {
    agreement->call_kind = cluster_of(agreement) != NULL ? call_kind : DP_CALL_NONE;
    agreement->guessing = false;
    agreement->unread = NULL;
}

static dp_time timeout_of(const dp_agreement *agreement) {
    const dp_config *config = agreement->workers->config;
    bool sets_up =
        agreement->call_kind == DP_CALL_CREATE || agreement->call_kind == DP_CALL_TAKE_OVER;
    return sets_up ? dp_setup_timeout(config) : dp_step_timeout(config);
}

static dp_status conclude(dp_agreement *agreement, dp_status status) {
    if (status != DP_OK) {
        agreement->call_kind = DP_CALL_NONE;
        dp_workers_fail(agreement->workers, status);
    }
    return status;
}

dp_status dp_agreement_gather(dp_agreement *agreement, const void *own, size_t bytes,
                              const void **all) {
    return conclude(agreement, dp_cluster_gather(cluster_of(agreement), own, bytes,
                                                 timeout_of(agreement), all));
}

/* In pieces no larger than a step's, which is what a transport has to take. */
dp_status dp_agreement_sum(dp_agreement *agreement, float *values, int64_t count) {
    const int64_t piece = 1 << 20;
    for (int64_t start = 0; start < count; start += piece) {
        DP_TRY(conclude(agreement,
                        dp_cluster_sum(cluster_of(agreement), values + start,
                                       dp_min(piece, count - start), timeout_of(agreement))));
    }
    return DP_OK;
}

dp_status dp_agreement_broadcast(dp_agreement *agreement, void *data, size_t bytes, int32_t root) {
    return conclude(agreement, dp_cluster_broadcast(cluster_of(agreement), data, bytes, root,
                                                    timeout_of(agreement)));
}

/* Every process gets the first failure. Those that failed keep their own. */
static dp_status share_failure(dp_agreement *agreement, dp_status own, int32_t rank,
                               dp_status status) {
    dp_error failure = {own, ""};
    const void *all = NULL;
    dp_error_keep(&failure, own);
    dp_status passed = dp_agreement_gather(agreement, &failure, sizeof failure, &all);
    if (own != DP_OK || passed != DP_OK) {
        return own != DP_OK ? dp_error_raise(&failure) : passed;
    }
    dp_set_message("process %d failed: %s", rank, ((const dp_error *)all)[rank].message);
    if (dp_status_is_fatal(status)) {
        dp_workers_fail(agreement->workers, status);
    }
    return status;
}

static dp_status check_proposals(dp_agreement *agreement, const dp_proposal *own,
                                 const dp_proposal *all) {
    static const char *const calls[] = {[DP_CALL_CREATE] = "dp_parallel_create",
                                        [DP_CALL_USE_AVERAGE] = "dp_use_average",
                                        [DP_CALL_TAKE_OVER] = "dp_optimizer_take_over",
                                        [DP_CALL_SAVE] = "dp_checkpoint_save",
                                        [DP_CALL_FORWARD] = "dp_forward",
                                        [DP_CALL_BACKWARD] = "dp_backward",
                                        [DP_CALL_OPTIMIZER_STEP] = "dp_optimizer_step",
                                        [DP_CALL_TRAIN_STEP] = "dp_train_step",
                                        [DP_CALL_FLUSH] = "dp_trainer_flush",
                                        [DP_CALL_EVALUATE] = "dp_evaluate",
                                        [DP_CALL_BROADCAST] = "dp_broadcast",
                                        [DP_CALL_ALL_REDUCE] = "dp_all_reduce"};
    int32_t processes = dp_cluster_process_count(cluster_of(agreement));
    for (int32_t rank = 0; rank < processes; rank++) {
        if (all[rank].call_kind <= DP_CALL_NONE ||
            all[rank].call_kind >= (int32_t)DP_LENGTH(calls)) {
            return DP_FAIL(DP_ERROR_STATE, "process %d sent nonsense; do all run the same dpar?",
                           rank);
        }
        if (all[rank].status != DP_OK) {
            return share_failure(agreement, (dp_status)own->status, rank,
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

static dp_capture_offer common_offer(const dp_agreement *agreement, const dp_proposal *all) {
    dp_capture_offer common = all[0].offer;
    for (int32_t rank = 1; rank < dp_cluster_process_count(cluster_of(agreement)); rank++) {
        common.serial = all[rank].offer.serial == common.serial ? common.serial : 0;
        common.may_capture &= all[rank].offer.may_capture;
    }
    return common;
}

dp_status dp_agreement_exchange(dp_agreement *agreement, dp_proposal own, const dp_proposal **all) {
    const void *gathered = NULL;
    own.call_kind = (int32_t)agreement->call_kind;
    own.offer = agreement->offer;
    agreement->offer = (dp_capture_offer){0};
    DP_TRY(dp_agreement_gather(agreement, &own, sizeof own, &gathered));
    *all = gathered;
    agreement->common_offer = common_offer(agreement, *all);
    dp_status status = check_proposals(agreement, &own, *all);
    agreement->call_kind = status == DP_OK ? agreement->call_kind : DP_CALL_NONE;
    return status;
}

dp_status dp_agree_on(dp_agreement *agreement, uint64_t fingerprint, const char *subject,
                      bool last) {
    const dp_proposal *all = NULL;
    if (agreement->call_kind == DP_CALL_NONE) {
        return DP_OK;
    }
    DP_TRY(dp_refuse_while_guessing(agreement));
    DP_TRY(dp_agreement_exchange(agreement, (dp_proposal){.fingerprint = fingerprint}, &all));
    for (int32_t rank = 1; rank < dp_cluster_process_count(cluster_of(agreement)); rank++) {
        if (all[rank].fingerprint != all[0].fingerprint) {
            agreement->call_kind = DP_CALL_NONE;
            return DP_FAIL(DP_ERROR_ARGUMENT, "processes 0 and %d differ in %s", rank, subject);
        }
    }
    agreement->call_kind = last ? DP_CALL_NONE : agreement->call_kind;
    return DP_OK;
}

/* A worker that is stuck may be using the cluster. The other processes then time out. */
static bool can_exchange(const dp_agreement *agreement) {
    dp_worker_threads *threads = agreement->workers->threads;
    return threads == NULL || dp_worker_threads_wait(threads, 0);
}

dp_status dp_agreement_end(dp_agreement *agreement, dp_status status) {
    if (dp_agreement_is_owed(agreement) && status != DP_OK && can_exchange(agreement)) {
        const dp_proposal *all = NULL;
        dp_error failure;
        dp_error_keep(&failure, status);
        (void)dp_agreement_exchange(agreement, (dp_proposal){.status = (int32_t)status}, &all);
        dp_error_raise(&failure);
    }
    agreement->call_kind = DP_CALL_NONE;
    return status;
}
