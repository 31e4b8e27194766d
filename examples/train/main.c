/* dpar-train: trains a multilayer perceptron across a list of devices, or predicts with one. */
#include "examples/common/program.h"
#include "examples/train/interrupt.h"
#include "examples/train/predict.h"
#include "examples/train/train.h"

/* Opens the model that the options name, if any, and lets it fill in what they leave open. */
static bool consult_model(int argc, char **argv, train_options *options, saved_model *saved) {
    if (options->resume && !options->init && !options->predict) {
        if (!saved_model_open(options->resume, true, saved)) {
            return false;
        }
        *options = parse_train_options(argc, argv, saved_settings(saved));
    }
    check_train_options(options);
    const char *path = options->predict ? options->predict : options->init;
    if (path && !saved_model_open(path, options->predict != NULL, saved)) {
        return false;
    }
    if (path && !options->has_hidden) {
        saved_widths(saved, &options->hidden);
    }
    return true;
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
