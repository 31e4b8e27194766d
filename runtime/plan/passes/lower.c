#include "runtime/module/stored_order.h"
#include "runtime/plan/metrics.h"
#include "runtime/plan/passes/passes.h"

#include <inttypes.h>

enum { UNPLACED = -1 };

typedef struct lowering {
    dp_plan *plan;
    const dp_module *module;
    bool *needed;       /* for each value */
    int32_t *tensor_of; /* likewise */
} lowering;

static bool takes_metrics(const dp_plan *plan) {
    return plan->request.loss != NULL && plan->request.loss->loss->is_metric;
}

static void mark_needed(const lowering *state) {
    const dp_plan *plan = state->plan;
    const dp_module *module = state->module;
    const dp_plan_options *options = &plan->request.options;
    for (int32_t i = 0;
         plan->request.loss != NULL && i < plan->request.loss->loss->prediction_count; i++) {
        state->needed[plan->request.loss->node.inputs[i]] = true;
    }
    for (int32_t i = 0; options->purpose == DP_PLAN_FORWARD && i < module->output_count; i++) {
        state->needed[module->outputs[i].value] = true;
    }
    for (int32_t i = 0; takes_metrics(plan) && i < module->metric_count; i++) {
        const dp_graph_metric *metric = &module->metrics[i];
        state->needed[metric->terms] = true;
        state->needed[metric->weights >= 0 ? metric->weights : metric->terms] = true;
    }
    for (int32_t n = module->node_count - 1; n >= 0; n--) {
        const dp_node *node = &module->nodes[n];
        for (int32_t i = 0; i < node->output_count; i++) {
            if (state->needed[node->first_output + i]) {
                state->plan->instances[n].node = node;
            }
        }
        for (int32_t i = 0; state->plan->instances[n].node != NULL && i < node->input_count; i++) {
            state->needed[node->inputs[i]] = true;
        }
    }
}

/* With no rows anywhere nothing is computed, but a view's strides need sizes that are not 0. */
static int32_t add_value(dp_plan *plan, const dp_graph_value *value, int32_t stage) {
    const dp_shard *shard = &plan->request.shard;
    if (plan->status == DP_OK) {
        plan->status = dp_check_sizes_at(value->shape, &plan->request.lengths);
    }
    const dp_shape shape = dp_shape_at(value->shape, &plan->request.lengths);
    return dp_add_tensor(plan, value->dtype,
                         dp_shape_with_batch(shape, shard->rows, dp_max(shard->total_rows, 1)),
                         dp_shape_has_rows(value->shape) ? DP_SPLIT_BY_ROWS : DP_REPLICATED, stage);
}

/* An input arrives on the stage of its first consumer. */
static int32_t tensor_for(const lowering *state, int32_t value, int32_t stage) {
    dp_plan *plan = state->plan;
    const dp_graph_value *entry = &state->module->values[value];
    if (entry->source == DP_SOURCE_PARAMETER && state->tensor_of[value] == 0) {
        state->tensor_of[value] = dp_add_parameter_tensor(plan, entry->index, DP_SPACE_WEIGHTS);
        plan->parameters[entry->index].weights = state->tensor_of[value];
    }
    dp_ir_tensor *tensor = &plan->tensors[state->tensor_of[value]];
    tensor->stage = tensor->stage == UNPLACED ? stage : tensor->stage;
    return state->tensor_of[value];
}

static dp_task add_entries(const lowering *state) {
    dp_plan *plan = state->plan;
    const dp_module *module = state->module;
    const dp_plan_options *options = &plan->request.options;
    dp_task enter = {.kind = DP_TASK_ENTER, .node = -1};
    for (int32_t i = 0; i < module->input_count; i++) {
        int32_t value = module->inputs[i].value;
        bool differentiated = options->purpose == DP_PLAN_FORWARD && options->with_backward &&
                              module->inputs[i].gradient;
        if (state->needed[value] || differentiated) {
            state->tensor_of[value] = add_value(plan, &module->values[value], UNPLACED);
            plan->tensors[state->tensor_of[value]].needs_gradient = differentiated;
            dp_add_operand(plan, &enter, DP_ROLE_OUTPUT, i, DP_WRITES, state->tensor_of[value]);
        }
    }
    for (int32_t i = 0; plan->request.loss != NULL && i < plan->request.loss->loss->target_count;
         i++) {
        int32_t target =
            add_value(plan, &plan->request.loss->targets[i], plan->request.loss->node.stage);
        dp_add_operand(plan, &enter, DP_ROLE_OUTPUT, module->input_count + i, DP_WRITES, target);
        if (takes_metrics(plan)) {
            state->tensor_of[module->targets[i].value] = target;
        }
    }
    dp_append(plan, enter);
    return enter;
}

static dp_instruction instruction_of(const dp_plan *plan, int32_t index, int32_t result) {
    const dp_node *node = plan->instances[index].node;
    const dp_ir_tensor *tensor = &plan->tensors[result];
    dp_instruction instruction = node->traits->instruction(node->settings);
    instruction.dropout.node = index;
    if (tensor->placement == DP_SPLIT_BY_ROWS) {
        instruction.dropout.first_element = tensor->strides[0] * plan->request.shard.first_row;
    }
    return instruction;
}

static dp_task task_of(dp_plan *plan, int32_t index, const int32_t *inputs,
                       const int32_t *outputs) {
    const dp_node *node = plan->instances[index].node;
    if (node->traits->instruction != NULL) {
        return dp_instruction_task(plan, index, instruction_of(plan, index, outputs[0]), inputs[0],
                                   inputs[1], outputs[0]);
    }
    if (node->traits->is_reduction) {
        return dp_reduction_task(plan, index, *(const dp_reduction *)node->settings, inputs[0],
                                 outputs[0]);
    }
    dp_task task = {.kind = node->traits->is_view ? DP_TASK_VIEW : DP_TASK_CALL,
                    .node = index,
                    .stage = node->stage};
    for (int32_t i = 0; i < node->input_count; i++) {
        dp_add_operand(plan, &task, DP_ROLE_INPUT, i, DP_READS, inputs[i]);
    }
    for (int32_t i = 0; i < node->output_count; i++) {
        dp_add_operand(plan, &task, DP_ROLE_OUTPUT, i, DP_WRITES, outputs[i]);
    }
    return task;
}

static void add_task(dp_plan *plan, int32_t index, const int32_t *inputs, const int32_t *outputs) {
    const dp_node *node = plan->instances[index].node;
    const dp_plan_request *request = &plan->request;
    plan->commits |=
        node->traits->commit != NULL && request->options.training && request->shard.total_rows > 0;
    plan->may_fault |= node->limit.noun != NULL;
    plan->has_callbacks |= !node->built_in;
    dp_task task = task_of(plan, index, inputs, outputs);
    task.constant_inputs = node->traits->constant_inputs;
    dp_append(plan, task);
}

/* The builder cannot tell whether a slice lies within its source at this plan's lengths. */
static dp_status check_slice(const dp_plan *plan, const dp_view_map *map, int32_t source,
                             int32_t view) {
    const dp_shape whole = plan->tensors[source].shape;
    const dp_shape part = plan->tensors[view].shape;
    int64_t reach[DP_MAX_RANK] = {0};
    for (int64_t i = 0; i < part.rank; i++) {
        reach[map->sources[i]] = (part.dims[i] - 1) * map->steps[i];
    }
    for (int64_t i = plan->tensors[source].placement == DP_SPLIT_BY_ROWS; i < whole.rank; i++) {
        int64_t first = dp_size_at(map->starts[i], &plan->request.lengths);
        DP_REQUIRE(first >= 0 && first + reach[i] < whole.dims[i],
                   "at these lengths it takes places %" PRId64 " to %" PRId64
                   " of dimension %" PRId64 ", which has %" PRId64,
                   first, first + reach[i], i, whole.dims[i]);
    }
    return DP_OK;
}

static dp_status lower_node(const lowering *state, int32_t index) {
    dp_plan *plan = state->plan;
    const dp_node *node = plan->instances[index].node;
    int32_t inputs[DP_MAX_OP_INPUTS] = {0};
    int32_t *outputs = &state->tensor_of[node->first_output];
    for (int32_t i = 0; i < node->input_count; i++) {
        inputs[i] = tensor_for(state, node->inputs[i], node->stage);
    }
    if ((node->traits->is_identity_in_eval && !plan->request.options.training) ||
        dp_is_stored_transposition(state->module, node)) {
        outputs[0] = inputs[0];
        return plan->status;
    }
    if (node->traits->is_constant) {
        const dp_graph_value *value = &state->module->values[node->first_output];
        outputs[0] =
            dp_add_constants(plan, value->dtype, value->shape, node->stage, node->settings);
        return plan->status;
    }
    for (int32_t i = 0; i < node->output_count; i++) {
        outputs[i] = add_value(plan, &state->module->values[node->first_output + i], node->stage);
    }
    const dp_view_map *map = node->settings;
    if (plan->status == DP_OK && node->traits->is_strided && map->kind == DP_VIEW_SLICE) {
        DP_TRY(dp_within(node->name, check_slice(plan, map, inputs[0], outputs[0])));
    }
    add_task(plan, index, inputs, outputs);
    return dp_within(node->name, plan->status);
}

static void lower_loss(const lowering *state, const dp_task *enter) {
    dp_plan *plan = state->plan;
    const dp_bound_loss *bound = plan->request.loss;
    const dp_loss *loss = bound->loss;
    int32_t stage = bound->node.stage;
    int32_t inputs[DP_MAX_OP_INPUTS] = {0};
    int32_t outputs[DP_MAX_OP_OUTPUTS] = {0};
    int32_t count = 0;
    for (; count < loss->prediction_count; count++) {
        inputs[count] = tensor_for(state, bound->node.inputs[count], stage);
    }
    for (int32_t i = 0; !loss->is_metric && i < loss->target_count; i++) {
        inputs[count++] = dp_task_output(plan, enter, state->module->input_count + i);
    }
    if (loss->constants != NULL) {
        inputs[count] =
            dp_add_constants(plan, DP_F32, DP_SHAPE(loss->constant_count), stage, loss->constants);
    }
    for (int32_t i = 0; i < bound->node.output_count; i++) {
        outputs[i] = add_value(plan, &bound->outputs[i], stage);
    }
    plan->instances[state->module->node_count].node = &bound->node;
    for (int32_t i = 0; loss->is_metric && i < state->module->metric_count; i++) {
        const dp_graph_metric *metric = &state->module->metrics[i];
        dp_append_metric(plan, i, state->tensor_of[metric->terms],
                         metric->weights >= 0 ? state->tensor_of[metric->weights] : 0);
    }
    add_task(plan, state->module->node_count, inputs, outputs);
    if (!loss->is_metric && plan->request.options.purpose == DP_PLAN_EVALUATE) {
        dp_append_metric(plan, DP_LOSS_SUMS, outputs[0], outputs[1]);
        if (loss->has_accuracy) {
            dp_append_metric(plan, DP_ACCURACY_SUMS, outputs[2], outputs[3]);
        }
    }
}

static dp_status lower(const lowering *state) {
    dp_plan *plan = state->plan;
    const dp_module *module = state->module;
    mark_needed(state);
    const dp_task enter = add_entries(state);
    DP_TRY(plan->status);
    for (int32_t i = 0; i < module->node_count; i++) {
        if (plan->instances[i].node != NULL) {
            DP_TRY(lower_node(state, i));
        }
    }
    if (plan->request.loss != NULL) {
        lower_loss(state, &enter);
    }
    for (int32_t i = 0; i < module->input_count; i++) {
        tensor_for(state, module->inputs[i].value, 0);
    }
    dp_task exit = {.kind = DP_TASK_EXIT, .node = -1};
    for (int32_t i = 0;
         plan->request.options.purpose == DP_PLAN_FORWARD && i < module->output_count; i++) {
        dp_add_operand(plan, &exit, DP_ROLE_INPUT, i, DP_READS,
                       state->tensor_of[module->outputs[i].value]);
    }
    dp_append(plan, exit);
    return plan->status;
}

dp_status dp_pass_lower(dp_plan *plan) {
    const dp_module *module = plan->request.module;
    size_t values = (size_t)module->value_count;
    const lowering state = {plan, module, dp_allocate(values, sizeof(bool)),
                            dp_allocate(values, sizeof(int32_t))};
    dp_status status =
        state.needed != NULL && state.tensor_of != NULL ? lower(&state) : DP_ERROR_OUT_OF_MEMORY;
    free(state.needed);
    free(state.tensor_of);
    return status;
}
