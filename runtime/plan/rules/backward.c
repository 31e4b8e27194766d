/* Work on a gradient that goes into the backward call that computes it, or that reads it anyway. */
#include "runtime/plan/rules/replacements.h"

/* The backward call whose result only the instruction at `position` reads, as its `input`; or -1.
 * The instruction's operands must all be alike. */
static int32_t sole_source(const dp_fuser *fuser, int32_t position, int32_t input) {
    const dp_plan *plan = fuser->plan;
    const dp_task *task = dp_task_at(fuser, position);
    int32_t gradient = dp_task_input(plan, task, input);
    int32_t other = dp_task_input(plan, task, 1 - input);
    int32_t result = dp_task_output(plan, task, 0);
    int32_t call = dp_producing_call(fuser, gradient, DP_ROLE_INPUT_GRADIENT);
    bool fits = call >= 0 && dp_reader_count(fuser, gradient) == 1 &&
                dp_is_intermediate(fuser, result) && dp_are_alike(fuser, gradient, result) &&
                dp_are_alike(fuser, gradient, other) && dp_is_intermediate(fuser, other) &&
                dp_writer_of(fuser, other) < call;
    return fits ? call : -1;
}

/* A gradient's earlier parts + call(...) */
void dp_fuse_gradient_sum(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *add = dp_task_at(fuser, position);
    int32_t call = dp_lone_instruction(fuser, position, DP_OPCODE_ADD) != NULL
                       ? sole_source(fuser, position, 1)
                       : -1;
    if (call < 0 || dp_task_at(fuser, call)->fused.features != 0) {
        return;
    }
    dp_task draft = dp_draft(fuser, call);
    dp_replace_operand(fuser, &draft, DP_ROLE_INPUT_GRADIENT, dp_task_output(plan, add, 0));
    dp_add_feature(fuser, &draft, DP_FUSED_ADDEND, DP_READS, dp_task_input(plan, add, 0));
    dp_offer_merged(fuser, position, call, &draft);
}

/* The activation's gradient of call(...) */
void dp_fuse_activation_gradient(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *task = dp_task_at(fuser, position);
    const dp_instruction *instruction =
        dp_lone_instruction(fuser, position, DP_OPCODE_ACTIVATION_GRADIENT);
    int32_t call = instruction != NULL ? sole_source(fuser, position, 1) : -1;
    if (call < 0 || dp_has_feature(&dp_task_at(fuser, call)->fused, DP_FUSED_ACTIVATION)) {
        return;
    }
    dp_task draft = dp_draft(fuser, call);
    dp_replace_operand(fuser, &draft, DP_ROLE_INPUT_GRADIENT, dp_task_output(plan, task, 0));
    dp_add_feature(fuser, &draft, DP_FUSED_ACTIVATION, DP_READS, dp_task_input(plan, task, 0));
    draft.fused.activation = instruction->function;
    dp_offer_merged(fuser, position, call, &draft);
}

/* dropout(call(...)), as a second result */
void dp_fuse_dropout_gradient(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_instruction *instruction = dp_lone_instruction(fuser, position, DP_OPCODE_DROPOUT);
    int32_t gradient = dp_task_input(plan, dp_task_at(fuser, position), 0);
    int32_t dropped = dp_task_output(plan, dp_task_at(fuser, position), 0);
    int32_t call =
        instruction != NULL ? dp_producing_call(fuser, gradient, DP_ROLE_INPUT_GRADIENT) : -1;
    if (call < 0 || dp_has_feature(&dp_task_at(fuser, call)->fused, DP_FUSED_DROPOUT) ||
        !dp_are_alike(fuser, gradient, dropped)) {
        return;
    }
    dp_task draft = dp_draft(fuser, call);
    dp_add_feature(fuser, &draft, DP_FUSED_DROPOUT, DP_WRITES, dropped);
    draft.fused.dropout = instruction->dropout;
    dp_offer_merged(fuser, position, call, &draft);
}

/* Sums that others add to as well must keep their turn. */
static bool offer_sums(dp_fuser *fuser, int32_t position, int32_t call, dp_feature feature) {
    const dp_operand sums =
        *dp_find_operand(fuser->plan, dp_task_at(fuser, position), DP_ROLE_OUTPUT, 0);
    if (dp_writer_of(fuser, sums.tensor) != position ||
        dp_has_feature(&dp_task_at(fuser, call)->fused, feature) ||
        (call > position && dp_is_read_before(fuser, sums.tensor, call + 1))) {
        return false;
    }
    dp_task draft = dp_draft(fuser, call);
    dp_add_feature(fuser, &draft, feature, sums.access, sums.tensor);
    return dp_offer_merged(fuser, position, call, &draft);
}

static bool reads_as_gradient(const dp_fuser *fuser, int32_t position, int32_t tensor) {
    const dp_task *task = dp_task_at(fuser, position);
    return dp_task_stands(fuser, position) && task->kind == DP_TASK_CALL &&
           dp_operand_tensor(fuser->plan, task, DP_ROLE_OUTPUT_GRADIENT, 0) == tensor;
}

/* A layer's own bias is summed just after its calls, and one that is added to it just before. */
void dp_fuse_sums_into_reader(dp_fuser *fuser, int32_t position) {
    int32_t matrix = dp_task_input(fuser->plan, dp_task_at(fuser, position), 0);
    if (reads_as_gradient(fuser, position - 1, matrix) &&
        offer_sums(fuser, position, position - 1, DP_FUSED_GRADIENT_SUMS)) {
        return;
    }
    for (int32_t call = position + 1; reads_as_gradient(fuser, call, matrix); call++) {
        if (offer_sums(fuser, position, call, DP_FUSED_GRADIENT_SUMS)) {
            return;
        }
    }
}

void dp_fuse_sums_into_writer(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    int32_t matrix = dp_task_input(plan, dp_task_at(fuser, position), 0);
    int32_t call = dp_is_intermediate(fuser, matrix) ? dp_writer_of(fuser, matrix) : -1;
    if (call < 0 || dp_task_at(fuser, call)->kind != DP_TASK_CALL) {
        return;
    }
    const dp_task *writer = dp_task_at(fuser, call);
    int32_t dropped = dp_operand_tensor(plan, writer, DP_ROLE_EXTRA, DP_FUSED_DROPOUT);
    int32_t result =
        dropped != 0 ? dropped : dp_operand_tensor(plan, writer, DP_ROLE_INPUT_GRADIENT, 0);
    if (result == matrix) {
        offer_sums(fuser, position, call, DP_FUSED_RESULT_SUMS);
    }
}
