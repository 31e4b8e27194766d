/* Times a job. All times are seconds for one step. */
#ifndef TESTS_BENCH_MEASURE_H
#define TESTS_BENCH_MEASURE_H

#include "tests/bench/job.h"

#define MAX_ROUNDS 1000

typedef struct timing_settings {
    int64_t rounds;
    double round_seconds;
} timing_settings;

/* Of the rounds. */
typedef struct step_time {
    double median;
    double fastest;
    double slowest;
} step_time;

typedef struct job_costs {
    double call_seconds; /* the calling thread's, when it need not wait for room in the queue */
    double cpu_seconds;  /* of all the process's threads in a steady run, their polling included */
    /* Summed over the replicas, with the batch if it is on a device. 0: not counted, in serving. */
    uint64_t peak_memory_bytes;
    double first_step_seconds; /* see bench_job */
    /* A step's, over all the replicas. 0: not counted; see cuda_calls_so_far. */
    double graph_launches;
    double cuda_calls;
} job_costs;

/* Runs the steps from an idle device until it is idle again. A job's first step is timed apart.
 * Fails if a training step made no update, or the loss is not finite. */
bool time_steps(bench_job *job, int64_t steps, double *seconds);

/* Warms up, then times the rounds. */
bool measure_step_time(bench_job *job, const timing_settings *settings, step_time *time);

/* For a job that is warm, over about `steps` steps for each figure. */
bool measure_costs(bench_job *job, int64_t steps, job_costs *costs);

/* The steps that fill a round. */
int64_t steps_in_round(const timing_settings *settings, double step_seconds);

#endif
