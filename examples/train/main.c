/* dpar-train: trains a multilayer perceptron across a list of devices, or predicts with one. */
#include "examples/common/program.h"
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

/* Opens the model that the options name, if any, and lets it fill in what they leave open. */
static bool consult_model(int argc, char **argv, train_options *options, saved_model *saved) {
    if (options->resume && !options->init && !options->predict) {
        if (!saved_model_open(options->resume, true, saved)) {
            return false;
        }
        take_over_options(argc, argv, saved, options);
    }
    check_train_options(options);
    const char *path = options->predict ? options->predict : options->init;
    return !path ||
           (saved_model_open(path, options->predict != NULL, saved) &&
            (options->has_hidden || find_widths(saved->checkpoint, path, &options->hidden)));
}

int main(int argc, char **argv) {
    train_options options = parse_train_options(argc, argv, NULL);
    saved_model saved = {0};
    bool done = consult_model(argc, argv, &options, &saved) &&
                (options.predict ? predict(&options, &saved) : train(&options, &saved));
    saved_model_close(&saved);
    int status = exit_status(done);
    return status == 0 && interrupt_signal() ? 128 + interrupt_signal() : status;
}
