#include "runtime/replica/program.h"

#include "runtime/replica/memory.h"

dp_status dp_program_plan(dp_replica *replica, dp_program *program, dp_plan_request request) {
    request.module = replica->module;
    request.queue = &replica->queue;
    request.device_index = replica->index;
    request.stage = replica->stage;
    request.bf16 = replica->precision == DP_PRECISION_BF16;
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
    const dp_loss *loss = plan->request.loss != NULL ? plan->request.loss->loss : NULL;
    if (loss == NULL || loss->constants == NULL) {
        return DP_OK;
    }
    size_t bytes = (size_t)loss->constant_count * sizeof(float);
    DP_TRY(dp_replica_reserve(replica, &program->constants, bytes));
    return dp_replica_write(replica, program->constants.data, loss->constants, bytes);
}

void *dp_program_address(const dp_replica *replica, const dp_program *program, int32_t tensor) {
    char *const bases[DP_SPACES] = {
        [DP_SPACE_NONE] = NULL,
        [DP_SPACE_ACTIVATIONS] = replica->arenas[DP_ARENA_ACTIVATIONS].data,
        [DP_SPACE_WEIGHTS] = replica->arenas[DP_ARENA_WEIGHTS].data,
        [DP_SPACE_BF16_WEIGHTS] = replica->arenas[DP_ARENA_BF16_WEIGHTS].data,
        [DP_SPACE_GRADIENTS] = replica->arenas[DP_ARENA_GRADIENTS].data,
        [DP_SPACE_CONSTANTS] = program->constants.data};
    char *start = bases[dp_base_of(program->plan, tensor)->space];
    return start != NULL ? start + dp_ir_offset(program->plan, tensor) : NULL;
}
