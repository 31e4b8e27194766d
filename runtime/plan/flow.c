#include "runtime/plan/flow.h"

#include "runtime/base/memory.h"

/* How a consumer wants a value. */
typedef struct form {
    int32_t stage;
    dp_dtype dtype;
    dp_dtype gradient_type;
} form;

static const dp_graph_value *value_at(const dp_flow *flow, int32_t value) {
    return dp_value_in(flow->request->module, flow->request->loss, value);
}

static dp_status add_tensor(dp_flow *flow, const dp_graph_value *value, form wanted,
                            int32_t producer, bool needs_gradient) {
    dp_shape shape = dp_shape_with_rows(value->shape, flow->request->shard.rows);
    DP_TRY(dp_check_shape(shape, 0));
    DP_GROW(flow->tensors, flow->tensor_count);
    bool is_parameter = producer < 0 && value->source == DP_SOURCE_PARAMETER;
    flow->tensors[flow->tensor_count++] =
        (dp_flow_tensor){.value = value,
                         .dtype = wanted.dtype,
                         .gradient_type = wanted.gradient_type,
                         .count = dp_shape_elements(shape),
                         .stage = wanted.stage,
                         .parameter = is_parameter ? value->index : -1,
                         .producer = producer,
                         .first_consumer = -1,
                         .needs_gradient = needs_gradient && value->dtype == DP_F32};
    return DP_OK;
}

static dp_status add_task(dp_flow *flow, const dp_task *task) {
    DP_GROW(flow->tasks, flow->task_count);
    for (int32_t i = 0; i < task->input_count; i++) {
        dp_flow_tensor *input = dp_task_input(flow, task, i);
        input->first_consumer = input->uses++ == 0 ? flow->task_count : input->first_consumer;
    }
    flow->tasks[flow->task_count] = *task;
    flow->tasks[flow->task_count++].first_output = flow->tensor_count;
    return DP_OK;
}

static bool leaf_needs_gradient(const dp_flow *flow, const dp_graph_value *value) {
    const dp_plan_request *request = flow->request;
    if (!request->options.with_backward) {
        return false;
    }
    if (value->source == DP_SOURCE_PARAMETER) {
        return dp_parameter_trains(&request->module->parameters[value->index]);
    }
    return request->options.purpose == DP_PLAN_FORWARD &&
           request->module->inputs[value->index].gradient;
}

/* An input arrives on the stage of its first consumer and, if that is its only one, in its type. */
static dp_status add_leaf(dp_flow *flow, int32_t id, form wanted) {
    const dp_graph_value *value = value_at(flow, id);
    bool needs_gradient = leaf_needs_gradient(flow, value);
    bool converted =
        value->source == DP_SOURCE_INPUT && flow->value_uses[id] == 1 && !needs_gradient;
    flow->tensor_of[id] = flow->tensor_count;
    return add_tensor(flow, value,
                      converted ? wanted : (form){wanted.stage, value->dtype, value->dtype}, -1,
                      needs_gradient);
}

/* Replaces `*tensor` with its cast or moved form, which consumers share. */
static dp_status derive(dp_flow *flow, dp_task_kind kind, form wanted, int32_t *tensor) {
    for (const dp_task *task = flow->tasks; task < flow->tasks + flow->task_count; task++) {
        const dp_flow_tensor *made = dp_task_output(flow, task, 0);
        if (task->kind == kind && task->inputs[0] == *tensor && made->stage == wanted.stage &&
            made->dtype == wanted.dtype && made->gradient_type == wanted.gradient_type) {
            *tensor = task->first_output;
            return DP_OK;
        }
    }
    const dp_flow_tensor source = flow->tensors[*tensor];
    DP_TRY(add_task(flow, &(dp_task){.kind = kind,
                                     .stage = wanted.stage,
                                     .input_count = 1,
                                     .inputs = {*tensor},
                                     .output_count = 1}));
    *tensor = flow->tensor_count;
    return add_tensor(flow, source.value, wanted, flow->task_count - 1, source.needs_gradient);
}

static form form_wanted(const dp_flow *flow, const dp_node *node, int32_t input) {
    dp_dtype dtype = value_at(flow, node->inputs[input])->dtype;
    if (dtype != DP_F32 || !flow->request->bf16 || !dp_has_bit(node->traits->bf16_inputs, input)) {
        return (form){node->stage, dtype, dtype};
    }
    return (form){node->stage, DP_BF16,
                  dp_has_bit(node->traits->fp32_gradients, input) ? DP_F32 : DP_BF16};
}

static dp_status connect_input(dp_flow *flow, dp_task *task, int32_t input) {
    int32_t value = task->node->inputs[input];
    form wanted = form_wanted(flow, task->node, input);
    if (flow->tensor_of[value] < 0) {
        DP_TRY(add_leaf(flow, value, wanted));
    }
    int32_t *tensor = &task->inputs[input];
    *tensor = flow->tensor_of[value];
    const dp_flow_tensor source = flow->tensors[*tensor];
    if (source.stage != wanted.stage) {
        DP_TRY(derive(flow, DP_TASK_MOVE, (form){wanted.stage, source.dtype, source.gradient_type},
                      tensor));
    }
    if (task->aliases ||
        (source.dtype == wanted.dtype && source.gradient_type == wanted.gradient_type)) {
        return DP_OK;
    }
    /* Only an optimizer keeps the bf16 copy current, so buffers are cast like any other value. */
    if (source.parameter >= 0 && wanted.gradient_type == DP_F32 &&
        flow->request->module->parameters[source.parameter].kind == DP_PARAMETER_WEIGHT) {
        task->bf16_inputs |= 1U << input;
        return DP_OK;
    }
    return derive(flow, DP_TASK_CAST, wanted, tensor);
}

static dp_status add_node(dp_flow *flow, const dp_node *node, int32_t index) {
    const dp_plan_request *request = flow->request;
    const dp_traits *traits = node->traits;
    bool is_view = traits->is_view || (traits->is_view_in_eval && !request->options.training);
    dp_task task = {.kind = DP_TASK_NODE,
                    .node = node,
                    .node_index = index,
                    .stage = node->stage,
                    .input_count = node->input_count,
                    .output_count = node->output_count,
                    .is_loss = index == request->module->node_count,
                    .aliases = is_view,
                    .passes_gradient = is_view};
    bool needs_gradient = false;
    for (int32_t i = 0; i < node->input_count; i++) {
        DP_TRY(connect_input(flow, &task, i));
        needs_gradient |= dp_task_input(flow, &task, i)->needs_gradient;
    }
    needs_gradient &= is_view || node->operation.backward != NULL;
    DP_TRY(add_task(flow, &task));
    bool rounds = request->bf16 && traits->bf16_inputs != 0 && !task.is_loss;
    for (int32_t id = node->first_output; id < node->first_output + node->output_count; id++) {
        const dp_graph_value *value = value_at(flow, id);
        dp_dtype dtype = rounds && value->dtype == DP_F32 ? DP_BF16 : value->dtype;
        dtype = is_view ? dp_task_input(flow, &task, 0)->dtype : dtype;
        flow->tensor_of[id] = flow->tensor_count;
        DP_TRY(add_tensor(flow, value, (form){node->stage, dtype, dtype}, flow->task_count - 1,
                          needs_gradient));
    }
    return DP_OK;
}

static bool is_needed(const dp_flow *flow, const dp_node *node) {
    bool needed = false;
    for (int32_t i = 0; i < node->output_count; i++) {
        needed |= flow->value_uses[node->first_output + i] > 0;
    }
    return needed;
}

static void count_inputs(dp_flow *flow, const dp_node *node) {
    for (int32_t i = 0; i < node->input_count; i++) {
        flow->value_uses[node->inputs[i]]++;
    }
}

static void count_uses(dp_flow *flow) {
    const dp_plan_request *request = flow->request;
    const dp_module *module = request->module;
    if (request->loss != NULL) {
        count_inputs(flow, &request->loss->node);
    }
    for (int32_t i = 0; request->options.purpose == DP_PLAN_FORWARD && i < module->output_count;
         i++) {
        flow->value_uses[module->outputs[i].value]++;
    }
    for (int32_t i = module->node_count - 1; i >= 0; i--) {
        if (is_needed(flow, &module->nodes[i])) {
            count_inputs(flow, &module->nodes[i]);
        }
    }
}

/* Makes sure that each output has a tensor, and each input whose gradient may be asked for. */
static dp_status add_ends(dp_flow *flow) {
    const dp_module *module = flow->request->module;
    for (int32_t i = 0; i < module->input_count; i++) {
        int32_t id = module->inputs[i].value;
        dp_dtype dtype = module->values[id].dtype;
        if (flow->tensor_of[id] < 0 && (flow->value_uses[id] > 0 || module->inputs[i].gradient)) {
            DP_TRY(add_leaf(flow, id, (form){0, dtype, dtype}));
        }
    }
    for (int32_t i = 0; i < module->output_count; i++) {
        dp_flow_tensor *output = dp_flow_find(flow, module->outputs[i].value);
        output->uses++;
        output->has_gradient = output->needs_gradient;
    }
    return DP_OK;
}

/* A ReLU's forward goes into the layer before it, and its backward into the layer after it. */
static void fuse_relu(dp_flow *flow, dp_task *relu) {
    const dp_flow_tensor *input = dp_task_input(flow, relu, 0);
    const dp_flow_tensor *output = dp_task_output(flow, relu, 0);
    if (input->uses == 1 && input->producer >= 0) {
        dp_task *before = &flow->tasks[input->producer];
        if (before->kind == DP_TASK_NODE && before->node->traits->fuses_relu) {
            before->relu = true;
            relu->aliases = true;
            relu->passes_gradient = before->node->traits->unfuses_relu;
        }
    }
    if (!relu->passes_gradient && output->uses == 1 && output->first_consumer >= 0) {
        dp_task *after = &flow->tasks[output->first_consumer];
        if (after->kind == DP_TASK_NODE && after->node->traits->masks_input &&
            after->inputs[0] == relu->first_output) {
            after->mask_input = true;
            relu->passes_gradient = true;
        }
    }
}

static void trace_gradients(dp_flow *flow, dp_task *task) {
    task->runs_backward = task->is_loss;
    for (int32_t i = 0; i < task->output_count; i++) {
        task->runs_backward |= dp_task_output(flow, task, i)->has_gradient;
    }
    for (int32_t i = 0; task->runs_backward && i < task->input_count; i++) {
        dp_flow_tensor *input = dp_task_input(flow, task, i);
        input->has_gradient = input->needs_gradient;
    }
}

dp_status dp_flow_build(const dp_plan_request *request, dp_flow *flow) {
    const dp_module *module = request->module;
    int32_t value_count =
        module->value_count + (request->loss != NULL ? request->loss->value_count : 0);
    *flow = (dp_flow){.request = request};
    DP_NEW(flow->tensor_of, value_count);
    DP_NEW(flow->value_uses, value_count);
    for (int32_t i = 0; i < value_count; i++) {
        flow->tensor_of[i] = -1;
    }
    count_uses(flow);
    for (int32_t i = 0; i < module->node_count; i++) {
        if (is_needed(flow, &module->nodes[i])) {
            DP_TRY(dp_within(module->nodes[i].name, add_node(flow, &module->nodes[i], i)));
        }
    }
    if (request->loss != NULL) {
        DP_TRY(add_node(flow, &request->loss->node, module->node_count));
    } else if (request->options.purpose == DP_PLAN_FORWARD) {
        DP_TRY(add_ends(flow));
    }
    for (int32_t i = flow->task_count - 1; i >= 0; i--) {
        dp_task *task = &flow->tasks[i];
        if (task->kind == DP_TASK_NODE && task->node->traits->is_relu) {
            fuse_relu(flow, task);
        }
        trace_gradients(flow, task);
    }
    return DP_OK;
}

void dp_flow_release(dp_flow *flow) {
    free(flow->tensors);
    free(flow->tasks);
    free(flow->tensor_of);
    free(flow->value_uses);
}
