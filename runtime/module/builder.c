#include "runtime/module/builder.h"

#include "runtime/backend/kernels/gate.h"
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/module/initialize.h"
#include "runtime/module/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 255 };

/* As dp_build_begin, for a function that leaves the graph as it is. */
static bool begin_reading(dp_module *module) {
    if (dp_module_enter(module) != DP_OK) {
        return false;
    }
    if (module->error.status != DP_OK && module->layouts == NULL) {
        dp_module_leave(module, DP_OK);
        return false;
    }
    return true;
}

bool dp_build_begin(dp_module *module, const char *function) {
    if (!begin_reading(module)) {
        return false;
    }
    if (module->layouts != NULL) {
        dp_build_end(module, function,
                     DP_FAIL(DP_ERROR_STATE, "the graph cannot change once it has been given to "
                                             "a parallel handle, a pool or a check"));
        return false;
    }
    return true;
}

void dp_build_end(dp_module *module, const char *function, dp_status status) {
    if (module->error.status == DP_OK) {
        dp_error_keep(&module->error, dp_within(function, status));
    }
    dp_module_leave(module, status);
}

static dp_value handle_of(const dp_module *module, int32_t index) {
    return (dp_value){module->serial, (uint32_t)index + 1};
}

static int32_t index_of(dp_value value) {
    return (int32_t)value.id - 1;
}

dp_status dp_build_look_up(const dp_module *module, dp_value value, const dp_graph_value **entry) {
    DP_REQUIRE(value.id != 0, "no value was given where one is needed");
    DP_REQUIRE(value.module == module->serial && value.id <= (uint32_t)module->value_count,
               "a value belongs to another module");
    *entry = &module->values[index_of(value)];
    return DP_OK;
}

dp_status dp_check_lengths_given(const dp_module *module, dp_shape shape) {
    DP_REQUIRE((dp_shape_lengths(shape) & ~module->given_lengths) == 0,
               "the shape %s has a length that no input of this module has given yet",
               dp_shape_label(shape).text);
    return DP_OK;
}

static dp_status add_value(dp_module *module, const dp_graph_value *value) {
    DP_TRY(dp_check_lengths_given(module, value->shape));
    DP_GROW(module->values, module->value_count);
    module->values[module->value_count++] = *value;
    return DP_OK;
}

static dp_status check_name(const char *name) {
    DP_REQUIRE_POINTER(name);
    DP_REQUIRE(name[0] != '\0', "`name` is empty");
    DP_REQUIRE(strlen(name) <= LONGEST_NAME, "the name \"%.40s...\" is longer than %d bytes", name,
               LONGEST_NAME);
    return DP_OK;
}

static dp_shape rows_of(dp_shape row) {
    dp_shape shape = {row.rank + 1, {DP_BATCH}};
    memcpy(&shape.dims[1], row.dims, (size_t)row.rank * sizeof row.dims[0]);
    return shape;
}

static dp_status add_length(dp_module *module, int64_t longest, int64_t *size) {
    DP_REQUIRE(longest >= 1 && longest <= DP_LONGEST,
               "`longest` is %" PRId64 ", but must be 1 to %" PRId64, longest, DP_LONGEST);
    DP_REQUIRE(module->length_count < DP_MAX_LENGTHS, "a module has at most %d variable lengths",
               DP_MAX_LENGTHS);
    module->longest.of[module->length_count] = (int32_t)longest;
    *size = dp_length_size(module->length_count++);
    return DP_OK;
}

static void note_given_lengths(dp_module *module, dp_shape shape) {
    for (int64_t i = 0; i < shape.rank; i++) {
        int32_t index = dp_sole_length(shape.dims[i]);
        module->given_lengths |= index >= 0 && index < module->length_count ? 1U << index : 0;
    }
}

static dp_status add_input(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape,
                           const dp_input_options *options, dp_value *value) {
    dp_input_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(check_name(name));
    DP_TRY(dp_within(name, dp_check_dtype(dtype)));
    DP_TRY(dp_within(name, dp_check_value_shape(shape)));
    DP_REQUIRE(!settings.gradient || dp_dtype_is_float(dtype),
               "input \"%s\" holds integers, so it has no gradient", name);
    for (int32_t i = 0; i < module->input_count; i++) {
        DP_REQUIRE(strcmp(module->inputs[i].name, name) != 0, "there is already an input \"%s\"",
                   name);
    }
    bool holds_floats = dp_dtype_is_float(dtype) || dtype == DP_U8;
    dp_graph_value entry = {holds_floats ? DP_F32 : DP_I64, shape, DP_SOURCE_INPUT,
                            module->input_count};
    if (!settings.shared) {
        DP_REQUIRE(shape.rank < DP_MAX_RANK, "a row of \"%s\" may have rank %d at most", name,
                   DP_MAX_RANK - 1);
        entry.shape = rows_of(shape);
    }
    note_given_lengths(module, shape);
    DP_TRY(add_value(module, &entry));
    DP_GROW(module->inputs, module->input_count);
    dp_graph_input *input = &module->inputs[module->input_count];
    *input = (dp_graph_input){NULL, module->value_count - 1, dtype, settings.gradient != 0};
    DP_TRY(dp_copy_text(name, &input->name));
    module->input_count++;
    *value = handle_of(module, input->value);
    return DP_OK;
}

static dp_status add_target(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape,
                            dp_value *value) {
    DP_TRY(check_name(name));
    DP_TRY(dp_within(name, dp_check_dtype(dtype)));
    DP_TRY(dp_within(name, dp_check_value_shape(shape)));
    DP_REQUIRE(shape.rank < DP_MAX_RANK, "a row of \"%s\" may have rank %d at most", name,
               DP_MAX_RANK - 1);
    DP_REQUIRE(module->target_count < DP_MAX_TARGETS, "a module has at most %d targets",
               DP_MAX_TARGETS);
    for (int32_t i = 0; i < module->target_count; i++) {
        DP_REQUIRE(strcmp(module->targets[i].name, name) != 0, "there is already a target \"%s\"",
                   name);
    }
    const dp_graph_value entry = {dp_dtype_is_float(dtype) ? DP_F32 : DP_I64, rows_of(shape),
                                  DP_SOURCE_TARGET, module->target_count};
    DP_TRY(add_value(module, &entry));
    dp_graph_input *target = &module->targets[module->target_count];
    *target = (dp_graph_input){.value = module->value_count - 1, .dtype = dtype};
    DP_TRY(dp_copy_text(name, &target->name));
    module->target_count++;
    *value = handle_of(module, target->value);
    return DP_OK;
}

int32_t dp_metric_index(const dp_module *module, const char *name) {
    for (int32_t i = 0; i < module->metric_count; i++) {
        if (strcmp(module->metrics[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

dp_status dp_build_metric(dp_module *module, const char *name, dp_value terms, dp_value weights) {
    DP_TRY(check_name(name));
    DP_REQUIRE(dp_metric_index(module, name) < 0, "there is already a metric \"%s\"", name);
    DP_REQUIRE(module->metric_count < DP_MAX_METRICS, "a module has at most %d metrics",
               DP_MAX_METRICS);
    dp_graph_metric *metric = &module->metrics[module->metric_count];
    *metric = (dp_graph_metric){NULL, index_of(terms), index_of(weights)};
    DP_TRY(dp_copy_text(name, &metric->name));
    module->metric_count++;
    return DP_OK;
}

static bool is_for_metrics(const dp_module *module, const dp_graph_value *value) {
    return value->source == DP_SOURCE_TARGET ||
           (value->source == DP_SOURCE_NODE && module->nodes[value->index].is_for_metrics);
}

static dp_status add_output(dp_module *module, const char *name, dp_value value) {
    const dp_graph_value *entry = NULL;
    DP_TRY(check_name(name));
    DP_TRY(dp_within(name, dp_build_look_up(module, value, &entry)));
    DP_REQUIRE(!is_for_metrics(module, entry) && !dp_spans_whole_batch(entry->shape),
               "output \"%s\" depends on a target or on the rest of the batch, which dp_forward "
               "and pools do not have; dp_metric can take it",
               name);
    DP_REQUIRE(dp_shape_has_rows(entry->shape),
               "output \"%s\" has no rows to gather: its shape is %s", name,
               dp_shape_label(entry->shape).text);
    for (int32_t i = 0; i < module->output_count; i++) {
        DP_REQUIRE(strcmp(module->outputs[i].name, name) != 0, "there is already an output \"%s\"",
                   name);
    }
    DP_GROW(module->outputs, module->output_count);
    dp_graph_output *output = &module->outputs[module->output_count];
    output->value = index_of(value);
    DP_TRY(dp_copy_text(name, &output->name));
    module->output_count++;
    return DP_OK;
}

static dp_status check_parameter(dp_shape shape, const dp_parameter_options *settings) {
    DP_TRY(dp_check_shape(shape, 1));
    DP_REQUIRE(settings->initializer >= DP_INITIALIZER_CONSTANT &&
                   settings->initializer <= DP_INITIALIZER_NORMAL,
               "`initializer` is %d, which is no dp_initializer", settings->initializer);
    DP_REQUIRE(settings->kind >= DP_PARAMETER_WEIGHT && settings->kind <= DP_PARAMETER_COUNTER,
               "`kind` is %d, which is no dp_parameter_kind", settings->kind);
    DP_REQUIRE(isfinite(settings->scale), "`scale` is not finite");
    return DP_OK;
}

dp_status dp_build_parameter(dp_module *module, const char *name, const char *suffix,
                             dp_shape shape, const dp_parameter_options *options, dp_value *value) {
    dp_parameter_options settings;
    DP_TRY(DP_READ_OPTIONS(options, settings));
    DP_TRY(check_name(name));
    char full_name[2 * LONGEST_NAME];
    (void)snprintf(full_name, sizeof full_name, "%s%s", name, suffix);
    DP_TRY(dp_within(full_name, check_parameter(shape, &settings)));
    DP_REQUIRE(dp_parameter_index(module, full_name) < 0,
               "there is already a parameter \"%s\"; to share it, use dp_find_parameter",
               full_name);

    DP_TRY(add_value(
        module, &(dp_graph_value){DP_F32, shape, DP_SOURCE_PARAMETER, module->parameter_count}));
    DP_TRY(dp_reserve_name(module));
    DP_GROW(module->parameters, module->parameter_count);
    dp_graph_parameter *parameter = &module->parameters[module->parameter_count];
    *parameter = (dp_graph_parameter){.value = module->value_count - 1,
                                      .kind = (dp_parameter_kind)settings.kind,
                                      .count = dp_shape_elements(shape),
                                      .version = module->version,
                                      .first_node = -1};
    DP_NEW(parameter->values, parameter->count);
    if (dp_copy_text(full_name, &parameter->name) != DP_OK) {
        free(parameter->values);
        return DP_ERROR_OUT_OF_MEMORY;
    }
    dp_add_name(module, module->parameter_count++);
    dp_initialize(parameter, &settings, module->seed);
    *value = handle_of(module, parameter->value);
    return DP_OK;
}

static dp_status place_parameter(dp_module *module, dp_graph_parameter *parameter) {
    if (parameter->first_node < 0) {
        parameter->first_node = module->node_count;
        parameter->stage = module->current_stage;
    }
    DP_REQUIRE(parameter->stage == module->current_stage || parameter->kind == DP_PARAMETER_WEIGHT,
               "\"%s\" is used in stages %d and %d, but a buffer cannot be tied across stages",
               parameter->name, parameter->stage, module->current_stage);
    return DP_OK;
}

static dp_status connect_inputs(dp_module *module, const dp_layer_call *call, dp_node *node,
                                const dp_graph_value **entries) {
    DP_REQUIRE((call->input_count >= 1 || node->operation.describe == NULL) &&
                   call->input_count <= DP_MAX_OP_INPUTS,
               "an operation takes 1 to %d inputs, not %d", DP_MAX_OP_INPUTS, call->input_count);
    DP_REQUIRE(call->inputs != NULL || call->input_count == 0, "`inputs` is NULL");
    node->input_count = call->input_count;
    node->is_for_metrics = node->traits->is_for_metrics;
    for (int32_t i = 0; i < call->input_count; i++) {
        DP_TRY(dp_build_look_up(module, call->inputs[i], &entries[i]));
        node->inputs[i] = index_of(call->inputs[i]);
        node->is_for_metrics |= is_for_metrics(module, entries[i]);
        if (entries[i]->source == DP_SOURCE_PARAMETER) {
            DP_TRY(place_parameter(module, &module->parameters[entries[i]->index]));
        }
    }
    return DP_OK;
}

dp_status dp_build_described_node(dp_module *module, const dp_layer_call *call,
                                  const dp_graph_value *result, dp_value *output) {
    const dp_operation_options *options = &call->options;
    const dp_graph_value *entries[DP_MAX_OP_INPUTS];
    DP_GROW(module->nodes, module->node_count);
    dp_node *node = &module->nodes[module->node_count];
    *node = (dp_node){0};
    DP_TRY(dp_node_define(node, call->operation, call->traits, options->name));
    DP_TRY(dp_within(node->name, connect_inputs(module, call, node, entries)));
    node->user = options->user;
    node->stage = module->current_stage;
    node->recomputed_block = module->is_in_recomputed_block ? module->recomputed_block_count : 0;
    node->first_output = module->value_count;
    if (options->settings != NULL) {
        DP_TRY(dp_copy_bytes(options->settings, options->settings_bytes, &node->settings));
        node->settings_bytes = options->settings_bytes;
    }
    int32_t node_index = module->node_count++;
    module->stage_count = (int32_t)dp_max(module->stage_count, node->stage + 1);

    dp_graph_value outputs[DP_MAX_OP_OUTPUTS];
    if (result != NULL) {
        outputs[0] = (dp_graph_value){result->dtype, result->shape, DP_SOURCE_NODE, node_index};
        node->output_count = 1;
    } else {
        DP_TRY(dp_node_describe(node, node_index, entries, outputs));
    }
    for (int32_t i = 0; i < node->output_count; i++) {
        DP_TRY(add_value(module, &outputs[i]));
    }
    *output = handle_of(module, node->first_output);
    return DP_OK;
}

dp_status dp_build_node(dp_module *module, const dp_layer_call *call, dp_value *first_output) {
    return dp_build_described_node(module, call, NULL, first_output);
}

dp_value dp_build_layer(dp_module *module, const char *function, const dp_layer_call *call) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, function)) {
        dp_build_end(module, function, dp_build_node(module, call, &result));
    }
    return result;
}

dp_status dp_build_again(dp_module *module, const dp_node *node, dp_value x, dp_value *result) {
    dp_node copy = *node; /* adding a node may move the others */
    copy.operation.name = copy.name;
    dp_value inputs[DP_MAX_OP_INPUTS] = {x};
    for (int32_t i = 1; i < copy.input_count; i++) {
        inputs[i] = handle_of(module, copy.inputs[i]);
    }
    const dp_layer_call call = {&copy.operation,
                                copy.traits,
                                inputs,
                                copy.input_count,
                                {.settings = copy.settings, .settings_bytes = copy.settings_bytes}};
    return dp_build_node(module, &call, result);
}

int64_t dp_variable_length(dp_module *module, int64_t longest) {
    int64_t size = 0;
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_length(module, longest, &size));
    }
    return size;
}

dp_value dp_input_with(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape,
                       const dp_input_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, "dp_input")) {
        dp_build_end(module, "dp_input", add_input(module, name, dtype, shape, options, &result));
    }
    return result;
}

dp_value dp_input(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape) {
    return dp_input_with(module, name, dtype, shape, NULL);
}

dp_value dp_target(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_target(module, name, dtype, shape, &result));
    }
    return result;
}

void dp_output(dp_module *module, const char *name, dp_value value) {
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_output(module, name, value));
    }
}

dp_value dp_parameter(dp_module *module, const char *name, dp_shape shape,
                      const dp_parameter_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__,
                     dp_build_parameter(module, name, "", shape, options, &result));
    }
    return result;
}

static dp_status find_parameter(const dp_module *module, const char *name, dp_value *value) {
    DP_REQUIRE_POINTER(name);
    int32_t index = dp_parameter_index(module, name);
    DP_REQUIRE(index >= 0, "the module has no parameter \"%.200s\"", name);
    *value = handle_of(module, module->parameters[index].value);
    return DP_OK;
}

dp_value dp_find_parameter(dp_module *module, const char *name) {
    dp_value result = dp_no_value();
    if (begin_reading(module)) {
        dp_build_end(module, __func__, find_parameter(module, name, &result));
    }
    return result;
}

static dp_status set_stage(dp_module *module, int32_t stage) {
    DP_REQUIRE(stage >= 0 && stage < DP_MAX_STAGES, "stage %d is not between 0 and %d", stage,
               DP_MAX_STAGES - 1);
    module->current_stage = stage;
    return DP_OK;
}

void dp_set_stage(dp_module *module, int32_t stage) {
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, set_stage(module, stage));
    }
}

dp_shape dp_value_shape(dp_module *module, dp_value value) {
    dp_shape shape = dp_no_shape();
    const dp_graph_value *entry = NULL;
    if (dp_module_enter(module) == DP_OK) {
        if (value.id != 0 && dp_build_look_up(module, value, &entry) == DP_OK) {
            shape = entry->shape;
        }
        dp_module_leave(module, DP_OK);
    }
    return shape;
}

static dp_status apply(dp_module *module, dp_layer_call call, const dp_operation_options *options,
                       dp_value *result) {
    DP_TRY(DP_READ_OPTIONS(options, call.options));
    return dp_build_node(module, &call, result);
}

dp_value dp_use_operation(dp_module *module, const dp_operation *operation, const dp_value *inputs,
                          int32_t input_count, const dp_operation_options *options) {
    dp_value result = dp_no_value();
    const dp_layer_call call = {
        .operation = operation, .inputs = inputs, .input_count = input_count};
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, apply(module, call, options, &result));
    }
    return result;
}

static dp_status nth_output(const dp_module *module, dp_value first, int32_t index,
                            dp_value *value) {
    const dp_graph_value *entry = NULL;
    DP_TRY(dp_build_look_up(module, first, &entry));
    DP_REQUIRE(entry->source == DP_SOURCE_NODE, "the value is not an operation's output");
    const dp_node *node = &module->nodes[entry->index];
    DP_REQUIRE(index >= 0 && index < node->output_count,
               "\"%s\" has %d outputs, so none at index %d", node->name, node->output_count, index);
    *value = handle_of(module, node->first_output + index);
    return DP_OK;
}

dp_value dp_nth_output(dp_module *module, dp_value first, int32_t index) {
    dp_value result = dp_no_value();
    if (begin_reading(module)) {
        dp_build_end(module, __func__, nth_output(module, first, index, &result));
    }
    return result;
}
