/* What a load's `skip` and `skips` select. */
#ifndef DP_IO_SKIPS_H
#define DP_IO_SKIPS_H

#include "runtime/io/pattern_list.h"

#include <dpar/checkpoint.h>

typedef struct dp_skips {
    dp_pattern_list parameters;
    dp_pattern_list tensors; /* the same patterns without their leading wrappers */
} dp_skips;

/* `skips` starts as zeros. Release it regardless. */
dp_status dp_read_skips(const dp_module *module, const dp_load_options *options, dp_skips *skips);
void dp_skips_release(dp_skips *skips);

bool dp_skips_parameter(dp_skips *skips, const char *name);
dp_status dp_skips_tensor(dp_skips *skips, const char *name, bool *skipped);

/* Refuses a pattern that has selected neither, since a misspelt one would let a head be loaded. */
dp_status dp_check_skips_used(const dp_skips *skips, const dp_load_options *options);

#endif
