#include "runtime/parallel/inspect.h"

#include "runtime/device/device_call.h"
#include "runtime/module/stored_order.h"
#include "runtime/parallel/handle.h"

dp_status dp_check_replica(const dp_workers *workers, int32_t replica) {
    DP_REQUIRE(replica >= 0 && replica < workers->config->replica_count,
               "replica %d is out of range: the handle has %d", replica,
               workers->config->replica_count);
    return DP_OK;
}

dp_status dp_read_slice(const dp_workers *workers, int32_t replica, dp_arena arena,
                        int32_t parameter, float *values) {
    const dp_graph_parameter *entry = &workers->config->module->parameters[parameter];
    const dp_replica *holder = &dp_worker_at(workers, replica, entry->stage)->replica;
    int64_t offset = arena == DP_ARENA_WEIGHTS ? entry->offset
                                               : dp_mapped_offset(&holder->maps[arena], parameter);
    DP_TRY(dp_device_copy(values, dp_cpu(), dp_replica_floats(holder, arena) + offset,
                          dp_replica_device(holder), (size_t)entry->count * sizeof(float)));
    return dp_reorder_from_stored(workers->config->module, parameter, values);
}

static dp_status get_replica_parameter(dp_parallel *parallel, int32_t replica, const char *name,
                                       float *values, int64_t count) {
    int32_t parameter = 0;
    DP_TRY(dp_check_replica(&parallel->workers, replica));
    DP_TRY(dp_locate_parameter(parallel->module, name, values, count, &parameter));
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_replicate_weights(&parallel->weights));
    return dp_read_slice(&parallel->workers, replica, DP_ARENA_WEIGHTS, parameter, values);
}

dp_status dp_get_replica_parameter(dp_parallel *parallel, int32_t replica, const char *name,
                                   float *values, int64_t count) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(
        dp_parallel_leave(parallel, get_replica_parameter(parallel, replica, name, values, count)));
}
