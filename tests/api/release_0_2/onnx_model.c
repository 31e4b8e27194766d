/* Imports a classifier from an ONNX file, gives it a loss, trains it, and writes it back. The new
 * file must give the trained model's outputs. CASE holds a batch, and ONNX Runtime's outputs. */
#include <dpar/dpar.h>
#include <dpar/onnx.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(dp_status status) {
    if (status != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        exit(1);
    }
}

static int agrees(const dp_tensor *output, const dp_tensor *expected) {
    const float *ours = dp_tensor_data(output);
    const float *theirs = dp_tensor_data(expected);
    int same = dp_tensor_bytes(output) == dp_tensor_bytes(expected);
    for (int64_t i = 0; same && i < dp_shape_elements(dp_tensor_shape(output)); i++) {
        same = fabsf(ours[i] - theirs[i]) < 1e-4F;
    }
    return same;
}

/* The caller destroys the result. */
static dp_tensor *predict(dp_module *net, dp_tensor *x) {
    dp_parallel *parallel;
    dp_tensor *output = NULL;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu"), &parallel));
    check(dp_set_mode(parallel, DP_MODE_EVAL));
    check(dp_forward(parallel, &x, &output));
    dp_parallel_destroy(parallel);
    return output;
}

/* Whether the file, imported as it is, gives these outputs. */
static int file_gives(const char *path, dp_tensor *x, const dp_tensor *expected) {
    dp_onnx *onnx;
    dp_module *net;
    check(dp_onnx_open(path, &onnx));
    check(dp_module_create(NULL, &net));
    check(dp_onnx_import(net, onnx, NULL));
    dp_onnx_destroy(onnx);
    dp_tensor *output = predict(net, x);
    int same = agrees(output, expected);
    dp_tensor_destroy(output);
    dp_module_destroy(net);
    return same;
}

static dp_module *import_with_loss(const dp_onnx *onnx) {
    dp_module *net;
    dp_value logits;
    check(dp_module_create(NULL, &net));
    check(dp_onnx_import(net, onnx, DP_ONNX_IMPORT_OPTIONS(.outputs = &logits, .output_count = 1)));
    dp_output(net, "logits", logits);
    dp_value label = dp_target(net, "label", DP_I64, DP_SCALAR);
    dp_value fit =
        dp_cross_entropy(net, logits, label, DP_CROSS_ENTROPY_OPTIONS(.label_smoothing = 0.1));
    dp_metric(net, "fit", fit, dp_no_value());
    return net;
}

/* Whether training halves the loss. */
static int learns(dp_module *net, dp_tensor *x, dp_tensor *labels) {
    dp_parallel *parallel;
    dp_optimizer *adamw;
    dp_trainer *trainer;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu"), &parallel));
    check(dp_optimizer_create(parallel, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.02), &adamw));
    check(dp_trainer_create(adamw, DP_TRAINER_OPTIONS(.metric = "fit"), &trainer));
    double first = 0;
    double last = 0;
    for (int step = 0; step < 50; step++) {
        check(dp_train_step(trainer, &x, &labels));
        check(dp_get_step_metric(trainer, "fit", step == 0 ? &first : &last));
    }
    printf("loss %.4f, then %.4f\n", first, last);
    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(adamw);
    dp_parallel_destroy(parallel);
    return last < first / 2;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s MODEL CASE NEW_MODEL\n", argv[0]);
        return 2;
    }
    dp_onnx *onnx;
    dp_entry_info input = DP_SIZED(dp_entry_info);
    check(dp_onnx_open(argv[1], &onnx));
    check(dp_get_onnx_input_info(onnx, 0, &input));

    dp_checkpoint *batch;
    dp_tensor *x;
    dp_tensor *labels;
    dp_tensor *expected;
    check(dp_checkpoint_open(argv[2], &batch));
    check(dp_checkpoint_read(batch, input.name, &x));
    check(dp_checkpoint_read(batch, "labels", &labels));
    check(dp_checkpoint_read(batch, "output", &expected));
    dp_checkpoint_destroy(batch);
    int imported = file_gives(argv[1], x, expected);

    dp_module *net = import_with_loss(onnx);
    check(dp_set_frozen(net, "stem", 1));
    int learned = learns(net, x, labels);
    check(dp_onnx_save(net, onnx, argv[3], NULL));
    dp_tensor *trained = predict(net, x);
    int saved = file_gives(argv[3], x, trained);
    printf("the import %s; the saved file %s\n", imported ? "agrees" : "differs",
           saved ? "agrees" : "differs");

    dp_tensor_destroy(trained);
    dp_tensor_destroy(expected);
    dp_tensor_destroy(labels);
    dp_tensor_destroy(x);
    dp_module_destroy(net);
    dp_onnx_destroy(onnx);
    return imported && learned && saved ? 0 : 1;
}
