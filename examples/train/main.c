/* dpar-train: trains a multilayer perceptron across a list of devices. */
#include "examples/common/program.h"
#include "examples/train/epoch.h"
#include "examples/train/model.h"
#include "examples/train/report.h"
#include "examples/train/source.h"

#include <inttypes.h>
#include <math.h>

static bool run_epochs(const train_options *options, const problem *task, const training *model) {
    for (int64_t epoch = 1; epoch <= options->epochs; epoch++) {
        epoch_result result;
        if (!run_epoch(options, task, model, epoch, &result)) {
            return false;
        }
        report_epoch(options, &result);
        if (!isfinite(result.loss)) {
            return FAIL("the loss of epoch %" PRId64 " is not finite; try a lower --lr, or --clip",
                        epoch);
        }
    }
    return true;
}

int main(int argc, char **argv) {
    const train_options options = parse_train_options(argc, argv);
    dp_device_list devices; /* resolved first, so that a mistake shows before a long read */
    problem task = {0};
    training model = {0};
    bool trained = succeeded(dp_resolve_devices(options.devices, &devices)) &&
                   load_problem(&options, &task) && model_create(&options, &task, &model) &&
                   report_setup(&options, &task, &model) && run_epochs(&options, &task, &model);
    training_destroy(&model);
    problem_free(&task);
    return exit_status(trained);
}
