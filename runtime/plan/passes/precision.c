#include "runtime/plan/passes/passes.h"

/* Only an optimizer keeps the bf16 copy current, so buffers are converted like any other value. */
static bool has_bf16_copy(const dp_plan *plan, const dp_ir_tensor *tensor) {
    return tensor->parameter >= 0 &&
           plan->request.module->parameters[tensor->parameter].kind == DP_PARAMETER_WEIGHT;
}

static int32_t bf16_copy_of(dp_plan *plan, int32_t parameter) {
    if (plan->parameters[parameter].bf16_weights == 0) {
        plan->parameters[parameter].bf16_weights =
            dp_add_parameter_tensor(plan, parameter, DP_SPACE_BF16_WEIGHTS);
    }
    return plan->parameters[parameter].bf16_weights;
}

static void convert_input(dp_plan *plan, const dp_task *task, int32_t input) {
    const dp_traits *traits = dp_task_node(plan, task)->traits;
    const dp_ir_tensor *tensor = &plan->tensors[dp_task_input(plan, task, input)];
    if (!dp_dtype_is_float(tensor->dtype) || dp_has_bit(traits->either_type_inputs, input)) {
        return;
    }
    dp_form form = dp_form_of(tensor);
    form.dtype = dp_has_bit(traits->bf16_inputs, input) ? DP_BF16 : DP_F32;
    if (form.dtype == DP_BF16 && dp_has_bit(traits->fp32_gradients, input) &&
        has_bf16_copy(plan, tensor)) {
        int32_t copy = bf16_copy_of(plan, tensor->parameter);
        dp_find_operand(plan, task, DP_ROLE_INPUT, input)->tensor = copy;
    } else {
        dp_convert_input(plan, task, input, form);
    }
}

static void round_outputs(dp_plan *plan, const dp_task *task) {
    for (int32_t i = 0; i < dp_task_node(plan, task)->output_count; i++) {
        dp_ir_tensor *output = &plan->tensors[dp_task_output(plan, task, i)];
        output->dtype = output->dtype == DP_F32 ? DP_BF16 : output->dtype;
    }
}

static bool keeps_fp32(const dp_plan *plan, const dp_task *task) {
    bool keeps = dp_task_node(plan, task)->traits->keeps_fp32;
    for (int32_t i = 0; task->kind != DP_TASK_CALL && i < DP_MAX_SOURCES; i++) {
        keeps |= plan->tensors[dp_task_input(plan, task, i)].keeps_fp32 &&
                 !dp_has_bit(task->constant_inputs, i);
    }
    return keeps;
}

static void choose_types(dp_plan *plan, dp_task task, void *context) {
    (void)context;
    dp_ir_tensor *output = &plan->tensors[dp_task_output(plan, &task, 0)];
    const dp_ir_tensor *input = &plan->tensors[dp_task_input(plan, &task, 0)];
    if (task.kind == DP_TASK_VIEW || task.kind == DP_TASK_MOVE) {
        output->dtype = input->dtype;
        output->keeps_fp32 = input->keeps_fp32;
    } else if (task.kind == DP_TASK_REDUCE) {
        output->keeps_fp32 = true;
    } else if (task.kind == DP_TASK_ELEMENTWISE) {
        output->keeps_fp32 = keeps_fp32(plan, &task);
        /* A scalar constant is not rounded, and has no say in the type of what reads it. */
        if (!output->keeps_fp32 && task.operand_count > 1) {
            round_outputs(plan, &task);
        }
    } else if (task.kind == DP_TASK_CALL) {
        output->keeps_fp32 = keeps_fp32(plan, &task);
        const dp_node *node = dp_task_node(plan, &task);
        for (int32_t i = 0; i < node->input_count; i++) {
            convert_input(plan, &task, i);
        }
        if (node->traits->bf16_inputs != 0 && !dp_task_is_loss(plan, &task)) {
            round_outputs(plan, &task);
        }
    }
    dp_append(plan, task);
}

dp_status dp_pass_precision(dp_plan *plan) {
    return plan->request.bf16 ? dp_rewrite(plan, choose_types, NULL) : DP_OK;
}
