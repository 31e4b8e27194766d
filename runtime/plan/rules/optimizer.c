/* The gate and the update. */
#include "runtime/plan/rules/replacements.h"

/* Only a call is sure to stay where it is. */
static bool is_read_later(const dp_fuser *fuser, int32_t weights, int32_t position) {
    for (int32_t i = 0; weights != 0 && i < dp_reader_count(fuser, weights); i++) {
        int32_t reader = dp_nth_reader(fuser, weights, i);
        if (reader >= position || dp_task_at(fuser, reader)->kind != DP_TASK_CALL) {
            return true;
        }
    }
    return false;
}

/* Has the call that writes the parameter's gradient, in this role, update the parameter instead. */
static int32_t update_in_writer(dp_fuser *fuser, int32_t parameter, dp_role role) {
    const dp_plan *plan = fuser->plan;
    const dp_parameter_tensors *tensors = &plan->parameters[parameter];
    int32_t call = dp_writer_of(fuser, tensors->gradient);
    if (call < 0 || dp_task_at(fuser, call)->kind != DP_TASK_CALL ||
        is_read_later(fuser, tensors->weights, call) ||
        is_read_later(fuser, tensors->bf16_weights, call)) {
        return -1;
    }
    dp_task draft = dp_draft(fuser, call);
    for (int32_t i = 0; i < draft.operand_count; i++) {
        dp_operand *operand = &dp_operands(plan, &draft)[i];
        if (operand->tensor == tensors->gradient && operand->role == role) {
            *operand = (dp_operand){role, operand->index, DP_UPDATES, tensors->weights};
            dp_add_feature(fuser, &draft, DP_FUSED_UPDATE, DP_READS, 0);
            return dp_offer(fuser, call, &draft) ? call : -1;
        }
    }
    return -1;
}

/* Once the gate is known, a gradient need not reach memory. */
static void fuse_updates(dp_fuser *fuser, int32_t position, dp_role role) {
    dp_plan *plan = fuser->plan;
    dp_task *update = dp_task_at(fuser, position);
    int32_t taker = -1;
    for (int32_t i = 0; plan->style == DP_STYLE_EARLY && i < update->operand_count; i++) {
        int32_t call = update_in_writer(fuser, dp_operands(plan, update)[i].index, role);
        if (call >= 0) {
            dp_operands(plan, update)[i].tensor = 0;
            taker = call;
        }
    }
    dp_compact_operands(plan, update);
    if (update->operand_count == 0) {
        dp_merge(fuser, position, taker);
    }
}

void dp_fuse_weight_updates(dp_fuser *fuser, int32_t position) {
    fuse_updates(fuser, position, DP_ROLE_INPUT_GRADIENT);
}

void dp_fuse_bias_updates(dp_fuser *fuser, int32_t position) {
    fuse_updates(fuser, position, DP_ROLE_EXTRA);
}

/* Sealing and deciding are one launch when nothing comes between them. */
void dp_fuse_gate(dp_fuser *fuser, int32_t position) {
    dp_task *before = dp_task_at(fuser, position - 1);
    if (before->kind == DP_TASK_GATE && dp_task_at(fuser, position)->gate.decides) {
        before->gate.decides = true;
        dp_merge(fuser, position, position - 1);
    }
}
