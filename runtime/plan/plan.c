#include "runtime/plan/plan.h"

#include "runtime/plan/passes/passes.h"

static const struct {
    const char *name;
    dp_status (*run)(dp_plan *plan);
} passes[] = {
    {"lower", dp_pass_lower},
    {"stages", dp_pass_stages},
    {"precision", dp_pass_precision},
    {"layout", dp_pass_layout},
    {"prepare", dp_pass_prepare},
    {"gradients", dp_pass_gradients},
    {"turns", dp_pass_turns},
    {"update", dp_pass_update},
    {"collectives", dp_pass_collectives},
    {"shards", dp_pass_shards},
    {"prune", dp_pass_prune},
    {"pad", dp_pass_pad},
    {"fuse", dp_pass_fuse},
    {"recompute", dp_pass_recompute},
    {"prefetch", dp_pass_prefetch},
    {"siblings", dp_pass_siblings},
    {"scratch", dp_pass_scratch},
    {"memory", dp_pass_memory},
    {"sections", dp_pass_sections},
};

static dp_status run_passes(dp_plan *plan, dp_pass_observer observe, void *context) {
    const dp_module *module = plan->request.module;
    DP_NEW(plan->instances, module->node_count + 1);
    DP_NEW(plan->parameters, module->parameter_count);
    int32_t none = dp_add_tensor(plan, DP_F32, DP_SCALAR, DP_REPLICATED, -1);
    DP_TRY(plan->status);
    plan->tensors[none].space = DP_SPACE_NONE;
    for (size_t i = 0; i < DP_LENGTH(passes); i++) {
        DP_TRY(passes[i].run(plan));
        if (observe != NULL) {
            DP_TRY(dp_within(passes[i].name, observe(plan, passes[i].name, context)));
        }
    }
    return DP_OK;
}

dp_status dp_plan_create_observed(const dp_plan_request *request, dp_pass_observer observe,
                                  void *context, dp_plan **plan) {
    dp_plan *made = NULL;
    DP_NEW(made, 1);
    made->request = *request;
    dp_status status = run_passes(made, observe, context);
    if (status != DP_OK) {
        dp_plan_destroy(made);
        return status;
    }
    *plan = made;
    return DP_OK;
}

dp_status dp_plan_create(const dp_plan_request *request, dp_plan **plan) {
    return dp_plan_create_observed(request, NULL, NULL, plan);
}

void dp_plan_destroy(dp_plan *plan) {
    if (plan == NULL) {
        return;
    }
    for (int32_t i = 0; i < DP_SECTIONS; i++) {
        free(plan->sections[i].entries);
        free(plan->sections[i].exits);
    }
    free(plan->tensors);
    free(plan->tasks);
    free(plan->operands);
    free(plan->formulas);
    free(plan->instances);
    free(plan->parameters);
    free(plan);
}
