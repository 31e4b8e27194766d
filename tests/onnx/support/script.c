#include "tests/onnx/support/script.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NEW(name) new_message(&onnx__##name##__descriptor)

typedef struct words {
    size_t count;
    char **at;
} words;

static void *new_message(const ProtobufCMessageDescriptor *type) {
    void *message = allocate(type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static words split(const char *whole, const char *separators) {
    words found = {0, (char **)allocate((strlen(whole) + 1) * sizeof(char *))};
    char *rest = NULL;
    for (char *word = strtok_r((char *)text("%s", whole), separators, &rest); word != NULL;
         word = strtok_r(NULL, separators, &rest)) {
        found.at[found.count++] = strcmp(word, "_") == 0 ? word + 1 : word;
    }
    return found;
}

static int64_t *integers_of(const char *list, size_t *count) {
    const words numbers = split(list, ",.");
    int64_t *values = allocate((numbers.count + 1) * sizeof *values);
    for (*count = 0; *count < numbers.count; ++*count) {
        values[*count] = strtoll(numbers.at[*count], NULL, 10);
    }
    return values;
}

static int32_t type_named(const char *name) {
    const ProtobufCEnumDescriptor *types = &onnx__tensor_proto__data_type__descriptor;
    for (unsigned i = 0; i < types->n_values; i++) {
        if (strcasecmp(types->values[i].name, name) == 0) {
            return types->values[i].value;
        }
    }
    FAIL("no type is called %s", name);
}

static Onnx__ValueInfoProto *value_of(words parts) {
    Onnx__ValueInfoProto *value = NEW(value_info_proto);
    value->name = parts.at[1];
    if (parts.count < 4) {
        return value;
    }
    Onnx__TypeProto__Tensor *tensor = NEW(type_proto__tensor);
    value->type = NEW(type_proto);
    value->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    value->type->tensor_type = tensor;
    tensor->has_elem_type = true;
    tensor->elem_type = type_named(parts.at[2]);
    tensor->shape = NEW(tensor_shape_proto);
    const words sizes = split(parts.at[3], ",.");
    for (size_t i = 0; i < sizes.count; i++) {
        Onnx__TensorShapeProto__Dimension *size = NEW(tensor_shape_proto__dimension);
        if (isalpha(sizes.at[i][0])) {
            size->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            size->dim_param = sizes.at[i];
        } else {
            size->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            size->dim_value = strtoll(sizes.at[i], NULL, 10);
        }
        APPEND(tensor->shape->dim, tensor->shape->n_dim, size);
    }
    return value;
}

static Onnx__TensorProto *weight_of(words parts) {
    Onnx__TensorProto *tensor = NEW(tensor_proto);
    tensor->name = parts.at[1];
    tensor->has_data_type = true;
    tensor->data_type = type_named(parts.at[2]);
    tensor->dims = integers_of(parts.at[3], &tensor->n_dims);
    const char *list = parts.count > 4 ? parts.at[4] : "";
    if (strcmp(parts.at[2], "float") != 0) {
        tensor->int64_data = integers_of(list, &tensor->n_int64_data);
        return tensor;
    }
    const words given = split(list, ",");
    tensor->n_float_data =
        given.count > 0
            ? given.count
            : (size_t)dp_shape_elements(dp_make_shape((int64_t)tensor->n_dims, tensor->dims));
    tensor->float_data = allocate(tensor->n_float_data * sizeof(float));
    for (size_t i = 0; i < tensor->n_float_data; i++) {
        tensor->float_data[i] = given.count > 0 ? strtof(given.at[i], NULL) : (float)(i + 1) / 10;
    }
    return tensor;
}

static Onnx__AttributeProto *attribute_of(char *word) {
    Onnx__AttributeProto *attribute = NEW(attribute_proto);
    char *value = strchr(word, '=');
    *value++ = '\0';
    attribute->name = word;
    if (isalpha(value[0])) {
        attribute->has_s = true;
        attribute->s = (ProtobufCBinaryData){strlen(value), (uint8_t *)value};
    } else if (strchr(value, ',') != NULL) {
        attribute->ints = integers_of(value, &attribute->n_ints);
    } else if (strchr(value, '.') != NULL) {
        attribute->has_f = true;
        attribute->f = strtof(value, NULL);
    } else {
        attribute->has_i = true;
        attribute->i = strtoll(value, NULL, 10);
    }
    return attribute;
}

static Onnx__NodeProto *node_of(words parts) {
    Onnx__NodeProto *node = NEW(node_proto);
    const words outputs = split(parts.at[0], ",");
    const words type = split(parts.at[2], ":");
    node->output = outputs.at;
    node->n_output = outputs.count;
    node->domain = type.count > 1 ? type.at[0] : NULL;
    node->op_type = type.at[type.count - 1];
    for (size_t i = 3; i < parts.count; i++) {
        if (strchr(parts.at[i], '=') != NULL) {
            APPEND(node->attribute, node->n_attribute, attribute_of(parts.at[i]));
        } else {
            APPEND(node->input, node->n_input, parts.at[i]);
        }
    }
    return node;
}

void extend_graph(Onnx__GraphProto *graph, const char *script) {
    const words statements = split(script, ";");
    for (size_t i = 0; i < statements.count; i++) {
        const words parts = split(statements.at[i], " ");
        if (parts.count > 2 && strcmp(parts.at[1], "=") == 0) {
            APPEND(graph->node, graph->n_node, node_of(parts));
        } else if (parts.count > 3 && strcmp(parts.at[0], "weight") == 0) {
            APPEND(graph->initializer, graph->n_initializer, weight_of(parts));
        } else if (parts.count > 3 && strcmp(parts.at[0], "input") == 0) {
            APPEND(graph->input, graph->n_input, value_of(parts));
        } else {
            ASSERT(parts.count == 2 && strcmp(parts.at[0], "output") == 0);
            APPEND(graph->output, graph->n_output, value_of(parts));
        }
    }
}

Onnx__ModelProto *model_from(const char *script) {
    Onnx__ModelProto *model = NEW(model_proto);
    Onnx__OperatorSetIdProto *opset = NEW(operator_set_id_proto);
    opset->has_version = true;
    opset->version = 20;
    APPEND(model->opset_import, model->n_opset_import, opset);
    model->graph = NEW(graph_proto);
    extend_graph(model->graph, script);
    return model;
}

const char *file_from(const char *script) {
    return write_model("model.onnx", model_from(script));
}
