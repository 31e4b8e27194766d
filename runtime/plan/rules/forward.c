/* Element-wise work that goes into the forward call before or after it. */
#include "runtime/plan/rules/replacements.h"

/* The copy that brings a caller's tensor in can change its type too. */
void dp_fuse_entry_conversions(dp_fuser *fuser, int32_t position) {
    dp_plan *plan = fuser->plan;
    const dp_task *enter = dp_task_at(fuser, position);
    for (int32_t i = 0; i < enter->operand_count; i++) {
        dp_operand *entry = &dp_operands(plan, enter)[i];
        int32_t copy = dp_reader_count(fuser, entry->tensor) == 1
                           ? dp_nth_reader(fuser, entry->tensor, 0)
                           : -1;
        if (dp_lone_instruction(fuser, copy, DP_OPCODE_COPY) == NULL) {
            continue;
        }
        const dp_ir_tensor *source =
            &plan->tensors[dp_task_input(plan, dp_task_at(fuser, copy), 0)];
        int32_t result = dp_task_output(plan, dp_task_at(fuser, copy), 0);
        if (dp_is_intermediate(fuser, result) && dp_has_layout(source, DP_ROW_MAJOR) &&
            dp_laid_out_alike(source, &plan->tensors[result]) &&
            dp_ir_elements(source) == dp_ir_elements(&plan->tensors[entry->tensor])) {
            entry->tensor = result;
            dp_merge(fuser, copy, position);
        }
    }
}

/* call(...) + vector */
void dp_fuse_bias(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *add = dp_task_at(fuser, position);
    if (dp_lone_instruction(fuser, position, DP_OPCODE_ADD) == NULL) {
        return;
    }
    int32_t side = plan->tensors[dp_task_input(plan, add, 0)].shape.rank == 1 ? 0 : 1;
    int32_t bias = dp_task_input(plan, add, side);
    int32_t value = dp_task_input(plan, add, 1 - side);
    int32_t sum = dp_task_output(plan, add, 0);
    int32_t call = dp_producing_call(fuser, value, DP_ROLE_OUTPUT);
    if (call < 0 || dp_task_at(fuser, call)->fused.features != 0 ||
        plan->tensors[bias].space != DP_SPACE_WEIGHTS || plan->tensors[bias].shape.rank != 1 ||
        plan->tensors[bias].shape.dims[0] != dp_shape_last(plan->tensors[sum].shape) ||
        dp_is_read_outside(fuser, value, position) || !dp_are_alike(fuser, value, sum)) {
        return;
    }
    dp_task draft = dp_draft(fuser, call);
    dp_replace_operand(fuser, &draft, DP_ROLE_OUTPUT, sum);
    dp_add_feature(fuser, &draft, DP_FUSED_BIAS, DP_READS, bias);
    dp_offer_merged(fuser, position, call, &draft);
}

/* activation(call(...)). The call also stores its own result if something else reads that, as the
 * backward of GELU does. */
void dp_fuse_activation(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_instruction *activate = dp_lone_instruction(fuser, position, DP_OPCODE_ACTIVATE);
    int32_t value = dp_task_input(plan, dp_task_at(fuser, position), 0);
    int32_t result = dp_task_output(plan, dp_task_at(fuser, position), 0);
    int32_t call = activate != NULL ? dp_producing_call(fuser, value, DP_ROLE_OUTPUT) : -1;
    if (call < 0 || dp_has_feature(&dp_task_at(fuser, call)->fused, DP_FUSED_ACTIVATION) ||
        !dp_are_alike(fuser, value, result)) {
        return;
    }
    dp_task draft = dp_draft(fuser, call);
    dp_replace_operand(fuser, &draft, DP_ROLE_OUTPUT, result);
    dp_add_feature(fuser, &draft, DP_FUSED_ACTIVATION, DP_READS, 0);
    draft.fused.activation = activate->function;
    if (dp_is_read_outside(fuser, value, position)) {
        dp_add_feature(fuser, &draft, DP_FUSED_PRE_ACTIVATION, DP_WRITES, value);
    }
    dp_offer_merged(fuser, position, call, &draft);
}

/* The position of the instruction that makes the tensor from inputs like it, or -1. */
static int32_t maker_of(const dp_fuser *fuser, int32_t tensor, dp_opcode opcode) {
    const dp_plan *plan = fuser->plan;
    int32_t position = dp_is_intermediate(fuser, tensor) ? dp_writer_of(fuser, tensor) : -1;
    if (dp_lone_instruction(fuser, position, opcode) == NULL) {
        return -1;
    }
    const dp_task *maker = dp_task_at(fuser, position);
    bool fits = dp_task_output(plan, maker, 0) == tensor;
    for (int32_t i = 0; i < dp_source_count(opcode); i++) {
        fits = fits && dp_are_alike(fuser, dp_task_input(plan, maker, i), tensor);
    }
    return fits ? position : -1;
}

/* call(x + residual). The call also stores the sum if something else reads that. */
void dp_fuse_residual(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *call = dp_task_at(fuser, position);
    int32_t sum = dp_task_input(plan, call, 0);
    int32_t add = call->phase == DP_PHASE_FORWARD ? maker_of(fuser, sum, DP_OPCODE_ADD) : -1;
    if (add < 0 || dp_is_read_before(fuser, sum, position)) {
        return;
    }
    for (int32_t i = 1; i < dp_task_node(plan, call)->input_count; i++) {
        if (plan->tensors[dp_task_input(plan, call, i)].base == sum) {
            return;
        }
    }
    const int32_t terms[] = {dp_task_input(plan, dp_task_at(fuser, add), 0),
                             dp_task_input(plan, dp_task_at(fuser, add), 1)};
    bool first_is_dropped =
        maker_of(fuser, terms[0], DP_OPCODE_DROPOUT) >= 0 && dp_reader_count(fuser, terms[0]) == 1;
    int32_t x = first_is_dropped ? 0 : 1;
    dp_task draft = dp_draft(fuser, position);
    dp_replace_operand(fuser, &draft, DP_ROLE_INPUT, terms[x]);
    dp_add_feature(fuser, &draft, DP_FUSED_ADDEND, DP_READS, terms[1 - x]);
    if (dp_is_read_outside(fuser, sum, position)) {
        dp_add_feature(fuser, &draft, DP_FUSED_SUM, DP_WRITES, sum);
    }
    dp_offer_merged(fuser, add, position, &draft);
}

/* call(dropout(x) + residual) */
void dp_fuse_residual_dropout(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *call = dp_task_at(fuser, position);
    int32_t dropped = dp_task_input(plan, call, 0);
    bool adds = call->phase == DP_PHASE_FORWARD && dp_has_feature(&call->fused, DP_FUSED_ADDEND);
    int32_t dropout = adds ? maker_of(fuser, dropped, DP_OPCODE_DROPOUT) : -1;
    if (dropout < 0 || dp_reader_count(fuser, dropped) != 1) {
        return;
    }
    dp_task draft = dp_draft(fuser, position);
    dp_replace_operand(fuser, &draft, DP_ROLE_INPUT,
                       dp_task_input(plan, dp_task_at(fuser, dropout), 0));
    dp_add_feature(fuser, &draft, DP_FUSED_DROPOUT, DP_READS, 0);
    draft.fused.dropout = dp_lone_instruction(fuser, dropout, DP_OPCODE_DROPOUT)->dropout;
    dp_offer_merged(fuser, dropout, position, &draft);
}
