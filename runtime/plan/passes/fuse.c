#include "runtime/plan/passes/passes.h"
#include "runtime/plan/rules/rules.h"

static dp_status sweep(dp_fuser *fuser, const dp_rule *rule) {
    const dp_plan *plan = fuser->plan;
    for (int32_t position = 0; position < plan->task_count && plan->status == DP_OK; position++) {
        if (dp_task_stands(fuser, position) && plan->tasks[position].kind == rule->kind) {
            rule->apply(fuser, position);
        }
    }
    return plan->status;
}

dp_status dp_pass_fuse(dp_plan *plan) {
    for (int32_t rule = 0; rule < dp_rule_count; rule++) {
        if (dp_has_bit(plan->request.skipped_rules, rule)) {
            continue;
        }
        dp_fuser fuser;
        dp_status status = dp_fuser_open(&fuser, plan, rule);
        status = status == DP_OK ? sweep(&fuser, &dp_rules[rule]) : status;
        dp_fuser_close(&fuser);
        DP_TRY(status);
    }
    return DP_OK;
}
