/* ONNX's own node tests. They have no batch, and pass shapes as inputs, so each is put in several
 * forms. A form may be refused, but one that is imported must give the expected outputs. */
/* Placements: cpu gpu */
#include "runtime/base/half.h"
#include "tests/onnx/support/script.h"
#include "tests/support/checkpoints.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum form {
    FIRST_AS_ROW,   /* the whole first input is one row, and the others are initializers */
    FIRST_AS_BATCH, /* its first dimension is the batch */
    ALL_AS_ROWS,
    ALL_CONSTANT,
    FORM_COUNT
} form;

enum { ROWS = 2, MOST_INPUTS = 16 };
enum { F32 = 1, U8, I32 = 6, I64, BOOL = 9, F16, F64 };

static void free_tensor(void *tensor) {
    onnx__tensor_proto__free_unpacked(tensor, NULL);
}

static Onnx__TensorProto *read_tensor(const char *folder, const char *kind, size_t index) {
    const byte_string bytes = read_whole(text("%s/test_data_set_0/%s_%zu.pb", folder, kind, index));
    Onnx__TensorProto *tensor =
        onnx__tensor_proto__unpack(NULL, bytes.count, (const uint8_t *)bytes.at);
    ASSERT(tensor != NULL);
    return own_with(tensor, free_tensor);
}

static dp_shape shape_of(const Onnx__TensorProto *tensor) {
    ASSERT(tensor != NULL);
    return dp_make_shape((int64_t)tensor->n_dims, tensor->dims);
}

static float element_of(const Onnx__TensorProto *tensor, int64_t i) {
    const void *raw = tensor->raw_data.data;
    switch (tensor->data_type) {
    case F32:
        return ((const float *)raw)[i];
    case F16:
        return dp_widen_half(((const uint16_t *)raw)[i]);
    case F64:
        return (float)((const double *)raw)[i];
    case I32:
        return (float)((const int32_t *)raw)[i];
    case I64:
        return (float)((const int64_t *)raw)[i];
    default:
        ASSERT(tensor->data_type == U8 || tensor->data_type == BOOL);
        return ((const uint8_t *)raw)[i];
    }
}

static floats repeated(const Onnx__TensorProto *tensor, int64_t times) {
    int64_t count = dp_shape_elements(shape_of(tensor));
    floats values = filled(times * count, 0);
    for (int64_t i = 0; i < values.count; i++) {
        values.at[i] = element_of(tensor, i % count);
    }
    return values;
}

static const char *declaration(const char *name, const Onnx__TensorProto *tensor, form how) {
    const char *sizes = how == FIRST_AS_BATCH ? "batch" : "1";
    for (size_t i = how == FIRST_AS_BATCH; i < tensor->n_dims; i++) {
        sizes = text("%s,%d", sizes, (int)tensor->dims[i]);
    }
    const ProtobufCEnumValue *type = protobuf_c_enum_descriptor_get_value(
        &onnx__tensor_proto__data_type__descriptor, tensor->data_type);
    const char *type_name = type != NULL ? type->name : "undefined";
    return how == FIRST_AS_BATCH ? text("input %s %s %s", name, type_name, sizes)
                                 : text("input row:%s %s %s; %s = Squeeze row:%s first:axis", name,
                                        type_name, sizes, name, name);
}

static bool is_fed(form how, size_t input) {
    return how == ALL_AS_ROWS || (how != ALL_CONSTANT && input == 0);
}

static const char *write_form(const Onnx__ModelProto *original, Onnx__TensorProto *const *inputs,
                              form how) {
    const Onnx__GraphProto *from = original->graph;
    Onnx__ModelProto *model = model_from("weight first:axis int64 1 0");
    Onnx__GraphProto *graph = model->graph;
    /* A test has the opset in which its operator last changed. */
    int64_t opset = original->opset_import[0]->version;
    model->opset_import[0]->version = opset < 13 ? 13 : opset;
    for (size_t i = 0; i < from->n_input; i++) {
        Onnx__TensorProto *weight = memcpy(allocate(sizeof *weight), inputs[i], sizeof *weight);
        weight->name = from->input[i]->name;
        if (is_fed(how, i)) {
            extend_graph(graph, declaration(weight->name, weight, how));
        } else {
            APPEND(graph->initializer, graph->n_initializer, weight);
        }
    }
    if (graph->n_input == 0) {
        extend_graph(graph, "input rows: float 1");
    }
    for (size_t i = 0; i < from->n_node; i++) {
        APPEND(graph->node, graph->n_node, from->node[i]);
    }
    graph->output = from->output;
    graph->n_output = from->n_output;
    return write_model("node.onnx", model);
}

/* With the tolerance of ONNX's own runner. */
static void assert_elements(floats actual, floats expected) {
    ASSERT_EQUAL(actual.count, expected.count);
    for (int64_t i = 0; i < actual.count; i++) {
        double a = actual.at[i];
        double b = expected.at[i];
        if (!(a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= 1e-7 + 1e-3 * fabs(b))) {
            FAIL("element %d is %.9g, not %.9g", (int)i, a, b);
        }
    }
}

/* False if the batch has left the first axis, so that the elements are in another order. */
static bool check_output(const dp_tensor *actual, const Onnx__TensorProto *expected, form how) {
    dp_shape shape = shape_of(expected);
    if (how == FIRST_AS_BATCH) {
        const dp_shape given = dp_tensor_shape(actual);
        if (given.rank != shape.rank || given.dims[0] != shape.dims[0]) {
            return false;
        }
    } else {
        int64_t first = shape.rank > 0 && shape.dims[0] == 1;
        memmove(shape.dims + 1, shape.dims + first, (size_t)(shape.rank - first) * sizeof(int64_t));
        shape.rank += 1 - first;
        shape.dims[0] = ROWS;
    }
    ASSERT_SHAPE(dp_tensor_shape(actual), shape);
    assert_elements(values_of(actual), repeated(expected, how == FIRST_AS_BATCH ? 1 : ROWS));
    return true;
}

static bool run_form(const char *folder, const Onnx__ModelProto *model,
                     Onnx__TensorProto *const *inputs, form how) {
    dp_module *module = NULL;
    dp_status status = try_import(write_form(model, inputs, how), &module);
    if (status == DP_ERROR_UNSUPPORTED) {
        return false;
    }
    ASSERT_OK(status);
    dp_tensor *tensors[MOST_INPUTS];
    for (int32_t i = 0; i < dp_input_count(module); i++) {
        const dp_entry_info info = input_info(module, i);
        int64_t rows = how == FIRST_AS_BATCH ? inputs[i]->dims[0] : ROWS;
        tensors[i] =
            tensor_on(dp_cpu(), (dp_dtype)info.dtype, with_rows(info.shape, rows),
                      how == ALL_CONSTANT ? filled(ROWS, 0)
                                          : repeated(inputs[i], how == FIRST_AS_BATCH ? 1 : ROWS));
    }
    dp_tensor **outputs =
        forward_all(start_evaluating(module, how == FIRST_AS_BATCH && on_cpu() ? 2 : 1), tensors);
    bool compared = true;
    for (size_t i = 0; i < model->graph->n_output; i++) {
        compared &= check_output(outputs[i], read_tensor(folder, "output", i), how);
    }
    return compared;
}

static bool are_tensors(Onnx__ValueInfoProto *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (values[i]->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
            return false;
        }
    }
    return count <= MOST_INPUTS;
}

static bool has_form(const Onnx__GraphProto *graph, Onnx__TensorProto *const *inputs, form how) {
    for (size_t i = 0; i < graph->n_input; i++) {
        if (is_fed(how, i) && dp_shape_elements(shape_of(inputs[i])) == 0) {
            return false;
        }
    }
    return how == ALL_CONSTANT || (graph->n_input > (how == ALL_AS_ROWS) &&
                                   (how != FIRST_AS_BATCH || inputs[0]->n_dims > 0));
}

static bool passes(const char *folder, const Onnx__ModelProto *model) {
    const Onnx__GraphProto *graph = model->graph;
    Onnx__TensorProto *inputs[MOST_INPUTS] = {0};
    /* Some expect NumPy's random numbers, or rounding to bf16, which the handle's precision
     * decides.
     */
    bool is_random = strstr(folder, "training_dropout") != NULL && strstr(folder, "zero") == NULL;
    if (is_random || strstr(folder, "to_BFLOAT16") != NULL ||
        !are_tensors(graph->input, graph->n_input) ||
        !are_tensors(graph->output, graph->n_output)) {
        return false;
    }
    for (size_t i = 0; i < graph->n_input; i++) {
        inputs[i] = read_tensor(folder, "input", i);
    }
    bool passed = false;
    for (form how = FIRST_AS_ROW; how < FORM_COUNT && (on_cpu() || !passed); how++) {
        set_context("%s in form %d", folder, (int)how);
        passed |= has_form(graph, inputs, how) && run_form(folder, model, inputs, how);
    }
    return passed;
}

/* The manual's table of operators, and the number of tests that it says pass. */
static void read_claims(char *operators, size_t capacity, long *count) {
    const byte_string page = read_whole(MANUAL_PAGE);
    const char *whole = text("%.*s", (int)page.count, page.at);
    const char *table = strstr(whole, "| Kind | Operators |");
    const char *claim = strstr(whole, "dpar passes ");
    ASSERT(table != NULL && claim != NULL);
    (void)snprintf(operators, capacity, "%.*s", (int)(strstr(table, "\n\n") - table), table);
    *count = strtol(claim + strlen("dpar passes "), NULL, 10);
}

/* Release 1.12 of the tests has none for some, or for PyTorch's GRU. `onnx_exports` has those. */
static void assert_all_proven(char *operators, const char *proven) {
    static const char untested[] = "|Gelu|GRU|GroupNormalization|Mish|RMSNormalization|SequenceAt|"
                                   "SplitToSequence|";
    char *rest = NULL;
    int count = 0;
    for (char *line = strtok_r(operators, "\n", &rest); line != NULL;
         line = strtok_r(NULL, "\n", &rest)) {
        char *cell = strchr(line + 1, '|');
        for (char *name = strsep(&cell, ", |"); name != NULL; name = strsep(&cell, ", |")) {
            if (strlen(name) > 1 && strstr("Operators---", name) == NULL) {
                set_context("the operator %s", name);
                ASSERT(strstr(proven, text("|%s|", name)) || strstr(untested, text("|%s|", name)));
                count++;
            }
        }
    }
    ASSERT(count > 100);
}

SKIP_WITHOUT_CUDNN

TEST_IF(the_claimed_operators_pass, can_convolve()) {
    char proven[4096] = "|";
    char operators[4096];
    long claimed = 0;
    long passed = 0;
    glob_t folders;
    ASSERT(glob(NODE_TESTS "/test_*", 0, NULL, &folders) == 0);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const Onnx__ModelProto *model = parse_model(text("%s/model.onnx", folders.gl_pathv[i]));
        const char *type = model->graph->node[0]->op_type;
        bool has_passed = passes(folders.gl_pathv[i], model);
        passed += has_passed;
        if (has_passed && model->graph->n_node == 1 && !strstr(proven, text("|%s|", type))) {
            (void)snprintf(proven + strlen(proven), sizeof proven - strlen(proven), "%s|", type);
        }
        if (!has_passed && getenv("DPAR_LIST_REFUSALS") != NULL) {
            printf("%s: %s\n", strrchr(folders.gl_pathv[i], '/') + 1, dp_last_error());
        }
        release_owned();
    }
    printf("%ld of %zu node tests pass\n", passed, folders.gl_pathc);
    (void)fflush(stdout);
    globfree(&folders);
    read_claims(operators, sizeof operators, &claimed);
    assert_all_proven(operators, proven);
    set_context("%ld pass, and the manual says %ld", passed, claimed);
    ASSERT(claimed > 0 && passed >= claimed);
}
