/* Putting the moving average in the weights' place, and back. */
#include "runtime/replica/average.h"
#include "runtime/parallel/optimizer.h"
#include "runtime/parallel/step_agreement.h"
#include "runtime/replica/memory.h"

static dp_status swap(dp_worker *worker, const void *arguments) {
    (void)arguments;
    dp_replica *replica = &worker->replica;
    DP_TRY(dp_queue_average_swap(replica));
    replica->uses_average = !replica->uses_average;
    DP_TRY(dp_replica_round_weights(replica, 0, dp_replica_layout(replica)->elements));
    return dp_replica_drain(replica);
}

static dp_status use_average(dp_optimizer *optimizer, bool uses) {
    dp_parallel *parallel = optimizer->parallel;
    dp_agreement_begin(&parallel->agreement, DP_CALL_USE_AVERAGE);
    if (!dp_policy_keeps(&optimizer->policy, DP_AVERAGE_STATE)) {
        return DP_FAIL(DP_ERROR_STATE,
                       "the optimizer keeps no average; give it an `average_decay`");
    }
    DP_TRY(dp_agree_on_batch(parallel));
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_replicate_weights(&parallel->weights));
    DP_TRY(dp_fit_state(&parallel->holdings));
    DP_TRY(dp_agree_on(&parallel->agreement, uses, "whether to use the average", true));
    if (uses == optimizer->uses_average) {
        return DP_OK;
    }
    /* Freezing a parameter must not drop its weights while they lie among the averages. */
    for (int32_t i = 0; i < parallel->module->parameter_count; i++) {
        parallel->holdings.has_history[i] |= parallel->holdings.has_state[i];
    }
    dp_status status = dp_dispatch(&parallel->workers, DP_JOB(swap, DP_JOB_STEP));
    optimizer->uses_average = uses;
    dp_note_weights_changed(&parallel->weights, false);
    return status;
}

dp_status dp_use_average(dp_optimizer *optimizer, int32_t use) {
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    return DP_PUBLIC(dp_parallel_leave(optimizer->parallel, use_average(optimizer, use != 0)));
}
