/* What the plan of a convolutional network leaves to passes of their own. */
#include "tests/units/plans.h"

static dp_value conv_norm(dp_module *net, dp_value x, int taps) {
    const char *name = text("p%d", dp_parameter_count(net));
    x = dp_conv2d(net, text("%s.conv", name), x, 8, taps, taps,
                  DP_CONV2D_OPTIONS(.padding = {taps / 2, taps / 2}, .no_bias = 1));
    return dp_batch_norm(net, name, x, NULL);
}

/* A stem with pooling, a block with a projection and two without. */
static dp_module *small_resnet(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(3, 8, 8));
    x = dp_max_pool2d(net, dp_relu(net, conv_norm(net, x, 3)), 2, 2, NULL);
    for (int block = 0; block < 3; block++) {
        dp_value branch = conv_norm(net, dp_relu(net, conv_norm(net, x, block == 1 ? 3 : 1)), 3);
        x = dp_relu(net, dp_add(net, branch, block == 0 ? conv_norm(net, x, 1) : x));
    }
    x = dp_flatten(net, dp_avg_pool2d(net, x, 4, 4, NULL));
    dp_output(net, "logits", dp_linear(net, "fc", x, 3));
    return net;
}

TEST_EACH(a_resnet_has_no_element_wise_pass_over_an_image, 2) {
    dp_plan_request request = training_request(small_resnet());
    request.bf16 = true;
    request.shard.replica_count = 1 + iteration;
    set_context("%s", dump_after("fuse", request));
    dp_plan *plan = plan_for(request);
    for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        ASSERT(task->kind != DP_TASK_ELEMENTWISE ||
               plan->tensors[dp_task_output(plan, task, 0)].shape.rank < 4);
    }
    dp_plan_destroy(plan);
}

TEST(a_convolution_adds_to_the_residual_s_gradient_in_place) {
    dp_plan *plan = plan_for(training_request(small_resnet()));
    int sums = 0;
    for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        int32_t addend = dp_operand_tensor(plan, task, DP_ROLE_EXTRA, DP_FUSED_ADDEND);
        int32_t result = dp_operand_tensor(plan, task, DP_ROLE_INPUT_GRADIENT, 0);
        ASSERT(addend == 0 || dp_ir_offset(plan, addend) == dp_ir_offset(plan, result));
        sums += addend != 0;
    }
    ASSERT_EQUAL(sums, 3);
    dp_plan_destroy(plan);
}

TEST(forward_exchanges_a_slot_for_each_replica_and_backward_one_sum) {
    dp_plan_request request = training_request(small_resnet());
    request.shard.replica_count = 4;
    const char *dump = dump_after("fuse", request);
    ASSERT_CONTAINS(dump, text("all-reduce of %d bytes", 4 * 8 * 16));
    ASSERT_CONTAINS(dump, text("all-reduce of %d bytes", 8 * 8));
}
