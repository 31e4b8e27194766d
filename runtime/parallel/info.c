/* What a handle tells about itself, even after it has failed. */
#include "runtime/base/sized.h"
#include "runtime/parallel/handle.h"
#include "runtime/plan/dump.h"
#include "runtime/plan/split.h"

#include <inttypes.h>
#include <stdio.h>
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

static dp_status check_index(const dp_parallel *parallel, int32_t index) {
    DP_REQUIRE(index >= 0 && index < parallel->config.worker_count,
               "index %d is out of range: the list has %d devices", index,
               parallel->config.worker_count);
    return DP_OK;
}

static dp_status get_usage(dp_parallel *parallel, int32_t index, dp_device_usage *usage) {
    DP_TRY(check_index(parallel, index));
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

static dp_status get_plan_text(const dp_parallel *parallel, int32_t index, char *text,
                               int64_t capacity, int64_t *length) {
    DP_TRY(check_index(parallel, index));
    DP_REQUIRE(capacity >= 0, "`capacity` is %" PRId64 ", but must not be negative", capacity);
    DP_REQUIRE(text != NULL || capacity == 0, "`text` is NULL, but has a capacity");
    const dp_cached_plan *latest = dp_cache_latest(&parallel->cache);
    if (latest == NULL) {
        return DP_FAIL(DP_ERROR_STATE, "there is no plan yet: run a forward or a step first");
    }
    char *whole = NULL;
    char *first = NULL; /* of the micro-batches, which are much alike */
    const dp_program *program = &latest->programs[index];
    DP_TRY(dp_dump_plan(program->plan, &whole));
    dp_status status =
        program->micro_batch_count > 0 ? dp_dump_plan(program->micro_batches->plan, &first) : DP_OK;
    if (status == DP_OK) {
        int written = snprintf(text, (size_t)capacity, "%s%s", first != NULL ? first : "", whole);
        if (length != NULL) {
            *length = written;
        }
    }
    free(first);
    free(whole);
    return status;
}

dp_status dp_get_plan_text(dp_parallel *parallel, int32_t index, char *text, int64_t capacity,
                           int64_t *length) {
    DP_TRY(DP_PUBLIC(enter_regardless(parallel)));
    return DP_PUBLIC(
        dp_parallel_leave(parallel, get_plan_text(parallel, index, text, capacity, length)));
}
