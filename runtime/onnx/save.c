/* Writing a module's weights back into its model. */
#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/io/file.h"
#include "runtime/io/printable.h"
#include "runtime/onnx/model.h"
#include "runtime/onnx/stored.h"

#include <string.h>

enum { MAX_ATTEMPTS = 8 };

/* The open model is shared between threads, so the new one is a shallow copy. */
typedef struct draft {
    dp_onnx_save_options options;
    Onnx__ModelProto model;
    Onnx__GraphProto graph;
    Onnx__TensorProto *replacements; /* one for each name; those that have raw data own it */
    Onnx__NodeProto *nodes;
    Onnx__AttributeProto **attributes; /* the lists of those nodes */
    uint8_t *bytes;
} draft;

static dp_status check_fit(const Onnx__TensorProto *tensor, dp_shape shape) {
    bool fits =
        dp_element_of(tensor->data_type) == DP_REAL && (int64_t)tensor->n_dims == shape.rank;
    for (int64_t i = 0; fits && i < shape.rank; i++) {
        fits = tensor->dims[i] == shape.dims[i];
    }
    DP_REQUIRE(fits, "the model's initializer of that name has another shape or type");
    return DP_OK;
}

static dp_status encode(const float *values, Onnx__TensorProto *tensor) {
    int64_t count = dp_stored_count(tensor);
    for (int64_t i = 0; i < count; i++) {
        DP_REQUIRE(dp_store_real(tensor->data_type, values[i], i, tensor->raw_data.data),
                   "it holds %g, which is too large for the model's %s", values[i],
                   dp_onnx_type_name(tensor->data_type));
    }
    return DP_OK;
}

static dp_status replace(dp_module *module, const dp_entry_info *parameter,
                         const Onnx__TensorProto *original, Onnx__TensorProto *tensor) {
    int64_t count = dp_shape_elements(parameter->shape);
    DP_TRY(check_fit(original, parameter->shape));
    if (!tensor->has_raw_data) {
        int64_t bytes = 0;
        uint8_t *raw = NULL;
        DP_TRY(dp_measure_stored(original, &bytes));
        DP_NEW(raw, bytes);
        *tensor = *original;
        tensor->raw_data = (ProtobufCBinaryData){(size_t)bytes, raw};
        tensor->has_raw_data = true;
        tensor->n_float_data = tensor->n_double_data = tensor->n_int32_data = 0;
    }
    float *values = NULL;
    DP_NEW(values, count);
    dp_status status = dp_get_parameter(module, parameter->name, values, count);
    status = status != DP_OK ? status : encode(values, tensor);
    free(values);
    return status;
}

static dp_status take_weights(dp_module *module, const dp_names *names, draft *next) {
    int32_t taken = 0;
    const char *missing = NULL;
    for (int32_t i = 0; i < dp_parameter_count(module); i++) {
        dp_entry_info parameter = DP_SIZED(dp_entry_info);
        DP_TRY(dp_get_parameter_info(module, i, &parameter));
        const dp_name *name = dp_find_name(names, parameter.name);
        if (name != NULL && name->initializer != NULL) {
            Onnx__TensorProto *tensor = &next->replacements[name - names->entries];
            DP_TRY(dp_within(dp_printable(name->text).text,
                             replace(module, &parameter, name->initializer, tensor)));
            taken++;
        } else if (missing == NULL && parameter.kind != DP_PARAMETER_COUNTER) {
            /* The import itself adds a counter to each BatchNormalization. */
            missing = parameter.name;
        }
    }
    DP_REQUIRE(taken > 0, "no parameter of the module has the name of an initializer of the model");
    DP_REQUIRE(missing == NULL || (next->options.allow & DP_ONNX_SAVE_ALLOW_MISSING) != 0,
               "the model has no initializer for the parameter \"%s\"; dp_checkpoint_save can "
               "save it, or DP_ONNX_SAVE_ALLOW_MISSING leaves it out",
               dp_printable(missing).text);
    return DP_OK;
}

/* The parameters are read one at a time, and another thread may take a step in between. */
static dp_status take_one_version(dp_module *module, const dp_names *names, draft *next) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        uint64_t version = dp_module_version(module);
        DP_TRY(take_weights(module, names, next));
        if (dp_module_version(module) == version) {
            return DP_OK;
        }
    }
    return DP_FAIL(DP_ERROR_STATE, "the weights keep changing; save between two steps");
}

static bool has_other_used_output(const dp_onnx *onnx, const Onnx__NodeProto *node) {
    for (size_t i = 1; i < node->n_output; i++) {
        const dp_name *name = dp_find_name(&onnx->names, node->output[i]);
        if (name != NULL && name->is_used) {
            return true;
        }
    }
    return false;
}

static void end_training_of(Onnx__NodeProto *node, Onnx__AttributeProto **attributes) {
    enum { TRAINING_MODE = 2 };
    if (strcmp(dp_text(node->op_type), "Dropout") == 0 && node->n_input > TRAINING_MODE) {
        node->n_input = TRAINING_MODE;
    }
    if (strcmp(dp_text(node->op_type), "BatchNormalization") == 0 && node->n_output > 1) {
        size_t count = 0;
        for (size_t i = 0; i < node->n_attribute; i++) {
            attributes[count] = node->attribute[i];
            count += strcmp(dp_text(node->attribute[i]->name), "training_mode") != 0;
        }
        node->attribute = attributes;
        node->n_attribute = count;
        node->n_output = 1;
    }
}

/* Other runtimes obey the file's `training_mode`, and would go on dropping out. */
static dp_status end_training(const dp_onnx *onnx, draft *next) {
    const Onnx__GraphProto *graph = onnx->model->graph;
    size_t attribute_count = 0;
    for (size_t i = 0; i < graph->n_node; i++) {
        attribute_count += graph->node[i]->n_attribute;
    }
    DP_NEW(next->attributes, attribute_count);
    DP_NEW(next->nodes, graph->n_node);
    DP_NEW(next->graph.node, graph->n_node);
    for (size_t i = 0, first = 0; i < graph->n_node; first += graph->node[i++]->n_attribute) {
        next->nodes[i] = *graph->node[i];
        next->graph.node[i] = &next->nodes[i];
        if (!has_other_used_output(onnx, graph->node[i])) {
            end_training_of(&next->nodes[i], &next->attributes[first]);
        }
    }
    return DP_OK;
}

static dp_status write_model(dp_module *module, const dp_onnx *onnx, const char *path,
                             draft *next) {
    const Onnx__GraphProto *graph = onnx->model->graph;
    DP_NEW(next->replacements, onnx->names.count);
    DP_NEW(next->graph.initializer, graph->n_initializer);
    DP_TRY(take_one_version(module, &onnx->names, next));
    for (size_t i = 0; i < graph->n_initializer; i++) {
        const dp_name *name = dp_find_name(&onnx->names, graph->initializer[i]->name);
        Onnx__TensorProto *tensor =
            name != NULL ? &next->replacements[name - onnx->names.entries] : NULL;
        next->graph.initializer[i] =
            tensor != NULL && tensor->has_raw_data ? tensor : graph->initializer[i];
    }
    DP_TRY(end_training(onnx, next));
    size_t bytes = onnx__model_proto__get_packed_size(&next->model);
    if (bytes > DP_MAX_MODEL_BYTES) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED,
                       "the model takes %zu bytes, but one ONNX file holds at most 2 GiB; "
                       "dp_checkpoint_save can save the weights",
                       bytes);
    }
    DP_NEW(next->bytes, bytes);
    const dp_piece whole = {next->bytes, onnx__model_proto__pack(&next->model, next->bytes)};
    return dp_file_replace(path, &whole, 1);
}

static dp_status save(dp_module *module, const dp_onnx *onnx, const char *path,
                      const dp_onnx_save_options *options) {
    DP_REQUIRE_POINTER(module);
    DP_REQUIRE_POINTER(onnx);
    DP_REQUIRE_POINTER(path);
    draft next = {.model = *onnx->model, .graph = *onnx->model->graph};
    DP_TRY(DP_READ_OPTIONS(options, next.options));
    DP_TRY(dp_check_range("allow", (int64_t)next.options.allow, DP_ONNX_SAVE_ALLOW_MISSING));
    next.model.graph = &next.graph;
    next.graph.initializer = NULL;
    next.graph.node = NULL;
    dp_status status = dp_about_file(path, write_model(module, onnx, path, &next));
    for (size_t i = 0; next.replacements != NULL && i < onnx->names.count; i++) {
        free(next.replacements[i].raw_data.data);
    }
    free(next.replacements);
    free(next.graph.initializer);
    free(next.graph.node);
    free(next.nodes);
    free(next.attributes);
    free(next.bytes);
    return status;
}

dp_status dp_onnx_save(dp_module *module, const dp_onnx *onnx, const char *path,
                       const dp_onnx_save_options *options) {
    return DP_PUBLIC(save(module, onnx, path, options));
}
