/* The ways to take a training step through the public API. */
#include "examples/common/program.h"
#include "tests/bench/job.h"

#include <math.h>

static bool fused_step(bench_job *job) {
    return succeeded(dp_train_step(job->model.trainer, &job->features, &job->labels));
}

static bool fused_loss(bench_job *job, double *loss) {
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool read = succeeded(dp_get_metrics(job->model.optimizer, &metrics));
    *loss = metrics.loss;
    return read;
}

const bench_route fused_route = {.step = fused_step, .loss = fused_loss};

float cross_entropy_in_place(float *logits, int64_t classes, int64_t label, float scale) {
    float largest = logits[0];
    for (int64_t i = 1; i < classes; i++) {
        largest = logits[i] > largest ? logits[i] : largest;
    }
    float labelled = logits[label] - largest;
    float sum = 0;
    for (int64_t i = 0; i < classes; i++) {
        logits[i] = expf(logits[i] - largest);
        sum += logits[i];
    }
    for (int64_t i = 0; i < classes; i++) {
        logits[i] *= scale / sum;
    }
    logits[label] -= scale;
    return logf(sum) - labelled;
}

/* Forward, gather to the host, the caller's own loss there, backward, and the optimizer's step. */
static bool unfused_step(bench_job *job) {
    if (!succeeded(dp_forward(job->model.parallel, &job->features, &job->logits))) {
        return false;
    }
    float *logits = dp_tensor_data(job->logits);
    const int64_t *labels = dp_tensor_data(job->host_labels);
    int64_t classes = dp_tensor_shape(job->logits).dims[1];
    float scale = 1 / (float)job->rows;
    job->loss = 0;
    for (int64_t row = 0; row < job->rows; row++) {
        job->loss +=
            scale * cross_entropy_in_place(&logits[row * classes], classes, labels[row], scale);
    }
    return succeeded(dp_backward(job->model.parallel, &job->logits, NULL)) &&
           succeeded(dp_optimizer_step(job->model.optimizer));
}

static bool unfused_loss(bench_job *job, double *loss) {
    *loss = job->loss;
    return true;
}

const bench_route unfused_route = {.step = unfused_step, .loss = unfused_loss};
