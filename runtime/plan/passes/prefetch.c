/* A step may start while the last one's new weights are still being gathered, its first layer's
 * first. Until they are confirmed and adopted, they lie only where they were gathered to: in the
 * bf16 bucket and, for those that this plan reads in fp32, widened in the gradients' arena. So the
 * step reads them there, each once its part has come, until its first collective. */
#include "runtime/base/hash.h"
#include "runtime/plan/passes/passes.h"

typedef struct prefetching {
    int32_t *staged; /* for each tensor: its twin among the gathered weights, or none as yet */
    int32_t arrived; /* the parts from this one on; DP_ADOPTED once all are adopted */
    bool writes_gradients; /* which take the place of the widened weights */
} prefetching;

static bool is_gathered(const dp_plan *plan, int32_t tensor) {
    const dp_ir_tensor *base = dp_base_of(plan, tensor);
    return (base->space == DP_SPACE_WEIGHTS || base->space == DP_SPACE_BF16_WEIGHTS) &&
           plan->parameters[base->parameter].gradient != 0;
}

static int32_t add_twin(dp_plan *plan, int32_t tensor, int32_t base) {
    int32_t made = dp_add_tensor_like(plan, tensor, DP_F32);
    if (made != 0) {
        plan->tensors[made] = plan->tensors[tensor];
        plan->tensors[made].base = base != 0 ? base : made;
    }
    return made;
}

static int32_t staged_twin(dp_plan *plan, prefetching *state, int32_t tensor) {
    int32_t base = plan->tensors[tensor].base;
    if (state->staged[base] == 0 && (state->staged[base] = add_twin(plan, base, 0)) != 0) {
        dp_ir_tensor *twin = &plan->tensors[state->staged[base]];
        twin->space = twin->dtype == DP_BF16 ? DP_SPACE_BF16_BUCKET : DP_SPACE_GRADIENTS;
        twin->offset = (size_t)dp_gradient_offset(&plan->request, twin->parameter) *
                       dp_dtype_size(twin->dtype);
        if (twin->dtype == DP_F32) {
            plan->parameters[twin->parameter].widened = state->staged[base];
            plan->widened_hash = DP_HASH_NUMBERS(plan->widened_hash, twin->parameter);
        }
    }
    if (state->staged[tensor] == 0) {
        state->staged[tensor] = add_twin(plan, tensor, state->staged[base]);
    }
    return state->staged[tensor];
}

static void await_part(dp_plan *plan, prefetching *state, int32_t part) {
    if (part < state->arrived) {
        state->arrived = part;
        dp_append(plan, (dp_task){.kind = DP_TASK_AWAIT,
                                  .node = -1,
                                  .stage = plan->request.stage,
                                  .runs_when_idle = true,
                                  .gather_part = part});
    }
}

/* A collective's turn comes after the adoption anyway, and the gate changes what that reads. */
static bool needs_adoption(const dp_plan *plan, prefetching *state, const dp_task *task) {
    bool needs = task->kind == DP_TASK_GATE ||
                 (task->kind == DP_TASK_COLLECTIVE && !task->communication.urgent);
    bool reads_widened = false;
    for (int32_t i = 0; i < task->operand_count; i++) {
        int32_t tensor = dp_operands(plan, task)[i].tensor;
        const dp_ir_tensor *base = dp_base_of(plan, tensor);
        state->writes_gradients |= base->space == DP_SPACE_GRADIENTS;
        needs |= base->space == DP_SPACE_GRADIENTS && base->parameter < 0;
        reads_widened |= base->space == DP_SPACE_WEIGHTS && is_gathered(plan, tensor);
    }
    return needs || (reads_widened && state->writes_gradients);
}

static void read_staged(dp_plan *plan, dp_task task, void *context) {
    prefetching *state = context;
    if (needs_adoption(plan, state, &task)) {
        await_part(plan, state, DP_ADOPTED);
    }
    for (int32_t i = 0; state->arrived != DP_ADOPTED && i < task.operand_count; i++) {
        int32_t tensor = dp_operands(plan, &task)[i].tensor;
        const dp_ir_tensor *base = dp_base_of(plan, tensor);
        /* A gradient must not be written before its parameter has been widened. */
        if (base->space == DP_SPACE_GRADIENTS || is_gathered(plan, tensor)) {
            int64_t offset = dp_gradient_offset(&plan->request, base->parameter);
            await_part(plan, state, dp_gather_part(&plan->request, offset));
        }
        if (is_gathered(plan, tensor)) {
            int32_t twin = staged_twin(plan, state, tensor);
            dp_operands(plan, &task)[i].tensor = twin;
        }
    }
    dp_append(plan, task);
}

dp_status dp_pass_prefetch(dp_plan *plan) {
    if (!dp_overlaps_gather(&plan->request)) {
        return DP_OK;
    }
    prefetching state = {.arrived = DP_GATHER_PARTS};
    plan->widened_hash = DP_HASH_START;
    DP_NEW(state.staged, plan->tensor_count);
    dp_status status = dp_rewrite(plan, read_staged, &state);
    free(state.staged);
    return status;
}
