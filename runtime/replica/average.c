#include "runtime/replica/average.h"

#include "runtime/backend/kernels/average.h"

/* Buffers that are not averaged are copied. */
static dp_average_action blend_for(const dp_replica *replica, const dp_graph_parameter *parameter) {
    if (parameter->kind != DP_PARAMETER_WEIGHT && !replica->policy.averages_buffers) {
        return DP_AVERAGE_STORE;
    }
    return parameter->kind == DP_PARAMETER_COUNTER ? DP_AVERAGE_BLEND_COUNTS : DP_AVERAGE_BLEND;
}

static dp_status add_item(const dp_replica *replica, dp_average_args *args, dp_average_item item) {
    dp_average_item *last = args->item_count > 0 ? &args->items[args->item_count - 1] : NULL;
    if (last != NULL && last->action == item.action && last->offset + last->count == item.offset) {
        last->count += item.count;
        return DP_OK;
    }
    if (args->item_count == DP_AVERAGE_ITEMS) {
        DP_TRY(DP_KERNEL(average, &replica->queue, args));
        args->item_count = 0;
    }
    args->items[args->item_count++] = item;
    return DP_OK;
}

static dp_status queue(const dp_replica *replica, dp_average_action action, float *weights) {
    const dp_module *module = replica->module;
    const bool blends = action == DP_AVERAGE_BLEND;
    dp_average_args args = {.gate = blends ? replica->progress : NULL,
                            .averages = dp_replica_floats(replica, DP_ARENA_AVERAGES),
                            .decay = (float)replica->policy.average_decay,
                            .rate = (float)(1 - replica->policy.average_decay)};
    args.weights = weights;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        int32_t index = module->arena_order[i];
        const dp_graph_parameter *parameter = &module->parameters[index];
        const dp_average_item item = {
            parameter->offset, dp_mapped_offset(&replica->maps[DP_ARENA_AVERAGES], index),
            dp_slice_elements(parameter), blends ? blend_for(replica, parameter) : action};
        if (item.average_offset != DP_ABSENT) {
            DP_TRY(add_item(replica, &args, item));
        }
    }
    return DP_KERNEL(average, &replica->queue, &args);
}

dp_status dp_queue_average(const dp_replica *replica) {
    return queue(replica, DP_AVERAGE_BLEND, dp_replica_floats(replica, DP_ARENA_WEIGHTS));
}

dp_status dp_queue_average_swap(const dp_replica *replica) {
    return queue(replica, DP_AVERAGE_SWAP, dp_replica_floats(replica, DP_ARENA_WEIGHTS));
}

dp_status dp_queue_average_overlay(const dp_replica *replica, float *weights) {
    return queue(replica, DP_AVERAGE_LOAD, weights);
}
