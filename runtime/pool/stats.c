/* Reading and resetting the workers' counts. */
#include "runtime/base/sized.h"
#include "runtime/pool/pool.h"

static void add_worker(dp_pool_worker *worker, dp_pool_stats *sum, dp_histogram *latencies) {
    const dp_pool_stats *counts = &worker->counts;
    dp_spinlock_acquire(&worker->pool->lock);
    sum->served += counts->served;
    sum->rows += counts->rows;
    sum->batches += counts->batches;
    sum->refused += counts->refused;
    sum->expired += counts->expired;
    sum->failed += counts->failed;
    sum->cancelled += counts->cancelled;
    sum->weight_loads += counts->weight_loads;
    sum->plans_built += counts->plans_built;
    sum->waiting += worker->queue.waiting;
    sum->failure = sum->failure != DP_OK ? sum->failure : (int32_t)worker->queue.failure.status;
    dp_histogram_merge(latencies, &worker->latencies);
    dp_spinlock_release(&worker->pool->lock);
}

static double microseconds(dp_time time) {
    return (double)time / DP_MICROSECOND;
}

static dp_status get_stats(dp_pool *pool, int32_t index, dp_pool_stats *stats) {
    DP_TRY(dp_check_pool(pool));
    DP_REQUIRE(index >= DP_WHOLE_POOL && index < dp_pool_worker_count(pool),
               "`index` is %d, but the pool has %d devices", index, dp_pool_worker_count(pool));
    dp_pool_stats sum = {.device = dp_replica_device(&pool->workers[dp_max(index, 0)].replica)};
    dp_histogram latencies = {0};
    for (int32_t i = 0; i < dp_pool_worker_count(pool); i++) {
        if (index == i || index == DP_WHOLE_POOL) {
            add_worker(&pool->workers[i], &sum, &latencies);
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
    for (dp_pool_worker *worker = pool->workers;
         worker < pool->workers + dp_pool_worker_count(pool); worker++) {
        dp_spinlock_acquire(&pool->lock);
        worker->counts = (dp_pool_stats){0};
        worker->latencies = (dp_histogram){0};
        dp_spinlock_release(&pool->lock);
    }
    return DP_OK;
}
