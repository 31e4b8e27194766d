#include "runtime/replica/setup.h"

#include "runtime/module/op.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/state.h"
#include "runtime/replica/trace.h"

#include <string.h>

static dp_status check_precision(dp_device device, int32_t precision) {
    dp_device_info info;
    if (!dp_is_gpu(device) || precision == DP_PRECISION_FP32) {
        return DP_OK;
    }
    DP_TRY(dp_describe_device(device, &info));
    if (info.capability < 80) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "%s needs compute capability 8.0, but %s (%s) has %d.%d",
                       precision == DP_PRECISION_BF16 ? "bf16" : "tf32", info.label, info.name,
                       info.capability / 10, info.capability % 10);
    }
    return DP_OK;
}

dp_status dp_check_stage_device(const dp_module *module, int32_t stage, dp_device device,
                                int32_t precision) {
    DP_TRY(check_precision(device, precision));
    for (int32_t n = 0; n < module->node_count; n++) {
        if (module->nodes[n].stage == stage) {
            DP_TRY(dp_node_check_device(&module->nodes[n], device));
        }
    }
    return DP_OK;
}

static dp_status open_streams(dp_replica *replica) {
    const dp_backend *backend = replica->backend;
    DP_TRY(backend->create_stream(false, &replica->queue.stream));
    DP_TRY(backend->create_stream(true, &replica->collective_stream));
    DP_TRY(backend->create_stream(false, &replica->transfer_stream));
    DP_TRY(backend->create_event(false, &replica->handover));
    for (int32_t i = 0; i < DP_STEPS_IN_FLIGHT; i++) {
        DP_TRY(backend->create_event(false, &dp_replica_timeline(replica)->events[i]));
    }
    return DP_OK;
}

static dp_status open_state(dp_replica *replica) {
    size_t parameters = (size_t)replica->module->parameter_count;
    size_t settings = dp_align(sizeof(dp_progress));
    size_t steps = settings + dp_align(parameters * sizeof(dp_parameter_settings));
    size_t factors = steps + dp_align(parameters * sizeof(int64_t));
    size_t probe = factors + dp_align(parameters * sizeof(dp_update_factors));
    size_t counters = probe + dp_align(DP_PROBE_FLOATS * sizeof(float));
    dp_block *state = &replica->arenas[DP_ARENA_STATE];
    DP_TRY(dp_replica_reserve(replica, state, counters + sizeof(dp_device_counters)));
    replica->progress = (dp_progress *)state->data;
    replica->settings = (dp_parameter_settings *)(state->data + settings);
    replica->steps = (int64_t *)(state->data + steps);
    replica->factors = (dp_update_factors *)(state->data + factors);
    replica->probe = (float *)(state->data + probe);
    replica->counters = (dp_device_counters *)(state->data + counters);

    void *pinned = NULL;
    DP_TRY(replica->backend->allocate_pinned(sizeof(dp_pinned_state), &pinned));
    replica->pinned = memset(pinned, 0, sizeof(dp_pinned_state));
    dp_alarm_attach(replica->alarm, replica->index, &replica->pinned->halt);
    return DP_OK;
}

/* These two may first be needed while a collective is under way, when loading them could hang. */
static dp_status load_kernels(dp_replica *replica) {
    const dp_convert_args nothing = {0};
    const dp_fault_args fault = {replica->progress};
    DP_TRY(DP_KERNEL(convert, &replica->queue, &nothing));
    DP_TRY(DP_KERNEL(report_callback_fault, &replica->queue, &fault));
    return replica->backend->clear(replica->progress, sizeof(dp_progress), replica->queue.stream);
}

dp_status dp_replica_open(dp_replica *replica) {
    const dp_backend *backend = dp_backend_of(dp_replica_device(replica));
    DP_TRY(backend->bind(dp_replica_device(replica)));
    replica->backend = backend;
    replica->usage.device = dp_replica_device(replica);
    replica->queue.tf32 = replica->precision == DP_PRECISION_TF32;
    DP_TRY(backend->describe_queue(&replica->queue));
    DP_TRY(backend->open_libraries(&replica->queue.libraries));
    DP_TRY(open_streams(replica));
    DP_TRY(open_state(replica));
    size_t elements = (size_t)dp_replica_layout(replica)->elements;
    DP_TRY(
        dp_replica_reserve(replica, &replica->arenas[DP_ARENA_WEIGHTS], elements * sizeof(float)));
    if (replica->precision == DP_PRECISION_BF16) {
        DP_TRY(dp_replica_reserve(replica, &replica->arenas[DP_ARENA_BF16_WEIGHTS],
                                  elements * sizeof(uint16_t)));
    }
    DP_TRY(load_kernels(replica));
    return dp_replica_drain(replica);
}

void dp_replica_close(dp_replica *replica) {
    const dp_backend *backend = replica->backend;
    dp_fence_close_timeline(replica->fence, replica->index);
    if (backend == NULL) {
        return;
    }
    dp_replica_stop_trace(replica);
    dp_replica_settle_shards(replica, false);
    for (int32_t i = 0; i < DP_ARENAS; i++) {
        dp_replica_release(replica, &replica->arenas[i]);
        free(replica->maps[i].offsets);
        replica->maps[i] = (dp_arena_map){0};
    }
    dp_alarm_attach(replica->alarm, replica->index, NULL);
    replica->confirms = false;
    replica->sharding = (dp_sharding){0};
    backend->release_pinned(replica->pinned);
    for (int32_t i = 0; i < DP_STEPS_IN_FLIGHT; i++) {
        backend->destroy_event(dp_replica_timeline(replica)->events[i]);
    }
    for (int32_t i = 0; i < DP_GATHER_PARTS; i++) {
        backend->destroy_event(replica->gathered[i]);
    }
    replica->gathering_for = NULL;
    backend->destroy_event(replica->handover);
    backend->destroy_stream(replica->transfer_stream);
    backend->destroy_stream(replica->collective_stream);
    backend->destroy_stream(replica->queue.stream);
    backend->close_libraries(replica->queue.libraries);
    replica->backend = NULL;
}
