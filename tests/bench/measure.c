#include "tests/bench/measure.h"

#include "examples/common/program.h"
#include "tests/bench/scaling/preloads.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#define FEWEST_STEPS 3

/* A round is sized by the steps' time, which leaves out the far longer pauses. */
#define MOST_PACED_STEPS 100

/* Fewer than the steps that may be in flight, so that no call waits for room. */
#define CALLS_IN_BURST 2

static bool queue_steps(bench_job *job, int64_t steps) {
    bool queued = true;
    for (int64_t i = 0; queued && i < steps; i++) {
        queued = job->definition->route->step(job);
        job->steps_taken++;
    }
    return queued;
}

static bool drain(const bench_job *job) {
    return succeeded(dp_synchronize(job->model.parallel));
}

/* A step whose gate stays closed, or whose values are not finite, does less than a real one. */
static bool every_step_updated(const bench_job *job) {
    dp_metrics metrics = DP_SIZED(dp_metrics);
    if (job->definition->route != &fused_route) {
        return true;
    }
    return succeeded(dp_get_metrics(job->model.optimizer, &metrics)) &&
           (metrics.updates == job->steps_taken ||
            FAIL("%" PRId64 " steps made %" PRId64 " updates", job->steps_taken,
                 metrics.updates)) &&
           (isfinite(metrics.loss) ||
            FAIL("the loss is %g after %" PRId64 " steps", metrics.loss, job->steps_taken));
}

static bool time_paced_steps(bench_job *job, int64_t steps, double *seconds) {
    const struct timespec pause = {.tv_nsec = 1000L * job->definition->workload->pause_us};
    int64_t count = steps < MOST_PACED_STEPS ? steps : MOST_PACED_STEPS;
    bool finished = true;
    *seconds = 0;
    for (int64_t i = 0; finished && i < count; i++) {
        (void)nanosleep(&pause, NULL);
        double start = seconds_now();
        finished = queue_steps(job, 1);
        *seconds += (seconds_now() - start) / (double)count;
    }
    return finished;
}

static bool time_route(bench_job *job, int64_t steps, double *seconds) {
    if (job->definition->workload->pause_us > 0) {
        return time_paced_steps(job, steps, seconds);
    }
    if (job->definition->route->time) {
        return job->definition->route->time(job, steps, seconds);
    }
    double start = seconds_now();
    bool finished = queue_steps(job, steps) && drain(job);
    *seconds = (seconds_now() - start) / (double)steps;
    return finished && every_step_updated(job);
}

bool time_steps(bench_job *job, int64_t steps, double *seconds) {
    if (job->has_stepped) {
        return time_route(job, steps, seconds);
    }
    double start = seconds_now();
    job->has_stepped = queue_steps(job, 1) && drain(job);
    *seconds = seconds_now() - start;
    job->first_step_seconds += *seconds;
    return job->has_stepped && (steps == 1 || time_route(job, steps - 1, seconds));
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static step_time summarise(double *seconds, int64_t count) {
    qsort(seconds, (size_t)count, sizeof *seconds, compare_doubles);
    return (step_time){.median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
                       .fastest = seconds[0],
                       .slowest = seconds[count - 1]};
}

int64_t steps_in_round(const timing_settings *settings, double step_seconds) {
    int64_t steps = (int64_t)(settings->round_seconds / step_seconds);
    return steps > FEWEST_STEPS ? steps : FEWEST_STEPS;
}

bool measure_step_time(bench_job *job, const timing_settings *settings, step_time *time) {
    /* The first steps plan and capture, the next give an estimate, and a whole round warms up. */
    double estimate = 0;
    for (int pass = 0; pass < 3; pass++) {
        int64_t steps = pass < 2 ? FEWEST_STEPS : steps_in_round(settings, estimate);
        if (!time_steps(job, steps, &estimate)) {
            return false;
        }
    }
    double seconds[MAX_ROUNDS] = {0};
    for (int64_t round = 0; round < settings->rounds; round++) {
        if (!time_steps(job, steps_in_round(settings, estimate), &seconds[round])) {
            return false;
        }
    }
    *time = summarise(seconds, settings->rounds);
    return true;
}

static bool measure_call(bench_job *job, int64_t steps, double *call_seconds) {
    double seconds[MAX_ROUNDS] = {0};
    int64_t bursts = 0;
    for (; bursts < MAX_ROUNDS && bursts * CALLS_IN_BURST < steps; bursts++) {
        double start = seconds_now();
        bool queued = queue_steps(job, CALLS_IN_BURST);
        seconds[bursts] = (seconds_now() - start) / CALLS_IN_BURST;
        if (!queued || !drain(job)) {
            return false;
        }
    }
    *call_seconds = summarise(seconds, bursts).median;
    return true;
}

static bool measure_cpu(bench_job *job, int64_t steps, double *cpu_seconds) {
    clock_t start = clock();
    double began = seconds_now();
    double step_seconds = 0;
    bool finished = time_steps(job, steps, &step_seconds);
    double busy_cores = (double)(clock() - start) / CLOCKS_PER_SEC / (seconds_now() - began);
    *cpu_seconds = busy_cores * (step_seconds + 1e-6 * job->definition->workload->pause_us);
    return finished;
}

static bool count_graph_launches(const bench_job *job, uint64_t *launches) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    bool read = succeeded(dp_get_parallel_info(job->model.parallel, &info));
    *launches = 0;
    for (int32_t i = 0; read && i < info.device_count; i++) {
        dp_device_usage usage = DP_SIZED(dp_device_usage);
        read = succeeded(dp_get_device_usage(job->model.parallel, i, &usage));
        *launches += usage.graph_launches;
    }
    return read;
}

static bool measure_counts(bench_job *job, job_costs *costs) {
    uint64_t before = 0;
    uint64_t after = 0;
    if (job->definition->route != &fused_route) {
        return true;
    }
    uint64_t calls = cuda_calls_so_far();
    bool counted = count_graph_launches(job, &before) && queue_steps(job, CALLS_IN_BURST);
    costs->cuda_calls = (double)(cuda_calls_so_far() - calls) / CALLS_IN_BURST;
    counted = counted && drain(job) && count_graph_launches(job, &after);
    costs->graph_launches = (double)(after - before) / CALLS_IN_BURST;
    return counted && every_step_updated(job);
}

static bool read_peak_memory(const bench_job *job, uint64_t *bytes) {
    if (job->definition->with_pool || job->definition->workload->serves) {
        *bytes = 0;
        return true;
    }
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    bool read = succeeded(dp_get_parallel_info(job->model.parallel, &info));
    *bytes = job->definition->pinned_feed
                 ? 0
                 : dp_tensor_bytes(job->features) + dp_tensor_bytes(job->labels);
    for (int32_t i = 0; read && i < info.device_count; i++) {
        dp_device_usage usage = DP_SIZED(dp_device_usage);
        read = succeeded(dp_get_device_usage(job->model.parallel, i, &usage));
        *bytes += usage.peak_memory_bytes;
    }
    return read;
}

bool measure_costs(bench_job *job, int64_t steps, job_costs *costs) {
    *costs = (job_costs){.first_step_seconds = job->first_step_seconds};
    return measure_cpu(job, steps, &costs->cpu_seconds) &&
           measure_call(job, steps, &costs->call_seconds) && measure_counts(job, costs) &&
           read_peak_memory(job, &costs->peak_memory_bytes);
}
