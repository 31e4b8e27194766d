#include "runtime/parallel/call.h"

#include "runtime/backend/kernels/convert.h"
#include "runtime/module/op.h"

#include <inttypes.h>

dp_status dp_call_open(dp_call *call, const dp_config *config, const dp_agreement *agreement) {
    const dp_module *module = config->module;
    call->config = config;
    call->agreement = agreement;
    int32_t capacity = module->input_count + module->output_count + DP_MAX_OP_INPUTS;
    DP_NEW(call->tensors, capacity);
    DP_NEW(call->views, capacity);
    call->capacity = capacity;
    return DP_OK;
}

void dp_call_close(dp_call *call) {
    for (int32_t i = 0; i < call->capacity; i++) {
        free(call->tensors[i].bounce.data);
    }
    free(call->tensors);
    free(call->views);
}

static bool is_unlisted(const dp_config *config, dp_device device) {
    return dp_is_gpu(device) && dp_find_device(&config->devices, device) < 0;
}

dp_device dp_reached_through(const dp_config *config, const dp_tensor *tensor) {
    bool moves = dp_tensor_is_managed(tensor) && is_unlisted(config, tensor->device);
    return moves ? config->devices.devices[0] : tensor->device;
}

dp_status dp_check_listed(const dp_config *config, const dp_tensor *tensor) {
    DP_TRY(dp_check_tensor(tensor));
    DP_REQUIRE(!is_unlisted(config, dp_reached_through(config, tensor)),
               "it is on %s, which is not in the device list %s",
               dp_device_label(tensor->device).text, dp_device_list_label(&config->devices).text);
    return DP_OK;
}

static dp_status prepare_result(const dp_config *config, dp_tensor **slot, dp_dtype dtype,
                                dp_shape shape, dp_shape declared) {
    dp_tensor *tensor = *slot;
    if (tensor == NULL) {
        return dp_new_tensor(config->output_device, dtype, shape, slot);
    }
    DP_TRY(dp_check_listed(config, tensor));
    DP_REQUIRE(tensor->dtype == dtype, "the tensor's type is %s, but the result's is %s",
               dp_dtype_name(tensor->dtype), dp_dtype_name(dtype));
    bool sizes_vary = tensor->shape.dims[0] != shape.dims[0] || dp_shape_lengths(declared) != 0;
    DP_REQUIRE(dp_tensor_can_hold(tensor, shape, declared),
               "the tensor's shape is %s, but the result's is %s%s",
               dp_shape_label(tensor->shape).text, dp_shape_label(shape).text,
               sizes_vary && !dp_tensor_is_resizable(tensor)
                   ? "; a wrapped or shared tensor cannot change its rows or lengths"
                   : "");
    DP_TRY(dp_tensor_await_readers(tensor));
    return dp_shapes_equal(tensor->shape, shape) ? DP_OK : dp_tensor_resize(tensor, shape);
}

dp_status dp_prepare_result(const dp_config *config, dp_tensor **slot, dp_dtype dtype,
                            dp_shape shape) {
    return prepare_result(config, slot, dtype, shape, shape);
}

void dp_call_begin(dp_call *call) {
    call->entry_count = 0;
    call->exit_count = 0;
    call->batch.rows = 0;
    call->batch.lengths = (dp_lengths){0};
    call->rows_role = NULL;
    call->fingerprint = 0;
}

static dp_call_tensor *append(dp_call *call, const dp_tensor *tensor) {
    dp_call_tensor *next = &call->tensors[call->entry_count + call->exit_count];
    next->tensor = tensor;
    next->made = NULL;
    return next;
}

static const char *accepted_types(dp_dtype input) {
    if (input == DP_U8) {
        return "u8";
    }
    return input == DP_F32 ? "f32 or bf16" : "i32 or i64, or u8";
}

static dp_status check_fit(dp_call *call, const dp_tensor *tensor, const dp_graph_value *value) {
    DP_TRY(dp_check_listed(call->config, tensor));
    DP_REQUIRE(dp_dtype_accepts(value->dtype, tensor->dtype), "its type is %s, but must be %s",
               dp_dtype_name(tensor->dtype), accepted_types(value->dtype));
    dp_lengths *lengths = &call->batch.lengths;
    DP_TRY(dp_read_lengths(value->shape, tensor->shape, &call->config->module->longest, lengths));
    const dp_shape shape = dp_shape_with_rows(value->shape, tensor->shape.dims[0]);
    DP_REQUIRE(dp_shapes_equal(tensor->shape, dp_shape_at(shape, lengths)),
               "its shape is %s, but must be %s", dp_shape_label(tensor->shape).text,
               dp_expected_label(value->shape, lengths).text);
    bool others_may_have_rows = dp_agreement_is_owed(call->agreement);
    DP_REQUIRE(!dp_shape_has_rows(value->shape) || tensor->shape.dims[0] > 0 ||
                   others_may_have_rows,
               "the batch is empty: it has 0 rows");
    return DP_OK;
}

static dp_status about(const char *role, const char *name, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message("%s \"%s\"", role, name);
    }
    return status;
}

dp_status dp_call_take(dp_call *call, const dp_tensor *tensor, const dp_graph_value *value,
                       const char *role, const char *name) {
    DP_TRY(about(role, name, check_fit(call, tensor, value)));
    if (dp_shape_has_rows(value->shape) && call->rows_role == NULL) {
        call->batch.rows = tensor->shape.dims[0];
        call->rows_role = role;
        call->rows_name = name;
    }
    DP_REQUIRE(!dp_shape_has_rows(value->shape) || tensor->shape.dims[0] == call->batch.rows,
               "%s \"%s\" has %" PRId64 " rows, but %s \"%s\" has %" PRId64, call->rows_role,
               call->rows_name, call->batch.rows, role, name, tensor->shape.dims[0]);
    append(call, tensor);
    call->entry_count++;
    return DP_OK;
}

dp_status dp_call_take_inputs(dp_call *call, dp_tensor *const *inputs) {
    const dp_module *module = call->config->module;
    DP_REQUIRE(module->output_count > 0, "the handle has no module, or its module has no output");
    DP_REQUIRE_POINTER(inputs);
    for (int32_t i = 0; i < module->input_count; i++) {
        const dp_graph_input *input = &module->inputs[i];
        const dp_graph_value given = dp_input_as_given(input, module->values);
        DP_TRY(dp_call_take(call, inputs[i], &given, "input", input->name));
    }
    return DP_OK;
}

void dp_call_take_nothing(dp_call *call) {
    append(call, NULL);
    call->entry_count++;
}

dp_status dp_call_give(dp_call *call, dp_tensor **slot, const dp_graph_value *value,
                       const char *role, const char *name) {
    dp_call_tensor *exit = append(call, NULL);
    if (slot != NULL) {
        bool makes = *slot == NULL;
        bool rounds = !makes && (*slot)->dtype == DP_BF16 && value->dtype == DP_F32;
        const dp_shape shape = dp_shape_with_rows(value->shape, call->batch.rows);
        DP_TRY(about(role, name,
                     prepare_result(call->config, slot, rounds ? DP_BF16 : value->dtype,
                                    dp_shape_at(shape, &call->batch.lengths), shape)));
        exit->tensor = *slot;
        exit->made = makes ? slot : NULL;
    }
    call->exit_count++;
    return DP_OK;
}

dp_status dp_call_end(dp_call *call, dp_status status) {
    const dp_call_tensor *exits = &call->tensors[call->entry_count];
    for (int32_t i = 0; status != DP_OK && i < call->exit_count; i++) {
        if (exits[i].made != NULL) {
            dp_tensor_destroy(*exits[i].made);
            *exits[i].made = NULL;
        }
    }
    return status;
}

/* `tensor` is the caller's that holds the node's indices, or NULL if they are computed. */
static dp_status check_node(const dp_call *call, const dp_node *node, const dp_tensor *tensor) {
    const dp_index_limit *limit = &node->limit;
    int64_t entries = dp_size_at(limit->count, &call->batch.lengths);
    int64_t count =
        tensor != NULL && !dp_is_gpu(tensor->device) ? dp_shape_elements(tensor->shape) : 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t index = dp_load_integer(tensor->data, tensor->dtype, i);
        DP_REQUIRE((index >= 0 && index < entries) ||
                       (limit->has_exception && index == limit->exception),
                   "\"%s\": %s %" PRId64 " in row %" PRId64 " is out of range: %s", node->name,
                   limit->noun, index, i / (count / dp_max(1, tensor->shape.dims[0])),
                   dp_index_range(limit, entries).text);
    }
    return DP_OK;
}

dp_status dp_call_check_indices(const dp_call *call, const dp_cached_plan *plan) {
    const dp_module *module = call->config->module;
    for (int32_t i = 0; i < module->node_count; i++) {
        const dp_node *node = &module->nodes[i];
        const dp_graph_value *indices = &module->values[node->inputs[node->limit.input]];
        if (node->limit.count != 0 && indices->source == DP_SOURCE_INPUT) {
            DP_TRY(check_node(call, node, call->tensors[indices->index].tensor));
        }
    }
    const dp_bound_loss *bound = &plan->loss;
    if (bound->loss == NULL || bound->node.limit.noun == NULL) {
        return DP_OK;
    }
    int32_t target = bound->node.limit.input - bound->loss->prediction_count;
    return check_node(call, &bound->node, call->tensors[module->input_count + target].tensor);
}
