/* Changes a model's operators, names and numbers in place, since few changes to its bytes get past
 * the parser. */
#ifndef DPAR_TESTS_FUZZ_ONNX_MUTATOR_H
#define DPAR_TESTS_FUZZ_ONNX_MUTATOR_H

#include <onnx.pb-c.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static size_t below(unsigned *seed, size_t bound) {
    return (size_t)rand_r(seed) % bound;
}

static int64_t odd_number(unsigned *seed) {
    static const int64_t extremes[] = {INT64_MIN, INT32_MIN, 64,       65,
                                       INT32_MAX, 1L << 44,  INT64_MAX};
    return below(seed, 4) > 0 ? (int64_t)below(seed, 12) - 4 : extremes[below(seed, 7)];
}

static void replace_text(char **text, const char *other, size_t length) {
    char *copy = strndup(other != NULL ? other : "", length);
    free(*text);
    *text = copy;
}

static void change_operator(unsigned *seed, Onnx__NodeProto *node) {
    static const char names[] =
        " Add ArgMax Cast Clip Concat ConstantOfShape Conv ConvTranspose CumSum DepthToSpace Div"
        " Dropout Equal Expand Flatten Floor Gather GatherElements GatherND Gemm GlobalAveragePool"
        " InstanceNormalization LSTM LayerNormalization Less MatMul Max MaxPool Mod Mul Pad Pow "
        "Range"
        " ReduceMean Reshape Resize SequenceAt Shape Size Slice Softmax Split SplitToSequence "
        "Squeeze"
        " Sub Tile Transpose Trilu Unsqueeze Where";
    const char *name = (const char *)memrchr(names, ' ', 1 + below(seed, sizeof names - 1)) + 1;
    replace_text(&node->op_type, name, strcspn(name, " "));
    while (node->n_attribute > 0) {
        onnx__attribute_proto__free_unpacked(node->attribute[--node->n_attribute], NULL);
    }
}

static void change_input(unsigned *seed, const Onnx__GraphProto *graph, size_t index) {
    Onnx__NodeProto *node = graph->node[index];
    const Onnx__NodeProto *earlier = graph->node[below(seed, index + 1)];
    size_t choice = below(seed, earlier->n_input + 1);
    const char *name = earlier != node && earlier->n_output > 0 ? earlier->output[0] : "";
    name = choice < earlier->n_input ? earlier->input[choice] : name;
    size_t place = below(seed, node->n_input + 1);
    char **inputs = place < node->n_input
                        ? node->input
                        : (char **)reallocarray(node->input, place + 1, sizeof(char *));
    if (inputs != NULL && place == node->n_input) {
        node->input = inputs;
        inputs[node->n_input++] = NULL;
    }
    if (inputs != NULL) {
        replace_text(&inputs[place], name, SIZE_MAX);
    }
}

static void change_tensor(unsigned *seed, Onnx__TensorProto *tensor) {
    int64_t number = odd_number(seed);
    if (tensor->n_dims > 0 && below(seed, 4) == 0) {
        tensor->n_dims--;
    } else if (tensor->raw_data.len >= sizeof number) {
        size_t place = below(seed, tensor->raw_data.len / sizeof number);
        memcpy(tensor->raw_data.data + place * sizeof number, &number, sizeof number);
    }
}

static void change_attribute(unsigned *seed, Onnx__AttributeProto *attribute) {
    if (attribute->t != NULL) {
        change_tensor(seed, attribute->t);
    }
    *(attribute->n_ints > 0 ? &attribute->ints[below(seed, attribute->n_ints)] : &attribute->i) =
        odd_number(seed);
}

static void change_shape(unsigned *seed, const Onnx__TypeProto *type) {
    bool is_tensor = type != NULL && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    const Onnx__TensorShapeProto *shape = is_tensor ? type->tensor_type->shape : NULL;
    if (shape != NULL && shape->n_dim > 0) {
        Onnx__TensorShapeProto__Dimension *size = shape->dim[below(seed, shape->n_dim)];
        if (size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE) {
            size->dim_value = odd_number(seed);
        }
    }
}

static void change_graph(unsigned *seed, const Onnx__GraphProto *graph) {
    size_t index = below(seed, graph->n_node);
    Onnx__NodeProto *node = graph->node[index];
    size_t kind = below(seed, 7);
    if (kind == 0) {
        change_operator(seed, node);
    } else if (kind == 1 && node->n_input > 0) {
        free(node->input[--node->n_input]);
    } else if (kind == 2 && node->n_attribute > 0) {
        change_attribute(seed, node->attribute[below(seed, node->n_attribute)]);
    } else if (kind == 3 && graph->n_input > 0) {
        change_shape(seed, graph->input[below(seed, graph->n_input)]->type);
    } else if (kind <= 5 && graph->n_initializer > 0) {
        change_tensor(seed, graph->initializer[below(seed, graph->n_initializer)]);
    } else {
        change_input(seed, graph, index);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    Onnx__ModelProto *model =
        below(&seed, 4) > 0 ? onnx__model_proto__unpack(NULL, size, data) : NULL;
    size_t changed = 0;
    if (model != NULL && model->graph != NULL && model->graph->n_node > 0) {
        change_graph(&seed, model->graph);
        changed = onnx__model_proto__get_packed_size(model) <= capacity
                      ? onnx__model_proto__pack(model, data)
                      : 0;
    }
    onnx__model_proto__free_unpacked(model, NULL);
    return changed > 0 ? changed : LLVMFuzzerMutate(data, size, capacity);
}

#endif
