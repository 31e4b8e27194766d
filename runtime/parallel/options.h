/* Checking a parallel handle's options against its module and its devices. */
#ifndef DP_PARALLEL_OPTIONS_H
#define DP_PARALLEL_OPTIONS_H

#include "runtime/parallel/handle.h"

/* Sets the handle's options, devices, counts and shares and, if they are sound, seals the module.
 * It touches no device. */
dp_status dp_configure(dp_parallel *parallel, const dp_parallel_options *options);

/* The OpenMP threads for the list's entry `index`, if it is a CPU replica. */
int32_t dp_threads_for(const dp_parallel *parallel, int32_t index);

#endif
