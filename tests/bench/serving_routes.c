/* The ways to serve one row, from host memory to host memory. */
#include "examples/common/program.h"
#include "tests/bench/job.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CALLERS = 16 };

/* On a GPU, enough that starting the threads, which is timed too, counts for little. */
enum { FEWEST_REQUESTS_ON_GPU = 8192, FEWEST_REQUESTS_ON_CPU = 256 };

static bool forward_step(bench_job *job) {
    return succeeded(dp_forward(job->model.parallel, &job->features, &job->logits));
}

static bool pool_step(bench_job *job) {
    return succeeded(dp_pool_forward(job->pool, &job->features, NULL, &job->logits, NULL));
}

static bool loss_of_logits(bench_job *job, double *loss) {
    const int64_t *labels = dp_tensor_data(job->host_labels);
    *loss = cross_entropy_in_place(dp_tensor_data(job->logits),
                                   dp_tensor_shape(job->logits).dims[1], labels[0], 1);
    return true;
}

typedef struct caller {
    bench_job *job;
    atomic_llong *requests_left;
    pthread_t thread;
    dp_tensor *logits;
    bool failed;
} caller;

static void *call_pool(void *argument) {
    caller *self = argument;
    while (!self->failed && atomic_fetch_sub(self->requests_left, 1) > 0) {
        self->failed = !succeeded(
            dp_pool_forward(self->job->pool, &self->job->features, NULL, &self->logits, NULL));
    }
    return NULL;
}

/* Leaves some caller's result in the job. */
static bool join_caller(bench_job *job, caller *each) {
    pthread_join(each->thread, NULL);
    if (each->logits) {
        dp_tensor_destroy(job->logits);
        job->logits = each->logits;
    }
    return !each->failed;
}

static bool time_crowd(bench_job *job, int64_t steps, double *seconds) {
    dp_pool_stats stats = DP_SIZED(dp_pool_stats);
    bool served = succeeded(dp_get_pool_stats(job->pool, 0, &stats));
    int64_t fewest =
        stats.device.kind == DP_DEVICE_CUDA ? FEWEST_REQUESTS_ON_GPU : FEWEST_REQUESTS_ON_CPU;
    int64_t requests = steps > fewest ? steps : fewest;
    atomic_llong requests_left = requests;
    caller callers[CALLERS];
    int started = 0;
    double start = seconds_now();
    while (served && started < CALLERS) {
        callers[started] = (caller){.job = job, .requests_left = &requests_left};
        served =
            pthread_create(&callers[started].thread, NULL, call_pool, &callers[started]) == 0 ||
            FAIL("cannot start a thread");
        started += served;
    }
    for (int i = 0; i < started; i++) {
        served = join_caller(job, &callers[i]) && served;
    }
    *seconds = (seconds_now() - start) / (double)requests;
    return served;
}

const bench_route forward_route = {.step = forward_step, .loss = loss_of_logits};
const bench_route pool_route = {.step = pool_step, .loss = loss_of_logits};
const bench_route crowd_route = {.step = pool_step, .loss = loss_of_logits, .time = time_crowd};
