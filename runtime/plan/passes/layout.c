/* A layout spreads forward from the operation that wants it, through those that take either, and is
 * converted only where a consumer cannot take it. The caller's tensors are row-major. A view with
 * gaps is copied likewise: formulas and reductions take any strides, and calls do not. */
#include "runtime/plan/passes/passes.h"
#include "runtime/plan/views.h"

static void require(dp_plan *plan, const dp_task *task, int32_t input, dp_layout layout) {
    dp_form form = dp_form_of(&plan->tensors[dp_task_input(plan, task, input)]);
    form.layout = layout;
    dp_convert_input(plan, task, input, form);
}

/* Channels last if one of these inputs is, and has as many dimensions as the output. */
static dp_layout layout_among(const dp_plan *plan, const dp_task *task, uint32_t inputs) {
    int64_t rank = plan->tensors[dp_task_output(plan, task, 0)].shape.rank;
    for (int32_t i = 0; i < DP_MAX_OP_INPUTS; i++) {
        const dp_ir_tensor *input = &plan->tensors[dp_task_input(plan, task, i)];
        if (dp_has_bit(inputs, i) && input->shape.rank == rank &&
            dp_layout_of(input) == DP_CHANNELS_LAST) {
            return DP_CHANNELS_LAST;
        }
    }
    return DP_ROW_MAJOR;
}

static void lay_out_call(dp_plan *plan, const dp_task *task) {
    const dp_node *node = dp_task_node(plan, task);
    const dp_traits *traits = node->traits;
    dp_layout layout = traits->channels_last_inputs != 0
                           ? DP_CHANNELS_LAST
                           : layout_among(plan, task, traits->either_layout_inputs);
    for (int32_t i = 0; i < node->input_count; i++) {
        bool follows = dp_has_bit(traits->channels_last_inputs | traits->either_layout_inputs, i);
        require(plan, task, i, follows ? layout : DP_ROW_MAJOR);
    }
    for (int32_t i = 0; i < node->output_count; i++) {
        dp_set_layout(&plan->tensors[dp_task_output(plan, task, i)], layout);
    }
}

static void lay_out_view(dp_plan *plan, const dp_task *task) {
    const dp_node *node = dp_task_node(plan, task);
    int32_t view = dp_task_output(plan, task, 0);
    if (node->traits->is_strided) {
        dp_map_view(plan, view, dp_task_input(plan, task, 0), node->settings);
    } else if (!dp_reshape_view(plan, view, dp_task_input(plan, task, 0))) {
        require(plan, task, 0, DP_ROW_MAJOR);
        dp_make_view(plan, view, dp_task_input(plan, task, 0));
    }
}

/* Dropout's mask must not depend on the layout. */
static void tell_dropout(dp_plan *plan, const dp_task *task) {
    const dp_ir_tensor *output = &plan->tensors[dp_task_output(plan, task, 0)];
    if (task->kind == DP_TASK_ELEMENTWISE && dp_layout_of(output) == DP_CHANNELS_LAST) {
        dp_dropout_mask *mask = &plan->formulas[task->formula].instructions[0].dropout;
        mask->channels = output->shape.dims[1];
        mask->pixels = output->strides[0] / mask->channels;
    }
}

static void choose_layouts(dp_plan *plan, dp_task task, void *context) {
    (void)context;
    int32_t output = dp_task_output(plan, &task, 0);
    if (task.kind == DP_TASK_CALL) {
        lay_out_call(plan, &task);
    } else if (task.kind == DP_TASK_MOVE) {
        dp_layout layout = layout_among(plan, &task, UINT32_MAX);
        require(plan, &task, 0, layout);
        dp_set_layout(&plan->tensors[output], layout);
    } else if (task.kind == DP_TASK_ELEMENTWISE) {
        dp_set_layout(&plan->tensors[output], layout_among(plan, &task, UINT32_MAX));
        tell_dropout(plan, &task);
    } else if (task.kind == DP_TASK_VIEW) {
        lay_out_view(plan, &task);
    } else if (task.kind == DP_TASK_EXIT) {
        for (int32_t i = 0; i < task.operand_count; i++) {
            require(plan, &task, i, DP_ROW_MAJOR);
        }
    }
    dp_append(plan, task);
}

dp_status dp_pass_layout(dp_plan *plan) {
    return dp_rewrite(plan, choose_layouts, NULL);
}
