/* A case that is set up on its devices and ready to step. */
#ifndef TESTS_BENCH_JOB_H
#define TESTS_BENCH_JOB_H

#include "examples/common/device_text.h"
#include "examples/common/training.h"
#include "examples/train/problem.h"
#include "tests/bench/cases.h"

#include <stdio.h>

#define MAX_TURNS 16

typedef struct job_settings {
    dp_device_list devices;
    int64_t batch_multiple; /* of the workload's batch */
    int32_t ranks;          /* if not 0, the process is the first of so many; see scaling/echo.h */
    dp_collective collective;
    bool eager;
    bool sharded;
    bool bf16_weights;
    bool local_batch_norm;
} job_settings;

typedef struct mapped_file {
    FILE *stream;
    char *data;
    size_t bytes;
} mapped_file;

struct bench_job {
    const bench_case *definition;
    device_list_text devices;
    int64_t rows;
    training model;
    int32_t ranks;
    dp_cluster *cluster;
    int64_t steps_taken;
    /* From building the module to the end of the first step, without making the batch. */
    double first_step_seconds;
    bool has_stepped;
    dp_pool *pool;
    problem images;
    mapped_file file;  /* the loader releases it */
    dp_loader *loader; /* of those, or of copies of the batch */

    /* The batch, where the case wants it, and its labels on the host. */
    dp_tensor *features;
    dp_tensor *labels;
    dp_tensor *host_labels;

    /* Of lengths_route: the batches that take turns. */
    dp_tensor *turns[MAX_TURNS];
    int64_t turn_count;
    int64_t turns_taken;

    /* Of the routes that gather them. */
    dp_tensor *logits;
    double loss;
};

/* The devices that a case runs on, given the caller's list. */
dp_device_list devices_of(const bench_case *definition, const dp_device_list *listed);

/* Call job_destroy also after a failure. A job must not be moved. */
bool job_create(const bench_case *definition, const job_settings *settings, bench_job *job);
void job_destroy(bench_job *job);

#endif
