/* Ten shuffled epochs through the batch loader, over random rows as many as Fashion-MNIST's. Each
 * epoch has its short last batch, and its loss is read. Setting up the loader is not timed. */
#include "examples/common/program.h"
#include "tests/bench/job.h"
#include "tests/bench/start.h"

enum { ROWS = 60000, EPOCHS = 10 };

static bool ensure_loader(bench_job *job) {
    if (job->loader) {
        return true;
    }
    bench_start data;
    bool created =
        start_create(job->definition->workload, ROWS, &data) &&
        succeeded(dp_loader_create(
            job->model.parallel, (dp_tensor *[]){data.features, data.labels}, 2,
            DP_LOADER_OPTIONS(.batch_rows = job->rows, .residence = DP_RESIDENCE_DEVICE_IF_FITS),
            &job->loader));
    start_destroy(&data);
    return created;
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
