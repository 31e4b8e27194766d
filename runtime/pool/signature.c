#include "runtime/pool/signature.h"

#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/device/tensor.h"

#include <inttypes.h>
#include <stdio.h>

bool dp_field_fits(const dp_field *field, const dp_lengths *longest) {
    int64_t elements = dp_shape_elements(dp_field_shape(field, (dp_extent){1, *longest}));
    return elements >= 1 && elements <= DP_MAX_FIELD_ELEMENTS;
}

static dp_status describe_field(const char *name, const dp_graph_value *value,
                                const dp_lengths *longest, dp_field *field) {
    if (!dp_shape_has_rows(value->shape)) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "input \"%s\" is shared, so requests could not run together; give it "
                       "rows or, if it never changes, make it %s",
                       name,
                       value->dtype == DP_I64
                           ? "a constant with dp_integer_constant or dp_positions"
                           : "a parameter or a constant");
    }
    (void)snprintf(field->name, sizeof field->name, "%s", name);
    field->shape = dp_make_shape(value->shape.rank, value->shape.dims);
    field->dtype = value->dtype;
    DP_TRY(dp_within(name, dp_check_sizes_at(field->shape, longest)));
    if (!dp_field_fits(field, longest)) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "a row of \"%s\" is too large for a pool%s", name,
                       dp_shape_lengths(field->shape) != 0 ? ", at the longest lengths" : "");
    }
    return DP_OK;
}

dp_status dp_describe_module(const dp_module *module, dp_signature *signature) {
    DP_REQUIRE(module->output_count > 0, "the module has no output");
    if (module->stage_count > 1) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "the module has %d stages, but a pool runs all of it on each device",
                       module->stage_count);
    }
    if (module->input_count + module->output_count > DP_MAX_FIELDS) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "a pool serves at most %d inputs and outputs in all",
                       DP_MAX_FIELDS);
    }
    DP_NEW(signature->fields, module->input_count + module->output_count);
    dp_field *field = signature->fields;
    for (int32_t i = 0; i < module->input_count; i++) {
        const dp_graph_input *input = &module->inputs[i];
        const dp_graph_value given = dp_input_as_given(input, module->values);
        DP_TRY(describe_field(input->name, &given, &module->longest, field++));
    }
    for (int32_t i = 0; i < module->output_count; i++) {
        const dp_graph_output *output = &module->outputs[i];
        DP_TRY(describe_field(output->name, &module->values[output->value], &module->longest,
                              field++));
    }
    for (int32_t i = 0; i < module->length_count; i++) {
        signature->longest.of[i] = dp_has_bit(module->given_lengths, i) ? module->longest.of[i] : 0;
    }
    signature->counts.input_count = module->input_count;
    signature->counts.output_count = module->output_count;
    return DP_OK;
}

size_t dp_field_bytes(const dp_field *field, dp_extent extent) {
    size_t bytes = (size_t)extent.rows * dp_dtype_size((dp_dtype)field->dtype);
    for (int64_t i = 1; i < field->shape.rank; i++) {
        int64_t size = field->shape.dims[i];
        bytes *= (size_t)(size > 0 ? size : dp_size_at(size, &extent.lengths));
    }
    return bytes;
}

size_t dp_padded_bytes(const dp_field *field, dp_extent extent) {
    return (dp_field_bytes(field, extent) + 7) / 8 * 8;
}

size_t dp_packed_bytes(dp_fields fields, dp_extent extent) {
    size_t bytes = 0;
    for (int32_t i = 0; i < fields.count; i++) {
        bytes += dp_padded_bytes(&fields.at[i], extent);
    }
    return bytes;
}

dp_status dp_check_rows(const dp_signature *signature, int64_t rows) {
    DP_REQUIRE(rows >= 1 && rows <= signature->counts.max_batch_rows,
               "the request has %" PRId64
               " rows, but must have 1 to %d, the pool's `max_batch_rows`",
               rows, signature->counts.max_batch_rows);
    return DP_OK;
}

dp_status dp_check_lengths(const dp_signature *signature, const dp_lengths *lengths) {
    for (int32_t i = 0; i < DP_MAX_LENGTHS; i++) {
        int32_t longest = signature->longest.of[i];
        DP_REQUIRE(lengths->of[i] >= (longest > 0) && lengths->of[i] <= longest,
                   "%s is %d, but must be %d to %d", dp_size_label(dp_length_size(i)).text,
                   lengths->of[i], longest > 0, longest);
    }
    for (int32_t i = 0; i < signature->counts.input_count + signature->counts.output_count; i++) {
        const dp_field *field = &signature->fields[i];
        DP_TRY(dp_within(field->name, dp_check_sizes_at(field->shape, lengths)));
    }
    return DP_OK;
}

dp_status dp_check_request_options(const dp_signature *signature,
                                   const dp_request_options *options) {
    int32_t devices = signature->counts.device_count;
    DP_REQUIRE(options->route >= 0 && options->route <= DP_ROUTE_NAMED,
               "`route` is %d, which is no dp_route", options->route);
    DP_REQUIRE(options->route == DP_ROUTE_NAMED || options->device_index == 0,
               "`device_index` is set, but `route` is not DP_ROUTE_NAMED");
    DP_REQUIRE(options->device_index >= 0 && options->device_index < devices,
               "`device_index` is %d, but the pool has %d, numbered from 0", options->device_index,
               devices);
    DP_REQUIRE(options->timeout_us >= 0, "`timeout_us` is %" PRId64 ", but must not be negative",
               options->timeout_us);
    return DP_OK;
}

static dp_status check_tensor(const char *role, const dp_field *field, const dp_tensor *tensor,
                              bool type_fits) {
    DP_REQUIRE(!dp_is_gpu(tensor->device), "%s \"%s\" is on %s, but must be on the host", role,
               field->name, dp_device_label(tensor->device).text);
    DP_REQUIRE(type_fits, "%s \"%s\": its type is %s, but must be %s", role, field->name,
               dp_dtype_name(tensor->dtype), dp_dtype_name((dp_dtype)field->dtype));
    return DP_OK;
}

static dp_status check_input_shape(const dp_signature *signature, const dp_field *field,
                                   dp_shape given, int64_t rows, dp_lengths *lengths) {
    const dp_shape declared = dp_shape_with_rows(field->shape, rows);
    DP_TRY(dp_read_lengths(declared, given, &signature->longest, lengths));
    DP_REQUIRE(dp_shapes_equal(given, dp_shape_at(declared, lengths)),
               "its shape is %s, but must be %s", dp_shape_label(given).text,
               dp_expected_label(declared, lengths).text);
    return DP_OK;
}

static dp_status check_inputs(const dp_signature *signature, dp_tensor *const *inputs,
                              dp_extent *extent) {
    DP_REQUIRE_POINTER(inputs);
    const dp_fields fields = dp_inputs_of(signature);
    int64_t rows = 1;
    *extent = (dp_extent){0};
    for (int32_t i = 0; i < fields.count; i++) {
        const dp_field *field = &fields.at[i];
        const dp_tensor *tensor = inputs[i];
        DP_REQUIRE(tensor != NULL, "input \"%s\" is NULL", field->name);
        if (i == 0 && tensor->shape.rank == field->shape.rank) {
            rows = tensor->shape.dims[0];
        }
        bool type_fits = dp_dtype_accepts((dp_dtype)field->dtype, tensor->dtype);
        DP_TRY(check_tensor("input", field, tensor, type_fits));
        if (check_input_shape(signature, field, tensor->shape, rows, &extent->lengths) != DP_OK) {
            dp_prefix_message("input \"%s\"", field->name);
            return DP_ERROR_ARGUMENT;
        }
    }
    DP_TRY(dp_check_rows(signature, rows));
    extent->rows = (int32_t)rows;
    return dp_has_lengths(signature) ? dp_check_lengths(signature, &extent->lengths) : DP_OK;
}

/* Resizing pinned memory would touch a GPU, and could wait for a trainer. */
static dp_status check_output(const dp_field *field, const dp_tensor *tensor, dp_extent extent) {
    DP_TRY(check_tensor("output", field, tensor, (int64_t)tensor->dtype == field->dtype));
    const dp_shape shape = dp_field_shape(field, extent);
    if (dp_shapes_equal(tensor->shape, shape)) {
        return DP_OK;
    }
    bool resizable = dp_tensor_is_resizable(tensor) && !dp_tensor_needs_gpu(tensor);
    DP_REQUIRE(
        resizable && dp_tensor_can_hold(tensor, shape, field->shape),
        "output \"%s\": its shape is %s, but must be %s%s", field->name,
        dp_shape_label(tensor->shape).text, dp_shape_label(shape).text,
        resizable ? "" : "; a wrapped, shared or pinned tensor cannot change its rows or lengths");
    return DP_OK;
}

dp_status dp_check_outputs(const dp_signature *signature, dp_tensor *const *outputs,
                           dp_extent extent) {
    const dp_fields fields = dp_outputs_of(signature);
    for (int32_t i = 0; outputs != NULL && i < fields.count; i++) {
        if (outputs[i] != NULL) {
            DP_TRY(check_output(&fields.at[i], outputs[i], extent));
        }
    }
    return DP_OK;
}

dp_status dp_check_call(const dp_signature *signature, dp_tensor *const *inputs,
                        dp_tensor *const *outputs, const dp_request_options *options,
                        dp_request_options *settings, dp_extent *extent) {
    DP_TRY(DP_READ_OPTIONS(options, *settings));
    DP_TRY(dp_check_request_options(signature, settings));
    DP_TRY(check_inputs(signature, inputs, extent));
    return dp_check_outputs(signature, outputs, *extent);
}

dp_time dp_request_timeout(const dp_request_options *options, int64_t default_ms) {
    return options->timeout_us != 0
               ? dp_min(options->timeout_us, DP_LONGEST_TIMEOUT_MS * 1000) * DP_MICROSECOND
               : default_ms * DP_MILLISECOND;
}
