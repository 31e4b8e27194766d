#include "runtime/plan/metrics.h"

/* Some floats of the sums, from the `first` on. */
static int32_t add_sums(dp_plan *plan, int32_t first, dp_shape shape) {
    const dp_plan_request *request = &plan->request;
    int32_t made = dp_add_tensor(plan, DP_F32, shape, DP_PARTIAL_SUM, request->loss->node.stage);
    size_t start = request->options.purpose == DP_PLAN_EVALUATE
                       ? offsetof(dp_progress, evaluation_sums)
                       : offsetof(dp_progress, training_sums);
    if (made != 0) {
        plan->tensors[made].space = DP_SPACE_PROGRESS;
        plan->tensors[made].offset = start + (size_t)first * sizeof(float);
    }
    return made;
}

void dp_append_metric(dp_plan *plan, int32_t index, int32_t terms, int32_t weights) {
    int32_t node = plan->request.module->node_count;
    int32_t total = add_sums(plan, 2 * index, DP_SCALAR);
    int32_t weight = add_sums(plan, 2 * index + 1, DP_SCALAR);
    const dp_instruction count = {DP_OPCODE_CONSTANT,
                                  .constant = (float)dp_ir_elements(&plan->tensors[terms])};
    dp_append(plan, dp_reduction_task(plan, node, DP_REDUCE_SUM, terms, total));
    dp_append(plan, weights != 0 ? dp_reduction_task(plan, node, DP_REDUCE_SUM, weights, weight)
                                 : dp_instruction_task(plan, node, count, 0, 0, weight));
    plan->metric_count = index + 1;
}

int32_t dp_add_metric_sums(dp_plan *plan) {
    return add_sums(plan, 0, DP_SHAPE(2 * (int64_t)plan->metric_count));
}
