#include "runtime/plan/rules/rules.h"

#include "runtime/plan/rules/replacements.h"

/* Each rule sweeps the plan once, in this order, which is also the order in which a call applies
 * its features. A rule offers its replacement to the operation, whose `takes` answers for the
 * device. What no call takes is left for the element-wise chains. */
const dp_rule dp_rules[] = {
    {"conversion on entry", DP_TASK_ENTER, dp_fuse_entry_conversions},
    {"planar input", DP_TASK_ELEMENTWISE, dp_fuse_planar_input},
    {"BatchNorm's residual", DP_TASK_ELEMENTWISE, dp_fuse_norm_residual},
    {"BatchNorm's shortcut", DP_TASK_CALL, dp_fuse_norm_shortcut},
    {"bias", DP_TASK_ELEMENTWISE, dp_fuse_bias},
    {"activation", DP_TASK_ELEMENTWISE, dp_fuse_activation},
    {"residual", DP_TASK_CALL, dp_fuse_residual},
    {"residual's dropout", DP_TASK_CALL, dp_fuse_residual_dropout},
    {"gradient sum", DP_TASK_ELEMENTWISE, dp_fuse_gradient_sum},
    {"BatchNorm's statistics", DP_TASK_CALL, dp_fuse_norm_statistics},
    {"BatchNorm's gradient sums", DP_TASK_ELEMENTWISE, dp_fuse_norm_gradient_sums},
    {"BatchNorm's mask", DP_TASK_ELEMENTWISE, dp_fuse_norm_mask},
    {"BatchNorm's pooling", DP_TASK_CALL, dp_fuse_norm_pooling},
    {"pooling's mask", DP_TASK_ELEMENTWISE, dp_fuse_pooling_mask},
    {"activation's gradient", DP_TASK_ELEMENTWISE, dp_fuse_activation_gradient},
    {"dropout's gradient", DP_TASK_ELEMENTWISE, dp_fuse_dropout_gradient},
    /* The update decides which kernel computes a weight's gradient, and so who can sum the bias's.
     */
    {"weight's update", DP_TASK_UPDATE, dp_fuse_weight_updates},
    {"bias gradient of input", DP_TASK_SUM_ROWS, dp_fuse_sums_into_reader},
    {"bias gradient of result", DP_TASK_SUM_ROWS, dp_fuse_sums_into_writer},
    {"bias's update", DP_TASK_UPDATE, dp_fuse_bias_updates},
    {"scalar", DP_TASK_ELEMENTWISE, dp_fuse_scalar},
    {"chain", DP_TASK_ELEMENTWISE, dp_fuse_chain},
    {"seal", DP_TASK_GATE, dp_fuse_gate},
};

const int32_t dp_rule_count = DP_LENGTH(dp_rules);

_Static_assert(DP_LENGTH(dp_rules) <= 32, "a set of rules is a uint32_t");
