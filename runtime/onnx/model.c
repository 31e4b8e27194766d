#include "runtime/onnx/model.h"

#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/io/file.h"
#include "runtime/io/printable.h"
#include "runtime/onnx/external.h"
#include "runtime/onnx/stored.h"

#include <inttypes.h>

enum { MAX_NODES = 100000 };

static dp_status parse(const dp_file *file, Onnx__ModelProto **model) {
    uint8_t *bytes = NULL;
    DP_REQUIRE_FORMAT(file->bytes <= DP_MAX_MODEL_BYTES,
                      "it has %" PRId64 " bytes, but an ONNX file holds at most 2 GiB, apart from "
                      "its external data",
                      file->bytes);
    DP_NEW(bytes, file->bytes);
    dp_status status = dp_file_read(file, 0, bytes, (size_t)file->bytes);
    status = status != DP_OK ? status : dp_parse_model(bytes, (size_t)file->bytes, model);
    free(bytes);
    return status;
}

static dp_status take_tensor(dp_external_files *files, Onnx__TensorProto *tensor,
                             const char *name) {
    dp_status status = tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL
                           ? dp_read_external(files, tensor)
                           : DP_OK;
    status = status != DP_OK ? status : dp_check_stored(tensor);
    if (status != DP_OK) {
        dp_prefix_message("tensor \"%s\"", dp_printable(dp_text(name)).text);
    }
    return status;
}

static dp_status take_tensors(dp_external_files *files, const Onnx__GraphProto *graph) {
    for (size_t i = 0; i < graph->n_initializer; i++) {
        DP_TRY(take_tensor(files, graph->initializer[i], graph->initializer[i]->name));
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        const Onnx__NodeProto *node = graph->node[i];
        for (size_t j = 0; j < node->n_attribute; j++) {
            if (node->attribute[j]->t != NULL) {
                DP_TRY(take_tensor(files, node->attribute[j]->t, dp_node_name(node)));
            }
        }
    }
    return DP_OK;
}

static dp_status check_graph(dp_onnx *onnx) {
    const Onnx__GraphProto *graph = onnx->model->graph;
    DP_REQUIRE_FORMAT(graph != NULL, "it has no graph, so it is truncated or is no ONNX model");
    DP_REQUIRE_FORMAT(onnx->model->n_opset_import > 0,
                      "it names no opset, so it is truncated or is no ONNX model");
    DP_REQUIRE_FORMAT(graph->n_node <= MAX_NODES, "it has %zu nodes, but the limit is %d",
                      graph->n_node, MAX_NODES);
    DP_REQUIRE_FORMAT(graph->n_output > 0 && graph->n_output <= DP_MAX_MODEL_INPUTS,
                      "it has %zu outputs, but must have 1 to %d", graph->n_output,
                      DP_MAX_MODEL_INPUTS);
    if (graph->n_sparse_initializer > 0) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "it has sparse initializers, which dpar cannot read");
    }
    DP_TRY(dp_index_names(graph, &onnx->names));
    for (size_t i = 0; i < graph->n_input; i++) {
        if (dp_find_name(&onnx->names, graph->input[i]->name)->initializer == NULL) {
            DP_REQUIRE_FORMAT(onnx->input_count < DP_MAX_MODEL_INPUTS,
                              "it has more inputs than the limit of %d", DP_MAX_MODEL_INPUTS);
            onnx->inputs[onnx->input_count++] = graph->input[i];
        }
    }
    return DP_OK;
}

static dp_status read_model(const char *path, dp_onnx *onnx) {
    dp_file file;
    dp_status status = dp_file_open(path, &file);
    status = status != DP_OK ? status : parse(&file, &onnx->model);
    dp_file_close(&file);
    DP_TRY(status);
    DP_TRY(dp_copy_text(path, &onnx->path));
    DP_TRY(check_graph(onnx));
    dp_external_files files = {.model_path = path};
    status = take_tensors(&files, onnx->model->graph);
    dp_external_files_free(&files);
    return status;
}

static dp_status open_model(const char *path, dp_onnx **onnx) {
    DP_TRY(DP_CLEAR_RESULT(onnx));
    DP_REQUIRE_POINTER(path);
    DP_NEW(*onnx, 1);
    dp_status status = dp_about_file(path, read_model(path, *onnx));
    if (status != DP_OK) {
        dp_onnx_destroy(*onnx);
        *onnx = NULL;
    }
    return status;
}

dp_status dp_onnx_open(const char *path, dp_onnx **onnx) {
    return DP_PUBLIC(open_model(path, onnx));
}

void dp_onnx_destroy(dp_onnx *onnx) {
    if (onnx != NULL) {
        onnx__model_proto__free_unpacked(onnx->model, NULL);
        free(onnx->names.entries);
        free(onnx->path);
        free(onnx);
    }
}

int32_t dp_onnx_input_count(const dp_onnx *onnx) {
    return onnx != NULL ? onnx->input_count : 0;
}

int32_t dp_onnx_output_count(const dp_onnx *onnx) {
    return onnx != NULL ? (int32_t)onnx->model->graph->n_output : 0;
}

int64_t dp_stated_size(const Onnx__TensorShapeProto__Dimension *dimension) {
    return dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE
               ? dp_max(dimension->dim_value, 0)
               : 0;
}

static dp_status describe_type(const Onnx__TypeProto *type, dp_entry_info *info) {
    static const dp_dtype dtypes[] = {
        [DP_REAL] = DP_F32, [DP_WHOLE] = DP_I64, [DP_TRUTH] = DP_I64, [DP_BYTE] = DP_U8};
    if (type == NULL || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "it is no tensor");
    }
    const Onnx__TensorShapeProto *shape = type->tensor_type->shape;
    dp_element element = dp_element_of(type->tensor_type->elem_type);
    if (element == DP_NO_ELEMENT) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "the type %s is not supported",
                       dp_onnx_type_name(type->tensor_type->elem_type));
    }
    if (shape == NULL || shape->n_dim < 1 || shape->n_dim > DP_MAX_RANK) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "it needs 1 to %d dimensions, the batch first",
                       DP_MAX_RANK);
    }
    info->dtype = (int32_t)dtypes[element];
    info->shape = (dp_shape){(int64_t)shape->n_dim, {DP_BATCH}};
    for (size_t i = 1; i < shape->n_dim; i++) {
        info->shape.dims[i] = dp_stated_size(shape->dim[i]);
    }
    return DP_OK;
}

dp_status dp_describe_input(const dp_onnx *onnx, int32_t index, dp_entry_info *info) {
    *info = (dp_entry_info){.size = sizeof *info, .name = onnx->inputs[index]->name};
    return describe_type(onnx->inputs[index]->type, info);
}

static dp_status get_input_info(const dp_onnx *onnx, int32_t index, dp_entry_info *info) {
    dp_entry_info ours;
    DP_REQUIRE_POINTER(onnx);
    DP_REQUIRE(index >= 0 && index < onnx->input_count,
               "the model has %d inputs, so none at index %d", onnx->input_count, index);
    dp_status status = dp_describe_input(onnx, index, &ours);
    DP_TRY(dp_within(dp_printable(ours.name).text, status));
    return DP_WRITE_INFO(info, ours);
}

dp_status dp_get_onnx_input_info(const dp_onnx *onnx, int32_t index, dp_entry_info *info) {
    return DP_PUBLIC(get_input_info(onnx, index, info));
}
