#include "runtime/replica/overlapped_gather.h"

dp_status dp_join_gather(dp_replica *replica) {
    if (replica->gathering_for == NULL) {
        return DP_OK;
    }
    replica->gathering_for = NULL;
    return dp_follow(replica->backend, replica->queue.stream, replica->collective_stream,
                     replica->handover);
}

static dp_status stage_weights(const dp_replica *replica, const dp_plan *plan) {
    const dp_module *module = replica->module;
    uint16_t *bucket = (uint16_t *)replica->arenas[DP_ARENA_BF16_BUCKET].data;
    dp_convert_args args = {0};
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        if (!dp_has_own_gradient(plan, i)) {
            continue;
        }
        if (args.item_count + 2 > DP_CONVERT_ITEMS) {
            DP_TRY(DP_KERNEL(convert, &replica->queue, &args));
            args.item_count = 0;
        }
        const float *from = dp_replica_floats(replica, DP_ARENA_WEIGHTS) + parameter->offset;
        int64_t offset = dp_gradient_offset(&plan->request, i);
        float *staged = dp_replica_floats(replica, DP_ARENA_GRADIENTS) + offset;
        args.items[args.item_count++] =
            (dp_conversion){from, staged, parameter->count, DP_F32, DP_F32, false};
        args.items[args.item_count++] =
            (dp_conversion){from, bucket + offset, parameter->count, DP_F32, DP_BF16, false};
    }
    return DP_KERNEL(convert, &replica->queue, &args);
}

dp_status dp_meet_gather(dp_replica *replica, const dp_plan *plan) {
    const bool overlaps = dp_overlaps_gather(&plan->request);
    if (overlaps && replica->gathering_for == plan->request.loss->loss) {
        return DP_OK;
    }
    DP_TRY(dp_join_gather(replica));
    return overlaps ? stage_weights(replica, plan) : DP_OK;
}

dp_status dp_end_gathered_chunk(const dp_replica *replica, const dp_plan *plan, int64_t begin,
                                int64_t end) {
    const dp_module *module = replica->module;
    const dp_queue *queue = &replica->peers.queue;
    dp_widen_gather_args args = {
        (uint16_t *)replica->arenas[DP_ARENA_BF16_BUCKET].data,
        {.factors = replica->factors,
         .staged = dp_replica_floats(replica, DP_ARENA_GRADIENTS),
         .copy_count = 1,
         .copies = {{.weights = dp_replica_floats(replica, DP_ARENA_WEIGHTS)}}}};
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        int64_t offset = dp_has_own_gradient(plan, i) ? dp_gradient_offset(&plan->request, i) : end;
        int64_t from = dp_max(offset, begin);
        int64_t count = dp_min(offset + parameter->count, end) - from;
        if (count <= 0) {
            continue;
        }
        if (args.update.item_count == DP_UPDATE_ITEMS) {
            DP_TRY(DP_KERNEL(widen_gather, queue, &args));
            args.update.item_count = 0;
        }
        args.update.items[args.update.item_count++] =
            (dp_update_item){parameter->offset + from - offset, count, from, 0, i};
    }
    DP_TRY(DP_KERNEL(widen_gather, queue, &args));
    return replica->backend->record(replica->gathered[dp_gather_part(&plan->request, begin)],
                                    queue->stream);
}

dp_status dp_await_gather_part(dp_replica *replica, int32_t part) {
    if (part == DP_ADOPTED) {
        return dp_join_gather(replica);
    }
    return replica->gathering_for != NULL
               ? replica->backend->await(replica->queue.stream, replica->gathered[part])
               : DP_OK;
}
