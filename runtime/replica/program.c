#include "runtime/replica/program.h"

#include "runtime/replica/memory.h"

/* No more micro-batches are under way at once than there are turns, so later ones reuse memory. */
static void place_micro_batches(dp_program *program) {
    size_t each = 0;
    for (int32_t i = 0; i < program->micro_batch_count; i++) {
        const dp_plan *plan = program->micro_batches[i].plan;
        each = dp_align(plan->activation_bytes > each ? plan->activation_bytes : each);
        program->turn_count = (int32_t)dp_max(program->turn_count, plan->turn_count);
    }
    size_t end = 0;
    for (int32_t i = 0; i < program->micro_batch_count; i++) {
        program->micro_batches[i].offset = each * (size_t)(i % program->turn_count);
        end += i < program->turn_count ? each : 0;
    }
    program->activation_bytes = end > program->activation_bytes ? end : program->activation_bytes;
}

static dp_status plan_whole(dp_program *program, const dp_plan_request *request) {
    DP_TRY(dp_plan_create(request, &program->plan));
    program->activation_bytes = program->plan->activation_bytes;
    return DP_OK;
}

static dp_status plan_micro_batches(dp_program *program, dp_plan_request request) {
    const dp_shard shard = request.shard;
    int32_t count = (int32_t)dp_min(request.options.micro_batches, shard.rows);
    dp_plan_request ending = request;
    ending.part = DP_STEP_ENDING;
    ending.follows = count > 0;
    ending.shard.rows = ending.shard.first_row = ending.shard.total_rows = 0;
    DP_TRY(plan_whole(program, &ending));
    DP_NEW(program->micro_batches, count);
    program->micro_batch_count = count;
    request.part = DP_MICRO_BATCH;
    request.options.updates = false;
    for (int32_t i = 0; i < count; i++) {
        request.follows = i > 0;
        request.shard.rows = shard.rows / count + (i < shard.rows % count);
        DP_TRY(plan_whole(&program->micro_batches[i], &request));
        request.shard.first_row += request.shard.rows;
    }
    place_micro_batches(program);
    return DP_OK;
}

dp_status dp_program_plan(dp_replica *replica, dp_program *program, dp_plan_request request) {
    request.module = replica->module;
    request.queue = &replica->queue;
    request.device_index = replica->index;
    request.stage = replica->stage;
    request.bf16 = replica->precision == DP_PRECISION_BF16;
    request.gradients = &replica->maps[DP_ARENA_GRADIENTS];
    request.averages = replica->policy.average_decay > 0;
    request.keeps_masters = replica->policy.keeps_masters;
    request.bf16_gradients = replica->bf16_gradients;
    request.local_batch_norm = replica->local_batch_norm;
    request.sharding = replica->sharding;
    request.shares_memory = replica->siblings[0] != NULL;
    return request.options.micro_batches > 1 && request.shard.total_rows > 0
               ? plan_micro_batches(program, request)
               : plan_whole(program, &request);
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

static dp_status reserve_constants(dp_replica *replica, dp_program *program) {
    if (program->plan->constant_bytes == 0 || program->constants != NULL) {
        return DP_OK;
    }
    dp_status status = load_constants(replica, program);
    if (status != DP_OK) {
        dp_program_release_constants(replica, program);
    }
    return status;
}

dp_status dp_program_reserve(dp_replica *replica, dp_program *program) {
    const dp_plan *plan = program->plan;
    if (plan->uses_gradient_arena) {
        DP_TRY(dp_replica_reserve_gradients(replica));
    }
    DP_TRY(dp_replica_reserve(replica, &replica->arenas[DP_ARENA_ACTIVATIONS],
                              program->activation_bytes));
    DP_TRY(dp_replica_reserve(replica, &replica->arenas[DP_ARENA_BF16_BUCKET],
                              plan->bf16_bucket_bytes));
    DP_TRY(reserve_constants(replica, program));
    for (int32_t i = 0; i < program->micro_batch_count; i++) {
        dp_program_share_constants(&program->micro_batches[i], program);
        DP_TRY(reserve_constants(replica, &program->micro_batches[i]));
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
        [DP_SPACE_BF16_BUCKET] = replica->arenas[DP_ARENA_BF16_BUCKET].data,
        [DP_SPACE_PROGRESS] = (char *)replica->progress,
        [DP_SPACE_CONSTANTS] = program->constants != NULL ? program->constants->block.data : NULL};
    dp_space space = dp_base_of(program->plan, tensor)->space;
    size_t offset = space == DP_SPACE_ACTIVATIONS ? program->offset : 0;
    return bases[space] != NULL ? bases[space] + offset + dp_ir_offset(program->plan, tensor)
                                : NULL;
}
