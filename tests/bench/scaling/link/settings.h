/* The link that the process is on. */
#ifndef TESTS_BENCH_SCALING_LINK_SETTINGS_H
#define TESTS_BENCH_SCALING_LINK_SETTINGS_H

#include "tests/bench/scaling/link/device.h"

/* These return NULL, or what went wrong. The first reads $MODELLED_LINK and opens the calling
 * thread's GPU, once for the process. */
const char *link_start(void);
const char *link_queue(const link_batch *batch, void *stream);

#endif
