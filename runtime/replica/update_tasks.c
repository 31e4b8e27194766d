#include "runtime/replica/update_tasks.h"

#include "runtime/backend/kernels/norm.h"

/* Reading the host's flag takes a GPU over a microsecond, so a step that nothing can stall skips
 * it. Replicas that share an update must decide alike, so they read it only from the step summary.
 */
static bool reads_halt_flag(const dp_replica *replica, const dp_plan *plan, const dp_task *task) {
    if (plan->style == DP_STYLE_SHARED && task->gate.decides) {
        return false;
    }
    return !replica->backend->asynchronous || plan->has_callbacks || replica->peers.group != NULL ||
           replica->stages.group != NULL;
}

dp_status dp_queue_gate(dp_replica *replica, const dp_program *program, const dp_task *task) {
    const dp_plan *plan = program->plan;
    const dp_module *module = replica->module;
    int32_t losses = dp_task_input(plan, task, 0);
    const dp_gate_args args = {
        .progress = replica->progress,
        .summary = dp_program_address(replica, program, dp_task_output(plan, task, 0)),
        .seals = task->gate.seals,
        .decides = task->gate.decides,
        .updates = plan->request.options.updates,
        .accumulates =
            plan->request.options.purpose == DP_PLAN_TRAIN && plan->request.options.accumulates,
        .follows = plan->request.follows,
        .draws = !dp_is_flush(&plan->request),
        .averages = plan->request.options.purpose == DP_PLAN_TRAIN,
        .losses = dp_program_address(replica, program, losses),
        .loss_weights = dp_program_address(replica, program, dp_task_input(plan, task, 1)),
        .loss_count = losses != 0 ? dp_ir_elements(&plan->tensors[losses]) : 0,
        .device_count = plan->request.shard.replica_count * module->stage_count,
        .stage_count = module->stage_count,
        .halt = reads_halt_flag(replica, plan, task)
                    ? (const volatile int32_t *)&replica->pinned->halt
                    : NULL,
        .policy = replica->policy,
        .parameter_count = module->parameter_count,
        .settings = replica->settings,
        .steps = replica->steps,
        .factors = replica->factors};
    return DP_KERNEL(gate, &replica->queue, &args);
}

/* The gradients come first among the operands. */
static int32_t gradient_count(const dp_plan *plan, const dp_task *task) {
    int32_t count = task->operand_count;
    while (count > 0 && dp_operands(plan, task)[count - 1].role != DP_ROLE_INPUT) {
        count--;
    }
    return count;
}

static int64_t moment_offset(const dp_replica *replica, int32_t parameter) {
    const dp_arena arena = dp_state_arena(dp_leading_state(&replica->policy));
    return dp_max(0, dp_mapped_offset(&replica->maps[arena], parameter));
}

/* Goes through a task's gradients, or through the replica's own pieces of them. */
typedef struct cursor {
    const dp_replica *replica;
    const dp_plan *plan;
    const dp_task *task;
    dp_sharding sharding;
    int32_t next; /* among the operands */
    int32_t end;
    dp_owned_piece piece; /* of that gradient, unless they are all done */
} cursor;

static int64_t gradient_offset_of(const cursor *at) {
    int32_t tensor = dp_operands(at->plan, at->task)[at->next].tensor;
    return (int64_t)(dp_ir_offset(at->plan, tensor) / sizeof(float));
}

static void advance(cursor *at) {
    for (; at->next < at->end; at->next++, at->piece = (dp_owned_piece){0}) {
        int32_t parameter = dp_operands(at->plan, at->task)[at->next].index;
        if (dp_next_piece(&at->sharding, dp_gradients_end(&at->plan->request),
                          gradient_offset_of(at), at->replica->module->parameters[parameter].count,
                          &at->piece)) {
            return;
        }
    }
}

static cursor first_gradient(const dp_replica *replica, const dp_plan *plan, const dp_task *task,
                             bool only_own) {
    cursor at = {replica, plan,
                 task,    only_own ? replica->sharding : (dp_sharding){0},
                 0,       gradient_count(plan, task),
                 {0}};
    advance(&at);
    return at;
}

/* Returns how many it filled. */
static int32_t take_items(cursor *at, dp_update_item *items) {
    int32_t count = 0;
    for (; count < DP_UPDATE_ITEMS && at->next < at->end; advance(at)) {
        int32_t parameter = dp_operands(at->plan, at->task)[at->next].index;
        const dp_owned_piece *piece = &at->piece;
        items[count++] = (dp_update_item){
            at->replica->module->parameters[parameter].offset + piece->first, piece->count,
            gradient_offset_of(at) + piece->first,
            dp_is_sharded(&at->sharding) ? piece->kept_at : moment_offset(at->replica, parameter),
            parameter};
    }
    return count;
}

dp_status dp_queue_norm(dp_replica *replica, const dp_program *program, const dp_task *task) {
    const dp_plan *plan = program->plan;
    dp_step_summary *summary = dp_program_address(replica, program, dp_task_output(plan, task, 0));
    float *own_norms =
        dp_program_address(replica, program, dp_operand_tensor(plan, task, DP_ROLE_EXCHANGE, 0));
    float *norm =
        summary != NULL ? &summary->norms[replica->stage] : own_norms + replica->sharding.rank;
    dp_norm_args args = {.gradients = dp_replica_floats(replica, DP_ARENA_GRADIENTS),
                         .settings = replica->settings,
                         .parts = dp_program_address(
                             replica, program, dp_operand_tensor(plan, task, DP_ROLE_SCRATCH, 0)),
                         .first = true};
    if (summary != NULL && own_norms != NULL) {
        const dp_norm_args total = {
            own_norms, NULL, args.parts, true, norm, 1, {{.count = replica->sharding.parts}}};
        return DP_KERNEL(gradient_norm, &replica->queue, &total);
    }
    for (cursor at = first_gradient(replica, plan, task, own_norms != NULL); at.next < at.end;
         args.first = false) {
        args.item_count = take_items(&at, args.items);
        args.norm = at.next == at.end ? norm : NULL;
        DP_TRY(DP_KERNEL(gradient_norm, &replica->queue, &args));
    }
    return DP_OK;
}

static dp_update_arenas arenas_of(const dp_replica *replica, const dp_plan *plan) {
    return (dp_update_arenas){dp_replica_floats(replica, plan->uses_gradient_arena
                                                             ? DP_ARENA_GRADIENTS
                                                             : DP_ARENA_ACTIVATIONS),
                              dp_replica_floats(replica, DP_ARENA_WEIGHTS),
                              dp_replica_floats(replica, DP_ARENA_FIRST_MOMENTS),
                              dp_replica_floats(replica, DP_ARENA_SECOND_MOMENTS),
                              (uint16_t *)replica->arenas[DP_ARENA_BF16_WEIGHTS].data,
                              dp_replica_floats(replica, DP_ARENA_MASTERS)};
}

/* Cuts the item down to one replica's part, on cache lines. */
static void take_part(dp_update_item *item, int32_t part, int32_t parts) {
    const int64_t line = 64;
    int64_t length = dp_divide_up(item->count, parts * line) * line;
    int64_t begin = length * part;
    item->offset += begin;
    item->gradient_offset += begin;
    item->moment_offset += begin;
    item->count = dp_max(0, dp_min(length, item->count - begin));
}

dp_status dp_queue_update(dp_replica *replica, const dp_program *program, const dp_task *task) {
    const dp_plan *plan = program->plan;
    const dp_shard *shard = &plan->request.shard;
    bool shared = plan->style == DP_STYLE_SHARED;
    dp_update_args args = {.rule = replica->policy.rule,
                           .factors = replica->factors,
                           .staged =
                               dp_program_address(replica, program, dp_task_output(plan, task, 0)),
                           .copy_count = shared ? shard->replica_count : 1};
    for (int32_t i = 0; i < args.copy_count; i++) {
        args.copies[i] = arenas_of(shared ? replica->siblings[i] : replica, plan);
    }
    for (cursor at = first_gradient(replica, plan, task, true); at.next < at.end;) {
        args.item_count = take_items(&at, args.items);
        for (int32_t i = 0; shared && i < args.item_count; i++) {
            take_part(&args.items[i], shard->replica, shard->replica_count);
        }
        DP_TRY(DP_KERNEL(update, &replica->queue, &args));
    }
    return DP_OK;
}

dp_status dp_queue_adopt(dp_replica *replica, const dp_program *program, const dp_task *task) {
    const dp_plan *plan = program->plan;
    const dp_judge_gather_args verdict = {replica->progress,
                                          (const volatile int32_t *)&replica->pinned->halt,
                                          (const volatile int32_t *)&replica->pinned->unconfirmed};
    dp_adopt_args args = {replica->progress,
                          plan->request.keeps_masters ? DP_BF16 : DP_F32,
                          {.factors = replica->factors,
                           .staged = dp_program_address(
                               replica, program, dp_operand_tensor(plan, task, DP_ROLE_EXTRA, 0)),
                           .copy_count = 1,
                           .copies = {arenas_of(replica, plan)}}};
    const dp_queue *queue =
        dp_task_outlasts_step(plan, task) ? &replica->peers.queue : &replica->queue;
    DP_TRY(DP_KERNEL(judge_gather, queue, &verdict));
    for (cursor at = first_gradient(replica, plan, task, false); at.next < at.end;) {
        args.update.item_count = take_items(&at, args.update.items);
        DP_TRY(DP_KERNEL(adopt, queue, &args));
    }
    return DP_OK;
}

static void *slice_of(const dp_replica *replica, dp_arena arena, size_t offset) {
    return replica->arenas[arena].data != NULL ? replica->arenas[arena].data + offset : NULL;
}

dp_update_target dp_update_target_of(const dp_replica *replica, int32_t parameter) {
    size_t offset = (size_t)replica->module->parameters[parameter].offset;
    size_t moments = (size_t)moment_offset(replica, parameter);
    return (dp_update_target){replica->policy.rule,
                              &replica->factors[parameter],
                              slice_of(replica, DP_ARENA_WEIGHTS, offset * sizeof(float)),
                              slice_of(replica, DP_ARENA_FIRST_MOMENTS, moments * sizeof(float)),
                              slice_of(replica, DP_ARENA_SECOND_MOMENTS, moments * sizeof(float)),
                              slice_of(replica, DP_ARENA_BF16_WEIGHTS, offset * sizeof(uint16_t))};
}
