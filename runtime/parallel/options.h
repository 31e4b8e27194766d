/* Checking a parallel handle's options against its module and its devices. */
#ifndef DP_PARALLEL_OPTIONS_H
#define DP_PARALLEL_OPTIONS_H

#include "runtime/parallel/handle.h"

/* Seals the module, and sets the handle's options, devices, counts and shares. It touches no
 * device. */
dp_status dp_configure(dp_parallel *parallel, const dp_parallel_options *options);

dp_status dp_check_precision(dp_device device, int32_t precision);

/* The OpenMP threads for the list's entry `index`, if it is a CPU replica. */
int32_t dp_threads_for(const dp_parallel *parallel, int32_t index);

#endif
