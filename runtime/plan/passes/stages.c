#include "runtime/plan/passes/passes.h"

static void bring_inputs(dp_plan *plan, dp_task task, void *context) {
    (void)context;
    for (int32_t i = 0; task.kind != DP_TASK_EXIT && i < task.operand_count; i++) {
        const dp_operand operand = dp_operands(plan, &task)[i];
        if (operand.role == DP_ROLE_INPUT) {
            dp_form form = dp_form_of(&plan->tensors[operand.tensor]);
            form.stage = task.stage;
            dp_convert_input(plan, &task, operand.index, form);
        }
    }
    dp_append(plan, task);
}

dp_status dp_pass_stages(dp_plan *plan) {
    return dp_rewrite(plan, bring_inputs, NULL);
}
