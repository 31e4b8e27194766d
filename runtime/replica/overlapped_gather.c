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
        if (plan->parameters[i].widened != 0) {
            args.items[args.item_count++] =
                (dp_conversion){from, staged, parameter->count, DP_F32, DP_F32, false};
        }
        args.items[args.item_count++] =
            (dp_conversion){from, bucket + offset, parameter->count, DP_F32, DP_BF16, false};
    }
    return DP_KERNEL(convert, &replica->queue, &args);
}

dp_status dp_meet_gather(dp_replica *replica, const dp_plan *plan) {
    const bool overlaps = dp_overlaps_gather(&plan->request);
    if (overlaps && replica->gathering_for == plan->request.loss->loss &&
        replica->widened_hash == plan->widened_hash) {
        return DP_OK;
    }
    DP_TRY(dp_join_gather(replica));
    return overlaps ? stage_weights(replica, plan) : DP_OK;
}

static int64_t start_of(const dp_plan *plan, const dp_task *gather) {
    return plan->tensors[dp_task_output(plan, gather, 0)].first_element;
}

dp_status dp_widen_gathered(const dp_replica *replica, const dp_plan *plan, const dp_task *first,
                            const dp_task *last) {
    const dp_module *module = replica->module;
    const dp_queue *queue = &replica->peers.queue;
    const int64_t begin = start_of(plan, last);
    const int64_t end =
        start_of(plan, first) + (int64_t)(first->communication.bytes / sizeof(uint16_t));
    dp_widen_gather_args args = {
        dp_replica_floats(replica, DP_ARENA_GRADIENTS),
        {.factors = replica->factors,
         .staged = replica->arenas[DP_ARENA_BF16_BUCKET].data,
         .copy_count = 1,
         .copies = {{.weights = dp_replica_floats(replica, DP_ARENA_WEIGHTS)}}}};
    for (int32_t i = 0; i < module->parameter_count; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        int64_t offset =
            plan->parameters[i].widened != 0 ? dp_gradient_offset(&plan->request, i) : end;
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
    return DP_KERNEL(widen_gather, queue, &args);
}

dp_status dp_note_gathered(dp_replica *replica, const dp_plan *plan, const dp_task *first,
                           const dp_task *last) {
    replica->gathering_for = plan->request.loss->loss;
    replica->widened_hash = plan->widened_hash;
    if (first->kind == DP_TASK_ADOPT) {
        return DP_OK;
    }
    for (int32_t part = dp_gather_part(&plan->request, start_of(plan, last));
         part <= dp_gather_part(&plan->request, start_of(plan, first)); part++) {
        DP_TRY(replica->backend->record(replica->gathered[part], replica->collective_stream));
    }
    return DP_OK;
}

dp_status dp_await_gather_part(dp_replica *replica, int32_t part) {
    if (part == DP_ADOPTED) {
        return dp_join_gather(replica);
    }
    return replica->gathering_for != NULL
               ? replica->backend->await(replica->queue.stream, replica->gathered[part])
               : DP_OK;
}
