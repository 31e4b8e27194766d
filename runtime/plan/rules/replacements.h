/* The rules' replacements. Each gets a task that its row of the table has matched. */
#ifndef DP_PLAN_RULES_REPLACEMENTS_H
#define DP_PLAN_RULES_REPLACEMENTS_H

#include "runtime/plan/rules/fuser.h"

/* forward.c */
void dp_fuse_entry_conversions(dp_fuser *fuser, int32_t position);
void dp_fuse_bias(dp_fuser *fuser, int32_t position);
void dp_fuse_activation(dp_fuser *fuser, int32_t position);
void dp_fuse_residual(dp_fuser *fuser, int32_t position);
void dp_fuse_residual_dropout(dp_fuser *fuser, int32_t position);

/* backward.c */
void dp_fuse_gradient_sum(dp_fuser *fuser, int32_t position);
void dp_fuse_activation_gradient(dp_fuser *fuser, int32_t position);
void dp_fuse_dropout_gradient(dp_fuser *fuser, int32_t position);
void dp_fuse_sums_into_reader(dp_fuser *fuser, int32_t position);
void dp_fuse_sums_into_writer(dp_fuser *fuser, int32_t position);

/* vision.c */
void dp_fuse_norm_residual(dp_fuser *fuser, int32_t position);
void dp_fuse_norm_shortcut(dp_fuser *fuser, int32_t position);
void dp_fuse_norm_pooling(dp_fuser *fuser, int32_t position);
void dp_fuse_norm_statistics(dp_fuser *fuser, int32_t position);
void dp_fuse_planar_input(dp_fuser *fuser, int32_t position);

/* vision_backward.c */
void dp_fuse_norm_gradient_sums(dp_fuser *fuser, int32_t position);
void dp_fuse_norm_mask(dp_fuser *fuser, int32_t position);
void dp_fuse_pooling_mask(dp_fuser *fuser, int32_t position);

/* optimizer.c */
void dp_fuse_weight_updates(dp_fuser *fuser, int32_t position);
void dp_fuse_bias_updates(dp_fuser *fuser, int32_t position);
void dp_fuse_gate(dp_fuser *fuser, int32_t position);

/* chains.c */
void dp_fuse_chain(dp_fuser *fuser, int32_t position);

/* scalars.c */
void dp_fuse_scalar(dp_fuser *fuser, int32_t position);

#endif
