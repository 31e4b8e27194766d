#include "runtime/replica/program.h"

#include "runtime/replica/memory.h"

dp_status dp_program_plan(dp_replica *replica, dp_program *program, dp_plan_request request) {
    request.module = replica->module;
    request.queue = &replica->queue;
    request.device_index = replica->index;
    request.stage = replica->stage;
    request.bf16 = replica->precision == DP_PRECISION_BF16;
    request.gradients = &replica->maps[DP_ARENA_GRADIENTS];
    request.averages = replica->policy.average_decay > 0;
    request.shares_memory = replica->siblings[0] != NULL;
    return dp_plan_create(&request, &program->plan);
}

/* The next tensor from `*at` on that is one of the device's constants, or NULL. */
static const dp_ir_tensor *next_constant(const dp_plan *plan, int32_t *at) {
    while (*at < plan->tensor_count) {
        const dp_ir_tensor *tensor = &plan->tensors[(*at)++];
        if (tensor->constants != NULL) {
            return tensor;
        }
    }
    return NULL;
}

static bool same_constants(const dp_plan *a, const dp_plan *b) {
    bool same = a->constant_bytes == b->constant_bytes;
    int32_t in_a = 0;
    int32_t in_b = 0;
    for (const dp_ir_tensor *own; same && (own = next_constant(a, &in_a)) != NULL;) {
        const dp_ir_tensor *other = next_constant(b, &in_b);
        same = other != NULL && other->constants == own->constants && other->offset == own->offset;
    }
    return same;
}

void dp_program_share_constants(dp_program *program, const dp_program *other) {
    if (program->constants == NULL && other->constants != NULL &&
        same_constants(program->plan, other->plan)) {
        program->constants = other->constants;
        program->constants->users++;
    }
}

void dp_program_release_constants(dp_replica *replica, dp_program *program) {
    if (program->constants != NULL && --program->constants->users == 0) {
        dp_replica_release(replica, &program->constants->block);
        free(program->constants);
    }
    program->constants = NULL;
}

static dp_status load_constants(dp_replica *replica, dp_program *program) {
    const dp_plan *plan = program->plan;
    DP_NEW(program->constants, 1);
    program->constants->users = 1;
    DP_TRY(dp_replica_reserve(replica, &program->constants->block, plan->constant_bytes));
    int32_t at = 0;
    for (const dp_ir_tensor *tensor; (tensor = next_constant(plan, &at)) != NULL;) {
        DP_TRY(dp_replica_write(replica, dp_program_address(replica, program, at - 1),
                                tensor->constants, dp_ir_bytes(tensor)));
    }
    return DP_OK;
}

dp_status dp_program_reserve(dp_replica *replica, dp_program *program) {
    const dp_plan *plan = program->plan;
    if (plan->uses_gradient_arena) {
        DP_TRY(dp_replica_reserve_gradients(replica));
    }
    DP_TRY(dp_replica_reserve(replica, &replica->arenas[DP_ARENA_ACTIVATIONS],
                              plan->activation_bytes));
    if (plan->constant_bytes == 0 || program->constants != NULL) {
        return DP_OK;
    }
    dp_status status = load_constants(replica, program);
    if (status != DP_OK) {
        dp_program_release_constants(replica, program);
    }
    return status;
}

void *dp_program_address(const dp_replica *replica, const dp_program *program, int32_t tensor) {
    char *const bases[DP_SPACES] = {
        [DP_SPACE_NONE] = NULL,
        [DP_SPACE_ACTIVATIONS] = replica->arenas[DP_ARENA_ACTIVATIONS].data,
        [DP_SPACE_WEIGHTS] = replica->arenas[DP_ARENA_WEIGHTS].data,
        [DP_SPACE_BF16_WEIGHTS] = replica->arenas[DP_ARENA_BF16_WEIGHTS].data,
        [DP_SPACE_GRADIENTS] = replica->arenas[DP_ARENA_GRADIENTS].data,
        [DP_SPACE_PROGRESS] = (char *)replica->progress,
        [DP_SPACE_CONSTANTS] = program->constants != NULL ? program->constants->block.data : NULL};
    char *start = bases[dp_base_of(program->plan, tensor)->space];
    return start != NULL ? start + dp_ir_offset(program->plan, tensor) : NULL;
}
