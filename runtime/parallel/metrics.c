/* Reading and resetting what the gate tallies for an optimizer. */
#include "runtime/base/sized.h"
#include "runtime/parallel/optimizer.h"

static dp_status get_metrics(dp_parallel *parallel, dp_metrics *metrics) {
    DP_REQUIRE_POINTER(metrics);
    DP_TRY(dp_settle(parallel));
    const dp_tally *tally = &parallel->workers[0].replica.mailbox->progress.tally;
    const dp_metrics ours = {
        .loss = tally->loss,
        .mean_loss = tally->total_weight != 0 ? tally->total_loss / tally->total_weight : 0,
        .gradient_norm = tally->gradient_norm,
        .updates = tally->updates,
        .skipped_updates = tally->skipped_updates,
        .last_skipped = tally->last_skipped,
        .gathered_steps = dp_gathered_count(parallel)};
    return DP_WRITE_INFO(metrics, ours);
}

dp_status dp_get_metrics(dp_optimizer *optimizer, dp_metrics *metrics) {
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    return DP_PUBLIC(
        dp_parallel_leave(optimizer->parallel, get_metrics(optimizer->parallel, metrics)));
}

static dp_status clear_totals(dp_worker *worker) {
    dp_replica *replica = &worker->replica;
    dp_tally *tally = &replica->mailbox->progress.tally;
    tally->total_loss = 0;
    tally->total_weight = 0;
    return dp_replica_write(replica, &replica->progress->tally, tally, sizeof *tally);
}

dp_status dp_reset_mean_loss(dp_optimizer *optimizer) {
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    dp_status status = dp_settle(optimizer->parallel);
    if (status == DP_OK) {
        status = dp_dispatch(optimizer->parallel, clear_totals, DP_JOB_STEP);
    }
    return DP_PUBLIC(dp_parallel_leave(optimizer->parallel, status));
}
