/* Ten shuffled epochs of Fashion-MNIST through the batch loader. Each epoch has its short last
 * batch, and its loss is read. Reading the files and setting up the loader are not timed. */
#include "examples/common/program.h"
#include "tests/bench/job.h"

enum { EPOCHS = 10 };

static bool ensure_loader(bench_job *job) {
    if (job->loader) {
        return true;
    }
    const train_options source = {.data = fashion_mnist_folder()};
    return load_problem(&source, &job->images) &&
           create_loader(
               job->model.parallel, &job->images.train, DP_I32,
               DP_LOADER_OPTIONS(.batch_rows = job->rows, .residence = DP_RESIDENCE_DEVICE_IF_FITS),
               &job->loader);
}

static bool step_from_loader(bench_job *job, dp_batch *batch) {
    return succeeded(dp_loader_next(job->loader, batch)) &&
           succeeded(dp_train_step(job->model.trainer, &batch->tensors[0], &batch->tensors[1]));
}

static bool one_step(bench_job *job) {
    return ensure_loader(job) && step_from_loader(job, &(dp_batch){.size = sizeof(dp_batch)});
}

static bool time_epochs(bench_job *job, int64_t steps, double *seconds) {
    bool running = ensure_loader(job) && succeeded(dp_loader_seek(job->loader, 0, 0));
    dp_batch batch = DP_SIZED(dp_batch);
    dp_metrics metrics = DP_SIZED(dp_metrics);
    double start = seconds_now();
    steps = 0;
    for (int epochs = 0; running && epochs < EPOCHS; steps++) {
        running = step_from_loader(job, &batch);
        if (running && batch.ends_epoch) {
            running = succeeded(dp_get_metrics(job->model.optimizer, &metrics));
            epochs++;
        }
    }
    *seconds = (seconds_now() - start) / (double)steps;
    return running;
}

const bench_route epochs_route = {.step = one_step, .time = time_epochs};
