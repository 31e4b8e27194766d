/* Reading and resetting the lanes' counts. */
#include "runtime/base/sized.h"
#include "runtime/pool/pool.h"

static void add_lane(dp_lane *lane, dp_pool_stats *sum, dp_histogram *latencies) {
    const dp_pool_stats *counts = &lane->counts;
    dp_latch_acquire(&lane->pool->latch);
    sum->served += counts->served;
    sum->rows += counts->rows;
    sum->batches += counts->batches;
    sum->refused += counts->refused;
    sum->expired += counts->expired;
    sum->failed += counts->failed;
    sum->cancelled += counts->cancelled;
    sum->weight_loads += counts->weight_loads;
    sum->waiting += lane->queue.waiting;
    sum->failure = sum->failure != DP_OK ? sum->failure : (int32_t)lane->queue.failure.status;
    dp_histogram_merge(latencies, &lane->latencies);
    dp_latch_release(&lane->pool->latch);
}

static double microseconds(dp_time time) {
    return (double)time / DP_MICROSECOND;
}

static dp_status get_stats(dp_pool *pool, int32_t index, dp_pool_stats *stats) {
    DP_TRY(dp_check_pool(pool));
    DP_REQUIRE(index >= DP_WHOLE_POOL && index < dp_lane_count(pool),
               "`index` is %d, but the pool has %d devices", index, dp_lane_count(pool));
    dp_pool_stats sum = {.device = dp_replica_device(&pool->lanes[dp_max(index, 0)].replica)};
    dp_histogram latencies = {0};
    for (int32_t i = 0; i < dp_lane_count(pool); i++) {
        if (index == i || index == DP_WHOLE_POOL) {
            add_lane(&pool->lanes[i], &sum, &latencies);
        }
    }
    sum.p50_us = microseconds(dp_histogram_percentile(&latencies, 50));
    sum.p90_us = microseconds(dp_histogram_percentile(&latencies, 90));
    sum.p99_us = microseconds(dp_histogram_percentile(&latencies, 99));
    sum.max_us = microseconds(latencies.longest);
    return DP_WRITE_INFO(stats, sum);
}

dp_status dp_get_pool_stats(dp_pool *pool, int32_t index, dp_pool_stats *stats) {
    return DP_PUBLIC(get_stats(pool, index, stats));
}

dp_status dp_reset_pool_stats(dp_pool *pool) {
    DP_TRY(DP_PUBLIC(dp_check_pool(pool)));
    for (dp_lane *lane = pool->lanes; lane < pool->lanes + dp_lane_count(pool); lane++) {
        dp_latch_acquire(&pool->latch);
        lane->counts = (dp_pool_stats){0};
        lane->latencies = (dp_histogram){0};
        dp_latch_release(&pool->latch);
    }
    return DP_OK;
}
