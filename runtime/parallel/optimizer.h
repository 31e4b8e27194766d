/* An optimizer's host side. Its per-parameter settings are in its handle, for the workers to read.
 */
#ifndef DP_PARALLEL_OPTIMIZER_H
#define DP_PARALLEL_OPTIMIZER_H

#include "runtime/optim/policy.h"
#include "runtime/parallel/handle.h"

struct dp_optimizer {
    _Atomic int32_t references;
    dp_parallel *parallel;
    dp_update_policy policy;
    double learning_rate;
    bool uses_average; /* see dp_use_average */
};

/* Makes an optimizer with no weight decay, under the module's lock. */
dp_status dp_new_optimizer(dp_parallel *parallel, const dp_update_policy *policy,
                           double learning_rate, dp_optimizer **optimizer);

/* dp_parallel_enter for the optimizer's handle. */
dp_status dp_optimizer_enter(dp_optimizer *optimizer);

/* Before a training plan is looked for: refuses while the average is in use, and fits the arenas.
 */
dp_status dp_prepare_update(dp_optimizer *optimizer);

/* DP_ERROR_STATE while the average stands in for the weights. */
dp_status dp_refuse_while_averaged(const dp_optimizer *optimizer);

/* Before an update: tells the devices which parameters have a gradient, if that has changed. */
dp_status dp_send_settings(dp_parallel *parallel);

#endif
