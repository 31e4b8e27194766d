/* Where a workload starts: its initial weights and one random batch, the same on every run. */
#ifndef TESTS_BENCH_START_H
#define TESTS_BENCH_START_H

#include "tests/bench/cases.h"

typedef struct bench_start {
    dp_module *module;
    dp_tensor *features;  /* on the host, fp32, bytes or tokens */
    dp_tensor *labels;    /* on the host, DP_I64 */
    double build_seconds; /* of the module alone */
} bench_start;

/* Call start_destroy also after a failure. */
bool start_create(const bench_workload *workload, int64_t rows, dp_dtype input, bench_start *start);
void start_destroy(bench_start *start);

/* Writes FOLDER/WORKLOAD.bin for the peers: a line of JSON with each weight's name and shape, and
 * then the labels, the features and each weight in turn, as they lie in memory. */
bool export_start(const bench_workload *workload, const char *folder);

#endif
