/* What a marked block computes and only backward would keep is dropped, and computed again just
 * before backward first needs it. The copies are of tasks as they have been fused, so they run the
 * same kernels and give the same bits. */
#include "runtime/plan/passes/passes.h"

/* Of a base. */
typedef struct tensor_state {
    int32_t writes;
    int32_t block; /* that drops it, or 0 */
    int32_t
        wanted; /* the position of its first reader in backward; or, for a repeated one, the end */
    int32_t copy;
} tensor_state;

/* Positions are those before the pass, and 0 is none. */
typedef struct task_state {
    int32_t next_repeated; /* in its block */
    int32_t first_due;     /* the blocks that are repeated before it */
} task_state;

typedef struct block_state {
    int32_t first_repeated;
    int32_t due;
    int32_t next_due;
} block_state;

typedef struct recomputation {
    tensor_state *tensors;
    task_state *tasks;
    block_state *blocks;
    int32_t *updates; /* for each parameter: where a backward call updates it */
    int32_t backward; /* its first position */
    int32_t position;
} recomputation;

static int32_t block_of(const dp_plan *plan, const dp_task *task) {
    return task->node >= 0 ? dp_task_node(plan, task)->recomputed_block : 0;
}

static tensor_state *state_of(const dp_plan *plan, const recomputation *state,
                              const dp_operand *operand) {
    return &state->tensors[plan->tensors[operand->tensor].base];
}

/* A caller's operation may count its calls, an exchange would need the other replicas again, and a
 * buffer may have changed by the time of backward. */
static bool is_repeatable(const dp_plan *plan, const dp_task *task) {
    bool repeatable =
        task->kind == DP_TASK_ELEMENTWISE || task->kind == DP_TASK_REDUCE ||
        (task->kind == DP_TASK_CALL && task->phase == DP_PHASE_FORWARD &&
         dp_task_node(plan, task)->built_in && plan->instances[task->node].exchange == 0);
    for (int32_t i = 0; repeatable && i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        const dp_ir_tensor *base = dp_base_of(plan, operand->tensor);
        bool may_change =
            plan->commits && base->parameter >= 0 &&
            plan->request.module->parameters[base->parameter].kind != DP_PARAMETER_WEIGHT;
        repeatable = operand->access == DP_WRITES ? base->space == DP_SPACE_ACTIVATIONS
                                                  : operand->access == DP_READS && !may_change;
    }
    return repeatable;
}

static void note_use(const dp_plan *plan, recomputation *state, int32_t position,
                     const dp_operand *operand) {
    const dp_task *task = &plan->tasks[position];
    tensor_state *tensor = state_of(plan, state, operand);
    bool is_forward = position < state->backward;
    if (operand->access == DP_UPDATES) {
        state->updates[plan->tensors[operand->tensor].parameter] = position;
    } else if (operand->access != DP_READS) {
        bool drops = tensor->writes++ == 0 && is_forward && is_repeatable(plan, task);
        tensor->block = drops ? block_of(plan, task) : 0;
    } else if (is_forward && block_of(plan, task) != tensor->block) {
        tensor->block = 0;
    } else if (!is_forward && tensor->wanted == 0) {
        tensor->wanted = position;
    }
}

static void find_dropped(const dp_plan *plan, recomputation *state) {
    state->backward = plan->task_count;
    for (int32_t position = 0; position < plan->task_count; position++) {
        const dp_task *task = &plan->tasks[position];
        for (int32_t i = 0; i < task->operand_count; i++) {
            note_use(plan, state, position, &dp_operands(plan, task)[i]);
        }
        if (position < state->backward &&
            (task->kind == DP_TASK_EXIT || dp_task_is_loss(plan, task))) {
            state->backward = position + 1;
        }
    }
}

static int32_t earlier(int32_t a, int32_t b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* Lists a task if a result of it is wanted. It must run before that, and before its weights change.
 */
static void consider(const dp_plan *plan, recomputation *state, int32_t position) {
    const dp_task *task = &plan->tasks[position];
    const dp_operand *operands = dp_operands(plan, task);
    int32_t due = 0;
    for (int32_t i = 0; i < task->operand_count; i++) {
        const tensor_state *tensor = state_of(plan, state, &operands[i]);
        bool drops = operands[i].access == DP_WRITES && tensor->block != 0;
        due = earlier(due, drops ? tensor->wanted : 0);
    }
    if (due == 0) {
        return;
    }
    for (int32_t i = 0; i < task->operand_count; i++) {
        tensor_state *tensor = state_of(plan, state, &operands[i]);
        int32_t parameter = dp_base_of(plan, operands[i].tensor)->parameter;
        tensor->wanted = earlier(tensor->wanted, plan->task_count);
        due = earlier(due, parameter >= 0 ? state->updates[parameter] : 0);
    }
    block_state *block = &state->blocks[block_of(plan, task)];
    state->tasks[position].next_repeated = block->first_repeated;
    block->first_repeated = position;
    block->due = earlier(block->due, due);
}

static int32_t add_twin(dp_plan *plan, int32_t tensor, int32_t base) {
    int32_t twin = dp_add_tensor_like(plan, tensor, plan->tensors[tensor].dtype);
    if (twin != 0) {
        plan->tensors[twin] = plan->tensors[tensor];
        plan->tensors[twin].base = base != 0 ? base : twin;
    }
    return twin;
}

/* The tensor, or the same view, in the memory that its base has been written to again. */
static int32_t renewed(dp_plan *plan, const recomputation *state, int32_t tensor) {
    int32_t base = plan->tensors[tensor].base;
    int32_t copy = state->tensors[base].copy;
    return tensor == base ? copy : add_twin(plan, tensor, copy);
}

static void repeat(dp_plan *plan, recomputation *state, const dp_task *original) {
    dp_task task = *original;
    task.operand_count = 0;
    for (int32_t i = 0; i < original->operand_count && plan->status == DP_OK; i++) {
        const dp_operand operand = dp_operands(plan, original)[i];
        tensor_state *tensor = state_of(plan, state, &operand);
        if (operand.access == DP_WRITES) {
            tensor->copy = add_twin(plan, plan->tensors[operand.tensor].base, 0);
        }
        bool is_new = operand.access == DP_WRITES || tensor->block != 0;
        dp_add_operand(plan, &task, operand.role, operand.index, operand.access,
                       is_new ? renewed(plan, state, operand.tensor) : operand.tensor);
    }
    dp_append(plan, task);
}

/* Forward's tasks keep their positions. */
static void visit(dp_plan *plan, dp_task task, void *context) {
    recomputation *state = context;
    for (int32_t block = state->tasks[state->position].first_due; block != 0;
         block = state->blocks[block].next_due) {
        for (int32_t position = state->blocks[block].first_repeated; position != 0;
             position = state->tasks[position].next_repeated) {
            repeat(plan, state, &plan->tasks[position]);
        }
    }
    for (int32_t i = 0; state->position >= state->backward && i < task.operand_count; i++) {
        dp_operand *operand = &dp_operands(plan, &task)[i];
        if (state_of(plan, state, operand)->block != 0) {
            operand->tensor = renewed(plan, state, operand->tensor);
        }
    }
    dp_append(plan, task);
    state->position++;
}

static dp_status recompute(dp_plan *plan, recomputation *state) {
    int32_t block_count = plan->request.module->recomputed_block_count;
    DP_NEW(state->tensors, plan->tensor_count);
    DP_NEW(state->tasks, plan->task_count);
    DP_NEW(state->blocks, block_count + 1);
    DP_NEW(state->updates, plan->request.module->parameter_count);
    find_dropped(plan, state);
    for (int32_t position = state->backward - 1; position > 0; position--) {
        consider(plan, state, position);
    }
    for (int32_t block = 1; block <= block_count; block++) {
        if (state->blocks[block].due != 0) {
            task_state *before = &state->tasks[state->blocks[block].due];
            state->blocks[block].next_due = before->first_due;
            before->first_due = block;
        }
    }
    return dp_rewrite(plan, visit, state);
}

dp_status dp_pass_recompute(dp_plan *plan) {
    if (plan->request.module->recomputed_block_count == 0 || !plan->request.options.with_backward) {
        return DP_OK;
    }
    recomputation state = {0};
    dp_status status = recompute(plan, &state);
    free(state.tensors);
    free(state.tasks);
    free(state.blocks);
    free(state.updates);
    return status;
}
