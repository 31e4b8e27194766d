/* A thread's helpers for the parts of a loop. They start at first need and end with the thread.
 *
 * OpenMP's barriers wait for every thread, even one that has lost its core, and its runtime exits
 * if a thread cannot start. Here the owner itself runs each part that no helper has begun. */
#ifndef DP_BASE_TEAM_H
#define DP_BASE_TEAM_H

#include <stdint.h>

/* How many threads should share the next loop, this one included. It is 1 for a while after waiting
 * for helpers has cost more time than they saved, as it does on busy cores. */
int32_t dp_team_width(int32_t threads);

/* Calls `function` once for each part, on this thread or a helper, and returns when all are done.
 * `threads` is the size of the team, and at least `parts`. */
typedef void (*dp_part_function)(const void *context, int32_t part);
void dp_team_run(int32_t threads, int32_t parts, dp_part_function function, const void *context);

#endif
