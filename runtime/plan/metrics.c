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

/* Where a sum is taken: in its place, unless it is to be added to earlier micro-batches'. */
static int32_t add_own_sum(dp_plan *plan, int32_t place) {
    return plan->request.follows ? dp_add_tensor_like(plan, place, DP_F32) : place;
}

void dp_append_metric(dp_plan *plan, int32_t index, int32_t terms, int32_t weights) {
    int32_t node = plan->request.module->node_count;
    int32_t places[2];
    int32_t own[2];
    for (int32_t i = 0; i < 2; i++) {
        places[i] = add_sums(plan, 2 * index + i, DP_SCALAR);
        own[i] = add_own_sum(plan, places[i]);
    }
    const dp_instruction count = {DP_OPCODE_CONSTANT,
                                  .constant = (float)dp_ir_elements(&plan->tensors[terms])};
    dp_append(plan, dp_reduction_task(plan, node, DP_REDUCE_SUM, terms, own[0]));
    dp_append(plan, weights != 0 ? dp_reduction_task(plan, node, DP_REDUCE_SUM, weights, own[1])
                                 : dp_instruction_task(plan, node, count, 0, 0, own[1]));
    for (int32_t i = 0; plan->request.follows && i < 2; i++) {
        const dp_instruction add = {.opcode = DP_OPCODE_ADD};
        dp_append(plan, dp_instruction_task(plan, node, add, places[i], own[i], places[i]));
    }
    plan->metric_count = index + 1;
}

int32_t dp_add_metric_sums(dp_plan *plan) {
    return add_sums(plan, 0, DP_SHAPE(2 * (int64_t)plan->metric_count));
}
