/* Models that PyTorch exported, against ONNX Runtime's outputs and PyTorch's losses. A case is
 * NAME.safetensors with the files NAME.*.onnx, as tests/fixtures/onnx_cases.py writes them.
 *
 * $DPAR_ONNX_CASES names a folder of other cases. Each trained model is then left there as
 * NAME.trained, with its outputs in NAME.outputs, for ONNX Runtime to confirm. */
#include "tests/onnx/support/imports.h"
#include "tests/support/checkpoints.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-4

enum { MOST_INPUTS = 4 };

typedef struct export_case {
    const char *path;
    const char *stem;
    dp_checkpoint *data;
    dp_onnx *onnx;
    dp_tensor *inputs[MOST_INPUTS];
} export_case;

static const char *other_folder(void) {
    return getenv("DPAR_ONNX_CASES");
}

static int find_files(const char *pattern, int index, char *path, size_t capacity) {
    glob_t found;
    (void)snprintf(path, capacity, "%s/%s", other_folder() ? other_folder() : ONNX_FIXTURES,
                   pattern);
    int count = glob(path, 0, NULL, &found) == 0 ? (int)found.gl_pathc : 0;
    (void)snprintf(path, capacity, "%s", index < count ? found.gl_pathv[index] : "");
    globfree(&found);
    return count;
}

/* With none, the one run fails. */
static int count_of(const char *pattern) {
    char path[4096];
    int count = find_files(pattern, 0, path, sizeof path);
    return can_convolve() ? count + (count == 0) : 0;
}

static dp_tensor *tensor_named(const export_case *given, const char *name) {
    dp_tensor *tensor = NULL;
    ASSERT_OK(dp_checkpoint_read(given->data, name, &tensor));
    return OWN(tensor);
}

static export_case open_case(const char *pattern, int index) {
    char path[4096];
    ASSERT(find_files(pattern, index, path, sizeof path) > 0);
    set_context("%s", path);
    int length = (int)(strchr(strrchr(path, '/'), '.') - path);
    export_case given = {.path = text("%s", path), .stem = text("%.*s", length, path)};
    given.data = open_checkpoint(text("%s.safetensors", given.stem));
    given.onnx = open_model(path);
    ASSERT(dp_onnx_input_count(given.onnx) <= MOST_INPUTS);
    for (int32_t i = 0; i < dp_onnx_input_count(given.onnx); i++) {
        given.inputs[i] = tensor_named(&given, text("input%d", i));
    }
    return given;
}

/* With every size but the batch fixed at that of the case's inputs. */
static dp_module *import_fixed(const export_case *given) {
    dp_module *module = empty_module(1);
    dp_value values[MOST_INPUTS];
    int32_t count = dp_onnx_input_count(given->onnx);
    for (int32_t i = 0; i < count; i++) {
        const dp_shape shape = dp_tensor_shape(given->inputs[i]);
        values[i] = dp_input(module, text("input%d", i), dp_tensor_dtype(given->inputs[i]),
                             dp_make_shape(shape.rank - 1, shape.dims + 1));
    }
    ASSERT_OK(dp_onnx_import(module, given->onnx,
                             DP_ONNX_IMPORT_OPTIONS(.inputs = values, .input_count = count)));
    return module;
}

static floats first_output(rig run, const export_case *given) {
    return values_of(forward_all(run, given->inputs)[0]);
}

/* The case lists the layers that must have been recognised, and the pieces that must be gone. */
static void check_plan(rig run, const export_case *given) {
    const char *plan = latest_plan(run);
    char *words = (char *)text("%s", dp_checkpoint_metadata(given->data, "plan"));
    for (char *word = strsep(&words, ","); word != NULL; word = strsep(&words, ",")) {
        set_context("%s and %s in:\n%.1500s", given->path, word, plan);
        ASSERT(word[0] == '-' ? strstr(plan, word + 1) == NULL : strstr(plan, word) != NULL);
    }
}

SKIP_WITHOUT_CUDNN

TEST_EACH(outputs_are_onnx_runtimes, count_of("*.onnx")) {
    const export_case given = open_case("*.onnx", iteration);
    const rig run = start_evaluating(import_fixed(&given), several());
    ASSERT_CLOSE(first_output(run, &given), values_of(tensor_named(&given, "output")), TOLERANCE);
    check_plan(run, &given);
}

/* Cutting a padded row short leaves what comes before the padding as it was. */
TEST_EACH(lengths_vary_from_call_to_call, count_of("*.onnx")) {
    export_case given = open_case("*.onnx", iteration);
    const rig run = start_evaluating(imported(given.path), 1);
    const floats expected = values_of(tensor_named(&given, "output"));
    ASSERT_CLOSE(first_output(run, &given), expected, TOLERANCE);
    if (dp_onnx_input_count(given.onnx) == 2) {
        const dp_shape shape = dp_tensor_shape(given.inputs[0]);
        int64_t last = shape.dims[0] - 1;
        int64_t length = shape.dims[1] - last;
        int64_t width = expected.count / dp_shape_elements(shape);
        for (int i = 0; i < 2; i++) {
            const floats row = part_of(values_of(given.inputs[i]), last * shape.dims[1], length);
            given.inputs[i] = tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, length), row);
        }
        ASSERT_CLOSE(first_output(run, &given),
                     part_of(expected, last * shape.dims[1] * width, length * width), TOLERANCE);
    }
}

static rig start_at(const export_case *given, int precision) {
    return start_with(import_fixed(given),
                      DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = precision));
}

static floats gradients_at(const export_case *given, int precision) {
    const rig run = start_at(given, precision);
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL_WITH_GRADIENTS));
    ASSERT_CLOSE(first_output(run, given), values_of(tensor_named(given, "output")),
                 BF16_TOLERANCE);
    backward(run, tensor_named(given, "output"));
    return all_gradients(run);
}

TEST_EACH(bf16_stays_close, other_folder() ? 0 : count_of("*.train.onnx")) {
    const export_case given = open_case("*.train.onnx", iteration);
    const floats exact = gradients_at(&given, DP_PRECISION_FP32);
    ASSERT_CLOSE(gradients_at(&given, DP_PRECISION_BF16), exact, BF16_TOLERANCE);
}

static void check_written_back(rig run, export_case given) {
    const char *path = other_folder() ? text("%s.trained", given.stem) : temporary_path("new.onnx");
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    const floats outputs = first_output(run, &given);
    ASSERT_OK(dp_onnx_save(run.module, given.onnx, path, NULL));
    if (other_folder()) {
        FILE *file = fopen(text("%s.outputs", given.stem), "wb");
        ASSERT(file != NULL);
        ASSERT_EQUAL(fwrite(outputs.at, sizeof(float), (size_t)outputs.count, file), outputs.count);
        ASSERT_EQUAL(fclose(file), 0);
        return;
    }
    given.onnx = open_model(path);
    ASSERT_CLOSE(first_output(start_evaluating(import_fixed(&given), 1), &given), outputs,
                 ROUNDING);
}

TEST_EACH(losses_are_pytorchs, 2 * count_of("*.train.onnx")) {
    const export_case given = open_case("*.train.onnx", iteration / 2);
    const floats losses = values_of(tensor_named(&given, "losses"));
    dp_tensor *labels = tensor_named(&given, "labels");
    rig run =
        iteration % 2 ? start(imported(given.path), several()) : start(import_fixed(&given), 1);
    const char *buffer = dp_checkpoint_metadata(given.data, "buffer");
    if (buffer != NULL && buffer[0] != '\0') {
        ASSERT_OK(dp_set_frozen(run.module, buffer, 1));
    }
    use_plain_sgd(&run, values_of(tensor_named(&given, "learning_rate")).at[0]);
    use_trainer(&run, NULL);
    for (int64_t step = 0; step < losses.count; step++) {
        set_context("%s at step %d, in run %d", given.path, (int)step, iteration % 2);
        ASSERT_OK(dp_train_step(run.trainer, given.inputs, &labels));
        ASSERT_NEAR(metrics_of(run).loss, losses.at[step], TOLERANCE);
    }
    ASSERT_REPLICAS_AGREE(run);
    if (iteration % 2) {
        check_written_back(run, given);
    }
}
