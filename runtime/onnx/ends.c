#include "runtime/onnx/ends.h"

#include "runtime/io/printable.h"
#include "runtime/onnx/rows.h"
#include "runtime/onnx/stored.h"

#include <dpar/math.h>
#include <string.h>

enum { LONGEST = 512 };

static const Onnx__TensorShapeProto *shape_of_input(const dp_onnx *onnx, int32_t index) {
    dp_entry_info info;
    return dp_describe_input(onnx, index, &info) == DP_OK ? dp_input_type(onnx, index)->shape
                                                          : NULL;
}

int64_t dp_fixed_batch(const dp_onnx *onnx) {
    const Onnx__TensorShapeProto *shape = onnx->input_count > 0 ? shape_of_input(onnx, 0) : NULL;
    return shape != NULL ? dp_stated_size(shape->dim[0]) : 0;
}

/* Dimensions of one name share a length. */
static int64_t length_for(dp_visit *visit, const Onnx__TensorShapeProto__Dimension *dimension,
                          int64_t longest) {
    dp_importer *importer = visit->importer;
    const char *name = dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM
                           ? dp_text(dimension->dim_param)
                           : "";
    for (int32_t i = 0; i < DP_MAX_LENGTHS; i++) {
        if (importer->length_names[i] == NULL) {
            importer->length_names[i] = name;
            importer->declared_lengths[i] = dp_variable_length(visit->module, longest);
            return importer->declared_lengths[i];
        }
        if (name[0] != '\0' && strcmp(importer->length_names[i], name) == 0) {
            return importer->declared_lengths[i];
        }
    }
    dp_refuse(visit, "more than %d sizes that vary, besides the batch", DP_MAX_LENGTHS);
    return 0;
}

static dp_value declare(dp_visit *visit, const dp_entry_info *info,
                        const Onnx__TensorShapeProto *stated, int64_t longest) {
    dp_shape row = dp_make_shape(info->shape.rank - 1, info->shape.dims + 1);
    for (int64_t i = 0; i < row.rank; i++) {
        if (row.dims[i] == 0) {
            row.dims[i] = length_for(visit, stated->dim[i + 1], longest != 0 ? longest : LONGEST);
        }
    }
    return dp_visit_ok(visit) ? dp_input(visit->module, info->name, (dp_dtype)info->dtype, row)
                              : dp_no_value();
}

static dp_value take(dp_visit *visit, const dp_entry_info *info, dp_value value) {
    const dp_shape given = dp_value_shape(visit->module, value);
    bool fits = given.rank == info->shape.rank;
    for (int64_t i = 0; fits && i < given.rank; i++) {
        fits = info->shape.dims[i] == 0 || info->shape.dims[i] == given.dims[i];
    }
    if (!fits) {
        dp_refuse(visit, "the value given for it lacks rows, or has another shape than "
                         "dp_get_onnx_input_info gives");
        visit->status = DP_ERROR_ARGUMENT;
        return dp_no_value();
    }
    return info->dtype == DP_I64 ? dp_cast(visit->module, value, DP_I64) : value;
}

/* A file that was exported with a batch of 1 is run once for each row, which is always right. With
 * any other the first dimension is taken to vary, and a constant that depends on it is refused. */
dp_term *dp_import_input(dp_visit *visit, const dp_onnx *onnx, int32_t index,
                         const dp_onnx_import_options *options) {
    dp_entry_info info;
    dp_status status = dp_describe_input(onnx, index, &info);
    if (status != DP_OK) {
        dp_visit_keep(visit, status);
        return NULL;
    }
    int64_t batch = dp_fixed_batch(onnx);
    const Onnx__TypeProto__Tensor *type = dp_input_type(onnx, index);
    if (!DP_NEED(visit, dp_stated_size(type->shape->dim[0]) == batch,
                 "its first dimension is not the batch, which the first input starts with")) {
        return NULL;
    }
    dp_value value = options->inputs != NULL ? take(visit, &info, options->inputs[index])
                                             : declare(visit, &info, type->shape, options->longest);
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    const dp_shape shape = dp_value_shape(visit->module, value);
    dp_dims dims = {(int32_t)shape.rank, {batch == 1 ? dp_fixed(1) : dp_symbol(DP_BATCH_SYMBOL)}};
    for (int32_t i = 1; i < dims.rank; i++) {
        dims.sizes[i] = dp_size_of(visit, shape.dims[i]);
    }
    dp_element element = dp_element_of(type->elem_type);
    if (element == DP_TRUTH) {
        value = dp_not_equal(visit->module, value, dp_scalar(visit->module, 0));
    }
    return dp_result(visit, element, &dims, value, NULL);
}

dp_value dp_import_output(dp_visit *visit, dp_term *term) {
    if (!DP_NEED(visit, !term->is_sequence, "a sequence of tensors") ||
        !DP_NEED(visit, term->numbering == DP_NO_ROW_NUMBERS,
                 "it depends on the rows' places in the batch, which a replica does not know")) {
        return dp_no_value();
    }
    dp_value value =
        term->has_rows ? dp_value_of(visit, term) : dp_expanded(visit, term, &term->dims, true);
    bool is_narrow = term->element == DP_TRUTH || term->element == DP_BYTE;
    return is_narrow && dp_visit_ok(visit) ? dp_cast(visit->module, value, DP_I64) : value;
}

static bool is_listed(const Onnx__ValueInfoProto *const *list, int32_t count, const char *name) {
    for (int32_t i = 0; i < count; i++) {
        if (strcmp(list[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

dp_status dp_check_names_are_new(dp_module *module, const dp_onnx *onnx,
                                 const dp_onnx_import_options *options) {
    const Onnx__ValueInfoProto *const *outputs =
        (const Onnx__ValueInfoProto *const *)onnx->model->graph->output;
    dp_entry_info info = DP_SIZED(dp_entry_info);
    for (int32_t i = 0; options->inputs == NULL && i < dp_input_count(module); i++) {
        DP_TRY(dp_get_input_info(module, i, &info));
        DP_REQUIRE(!is_listed(onnx->inputs, onnx->input_count, info.name),
                   "the module already has an input \"%s\"; pass it in the option `inputs`",
                   dp_printable(info.name).text);
    }
    for (int32_t i = 0; options->outputs == NULL && i < dp_output_count(module); i++) {
        DP_TRY(dp_get_output_info(module, i, &info));
        DP_REQUIRE(!is_listed(outputs, dp_onnx_output_count(onnx), info.name),
                   "the module already has an output \"%s\"; take the model's with the option "
                   "`outputs`",
                   dp_printable(info.name).text);
    }
    for (int32_t i = 0; i < dp_parameter_count(module); i++) {
        DP_TRY(dp_get_parameter_info(module, i, &info));
        const dp_name *name = dp_find_name(&onnx->names, info.name);
        const Onnx__TensorProto *stored =
            name != NULL && name->is_needed ? name->initializer : NULL;
        DP_REQUIRE(stored == NULL || !dp_is_trainable(stored),
                   "the module already has a parameter \"%s\", and so has the model",
                   dp_printable(info.name).text);
    }
    return DP_OK;
}
