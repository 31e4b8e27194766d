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

dp_status dp_program_reserve(dp_replica *replica, dp_program *program) {
    const dp_plan *plan = program->plan;
    if (plan->uses_gradient_arena) {
        DP_TRY(dp_replica_reserve_gradients(replica));
    }
    DP_TRY(dp_replica_reserve(replica, &replica->arenas[DP_ARENA_ACTIVATIONS],
                              plan->activation_bytes));
    if (plan->constant_bytes > 0) {
        DP_TRY(dp_replica_reserve(replica, &program->constants, plan->constant_bytes));
    }
    for (int32_t i = 0; i < plan->tensor_count; i++) {
        const dp_ir_tensor *tensor = &plan->tensors[i];
        if (tensor->constants != NULL) {
            DP_TRY(dp_replica_write(replica, dp_program_address(replica, program, i),
                                    tensor->constants, dp_ir_bytes(tensor)));
        }
    }
    return DP_OK;
}

void *dp_program_address(const dp_replica *replica, const dp_program *program, int32_t tensor) {
    char *const bases[DP_SPACES] = {
        [DP_SPACE_NONE] = NULL,
        [DP_SPACE_ACTIVATIONS] = replica->arenas[DP_ARENA_ACTIVATIONS].data,
        [DP_SPACE_WEIGHTS] = replica->arenas[DP_ARENA_WEIGHTS].data,
        [DP_SPACE_BF16_WEIGHTS] = replica->arenas[DP_ARENA_BF16_WEIGHTS].data,
        [DP_SPACE_GRADIENTS] = replica->arenas[DP_ARENA_GRADIENTS].data,
        [DP_SPACE_PROGRESS] = (char *)replica->progress,
        [DP_SPACE_CONSTANTS] = program->constants.data};
    char *start = bases[dp_base_of(program->plan, tensor)->space];
    return start != NULL ? start + dp_ir_offset(program->plan, tensor) : NULL;
}
