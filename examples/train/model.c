#include "examples/train/model.h"

#include "examples/common/mlp.h"
#include "examples/common/program.h"

static void add_layers(const train_options *options, const problem *task, dp_module *module) {
    int64_t widths[FLAG_LIST_CAPACITY + 2] = {task->train.columns};
    int count = 1;
    for (int i = 0; i < options->hidden.count; i++) {
        widths[count++] = options->hidden.values[i];
    }
    widths[count++] = task->classes;
    add_mlp(module, widths, count, options->dropout);
}

bool model_create(const train_options *options, const problem *task, training *model) {
    if (!succeeded(
            dp_module_create(DP_MODULE_OPTIONS(.seed = (uint64_t)options->seed), &model->module))) {
        return false;
    }
    add_layers(options, task, model->module);

    const dp_optimizer_options optimizer = {
        .size = sizeof optimizer,
        .kind = options->optimizer,
        .learning_rate = options->learning_rate > 0 ? options->learning_rate : DP_ZERO,
        .weight_decay = options->weight_decay,
        .clip_norm = options->clip,
        .momentum = options->momentum,
    };
    return training_start(
        model, DP_PARALLEL_OPTIONS(.devices = options->devices, .precision = options->precision),
        &optimizer, DP_TRAINER_OPTIONS(.accumulate = (int32_t)options->accumulate));
}
