/* A parallel handle is made of parts, each with its own file and with pointers to the parts that it
 * uses. Only the public calls, and the code that runs a plan for them, see the whole. Unless noted,
 * a function in this folder needs the module's lock. */
#ifndef DP_PARALLEL_HANDLE_H
#define DP_PARALLEL_HANDLE_H

#include "runtime/parallel/call.h"
#include "runtime/parallel/connect.h"
#include "runtime/parallel/holdings.h"

/* The optimizer's settings for each parameter. Workers read them, so they live as long as those do.
 */
typedef struct dp_settings_table {
    dp_parameter_settings *values;
    bool changed; /* since the devices were told */
} dp_settings_table;

struct dp_parallel {
    _Atomic int32_t references;
    dp_mode mode;
    dp_module *module;
    int64_t tickets; /* runs so far */
    int64_t steps;   /* training steps, and forwards that a backward may follow */

    dp_config config;
    dp_topology topology;
    dp_workers workers;
    dp_agreement agreement;
    dp_groups groups;
    dp_plan_cache cache;
    dp_gradients gradients;
    dp_sync sync;
    dp_weights weights;
    dp_holdings holdings;
    dp_call call;
    dp_batch_rows last_step_batch; /* in a cluster; see dp_guess_batch */
    dp_settings_table settings;
};

/* It needs no lock, and dp_parallel_destroy undoes it. */
dp_parallel *dp_parallel_retain(dp_parallel *parallel);

/* These two start and end a public call: the first takes the lock, unless the handle has failed. */
dp_status dp_parallel_enter(dp_parallel *parallel);
dp_status dp_parallel_leave(dp_parallel *parallel, dp_status status);

#endif
