/* What each pass does to a small plan, read from its text; and that the checker can fail. */
#include "tests/units/plans.h"

static dp_module *two_layers(int32_t second_stage) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(4));
    dp_value hidden = dp_dropout(net, dp_gelu(net, dp_linear(net, "fc1", x, 8)), 0.5);
    dp_linear(net, "unread", hidden, 5);
    dp_set_stage(net, second_stage);
    dp_output(net, "logits", dp_linear(net, "fc2", hidden, 3));
    return net;
}

TEST(a_view_is_copied_once_and_only_for_a_call) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(3, 8));
    dp_value half = dp_reshape(net, dp_slice(net, x, 2, 4, 8, 1), DP_SHAPE(3, 2, 2));
    dp_value heads = dp_transpose(net, half, 1, 2);
    dp_value keys = dp_input(net, "keys", DP_F32, DP_SHAPE(2, 5, 2));
    dp_value scores = dp_matmul(net, heads, dp_transpose(net, keys, 2, 3));
    dp_output(net, "scores", scores);
    dp_output(net, "halved", dp_exp(net, dp_divide(net, half, dp_scalar(net, 2))));
    dp_plan_request request = forward_request(net);
    request.options.with_backward = false;
    ASSERT_CONTAINS(dump_after("fuse", request),
                    "t1:f32[8,3,8], t2:f32[8,2,5,2] = enter()\n"
                    "t3:f32[8,2,3,2] = convert(t1:f32[8,2,3,2]/strided)\n"
                    "t4:f32[8,2,3,5] = \"matmul\"(t3, t2:f32[8,2,5,2])\n"
                    "t5:f32[8,3,2,2] = fill+divide+exp(t1:f32[8,3,2,2]/strided)");
}

TEST(lowering_leaves_out_what_nothing_needs) {
    dp_plan_request request = forward_request(two_layers(0));
    request.options.training = false;
    ck_assert_str_eq(dump_after("lower", request),
                     "t1:f32[8,4] = enter()\n"
                     "t2:f32[8,8] = \"fc1\"(t1, fc1.weight, fc1.bias)\n"
                     "t3:f32[8,8] = gelu(t2)\n"
                     "t4:f32[8,3] = \"fc2\"(t3, fc2.weight, fc2.bias)\n"
                     "exit(t4)\n");
}

TEST(a_value_and_its_gradient_move_between_stages_in_their_own_type) {
    dp_plan_request request = training_request(two_layers(1));
    request.bf16 = true;
    ASSERT_CONTAINS(dump_after("stages", request), "t6:f32[8,8] = move(t5)\n");
    ASSERT_CONTAINS(dump_after("gradients", request), "t13:bf16[8,8] = move(t12)\n");
    ASSERT(strstr(dump_after("prune", request), "fc2") == NULL);
    request.stage = 1;
    ASSERT(strstr(dump_after("prune", request), "fc1") == NULL);
}

TEST(consumers_share_a_conversion) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(4));
    dp_output(net, "a", dp_linear(net, "a", x, 2));
    dp_output(net, "b", dp_softmax(net, dp_linear(net, "b", x, 2)));
    dp_plan_request request = forward_request(net);
    request.bf16 = true;
    ck_assert_str_eq(dump_after("precision", request),
                     "t1:f32[8,4] = enter()\n"
                     "t2:bf16[8,4] = convert(t1)\n"
                     "t3:bf16[8,2] = \"a\"(t2, a.weight, a.bias)\n"
                     "t4:bf16[8,2] = \"b\"(t2, b.weight, b.bias)\n"
                     "t5:f32[8,2] = \"softmax\"(t4)\n"
                     "exit(t3, t5)\n");
}

TEST(a_reshape_is_a_view) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2, 3));
    dp_output(net, "y", dp_tanh(net, dp_flatten(net, x)));
    ASSERT_CONTAINS(dump_after("prune", forward_request(net)),
                    "t1:f32[8,2,3] = enter()\nt2:f32[8,6] = tanh(t1:f32[8,6])\n");
}

TEST(backward_stops_at_the_first_parameter_that_trains) {
    dp_module *net = two_layers(0);
    ASSERT_CONTAINS(dump_after("gradients", training_request(net)),
                    "t10:f32[8,8] = \"fc2\" backward(fc2.weight, t9)\n"
                    "fc2.weight.grad = \"fc2\" backward(t5, t9)\n"
                    "fc2.bias.grad = sum rows(t9)\n"
                    "t11:f32[8,8] = dropout(t10)\n"
                    "t12:f32[8,8] = gelu'(t3, t11)\n"
                    "fc1.weight.grad = \"fc1\" backward(t1, t12)\n"
                    "fc1.bias.grad = sum rows(t12)\n"
                    "exit()\n");
    ASSERT_OK(dp_set_frozen(net, "fc1", 1));
    ASSERT_CONTAINS(dump_after("gradients", training_request(net)),
                    "(t6, t2)\n"
                    "fc2.weight.grad = \"fc2\" backward(t5, t9)\n"
                    "fc2.bias.grad = sum rows(t9)\n"
                    "exit()\n");
}

TEST(an_idle_replica_brings_zeros_and_updates) {
    dp_plan_request request = training_request(two_layers(0));
    request.shard = (dp_shard){.first_row = 1, .total_rows = 1, .replica = 1, .replica_count = 2};
    ck_assert_str_eq(dump_after("prune", request),
                     "enter()\n"
                     "gradients[0:256] = fill()\n"
                     "gradients[0:256] = overlapped all-reduce of 1024 bytes over replicas\n"
                     "t1:f32[36] = seal()\n"
                     "gradients[512:768] = fill()\n"
                     "gradients[512:804] = all-reduce of 1168 bytes over replicas\n"
                     "t1 = gate()\n"
                     "update(fc1.weight.grad, fc1.bias.grad, fc2.weight.grad, fc2.bias.grad)\n"
                     "exit()\n");
}

TEST(the_checker_names_a_broken_task) {
    dp_plan_request request = forward_request(two_layers(0));
    request.skipped_rules = UINT32_MAX;
    dp_plan *plan = plan_for(request);
    dp_operand *read = dp_find_operand(plan, &plan->tasks[2], DP_ROLE_INPUT, 0);
    dp_operand *written = dp_find_operand(plan, &plan->tasks[2], DP_ROLE_OUTPUT, 0);
    const dp_operand sound[] = {*read, *written};

    read->tensor = dp_task_output(plan, &plan->tasks[3], 0);
    ASSERT_FAILS(dp_check_plan(plan), DP_ERROR_STATE, "task 2", "read before it is written");
    read->tensor = dp_task_output(plan, &plan->tasks[0], 0);
    ASSERT_FAILS(dp_check_plan(plan), DP_ERROR_STATE, "task 2", "does not fit");
    *read = sound[0];
    written->tensor = read->tensor;
    ASSERT_FAILS(dp_check_plan(plan), DP_ERROR_STATE, "task 2", "written twice");
    *written = sound[1];
    plan->tensors[read->tensor].strides[0]++;
    ASSERT_FAILS(dp_check_plan(plan), DP_ERROR_STATE, "task 1", "overruns");
    dp_plan_destroy(plan);
}
