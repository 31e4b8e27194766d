#include "runtime/plan/loop.h"

/* The dimensions that are not of size 1, from the largest stride down. Returns how many. */
static int32_t order_dimensions(const dp_ir_tensor *tensor, int32_t *order) {
    int32_t count = 0;
    for (int32_t dimension = 0; dimension < tensor->shape.rank; dimension++) {
        if (tensor->shape.dims[dimension] == 1) {
            continue;
        }
        int32_t place = count++;
        for (; place > 0 && tensor->strides[order[place - 1]] < tensor->strides[dimension];
             place--) {
            order[place] = order[place - 1];
        }
        order[place] = dimension;
    }
    return count;
}

/* Shapes line up at their ends. */
static int64_t stride_along(const dp_ir_tensor *tensor, const dp_ir_tensor *whole,
                            int32_t dimension) {
    int64_t own = dimension - (whole->shape.rank - tensor->shape.rank);
    return own >= 0 && tensor->shape.dims[own] != 1 ? tensor->strides[own] : 0;
}

/* Makes the dimension the loop's innermost, or part of that if every operand runs on through both.
 */
static void add_dimension(const dp_plan *plan, const dp_task *task, const dp_ir_tensor *whole,
                          int32_t dimension, dp_elementwise_args *args) {
    const dp_operand *operands = dp_operands(plan, task);
    int64_t size = whole->shape.dims[dimension];
    bool joins = args->rank > 0;
    for (int32_t i = 0; joins && i < task->operand_count; i++) {
        joins = dp_loop_array(args, &operands[i])->strides[args->rank - 1] ==
                size * stride_along(&plan->tensors[operands[i].tensor], whole, dimension);
    }
    if (!joins) {
        args->sizes[args->rank++] = 1;
    }
    args->sizes[args->rank - 1] *= size;
    for (int32_t i = 0; i < task->operand_count; i++) {
        dp_loop_array(args, &operands[i])->strides[args->rank - 1] =
            stride_along(&plan->tensors[operands[i].tensor], whole, dimension);
    }
}

void dp_task_loop(const dp_plan *plan, const dp_task *task, dp_elementwise_args *args) {
    const dp_ir_tensor *whole = &plan->tensors[dp_task_output(plan, task, 0)];
    *args = (dp_elementwise_args){
        .sizes = {1}, .count = dp_ir_elements(whole), .formula = plan->formulas[task->formula]};
    for (int32_t i = 0; i < task->operand_count; i++) {
        const dp_operand *operand = &dp_operands(plan, task)[i];
        dp_loop_array(args, operand)->type = plan->tensors[operand->tensor].dtype;
    }
    int32_t order[DP_MAX_RANK];
    int32_t count = order_dimensions(whole, order);
    for (int32_t i = 0; i < count; i++) {
        add_dimension(plan, task, whole, order[i], args);
    }
    args->rank = (int32_t)dp_max(args->rank, 1);
}
