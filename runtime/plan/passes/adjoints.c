#include "runtime/plan/passes/adjoints.h"

int32_t dp_add_part(dp_plan *plan, int32_t tensor, dp_dtype dtype) {
    int32_t part = dp_add_tensor_like(plan, tensor, dtype);
    if (plan->tensors[part].placement == DP_REPLICATED) {
        plan->tensors[part].placement = DP_PARTIAL_SUM;
    }
    return part;
}

bool dp_parameter_gradient_started(const dp_plan *plan, int32_t parameter) {
    return plan->parameters[parameter].gradient != 0 || plan->request.options.accumulates;
}

dp_operand dp_claim_parameter_gradient(dp_plan *plan, int32_t parameter) {
    dp_access access = dp_parameter_gradient_started(plan, parameter) ? DP_MODIFIES : DP_WRITES;
    if (plan->parameters[parameter].gradient == 0) {
        plan->parameters[parameter].gradient = dp_add_parameter_tensor(
            plan, parameter, plan->uses_gradient_arena ? DP_SPACE_GRADIENTS : DP_SPACE_ACTIVATIONS);
    }
    return (dp_operand){.access = access, .tensor = plan->parameters[parameter].gradient};
}

static void append_sum(const dp_adjoints *adjoints, int32_t a, int32_t b, int32_t sum) {
    const dp_instruction add = {.opcode = DP_OPCODE_ADD};
    dp_append(adjoints->plan, dp_instruction_task(adjoints->plan, adjoints->node, add, a, b, sum));
}

void dp_contribute(dp_adjoints *adjoints, int32_t tensor, int32_t part) {
    dp_plan *plan = adjoints->plan;
    const dp_ir_tensor primal = plan->tensors[tensor];
    if (primal.parameter >= 0) {
        const dp_operand place = dp_claim_parameter_gradient(plan, primal.parameter);
        if (place.access == DP_MODIFIES) {
            append_sum(adjoints, place.tensor, part, place.tensor);
        } else {
            dp_append(plan, dp_copy_task(plan, adjoints->node, part, place.tensor));
        }
        return;
    }
    int32_t earlier = adjoints->of[tensor];
    if (earlier == 0) {
        adjoints->of[tensor] = part;
        return;
    }
    bool both_fp32 = plan->tensors[earlier].dtype == DP_F32 && plan->tensors[part].dtype == DP_F32;
    adjoints->of[tensor] = dp_add_part(plan, tensor, both_fp32 ? DP_F32 : primal.dtype);
    append_sum(adjoints, earlier, part, adjoints->of[tensor]);
}

static int32_t copied_to(const dp_adjoints *adjoints, int32_t from, int32_t to) {
    dp_append(adjoints->plan, dp_copy_task(adjoints->plan, adjoints->node, from, to));
    return to;
}

int32_t dp_add_row_major_part(dp_plan *plan, int32_t tensor, dp_dtype dtype) {
    int32_t part = dp_add_part(plan, tensor, dtype);
    dp_set_layout(&plan->tensors[part], DP_ROW_MAJOR);
    return part;
}

void dp_contribute_repeats(dp_adjoints *adjoints, int32_t tensor, int32_t part) {
    dp_plan *plan = adjoints->plan;
    const dp_ir_tensor primal = plan->tensors[tensor];
    bool direct = primal.parameter >= 0 && dp_has_layout(&primal, DP_ROW_MAJOR);
    const dp_operand sums =
        direct ? dp_claim_parameter_gradient(plan, primal.parameter)
               : (dp_operand){.access = DP_WRITES,
                              .tensor = dp_add_row_major_part(plan, tensor, DP_F32)};
    const dp_ir_tensor *terms = &plan->tensors[part];
    if (!dp_is_dense(terms, DP_ROW_MAJOR)) {
        part = copied_to(adjoints, part, dp_add_row_major_part(plan, part, terms->dtype));
    }
    dp_task task = {.kind = DP_TASK_SUM_ROWS, .node = adjoints->node, .stage = primal.stage};
    dp_add_operand(plan, &task, DP_ROLE_INPUT, 0, DP_READS, part);
    dp_add_operand(plan, &task, DP_ROLE_OUTPUT, 0, sums.access, sums.tensor);
    dp_append(plan, task);
    if (!direct) {
        dp_contribute(adjoints, tensor, sums.tensor);
    }
}

/* Whether all its repeats lie one after another in a row-major `whole`. */
static bool repeats_as_rows(const dp_ir_tensor *tensor, const dp_ir_tensor *whole) {
    const dp_shape *shape = &tensor->shape;
    int64_t first = 0;
    while (first < shape->rank - 1 && shape->dims[first] == 1) {
        first++;
    }
    int64_t rank = shape->rank - first;
    return tensor->placement != DP_SPLIT_BY_ROWS && rank > 0 && rank < whole->shape.rank &&
           dp_shapes_equal(dp_make_shape(rank, shape->dims + first),
                           dp_make_shape(rank, whole->shape.dims + whole->shape.rank - rank));
}

void dp_contribute_broadcast(dp_adjoints *adjoints, int32_t tensor, int32_t part) {
    dp_plan *plan = adjoints->plan;
    if (!dp_is_broadcast(plan, tensor, part)) {
        dp_contribute(adjoints, tensor, part);
    } else if (repeats_as_rows(&plan->tensors[tensor], &plan->tensors[part])) {
        dp_contribute_repeats(adjoints, tensor, part);
    } else {
        int32_t sum = dp_add_row_major_part(plan, tensor, DP_F32);
        dp_append(plan, dp_reduction_task(plan, adjoints->node, DP_REDUCE_SUM, part, sum));
        dp_contribute(adjoints, tensor, sum);
    }
}

int32_t dp_gradient_as(dp_adjoints *adjoints, int32_t tensor, dp_dtype dtype) {
    dp_plan *plan = adjoints->plan;
    int32_t sum = adjoints->of[tensor];
    if (sum == 0) {
        sum = dp_add_part(plan, tensor, dtype);
        dp_append(plan, dp_clear_task(plan, adjoints->node, sum));
    } else if (plan->tensors[sum].dtype != dtype ||
               !dp_is_dense(&plan->tensors[sum], dp_layout_of(&plan->tensors[tensor]))) {
        sum = copied_to(adjoints, sum, dp_add_part(plan, tensor, dtype));
    }
    adjoints->of[tensor] = sum;
    return sum;
}

int32_t dp_gradient_of(dp_adjoints *adjoints, int32_t tensor) {
    int32_t sum = adjoints->of[tensor];
    return dp_gradient_as(adjoints, tensor, adjoints->plan->tensors[sum != 0 ? sum : tensor].dtype);
}
