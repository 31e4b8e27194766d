#include "runtime/replica/state.h"

#include "runtime/optim/policy.h"
#include "runtime/replica/average.h"
#include "runtime/replica/confirm.h"
#include "runtime/replica/memory.h"

static void empty(dp_replica *replica, dp_arena arena) {
    dp_replica_release(replica, &replica->arenas[arena]);
    free(replica->maps[arena].offsets);
    replica->maps[arena] = (dp_arena_map){0};
}

dp_status dp_replica_set_optimizer(dp_replica *replica, const dp_update_policy *policy,
                                   dp_sharding sharding) {
    DP_TRY(dp_replica_drain(replica));
    for (int32_t i = 0; i < DP_STATE_ARENAS; i++) {
        empty(replica, dp_state_arena(i));
    }
    replica->uses_average = false;
    replica->sharding = sharding;
    replica->policy = policy != NULL ? *policy : (dp_update_policy){.rule.kind = DP_UPDATE_PLAIN};
    if (policy == NULL) {
        return DP_OK;
    }
    /* With no averages yet this only loads the kernel, which could hang beside a collective. */
    if (dp_policy_keeps(policy, DP_AVERAGE_STATE)) {
        DP_TRY(dp_queue_average_swap(replica));
    }
    for (int32_t i = 0; dp_is_sharded(&sharding) && i < DP_GATHER_PARTS; i++) {
        if (policy->keeps_masters && replica->gathered[i] == NULL) {
            DP_TRY(replica->backend->create_event(false, &replica->gathered[i]));
        }
    }
    size_t step_bytes = (size_t)replica->module->parameter_count * sizeof(int64_t);
    DP_TRY(replica->backend->clear(replica->steps, step_bytes, replica->queue.stream));
    DP_TRY(dp_is_sharded(&sharding) ? dp_replica_prepare_confirmation(replica) : DP_OK);
    dp_update_stats *stats = &replica->pinned->progress.stats;
    *stats = (dp_update_stats){.draws = replica->module->draws};
    DP_TRY(dp_replica_write(replica, &replica->progress->stats, stats, sizeof *stats));
    return dp_replica_read_progress(replica);
}

static dp_status make_map(const dp_replica *replica, dp_arena arena, const bool *held,
                          dp_arena_map *map) {
    const dp_module *module = replica->module;
    DP_NEW(map->offsets, module->parameter_count);
    for (int32_t i = 0; i < module->parameter_count; i++) {
        int32_t index = module->arena_order[i];
        const dp_graph_parameter *parameter = &module->parameters[index];
        bool here = held[index] && parameter->stage == replica->stage &&
                    (parameter->kind == DP_PARAMETER_WEIGHT || arena == DP_ARENA_AVERAGES);
        map->offsets[index] = here ? map->elements : DP_ABSENT;
        map->elements += here ? dp_slice_elements(parameter) : 0;
    }
    if (arena != DP_ARENA_AVERAGES) {
        map->elements = dp_padded_length(&replica->sharding, map->elements);
    }
    return DP_OK;
}

static bool same_maps(const dp_module *module, const dp_arena_map *a, const dp_arena_map *b) {
    bool same = a->elements == b->elements;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        same &= dp_mapped_offset(a, i) == dp_mapped_offset(b, i);
    }
    return same;
}

/* NULL if a parameter starts as zeros in the arena's next memory. */
static const float *source_of(const dp_replica *replica, dp_arena arena, int32_t parameter) {
    int64_t offset = dp_mapped_offset(&replica->maps[arena], parameter);
    if (offset != DP_ABSENT) {
        return dp_replica_floats(replica, arena) + offset;
    }
    return arena == DP_ARENA_AVERAGES ? dp_replica_floats(replica, DP_ARENA_WEIGHTS) +
                                            replica->module->parameters[parameter].offset
                                      : NULL;
}

static dp_status fill(dp_replica *replica, dp_arena arena, const dp_arena_map *map,
                      dp_block *block) {
    const dp_module *module = replica->module;
    const dp_device device = dp_replica_device(replica);
    DP_TRY(dp_replica_reserve(replica, block, dp_mapped_bytes(arena, map)));
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const float *source = map->offsets[i] != DP_ABSENT ? source_of(replica, arena, i) : NULL;
        if (source != NULL) {
            DP_TRY(replica->backend->copy(
                (float *)block->data + map->offsets[i], device, source, device,
                (size_t)module->parameters[i].count * sizeof(float), replica->queue.stream));
        }
    }
    return dp_replica_drain(replica);
}

static dp_status remap(dp_replica *replica, dp_arena arena, const bool *held, bool keeps) {
    dp_arena_map map = {0};
    dp_block block = {0};
    DP_TRY(make_map(replica, arena, held, &map));
    bool changes = !same_maps(replica->module, &map, &replica->maps[arena]);
    dp_status status = changes && keeps ? fill(replica, arena, &map, &block) : DP_OK;
    if (changes && status == DP_OK) {
        empty(replica, arena);
        replica->arenas[arena] = block;
        replica->maps[arena] = map;
        return DP_OK;
    }
    if (block.data != NULL) {
        dp_replica_release(replica, &block);
    }
    free(map.offsets);
    return status;
}

dp_status dp_replica_hold_state(dp_replica *replica, const bool *held) {
    for (int32_t i = 0; i < DP_STATE_ARENAS; i++) {
        if (dp_policy_keeps(&replica->policy, i) &&
            (i == DP_AVERAGE_STATE || !dp_is_sharded(&replica->sharding))) {
            DP_TRY(remap(replica, dp_state_arena(i), held, true));
        }
    }
    return DP_OK;
}

dp_status dp_replica_hold_gradients(dp_replica *replica, const bool *held, bool keeps) {
    return remap(replica, DP_ARENA_GRADIENTS, held,
                 keeps && replica->arenas[DP_ARENA_GRADIENTS].data != NULL);
}

dp_status dp_replica_prepare_shards(dp_replica *replica, const bool *held) {
    for (int32_t i = 0; i < DP_AVERAGE_STATE; i++) {
        if (!dp_policy_keeps(&replica->policy, i)) {
            continue;
        }
        DP_TRY(make_map(replica, dp_state_arena(i), held, &replica->next_maps[i]));
        int64_t own = replica->next_maps[i].elements / replica->sharding.parts;
        DP_TRY(dp_replica_reserve(replica, &replica->next_moments[i], (size_t)own * sizeof(float)));
    }
    return DP_OK;
}

void dp_replica_settle_shards(dp_replica *replica, bool replaces) {
    for (int32_t i = 0; i < DP_AVERAGE_STATE; i++) {
        if (replaces) {
            empty(replica, dp_state_arena(i));
            replica->arenas[dp_state_arena(i)] = replica->next_moments[i];
            replica->maps[dp_state_arena(i)] = replica->next_maps[i];
        } else if (replica->next_maps[i].offsets != NULL) {
            dp_replica_release(replica, &replica->next_moments[i]);
            free(replica->next_maps[i].offsets);
        }
        replica->next_moments[i] = (dp_block){0};
        replica->next_maps[i] = (dp_arena_map){0};
    }
}
