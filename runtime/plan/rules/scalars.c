/* A scalar constant becomes an instruction in each formula that reads it, so it takes neither a
 * kernel nor a load. */
#include "runtime/plan/rules/replacements.h"

/* The formula's one instruction moves up, behind the constant. */
static void take_scalar(dp_plan *plan, dp_task *task, int32_t scalar, dp_instruction fill) {
    dp_formula *formula = &plan->formulas[task->formula];
    dp_instruction instruction = formula->instructions[0];
    uint8_t kept = 0;
    for (int32_t i = 0; i < formula->input_count; i++) {
        dp_operand *operand = &dp_operands(plan, task)[i];
        bool replaced = operand->tensor == scalar;
        instruction.sources[i] = replaced ? DP_FORMULA_INPUTS : kept;
        operand->index = kept;
        operand->tensor = replaced ? 0 : operand->tensor;
        kept = (uint8_t)(kept + !replaced);
    }
    dp_compact_operands(plan, task);
    *formula = (dp_formula){.input_count = kept,
                            .instruction_count = 2,
                            .output_count = 1,
                            .outputs = {DP_FORMULA_INPUTS + 1},
                            .instructions = {fill, instruction}};
}

static bool can_take(const dp_plan *plan, const dp_task *task, int32_t scalar) {
    return task->kind == DP_TASK_ELEMENTWISE &&
           plan->formulas[task->formula].instruction_count == 1 &&
           !dp_task_copies_integers(plan, task) &&
           (dp_task_input(plan, task, 0) == scalar) != (dp_task_input(plan, task, 1) == scalar);
}

void dp_fuse_scalar(dp_fuser *fuser, int32_t position) {
    dp_plan *plan = fuser->plan;
    const dp_instruction *fill = dp_lone_instruction(fuser, position, DP_OPCODE_CONSTANT);
    int32_t scalar = dp_task_output(plan, dp_task_at(fuser, position), 0);
    if (fill == NULL || plan->tensors[scalar].shape.rank != 0 ||
        !dp_is_intermediate(fuser, scalar)) {
        return;
    }
    int32_t taker = -1;
    bool still_read = false;
    for (int32_t i = 0; i < dp_reader_count(fuser, scalar); i++) {
        int32_t reader = dp_nth_reader(fuser, scalar, i);
        if (can_take(plan, dp_task_at(fuser, reader), scalar)) {
            take_scalar(plan, dp_task_at(fuser, reader), scalar, *fill);
            taker = reader;
        } else {
            still_read = true;
        }
    }
    if (taker >= 0 && !still_read) {
        dp_merge(fuser, position, taker);
    }
}
