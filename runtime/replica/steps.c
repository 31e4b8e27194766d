#include "runtime/replica/steps.h"

#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/norm.h"

static dp_status queue_conversion(dp_replica *replica, const dp_program *program,
                                  const dp_step *step) {
    const dp_convert_args args = {
        .item_count = 1,
        .items = {{dp_program_address(replica, program, step->from),
                   dp_program_address(replica, program, step->to), step->count, step->from_type,
                   step->to_type, step->add}}};
    return DP_KERNEL(convert, &replica->queue, &args);
}

/* Reading the host's flag takes a GPU over a microsecond, so a step that nothing can stall skips
 * it. Replicas that share an update must decide alike, so they read it only from the step summary.
 */
static bool reads_halt_flag(const dp_replica *replica, const dp_plan *plan, const dp_step *step) {
    if (plan->style == DP_STYLE_SHARED && step->decides) {
        return false;
    }
    return !replica->backend->asynchronous || plan->has_callbacks || replica->peers.group != NULL ||
           replica->stages.group != NULL;
}

static dp_status queue_gate(dp_replica *replica, const dp_program *program, const dp_step *step) {
    const dp_plan *plan = program->plan;
    const dp_module *module = replica->module;
    const dp_gate_args args = {
        .progress = replica->progress,
        .summary = dp_program_address(replica, program, plan->summary),
        .seals = step->seals,
        .decides = step->decides,
        .updates = plan->request.options.updates,
        .accumulates =
            plan->request.options.purpose == DP_PLAN_TRAIN && plan->request.options.accumulates,
        .averages = plan->request.options.purpose == DP_PLAN_TRAIN,
        .losses = dp_program_address(replica, program, plan->losses),
        .loss_weights = dp_program_address(replica, program, plan->loss_weights),
        .loss_count = plan->loss_count,
        .device_count = plan->request.shard.replica_count * module->stage_count,
        .stage_count = module->stage_count,
        .halt = reads_halt_flag(replica, plan, step)
                    ? (const volatile int32_t *)&replica->pinned->halt
                    : NULL,
        .policy = replica->policy,
        .parameter_count = module->parameter_count,
        .settings = replica->settings,
        .steps = replica->steps,
        .factors = replica->factors};
    return DP_KERNEL(gate, &replica->queue, &args);
}

/* Fills `items` from the plan's updates, starting at `*next`; returns how many it filled. */
static int32_t take_items(const dp_replica *replica, const dp_plan *plan, int32_t *next,
                          dp_update_item *items) {
    int32_t count = 0;
    for (; *next < plan->update_count && count < DP_UPDATE_ITEMS; ++*next) {
        const dp_planned_update *update = &plan->updates[*next];
        const dp_graph_parameter *parameter = &replica->module->parameters[update->parameter];
        int64_t gradient_offset = (int64_t)(plan->buffers[update->gradient].offset / sizeof(float));
        items[count++] = (dp_update_item){parameter->offset, parameter->count, gradient_offset,
                                          update->parameter};
    }
    return count;
}

static dp_status queue_norm(dp_replica *replica, const dp_program *program, const dp_step *step) {
    const dp_plan *plan = program->plan;
    dp_step_summary *summary = dp_program_address(replica, program, plan->summary);
    dp_norm_args args = {.gradients = dp_replica_floats(replica, DP_ARENA_GRADIENTS),
                         .settings = replica->settings,
                         .parts = dp_program_address(replica, program, step->scratch)};
    for (int32_t next = 0; next < plan->update_count;) {
        args.first = next == 0;
        args.item_count = take_items(replica, plan, &next, args.items);
        args.norm = next == plan->update_count ? &summary->norms[replica->stage] : NULL;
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
                              (uint16_t *)replica->arenas[DP_ARENA_BF16_WEIGHTS].data};
}

/* Cuts the item down to one replica's part, on cache lines. */
static void take_part(dp_update_item *item, int32_t part, int32_t parts) {
    const int64_t line = 64;
    int64_t length = dp_divide_up(item->count, parts * line) * line;
    int64_t begin = length * part;
    item->offset += begin;
    item->gradient_offset += begin;
    item->count = dp_max(0, dp_min(length, item->count - begin));
}

static dp_status queue_update(dp_replica *replica, const dp_plan *plan) {
    const dp_shard *shard = &plan->request.shard;
    bool shared = plan->style == DP_STYLE_SHARED;
    dp_update_args args = {.rule = replica->policy.rule,
                           .factors = replica->factors,
                           .copy_count = shared ? shard->replica_count : 1};
    for (int32_t i = 0; i < args.copy_count; i++) {
        args.copies[i] = arenas_of(shared ? replica->siblings[i] : replica, plan);
    }
    for (int32_t next = 0; next < plan->update_count;) {
        args.item_count = take_items(replica, plan, &next, args.items);
        for (int32_t i = 0; shared && i < args.item_count; i++) {
            take_part(&args.items[i], shard->replica, shard->replica_count);
        }
        DP_TRY(DP_KERNEL(update, &replica->queue, &args));
    }
    return DP_OK;
}

dp_status dp_queue_step(dp_replica *replica, const dp_program *program, const dp_step *step) {
    switch (step->kind) {
    case DP_STEP_CALL:
        step->op->scratch = dp_program_address(replica, program, step->scratch);
        return dp_op_call(step->op, step->callback);
    case DP_STEP_CONVERT:
        return queue_conversion(replica, program, step);
    case DP_STEP_GATE:
        return queue_gate(replica, program, step);
    case DP_STEP_NORM:
        return queue_norm(replica, program, step);
    case DP_STEP_UPDATE:
        return queue_update(replica, program->plan);
    case DP_STEP_REDUCE:
    case DP_STEP_AGREE:
    case DP_STEP_REDUCE_STAGES:
    case DP_STEP_MOVE:
        break;
    }
    return DP_FAIL(DP_ERROR_STATE, "a step of kind %d has no kernel to launch", (int)step->kind);
}
