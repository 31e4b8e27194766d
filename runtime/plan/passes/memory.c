#include "runtime/plan/pack.h"
#include "runtime/plan/passes/passes.h"

/* Has a call's result take over the memory of its addend, if that is the addend's last use. */
static void add_in_place(const dp_plan *plan, int32_t time, const int32_t *last_uses,
                         int32_t *index_of) {
    const dp_task *task = &plan->tasks[time];
    if (task->kind != DP_TASK_CALL || !dp_task_node(plan, task)->traits->adds_in_place) {
        return;
    }
    int32_t addend = dp_operand_tensor(plan, task, DP_ROLE_EXTRA, DP_FUSED_ADDEND);
    int32_t result = dp_operand_tensor(plan, task, DP_ROLE_INPUT_GRADIENT, 0);
    int32_t uses = 0;
    for (int32_t i = 0; i < task->operand_count; i++) {
        uses += plan->tensors[dp_operands(plan, task)[i].tensor].base == addend;
    }
    if (addend != 0 && uses == 1 && last_uses[addend] == time) {
        index_of[result] = index_of[addend];
    }
}

/* The gradient of the logits, often a step's largest tensor, takes over their memory likewise. */
static void score_in_place(const dp_plan *plan, int32_t time, const int32_t *last_uses,
                           int32_t *index_of) {
    const dp_task *task = &plan->tasks[time];
    if (task->kind != DP_TASK_CALL || !dp_task_node(plan, task)->traits->is_class_loss) {
        return;
    }
    const dp_ir_tensor *logits = &plan->tensors[dp_task_input(plan, task, 0)];
    int32_t gradient = dp_operand_tensor(plan, task, DP_ROLE_INPUT_GRADIENT, 0);
    if (gradient != 0 && logits->first_element == 0 && last_uses[logits->base] == time) {
        index_of[gradient] = index_of[logits->base];
    }
}

static void find_last_uses(const dp_plan *plan, int32_t *last_uses) {
    for (int32_t time = 0; time < plan->task_count; time++) {
        const dp_task *task = &plan->tasks[time];
        for (int32_t i = 0; i < task->operand_count; i++) {
            last_uses[plan->tensors[dp_operands(plan, task)[i].tensor].base] = time;
        }
    }
}

/* `index_of` gives each base's place in `buffers`, counted from 1. */
static int32_t find_lifetimes(const dp_plan *plan, const int32_t *last_uses, int32_t *index_of,
                              dp_buffer *buffers) {
    int32_t count = 0;
    for (int32_t time = 0; time < plan->task_count; time++) {
        const dp_task *task = &plan->tasks[time];
        add_in_place(plan, time, last_uses, index_of);
        score_in_place(plan, time, last_uses, index_of);
        for (int32_t i = 0; i < task->operand_count; i++) {
            int32_t base = plan->tensors[dp_operands(plan, task)[i].tensor].base;
            if (plan->tensors[base].space != DP_SPACE_ACTIVATIONS) {
                continue;
            }
            if (index_of[base] == 0) {
                buffers[count] =
                    (dp_buffer){.bytes = dp_ir_bytes(&plan->tensors[base]), .begin = time};
                index_of[base] = ++count;
            }
            buffers[index_of[base] - 1].end = time + 1;
        }
    }
    return count;
}

static dp_status place_tensors(dp_plan *plan, int32_t *index_of, dp_buffer *buffers) {
    int32_t *last_uses = NULL;
    DP_NEW(last_uses, plan->tensor_count);
    find_last_uses(plan, last_uses);
    int32_t count = find_lifetimes(plan, last_uses, index_of, buffers);
    free(last_uses);
    DP_TRY(dp_pack_buffers(buffers, count, &plan->activation_bytes));
    for (int32_t i = 0; i < plan->tensor_count; i++) {
        if (index_of[i] != 0) {
            plan->tensors[i].offset = buffers[index_of[i] - 1].offset;
        }
    }
    return DP_OK;
}

dp_status dp_pass_memory(dp_plan *plan) {
    int32_t *index_of = dp_allocate((size_t)plan->tensor_count, sizeof *index_of);
    dp_buffer *buffers = dp_allocate((size_t)plan->tensor_count, sizeof *buffers);
    dp_status status = index_of != NULL && buffers != NULL ? place_tensors(plan, index_of, buffers)
                                                           : DP_ERROR_OUT_OF_MEMORY;
    free(index_of);
    free(buffers);
    return status;
}
