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

static void extend_walk(dp_walk *walk, int64_t size, int64_t stride) {
    bool joins = walk->count == 1 || walk->strides[walk->rank - 1] == size * stride;
    walk->rank += !joins;
    walk->sizes[walk->rank - 1] = joins ? walk->sizes[walk->rank - 1] * size : size;
    walk->strides[walk->rank - 1] = stride;
    walk->count *= size;
}

static bool is_reduced(const dp_ir_tensor *terms, const dp_ir_tensor *result, int32_t dimension) {
    int64_t own = dimension - (terms->shape.rank - result->shape.rank);
    return own < 0 || result->shape.dims[own] == 1;
}

/* The results come in their own order, and the terms in that of memory. */
void dp_task_reduction(const dp_plan *plan, const dp_task *task, dp_reduction_args *args) {
    const dp_ir_tensor *terms = &plan->tensors[dp_task_input(plan, task, 0)];
    const dp_ir_tensor *result = &plan->tensors[dp_task_output(plan, task, 0)];
    const dp_walk one = {.rank = 1, .count = 1, .sizes = {1}};
    *args = (dp_reduction_args){task->reduction, terms->dtype, .results = one, .terms = one};
    for (int32_t i = 0; i < terms->shape.rank; i++) {
        if (!is_reduced(terms, result, i)) {
            extend_walk(&args->results, terms->shape.dims[i], terms->strides[i]);
        }
    }
    int32_t order[DP_MAX_RANK];
    int32_t count = order_dimensions(terms, order);
    for (int32_t i = 0; i < count; i++) {
        if (is_reduced(terms, result, order[i])) {
            extend_walk(&args->terms, terms->shape.dims[order[i]], terms->strides[order[i]]);
        }
    }
}
