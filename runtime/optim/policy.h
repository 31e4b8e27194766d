/* From an optimizer's options to what its kernels follow. The formulas themselves are in
 * runtime/backend/kernels/update.h and gate.h, which both back ends compile. */
#ifndef DP_OPTIM_POLICY_H
#define DP_OPTIM_POLICY_H

#include "runtime/backend/kernels/gate.h"

#include <dpar/optimizer.h>

dp_status dp_make_policy(const dp_optimizer_options *options, dp_update_policy *policy);

/* Refuses a value that is negative or not finite. */
dp_status dp_check_not_negative(const char *name, double value);

static inline bool dp_policy_needs_norm(const dp_update_policy *policy) {
    return policy->clip_norm > 0 || policy->skip_nonfinite;
}

/* The arrays that an optimizer may keep for a parameter: two moments, the master copy, and the
 * average. All but the last can be sharded. */
#define DP_STATE_ARENAS 4
#define DP_MASTER_STATE 2
#define DP_AVERAGE_STATE 3

static inline bool dp_policy_keeps(const dp_update_policy *policy, int32_t array) {
    int32_t moments =
        policy->rule.kind == DP_UPDATE_ADAMW ? 2 : policy->rule.kind == DP_UPDATE_MOMENTUM;
    if (array == DP_MASTER_STATE) {
        return policy->keeps_masters;
    }
    return array == DP_AVERAGE_STATE ? policy->average_decay > 0 : array < moments;
}

/* The arrays that can be sharded all lie alike. If the optimizer keeps any, it keeps this one. */
static inline int32_t dp_leading_state(const dp_update_policy *policy) {
    return policy->keeps_masters ? DP_MASTER_STATE : 0;
}

#endif
