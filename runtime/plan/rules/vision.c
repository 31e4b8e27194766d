/* BatchNorm takes in the add and the pooling after it, and leaves its statistics to the convolution
 * before it. Each saves passes over an image. */
#include "runtime/plan/rules/vision.h"

#include "runtime/layers/pool2d.h"

/* norm(x) + residual. The BatchNorm waits for the add, since the residual may come later. */
void dp_fuse_norm_residual(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *add = dp_task_at(fuser, position);
    int32_t sum = dp_task_output(plan, add, 0);
    for (int32_t side = 0; side < 2 && dp_lone_instruction(fuser, position, DP_OPCODE_ADD);
         side++) {
        int32_t value = dp_task_input(plan, add, side);
        int32_t residual = dp_task_input(plan, add, 1 - side);
        int32_t norm = dp_producing_norm(fuser, value, 0);
        if (norm >= 0 && dp_reader_count(fuser, value) == 1 && dp_are_alike(fuser, value, sum) &&
            dp_are_alike(fuser, residual, sum)) {
            dp_task draft = dp_draft(fuser, norm);
            dp_replace_operand(fuser, &draft, DP_ROLE_OUTPUT, sum);
            dp_add_feature(fuser, &draft, DP_FUSED_RESIDUAL, DP_READS, residual);
            dp_offer_merged(fuser, norm, position, &draft);
        }
    }
}

/* norm(x) + norm(shortcut). The second only finds its maps, and the first applies them. */
void dp_fuse_norm_shortcut(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *task = dp_task_at(fuser, position);
    int32_t residual = dp_operand_tensor(plan, task, DP_ROLE_EXTRA, DP_FUSED_RESIDUAL);
    int32_t other = residual != 0 ? dp_producing_norm(fuser, residual, 0) : -1;
    if (other < 0 || dp_reader_count(fuser, residual) != 1) {
        return;
    }
    dp_task *shortcut = dp_claim(fuser, other);
    dp_drop_operand(fuser, shortcut, DP_ROLE_OUTPUT);
    dp_find_operand(plan, task, DP_ROLE_EXTRA, DP_FUSED_RESIDUAL)->tensor =
        dp_task_input(plan, shortcut, 0);
    dp_add_feature(fuser, dp_claim(fuser, position), DP_FUSED_NORM_MAPS, DP_READS,
                   plan->instances[shortcut->node].saved);
}

/* The pooling's backward, if only the BatchNorm's backward reads its result, and applies the ReLU's
 * gradient itself if there is one; or else -1. */
static int32_t pool_before_norm(const dp_fuser *fuser, int32_t winners, const dp_task *norm) {
    const dp_plan *plan = fuser->plan;
    int32_t pool = dp_reader_count(fuser, winners) == 1 ? dp_nth_reader(fuser, winners, 0) : -1;
    if (pool < 0) {
        return -1;
    }
    int32_t gradient = dp_operand_tensor(plan, dp_task_at(fuser, pool), DP_ROLE_INPUT_GRADIENT, 0);
    uint32_t features = norm->fused.features != 0 ? 1U << DP_FUSED_RELU_MASK : 0;
    bool fits = dp_task_at(fuser, pool)->fused.features == 0;
    for (int32_t i = 0; fits && i < dp_reader_count(fuser, gradient); i++) {
        const dp_task *reader = dp_task_at(fuser, dp_nth_reader(fuser, gradient, i));
        fits = reader->kind == DP_TASK_CALL && reader->node == norm->node &&
               reader->fused.features == features;
    }
    return fits ? pool : -1;
}

static void add_pooling(dp_fuser *fuser, dp_task *task, dp_window window, dp_access access,
                        int32_t winners, int32_t chosen) {
    dp_add_feature(fuser, task, DP_FUSED_MAX_POOL, access, winners);
    dp_add_feature(fuser, task, DP_FUSED_CHOSEN, access, chosen);
    task->fused.window = window;
}

/* max_pool(norm(x)), in both directions. Neither the large output nor its gradient is stored. */
void dp_fuse_norm_pooling(dp_fuser *fuser, int32_t position) {
    dp_plan *plan = fuser->plan;
    const dp_task *pool = dp_task_at(fuser, position);
    if (pool->phase != DP_PHASE_FORWARD || !dp_is_max_pool2d(dp_task_node(plan, pool))) {
        return;
    }
    int32_t value = dp_task_input(plan, pool, 0);
    int32_t result = dp_task_output(plan, pool, 0);
    int32_t winners = plan->instances[pool->node].saved;
    int32_t norm = dp_producing_norm(fuser, value, 1U << DP_FUSED_ACTIVATION);
    if (norm < 0 || dp_reader_count(fuser, value) != 1) {
        return;
    }
    int32_t backward = winners != 0 ? pool_before_norm(fuser, winners, dp_task_at(fuser, norm)) : 0;
    if (backward < 0) {
        return;
    }
    dp_op op;
    dp_task_op(plan, pool, &op);
    const dp_window window = dp_pool2d_window(&op);
    int32_t chosen = winners != 0 ? dp_add_tensor_like(plan, result, op.outputs[0].dtype) : 0;
    dp_replace_operand(fuser, dp_task_at(fuser, norm), DP_ROLE_OUTPUT, result);
    add_pooling(fuser, dp_task_at(fuser, norm), window, DP_WRITES, winners, chosen);
    dp_merge(fuser, position, norm);
    if (winners == 0) {
        return;
    }
    const dp_task *spread = dp_task_at(fuser, backward);
    int32_t small = dp_operand_tensor(plan, spread, DP_ROLE_OUTPUT_GRADIENT, 0);
    int32_t large = dp_operand_tensor(plan, spread, DP_ROLE_INPUT_GRADIENT, 0);
    for (int32_t i = 0; i < dp_reader_count(fuser, large); i++) {
        dp_task *reader = dp_claim(fuser, dp_nth_reader(fuser, large, i));
        dp_replace_operand(fuser, reader, DP_ROLE_OUTPUT_GRADIENT, small);
        add_pooling(fuser, reader, window, DP_READS, winners, chosen);
    }
    dp_merge(fuser, backward, dp_nth_reader(fuser, large, 0));
}

/* The call that writes a BatchNorm's input also measures it, in parts. */
void dp_fuse_norm_statistics(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    const dp_task *task = dp_task_at(fuser, position);
    if (task->phase != DP_PHASE_SUMMARIZE_FORWARD || !dp_is_batch_norm(dp_task_node(plan, task))) {
        return;
    }
    int32_t call = dp_producing_call(fuser, dp_task_input(plan, task, 0), DP_ROLE_OUTPUT);
    if (call < 0 || dp_has_feature(&dp_task_at(fuser, call)->fused, DP_FUSED_PARTS)) {
        return;
    }
    int32_t parts = dp_add_extra(fuser, call, DP_FUSED_PARTS);
    if (parts != 0) {
        dp_add_feature(fuser, dp_claim(fuser, call), DP_FUSED_PARTS, DP_WRITES, parts);
        dp_add_feature(fuser, dp_claim(fuser, position), DP_FUSED_PARTS, DP_READS, parts);
    }
}

/* A call that copies its images anyway can take them row-major, and its backward reads the copy. */
void dp_fuse_planar_input(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    int32_t source = dp_task_input(plan, dp_task_at(fuser, position), 0);
    int32_t copy = dp_task_output(plan, dp_task_at(fuser, position), 0);
    if (dp_lone_instruction(fuser, position, DP_OPCODE_COPY) == NULL ||
        !dp_is_intermediate(fuser, copy) || dp_reader_count(fuser, copy) == 0 ||
        dp_reader_count(fuser, copy) > 2 ||
        plan->tensors[source].dtype != plan->tensors[copy].dtype ||
        !dp_is_dense(&plan->tensors[source], DP_ROW_MAJOR)) {
        return;
    }
    int32_t first = dp_nth_reader(fuser, copy, 0);
    int32_t last = dp_nth_reader(fuser, copy, dp_reader_count(fuser, copy) - 1);
    const dp_task *call = dp_task_at(fuser, first);
    if (call->kind != DP_TASK_CALL || call->phase != DP_PHASE_FORWARD ||
        dp_task_input(plan, call, 0) != copy || dp_task_input(plan, call, 1) == copy ||
        dp_task_at(fuser, last)->node != call->node) {
        return;
    }
    dp_task draft = dp_draft(fuser, first);
    dp_replace_operand(fuser, &draft, DP_ROLE_INPUT, source);
    dp_add_feature(fuser, &draft, DP_FUSED_PLANAR, DP_READS, 0);
    if (dp_offer_merged(fuser, position, first, &draft) && last != first) {
        dp_drop_operand(fuser, dp_claim(fuser, last), DP_ROLE_INPUT);
    }
}
