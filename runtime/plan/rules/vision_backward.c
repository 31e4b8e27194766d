/* The gradient of a ReLU after BatchNorm or before pooling. Each rule gives it to a call that
 * passes over the gradient anyway, and none of them reads the ReLU's output again. */
#include "runtime/plan/rules/vision.h"

#include "runtime/layers/pool2d.h"

/* masked = relu'(y, gradient) */
typedef struct relu_gradient {
    int32_t y;
    int32_t gradient;
    int32_t masked;
} relu_gradient;

static bool match(const dp_fuser *fuser, int32_t position, relu_gradient *found) {
    const dp_task *task = dp_task_at(fuser, position);
    const dp_instruction *instruction =
        dp_lone_instruction(fuser, position, DP_OPCODE_ACTIVATION_GRADIENT);
    *found =
        (relu_gradient){dp_task_input(fuser->plan, task, 0), dp_task_input(fuser->plan, task, 1),
                        dp_task_output(fuser->plan, task, 0)};
    return instruction != NULL && instruction->function == DP_RELU &&
           dp_is_intermediate(fuser, found->gradient) && dp_is_intermediate(fuser, found->masked) &&
           dp_are_alike(fuser, found->y, found->gradient) &&
           dp_are_alike(fuser, found->y, found->masked);
}

/* The BatchNorm that applies the ReLU in forward, or -1. */
static int32_t norm_of(const dp_fuser *fuser, relu_gradient relu) {
    const uint32_t features =
        1U << DP_FUSED_ACTIVATION | 1U << DP_FUSED_RESIDUAL | 1U << DP_FUSED_NORM_MAPS;
    int32_t norm = dp_producing_norm(fuser, relu.y, features);
    return norm >= 0 && dp_has_feature(&dp_task_at(fuser, norm)->fused, DP_FUSED_ACTIVATION) ? norm
                                                                                             : -1;
}

/* Whether it is a BatchNorm's call that has the tensor as its output's gradient. */
static bool is_norm_backward(const dp_fuser *fuser, int32_t position, int32_t gradient) {
    const dp_task *task = dp_task_at(fuser, position);
    return task->kind == DP_TASK_CALL && dp_is_batch_norm(dp_task_node(fuser->plan, task)) &&
           task->fused.features == 0 &&
           dp_operand_tensor(fuser->plan, task, DP_ROLE_OUTPUT_GRADIENT, 0) == gradient;
}

/* The node's first such call, which is the one that takes its sums; or -1. */
static int32_t first_backward(const dp_fuser *fuser, int32_t node, int32_t gradient) {
    for (int32_t i = 0; i < dp_reader_count(fuser, gradient); i++) {
        int32_t reader = dp_nth_reader(fuser, gradient, i);
        if (dp_task_at(fuser, reader)->node == node && is_norm_backward(fuser, reader, gradient)) {
            return reader;
        }
    }
    return -1;
}

static int32_t keep_mask(dp_fuser *fuser, int32_t norm) {
    int32_t mask = dp_add_extra(fuser, norm, DP_FUSED_RELU_MASK);
    dp_add_feature(fuser, dp_claim(fuser, norm), DP_FUSED_RELU_MASK, DP_WRITES, mask);
    return mask;
}

/* The call that computes the gradient masks it, and takes the BatchNorm's sums of it, in parts. */
void dp_fuse_norm_gradient_sums(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    relu_gradient relu;
    int32_t norm = match(fuser, position, &relu) ? norm_of(fuser, relu) : -1;
    if (norm < 0 || dp_reader_count(fuser, relu.gradient) != 1) {
        return;
    }
    int32_t node = dp_task_at(fuser, norm)->node;
    int32_t call = dp_producing_call(fuser, relu.gradient, DP_ROLE_INPUT_GRADIENT);
    int32_t summer = first_backward(fuser, node, relu.masked);
    if (call < 0 || summer < 0 || dp_has_feature(&dp_task_at(fuser, call)->fused, DP_FUSED_PARTS)) {
        return;
    }
    int32_t parts = dp_add_extra(fuser, call, DP_FUSED_PARTS);
    if (parts == 0) {
        return;
    }
    dp_task *writer = dp_task_at(fuser, call);
    dp_replace_operand(fuser, writer, DP_ROLE_INPUT_GRADIENT, relu.masked);
    dp_add_feature(fuser, writer, DP_FUSED_RELU_MASK, DP_READS, keep_mask(fuser, norm));
    dp_add_feature(fuser, writer, DP_FUSED_NORM_INPUT, DP_READS, plan->instances[node].inputs[0]);
    dp_add_feature(fuser, writer, DP_FUSED_NORM_MAPS, DP_READS, plan->instances[node].saved);
    dp_add_feature(fuser, writer, DP_FUSED_PARTS, DP_WRITES, parts);
    dp_add_feature(fuser, dp_claim(fuser, summer), DP_FUSED_PARTS, DP_READS, parts);
    dp_merge(fuser, position, call);
}

/* Each BatchNorm that reads the masked gradient masks it for itself. If anything else reads it, as
 * the residual's branch does, the first BatchNorm's backward stores it, and must come before that.
 */
void dp_fuse_norm_mask(dp_fuser *fuser, int32_t position) {
    relu_gradient relu;
    int32_t norm = match(fuser, position, &relu) ? norm_of(fuser, relu) : -1;
    int32_t storer = -1;
    bool is_stored = false;
    for (int32_t i = 0; norm >= 0 && i < dp_reader_count(fuser, relu.masked); i++) {
        int32_t reader = dp_nth_reader(fuser, relu.masked, i);
        if (!is_norm_backward(fuser, reader, relu.masked)) {
            is_stored = true;
            norm = storer >= 0 ? norm : -1;
        } else if (storer < 0 && dp_task_at(fuser, reader)->phase == DP_PHASE_BACKWARD) {
            storer = reader;
        }
    }
    if (norm < 0 || storer < 0) {
        return;
    }
    /* With no residual, the one BatchNorm finds the mask again from its input. */
    bool adds = dp_has_feature(&dp_task_at(fuser, norm)->fused, DP_FUSED_RESIDUAL);
    int32_t mask = adds ? keep_mask(fuser, norm) : 0;
    for (int32_t i = 0; i < dp_reader_count(fuser, relu.masked); i++) {
        int32_t reader = dp_nth_reader(fuser, relu.masked, i);
        if (is_norm_backward(fuser, reader, relu.masked)) {
            dp_task *task = dp_claim(fuser, reader);
            dp_replace_operand(fuser, task, DP_ROLE_OUTPUT_GRADIENT, relu.gradient);
            dp_add_feature(fuser, task, DP_FUSED_RELU_MASK, DP_READS, mask);
        }
    }
    if (is_stored) {
        dp_add_feature(fuser, dp_task_at(fuser, storer), DP_FUSED_RESIDUAL, DP_WRITES, relu.masked);
    }
    dp_merge(fuser, position, storer);
}

/* A maximum that the ReLU made zero gets no winner, so the pooling's backward needs no mask. */
void dp_fuse_pooling_mask(dp_fuser *fuser, int32_t position) {
    const dp_plan *plan = fuser->plan;
    relu_gradient relu;
    int32_t backward = match(fuser, position, &relu) && dp_reader_count(fuser, relu.gradient) == 1
                           ? dp_producing_call(fuser, relu.gradient, DP_ROLE_INPUT_GRADIENT)
                           : -1;
    const dp_instance *pool =
        backward >= 0 ? &plan->instances[dp_task_at(fuser, backward)->node] : NULL;
    if (pool == NULL || !dp_is_max_pool2d(pool->node) || pool->inputs[0] != relu.y) {
        return;
    }
    dp_add_feature(fuser, dp_claim(fuser, dp_writer_of(fuser, pool->saved)), DP_FUSED_RELU_MASK,
                   DP_READS, 0);
    dp_replace_operand(fuser, dp_task_at(fuser, backward), DP_ROLE_INPUT_GRADIENT, relu.masked);
    dp_merge(fuser, position, backward);
}
