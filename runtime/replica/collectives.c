#include "runtime/replica/collectives.h"

static dp_status convert(const dp_member *member, dp_conversion conversion) {
    const dp_convert_args args = {.item_count = 1, .items = {conversion}};
    return DP_KERNEL(convert, &member->queue, &args);
}

static dp_status sum(const dp_replica *replica, const dp_member *member,
                     const dp_communication *communication, float *values) {
    const dp_dtype type = communication->in_bf16 ? DP_BF16 : DP_F32;
    const int64_t count = (int64_t)(communication->bytes / dp_dtype_size(type));
    char *sent =
        communication->in_bf16 ? replica->arenas[DP_ARENA_BF16_BUCKET].data : (char *)values;
    if (communication->in_bf16) {
        DP_TRY(convert(member, (dp_conversion){values, sent, count, DP_F32, DP_BF16, false}));
    }
    const dp_group *group = member->group;
    bool scatters =
        communication->kind == DP_REDUCE_SCATTER && group->methods->reduce_scatter != NULL;
    DP_TRY(scatters ? group->methods->reduce_scatter(member, sent, type, count / group->size)
                    : group->methods->all_reduce(member, sent, type, count));
    return communication->in_bf16
               ? convert(member, (dp_conversion){sent, values, count, DP_BF16, DP_F32, false})
               : DP_OK;
}

/* A group with no gather of its own sums each replica's part with the others' zeros. */
static dp_status gather(const dp_member *member, char *values, const dp_ir_tensor *whole) {
    const dp_group *group = member->group;
    const dp_dtype type = whole->dtype;
    const int64_t part = dp_ir_elements(whole) / group->size;
    if (group->methods->all_gather != NULL) {
        return group->methods->all_gather(member, values, type, part);
    }
    const int64_t own = (group->first_rank + member->index) * part;
    const int64_t count = group->size * part;
    char *after = values + (size_t)(own + part) * dp_dtype_size(type);
    const dp_convert_args zeros = {.item_count = 2,
                                   .items = {{NULL, values, own, type, type, false},
                                             {NULL, after, count - own - part, type, type, false}}};
    DP_TRY(DP_KERNEL(convert, &member->queue, &zeros));
    return group->methods->all_reduce(member, values, type, count);
}

dp_status dp_call_collective(dp_replica *replica, const dp_program *program, const dp_task *task) {
    const dp_communication *communication = &task->communication;
    const int32_t tensor = dp_operands(program->plan, task)->tensor;
    void *data = dp_program_address(replica, program, tensor);
    const dp_member urgent = dp_urgent_member(replica);
    const dp_member *peers = communication->urgent ? &urgent : &replica->peers;
    const dp_member *member = communication->channel == DP_CHANNEL_PEERS ? peers : &replica->stages;
    const dp_group_methods *methods = member->group->methods;
    switch (communication->kind) {
    case DP_BROADCAST:
        return methods->broadcast(member, data, communication->bytes, communication->root);
    case DP_SEND:
        return methods->send(member, data, communication->bytes, communication->root,
                             communication->receiver);
    case DP_BARRIER:
        return methods->all_reduce(member, data, DP_F32, 0);
    case DP_ALL_GATHER:
        return gather(member, data, &program->plan->tensors[tensor]);
    case DP_ALL_REDUCE:
    case DP_REDUCE_SCATTER:
        break;
    }
    return sum(replica, member, communication, data);
}
