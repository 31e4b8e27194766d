/* A module's life, its lock and its weights. All but the first four functions need the lock. */
#ifndef DP_MODULE_MODULE_H
#define DP_MODULE_MODULE_H

#include "runtime/module/graph.h"
#include "runtime/module/pattern.h"

dp_status dp_new_module(const dp_module_options *options, dp_module **module);
dp_module *dp_module_retain(dp_module *module);

/* Takes the lock, unless the module is NULL or this thread or process may not use it. */
dp_status dp_module_enter(dp_module *module);

/* Lets the followers catch up, releases the lock and passes `status` on. */
dp_status dp_module_leave(dp_module *module, dp_status status);

/* A fixed graph is whole in spite of a builder's error, so it reports that only once. */
dp_status dp_report_builder_error(dp_module *module);

/* Reports what is wrong with the graph, if anything. */
dp_status dp_check_graph(dp_module *module);

/* Fixes a graph that has been checked, and lays out the arenas. */
dp_status dp_module_seal(dp_module *module);

uint64_t dp_module_fingerprint(const dp_module *module);

/* Finds a parameter for a getter or setter, and checks their array. */
dp_status dp_locate_parameter(const dp_module *module, const char *name, const void *values,
                              int64_t count, int32_t *index);

/* Refuses a pattern that selects no parameter. */
dp_status dp_read_pattern(const dp_module *module, const char *text, dp_pattern *pattern);

/* Brings the host copies up to date. */
dp_status dp_module_pull(dp_module *module, bool report);

/* Marks in `reached` the trainable parameters that get a gradient from the marked values, which
 * spread backward through `marks`, an entry for each value. */
void dp_mark_reached(const dp_module *module, bool *marks, bool *reached);

#endif
