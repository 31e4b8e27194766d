/* A cluster whose other processes do not exist. Each does as this one, on a host of its own. */
#ifndef TESTS_BENCH_SCALING_ECHO_H
#define TESTS_BENCH_SCALING_ECHO_H

#include <dpar/dpar.h>

/* With more, a gather by sums reaches the echo in pieces, which it takes for plain sums. */
#define ECHO_MOST_RANKS 128

/* As rank 0. `process_count` must outlive the cluster. */
dp_cluster_options echo_options(int32_t *process_count);

#endif
