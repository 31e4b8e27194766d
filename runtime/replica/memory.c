#include "runtime/replica/memory.h"

#include "runtime/replica/captured_step.h"

void dp_replica_release(dp_replica *replica, dp_block *block) {
    /* NCCL may hold on to the memory of a captured collective. */
    for (int32_t i = 0; block->data != NULL && i < DP_ARENA_STAGING; i++) {
        if (block == &replica->arenas[i]) {
            dp_forget_captured_steps(replica);
        }
    }
    replica->backend->release(block->data);
    replica->usage.memory_bytes -= block->bytes;
    *block = (dp_block){0};
}

dp_status dp_replica_reserve(dp_replica *replica, dp_block *block, size_t bytes) {
    if (bytes <= block->bytes) {
        return DP_OK;
    }
    dp_replica_release(replica, block);
    void *memory = NULL;
    DP_TRY(replica->backend->allocate(bytes, &memory));
    *block = (dp_block){memory, bytes};
    dp_device_usage *usage = &replica->usage;
    usage->memory_bytes += bytes;
    if (usage->memory_bytes > usage->peak_memory_bytes) {
        usage->peak_memory_bytes = usage->memory_bytes;
    }
    DP_TRY(replica->backend->clear(memory, bytes, replica->queue.stream));
    return dp_replica_drain(replica);
}

dp_status dp_replica_reserve_gradients(dp_replica *replica) {
    return dp_replica_reserve(
        replica, &replica->arenas[DP_ARENA_GRADIENTS],
        dp_mapped_bytes(DP_ARENA_GRADIENTS, &replica->maps[DP_ARENA_GRADIENTS]));
}

/* A copy with pageable memory blocks until the stream reaches it, with no deadline: drain first. */
static dp_status copy(dp_replica *replica, void *to, dp_device to_device, const void *from,
                      dp_device from_device, size_t bytes) {
    DP_TRY(dp_replica_drain(replica));
    DP_TRY(replica->backend->copy(to, to_device, from, from_device, bytes, replica->queue.stream));
    return dp_wait_for_stream(replica->backend, replica->queue.stream, &replica->deadline);
}

dp_status dp_replica_write(dp_replica *replica, void *to, const void *from, size_t bytes) {
    return copy(replica, to, dp_replica_device(replica), from, dp_cpu(), bytes);
}

dp_status dp_replica_read(dp_replica *replica, void *to, const void *from, size_t bytes) {
    return copy(replica, to, dp_cpu(), from, dp_replica_device(replica), bytes);
}

dp_status dp_replica_round_weights(dp_replica *replica, int64_t offset, int64_t count) {
    uint16_t *bf16_weights = (uint16_t *)replica->arenas[DP_ARENA_BF16_WEIGHTS].data;
    if (bf16_weights == NULL) {
        return DP_OK;
    }
    const float *weights = dp_replica_floats(replica, DP_ARENA_WEIGHTS);
    const dp_convert_args args = {
        .item_count = 1,
        .items = {{weights + offset, bf16_weights + offset, count, DP_F32, DP_BF16, false}}};
    return DP_KERNEL(convert, &replica->queue, &args);
}

static bool lacks(const dp_replica *replica, const dp_graph_parameter *parameter,
                  uint64_t version) {
    return parameter->stage == replica->stage && parameter->version > version;
}

/* As `copy` does, but with one drain before them all and one wait after. */
static dp_status copy_weights(dp_replica *replica, uint64_t version) {
    const dp_module *module = replica->module;
    float *weights = dp_replica_floats(replica, DP_ARENA_WEIGHTS);
    DP_TRY(dp_replica_drain(replica));
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        if (lacks(replica, parameter, version)) {
            size_t bytes = (size_t)parameter->count * sizeof(float);
            DP_TRY(replica->backend->copy(weights + parameter->offset, dp_replica_device(replica),
                                          parameter->values, dp_cpu(), bytes,
                                          replica->queue.stream));
            replica->usage.weight_bytes_copied += bytes;
        }
    }
    return dp_wait_for_stream(replica->backend, replica->queue.stream, &replica->deadline);
}

dp_status dp_replica_load_weights(dp_replica *replica, uint64_t version) {
    const dp_module *module = replica->module;
    int32_t first = 0;
    while (first < module->parameter_count &&
           !lacks(replica, &module->parameters[first], version)) {
        first++;
    }
    if (first == module->parameter_count) {
        return DP_OK;
    }
    DP_TRY(copy_weights(replica, version));
    for (int32_t i = first; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        if (lacks(replica, parameter, version)) {
            DP_TRY(dp_replica_round_weights(replica, parameter->offset, parameter->count));
        }
    }
    return DP_OK;
}

dp_status dp_replica_read_progress(dp_replica *replica) {
    DP_TRY(replica->backend->copy(&replica->pinned->progress, dp_cpu(), replica->progress,
                                  dp_replica_device(replica), sizeof(dp_progress),
                                  replica->queue.stream));
    return dp_replica_drain(replica);
}

dp_status dp_replica_clear_faults(dp_replica *replica) {
    DP_TRY(replica->backend->clear(&replica->progress->faults, sizeof(dp_fault_state),
                                   replica->queue.stream));
    return dp_replica_read_progress(replica);
}

dp_done_flag dp_replica_done_flag(const dp_replica *replica, int32_t *flag) {
    *flag = DP_DONE_PENDING;
    return (dp_done_flag){flag, replica->progress, &replica->counters->finished_blocks};
}
