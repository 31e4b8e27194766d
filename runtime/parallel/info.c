/* What a handle tells about itself, even after it has failed. */
#include "runtime/base/sized.h"
#include "runtime/parallel/handle.h"
#include "runtime/plan/split.h"

#include <inttypes.h>
#include <string.h>

static dp_status enter_regardless(dp_parallel *parallel) {
    DP_REQUIRE_POINTER(parallel);
    return dp_module_enter(parallel->module);
}

dp_status dp_get_parallel_info(dp_parallel *parallel, dp_parallel_info *info) {
    DP_TRY(DP_PUBLIC(enter_regardless(parallel)));
    bool failed = dp_alarm_raised(&parallel->workers.alarm);
    dp_parallel_info ours = {.device_count = parallel->config.worker_count,
                             .replica_count = parallel->config.replica_count,
                             .collective = (int32_t)parallel->topology.collective,
                             .failure =
                                 (int32_t)(failed ? parallel->workers.alarm.error.status : DP_OK),
                             .plans_built = parallel->cache.misses};
    memcpy(ours.notice, parallel->topology.notice, sizeof ours.notice);
    return DP_PUBLIC(dp_parallel_leave(parallel, DP_WRITE_INFO(info, ours)));
}

static dp_status get_usage(dp_parallel *parallel, int32_t index, dp_device_usage *usage) {
    DP_REQUIRE(index >= 0 && index < parallel->config.worker_count,
               "index %d is out of range: the list has %d devices", index,
               parallel->config.worker_count);
    if (dp_worker_thread_busy(parallel->workers.threads, index)) {
        return dp_check_usable(&parallel->workers);
    }
    return DP_WRITE_INFO(usage, parallel->workers.at[index].replica.usage);
}

dp_status dp_get_device_usage(dp_parallel *parallel, int32_t index, dp_device_usage *usage) {
    DP_TRY(DP_PUBLIC(enter_regardless(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, get_usage(parallel, index, usage)));
}

static dp_status get_split(const dp_parallel *parallel, int64_t rows, int64_t *shard_rows) {
    DP_REQUIRE_POINTER(shard_rows);
    DP_REQUIRE(rows > 0, "`rows` is %" PRId64 ", but a batch cannot be empty", rows);
    DP_TRY(dp_check_shape(DP_SHAPE(rows), 1));
    dp_split_rows(rows, (dp_split_rule)parallel->config.options.split, parallel->config.shares,
                  parallel->config.replica_count, shard_rows);
    return DP_OK;
}

dp_status dp_get_split(dp_parallel *parallel, int64_t rows, int64_t *shard_rows) {
    DP_TRY(DP_PUBLIC(enter_regardless(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, get_split(parallel, rows, shard_rows)));
}
