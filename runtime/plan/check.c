#include "runtime/plan/check.h"

#include "runtime/base/memory.h"

#define EXPECT(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return DP_FAIL(DP_ERROR_STATE, __VA_ARGS__);                                           \
        }                                                                                          \
    } while (0)

static dp_status check_extent(const dp_plan *plan, int32_t id) {
    const dp_ir_tensor *tensor = &plan->tensors[id];
    const dp_ir_tensor *base = dp_base_of(plan, id);
    EXPECT(base->base == tensor->base && base->space != DP_SPACE_NONE, "t%d has no memory", id);
    EXPECT(base->dtype == tensor->dtype && base->stage == tensor->stage,
           "t%d differs from its base in type or stage", id);
    int64_t last = tensor->first_element;
    for (int64_t i = 0; i < tensor->shape.rank; i++) {
        last += (tensor->shape.dims[i] - 1) * tensor->strides[i];
    }
    EXPECT(dp_ir_elements(tensor) == 0 || last < dp_ir_elements(base), "t%d overruns its base", id);
    return DP_OK;
}

/* `written` has an entry for each base. */
static dp_status check_access(const dp_plan *plan, const dp_task *task, const dp_operand *operand,
                              const bool *written) {
    int32_t id = operand->tensor;
    EXPECT(id > 0 && id < plan->tensor_count, "an operand is no tensor");
    DP_TRY(check_extent(plan, id));
    const dp_ir_tensor *base = dp_base_of(plan, id);
    bool in_place = base->parameter >= 0 || base->space != DP_SPACE_ACTIVATIONS;
    bool ready = written[plan->tensors[id].base];
    if (base->space == DP_SPACE_ACTIVATIONS && (operand->access & DP_READS) != 0) {
        EXPECT(ready, "t%d is read before it is written", id);
    }
    /* An idle replica's clearing stands in for a task that is pruned, and a second gate seals anew.
     */
    bool in_pieces = base->pieces_of != 0 || base->base == plan->deferred;
    bool rewrites = task->runs_when_idle || task->kind == DP_TASK_VIEW || in_pieces;
    EXPECT(operand->access != DP_WRITES || !ready || in_place || rewrites, "t%d is written twice",
           id);
    return DP_OK;
}

static bool broadcasts_to(dp_shape part, dp_shape whole) {
    bool fits = part.rank <= whole.rank;
    for (int64_t i = 0; fits && i < part.rank; i++) {
        fits = part.dims[i] == 1 || part.dims[i] == whole.dims[whole.rank - part.rank + i];
    }
    return fits;
}

static dp_status check_reduction(const dp_plan *plan, const dp_task *task) {
    const dp_ir_tensor *result = &plan->tensors[dp_task_output(plan, task, 0)];
    EXPECT(result->dtype == DP_F32 && dp_has_layout(result, DP_ROW_MAJOR) &&
               broadcasts_to(result->shape, plan->tensors[dp_task_input(plan, task, 0)].shape),
           "the result does not fit the terms");
    return DP_OK;
}

/* Only formulas and reductions take strides. */
static dp_status check_dense(const dp_plan *plan, const dp_task *task) {
    bool gathers = task->kind == DP_TASK_COLLECTIVE && task->communication.kind == DP_ALL_GATHER;
    for (int32_t i = 0; i < task->operand_count; i++) {
        int32_t id = dp_operands(plan, task)[i].tensor;
        dp_ir_tensor tensor = plan->tensors[id];
        if (gathers) {
            /* Chunks of bf16 weights start at the same elements as their fp32 masters. */
            tensor.dtype = DP_F32;
        }
        EXPECT(dp_is_dense(&tensor, dp_layout_of(&tensor)), "t%d has gaps, or is not aligned", id);
    }
    return DP_OK;
}

static dp_status check_formula(const dp_plan *plan, const dp_task *task) {
    const dp_formula *formula = &plan->formulas[task->formula];
    EXPECT(task->operand_count == formula->input_count + formula->output_count,
           "the formula does not fit the operands");
    dp_shape whole = plan->tensors[dp_task_output(plan, task, 0)].shape;
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        const dp_ir_tensor *tensor = &plan->tensors[operand->tensor];
        EXPECT(operand->role == DP_ROLE_INPUT ? broadcasts_to(tensor->shape, whole)
                                              : dp_shapes_equal(tensor->shape, whole),
               "t%d does not fit the result", operand->tensor);
        EXPECT(dp_dtype_is_float(tensor->dtype) ||
                   (formula->instruction_count == 1 &&
                    formula->instructions[0].opcode == DP_OPCODE_COPY),
               "t%d holds integers, which can only be copied", operand->tensor);
    }
    for (int32_t k = 0; k < formula->instruction_count; k++) {
        const dp_instruction *instruction = &formula->instructions[k];
        for (int32_t i = 0; i < dp_source_count(instruction->opcode); i++) {
            int32_t source = instruction->sources[i];
            EXPECT(source < formula->input_count ||
                       (source >= DP_FORMULA_INPUTS && source < DP_FORMULA_INPUTS + k),
                   "instruction %d reads a value that does not exist yet", k);
        }
    }
    return DP_OK;
}

static dp_status check_task(const dp_plan *plan, const dp_task *task, bool *written) {
    for (int32_t i = 0; i < task->operand_count; i++) {
        DP_TRY(check_access(plan, task, &dp_operands(plan, task)[i], written));
    }
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        written[plan->tensors[operand->tensor].base] |= (operand->access & DP_WRITES) != 0;
    }
    if (task->kind == DP_TASK_ELEMENTWISE) {
        return check_formula(plan, task);
    }
    if (task->kind == DP_TASK_REDUCE) {
        return check_reduction(plan, task);
    }
    return task->kind != DP_TASK_VIEW ? check_dense(plan, task) : DP_OK;
}

dp_status dp_check_plan(const dp_plan *plan) {
    bool *written = NULL;
    DP_NEW(written, plan->tensor_count);
    dp_status status = DP_OK;
    bool in_section = false;
    for (int32_t i = 0; i < plan->task_count && status == DP_OK; i++) {
        const dp_task *task = &plan->tasks[i];
        status = in_section == (task->kind == DP_TASK_ENTER)
                     ? DP_FAIL(DP_ERROR_STATE, "the sections are not nested right")
                     : check_task(plan, task, written);
        in_section = task->kind != DP_TASK_EXIT;
        if (status != DP_OK) {
            dp_prefix_message("task %d", i);
        }
    }
    free(written);
    return status;
}
