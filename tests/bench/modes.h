/* What dpar-bench does with the chosen cases. */
#ifndef TESTS_BENCH_MODES_H
#define TESTS_BENCH_MODES_H

#include "tests/bench/measure.h"

#define MAX_CASES 64

typedef struct bench_request {
    const bench_case *cases[MAX_CASES];
    int case_count;
    job_settings job;
    timing_settings timing;
    bool json;
} bench_request;

/* A row for each case. */
bool run_table(const bench_request *request);

/* Each case on the first 1, 2, 4, ... devices of the list, and on all of them. */
bool run_scaling(const bench_request *request);

/* A JSON line that describes each case. */
bool list_cases(const bench_request *request);

/* Runs the commands on standard input, so that compare.py can interleave rounds with the peers'. */
bool serve(const bench_request *request);

/* The members of a JSON object, without its braces. */
void print_costs_json(const job_costs *costs);

#endif
