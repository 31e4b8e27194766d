#include "tests/support/fixture.h"

#include "tests/support/observation.h"
#include "tests/support/owned.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-5

enum { MOST_ARRAYS = 128, MOST_INPUTS = 8 };

typedef struct array {
    char role[16];
    char name[64];
    dp_shape shape;
    floats values;
} array;

typedef struct fixture {
    int count;
    array arrays[MOST_ARRAYS];
} fixture;

static double next_number(const char **cursor) {
    char *end = NULL;
    double number = strtod(*cursor, &end);
    ASSERT(end != *cursor);
    *cursor = end;
    return number;
}

static void parse_array(const char *line, array *parsed) {
    int length = 0;
    ASSERT_EQUAL(sscanf(line, "%15s %63s%n", parsed->role, parsed->name, &length), 2);
    line += length;
    parsed->shape.rank = (int64_t)next_number(&line);
    ASSERT(parsed->shape.rank <= DP_MAX_RANK);
    for (int64_t i = 0; i < parsed->shape.rank; i++) {
        parsed->shape.dims[i] = (int64_t)next_number(&line);
    }
    parsed->values = filled(dp_shape_elements(parsed->shape), 0);
    for (int64_t i = 0; i < parsed->values.count; i++) {
        parsed->values.at[i] = (float)next_number(&line);
    }
}

static const fixture *read_fixture(const char *stem, const char *name) {
    const char *path = text("%s/%s.txt", DPAR_FIXTURES, stem);
    const char *prefix = text("%s ", name);
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        FAIL("cannot open %s", path);
    }
    fixture *read = allocate(sizeof *read);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            ASSERT(read->count < MOST_ARRAYS);
            parse_array(line + strlen(prefix), &read->arrays[read->count++]);
        }
    }
    free(line);
    fclose(file);
    return read;
}

static bool has_role(const array *entry, const char *role) {
    return strcmp(entry->role, role) == 0;
}

static const array *find(const fixture *given, const char *role, const char *name) {
    for (const array *entry = given->arrays; entry < given->arrays + given->count; entry++) {
        if (has_role(entry, role) && strcmp(entry->name, name) == 0) {
            return entry;
        }
    }
    return NULL;
}

static const array *require(const fixture *given, const char *role, const char *name) {
    const array *entry = find(given, role, name);
    if (entry == NULL) {
        FAIL("the fixture has no %s \"%s\"", role, name);
    }
    return entry;
}

static void compare(const fixture *given, const char *role, const char *name, floats actual) {
    assert_close(SITE(text("%s %s", role, name)), actual, require(given, role, name)->values,
                 TOLERANCE);
}

static dp_tensor *tensor_from(const array *entry, bool integers) {
    return tensor_on(dp_cpu(), integers ? DP_I64 : DP_F32, entry->shape, entry->values);
}

static void declare_inputs(dp_module *net, const fixture *given, dp_value *values,
                           dp_tensor **tensors) {
    for (const array *entry = given->arrays; entry < given->arrays + given->count; entry++) {
        bool shared = has_role(entry, "shared");
        bool indices = has_role(entry, "indices");
        if (!shared && !indices && !has_role(entry, "input")) {
            continue;
        }
        ASSERT(dp_input_count(net) < MOST_INPUTS);
        dp_shape row = dp_make_shape(entry->shape.rank - 1, entry->shape.dims + 1);
        *tensors++ = tensor_from(entry, indices);
        *values++ =
            dp_input_with(net, entry->name, indices ? DP_I64 : DP_F32, shared ? entry->shape : row,
                          DP_INPUT_OPTIONS(.shared = shared, .gradient = !indices));
    }
}

/* The module must have exactly PyTorch's parameters, in their order and shapes. */
static void load_parameters(dp_module *net, const fixture *given) {
    int32_t count = 0;
    for (const array *entry = given->arrays; entry < given->arrays + given->count; entry++) {
        if (has_role(entry, "parameter")) {
            set_parameter(net, entry->name, entry->values);
            ASSERT_CONTAINS(parameter_info(net, count).name, entry->name);
            ASSERT_SHAPE(parameter_info(net, count++).shape, entry->shape);
        }
    }
    ASSERT_EQUAL(dp_parameter_count(net), count);
}

static void check_backward(rig run, const fixture *given, dp_tensor **inputs) {
    dp_tensor *gradient = tensor_from(require(given, "gradient", "y"), false);
    observation seen = observe(run, (stimulus){inputs, &gradient});
    compare(given, "output", "y", seen.outputs[0]);
    for (int32_t i = 0; i < dp_input_count(run.module); i++) {
        if (dp_tensor_dtype(inputs[i]) == DP_F32) {
            compare(given, "gradient", input_info(run.module, i).name, seen.input_gradients[i]);
        }
    }
}

static void check_loss(rig *run, const fixture *given, dp_tensor **inputs,
                       dp_trainer_options options) {
    const array *wanted = require(given, "target", "y");
    bool has_labels = wanted->shape.rank < require(given, "output", "y")->shape.rank;
    dp_tensor *target = tensor_from(wanted, has_labels);
    options.keep_gradients = 1;
    use_plain_sgd(run, DP_ZERO);
    use_trainer(run, &options);
    ASSERT_OK(dp_train_step(run->trainer, inputs, &target));
    compare(given, "loss", "y", FLOATS(metrics_of(*run).loss));
    double evaluated = 0;
    ASSERT_OK(dp_evaluate(run->trainer, inputs, &target));
    ASSERT_OK(dp_get_evaluation(run->trainer, "loss", &evaluated));
    compare(given, "loss", find(given, "eval", "y") != NULL ? "eval" : "y", FLOATS(evaluated));
}

static void check_parameters(rig run, const fixture *given) {
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        dp_entry_info info = parameter_info(run.module, i);
        if (info.kind == DP_PARAMETER_WEIGHT) {
            compare(given, "gradient", info.name, gradient_of(run, info.name));
        } else {
            compare(given, "buffer", info.name, parameter_of(run.module, info.name));
        }
    }
    ASSERT_REPLICAS_AGREE(run);
}

void check_fixture(const char *stem, const fixture_case *tested, int replicas) {
    set_context("%s on %d replicas", tested->name, replicas);
    const fixture *given = read_fixture(stem, tested->name);
    dp_shape shape = require(given, "output", "y")->shape;
    dp_module *net = empty_module(0);
    dp_value values[MOST_INPUTS];
    dp_tensor *inputs[MOST_INPUTS] = {NULL};
    declare_inputs(net, given, values, inputs);
    dp_output(net, "y", tested->build(net, values));
    ASSERT_OK(dp_module_status(net));
    load_parameters(net, given);

    rig run = start(net, replicas);
    if (tested->loss != NULL) {
        check_loss(&run, given, inputs, *tested->loss);
    } else {
        check_backward(run, given, inputs);
    }
    check_parameters(run, given);

    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    dp_tensor *output = forward_all(run, inputs)[0];
    ASSERT_SHAPE(dp_tensor_shape(output), shape);
    compare(given, find(given, "eval", "y") != NULL ? "eval" : "output", "y", values_of(output));
    stop(&run);
}
