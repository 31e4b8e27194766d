/* dpar-bench's side of the libraries that may be preloaded into it. */
#ifndef TESTS_BENCH_SCALING_PRELOADS_H
#define TESTS_BENCH_SCALING_PRELOADS_H

#include "tests/bench/scaling/link/control.h"

bool link_is_preloaded(void);

/* See modelled_link_switch. */
bool switch_link(const char *text, link_tally *tally);

/* Since the process began; 0 without call_counter.c. */
uint64_t cuda_calls_so_far(void);

#endif
