/* dpar-train: trains a perceptron or an ONNX model across a list of devices, or predicts with one.
 */
#include "examples/common/program.h"
#include "examples/train/imported.h"
#include "examples/train/interrupt.h"
#include "examples/train/predict.h"
#include "examples/train/relocate.h"
#include "examples/train/train.h"
#include "examples/train/weights.h"

/* The saved options become the defaults. Paths on this command line start in the present folder. */
static void take_over_options(int argc, char **argv, const saved_model *saved,
                              train_options *options) {
    static saved_path paths[2];
    paths[0].name = options->data ? NULL : &options->data;
    paths[1].name = options->test ? NULL : &options->test;
    *options = parse_train_options(argc, argv, saved_settings(saved));
    relocate_paths(paths, saved_folder(saved), saved->path);
}

/* A saved run names its ONNX file, which --model overrules. */
static bool open_imported(bool was_given, const saved_model *saved, train_options *options,
                          imported_model *imported) {
    static saved_path paths[2];
    if (!was_given && saved_onnx_path(saved)) {
        options->model = saved_onnx_path(saved);
        paths[0].name = &options->model;
        relocate_paths(paths, saved_folder(saved), saved->path);
    }
    if (!options->model) {
        return true;
    }
    options->imported = imported;
    if (!imported_open(options->model, imported)) {
        return false;
    }
    options->no_normalize |= !imported_takes_columns(imported);
    return true;
}

/* Opens the models that the options name, if any, and lets them fill in what those leave open. */
static bool consult_model(int argc, char **argv, train_options *options, saved_model *saved,
                          imported_model *imported) {
    bool has_model = options->model != NULL;
    const char *path = options->predict ? options->predict : options->init;
    if (is_onnx_path(path) || is_onnx_path(options->resume)) {
        usage_error("--init, --resume and --predict take safetensors; --model takes an ONNX file");
    }
    if (options->resume && !path) {
        if (!saved_model_open(options->resume, true, saved)) {
            return false;
        }
        take_over_options(argc, argv, saved, options);
    }
    check_train_options(options);
    return (!path || saved_model_open(path, options->predict != NULL, saved)) &&
           open_imported(has_model, saved, options, imported) &&
           (!path || options->model || options->has_hidden ||
            find_widths(saved->checkpoint, path, &options->hidden));
}

int main(int argc, char **argv) {
    train_options options = parse_train_options(argc, argv, NULL);
    saved_model saved = {0};
    imported_model imported = {0};
    bool done = consult_model(argc, argv, &options, &saved, &imported) &&
                (options.predict ? predict(&options, &saved) : train(&options, &saved));
    imported_close(&imported);
    saved_model_close(&saved);
    int status = exit_status(done);
    return status == 0 && interrupt_signal() ? 128 + interrupt_signal() : status;
}
