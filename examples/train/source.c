#include "examples/train/source.h"

#include <unistd.h>

bool load_problem(const train_options *options, problem *task) {
    if (options->data) {
        task->origin = options->data;
        return read_idx_folder(options->data, task);
    }
    if (access(fashion_mnist_folder(), F_OK) == 0) {
        task->origin = "Fashion-MNIST";
        return read_idx_folder(fashion_mnist_folder(), task);
    }
    task->origin = "a generated problem, since dataset-fashion-mnist is not installed";
    return generate_problem(task);
}
