/* Reading and resetting what the gate counts for an optimizer. */
#include "runtime/base/sized.h"
#include "runtime/parallel/optimizer.h"
#include "runtime/replica/memory.h"

static dp_status get_metrics(dp_parallel *parallel, dp_metrics *metrics) {
    DP_REQUIRE_POINTER(metrics);
    DP_TRY(dp_sync_and_report(&parallel->sync));
    const dp_update_stats *stats = &parallel->workers.at[0].replica.pinned->progress.stats;
    const dp_metrics ours = {
        .loss = stats->loss,
        .mean_loss = stats->total_weight != 0 ? stats->total_loss / stats->total_weight : 0,
        .gradient_norm = stats->gradient_norm,
        .updates = stats->updates,
        .skipped_updates = stats->skipped_updates,
        .last_skipped = stats->last_skipped,
        .gathered_steps = dp_gathered_count(&parallel->gradients)};
    return DP_WRITE_INFO(metrics, ours);
}

dp_status dp_get_metrics(dp_optimizer *optimizer, dp_metrics *metrics) {
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    return DP_PUBLIC(
        dp_parallel_leave(optimizer->parallel, get_metrics(optimizer->parallel, metrics)));
}

static dp_status clear_totals(dp_worker *worker, const void *arguments) {
    (void)arguments;
    dp_replica *replica = &worker->replica;
    dp_update_stats *stats = &replica->pinned->progress.stats;
    stats->total_loss = 0;
    stats->total_weight = 0;
    return dp_replica_write(replica, &replica->progress->stats, stats, sizeof *stats);
}

dp_status dp_reset_mean_loss(dp_optimizer *optimizer) {
    DP_TRY(DP_PUBLIC(dp_optimizer_enter(optimizer)));
    dp_status status = dp_sync_and_report(&optimizer->parallel->sync);
    if (status == DP_OK) {
        status = dp_dispatch(&optimizer->parallel->workers, DP_JOB(clear_totals, DP_JOB_STEP));
    }
    return DP_PUBLIC(dp_parallel_leave(optimizer->parallel, status));
}
