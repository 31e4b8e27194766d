/* Which operations a plan leaves out or merges, and how it makes the update. */
#include "tests/units/plans.h"

static int calls_in(const dp_plan *plan, dp_pass_kind kind) {
    int calls = 0;
    for (int32_t i = 0; i < plan->passes[kind].step_count; i++) {
        calls += plan->passes[kind].steps[i].kind == DP_STEP_CALL;
    }
    return calls;
}

static void assert_calls(dp_plan_request request, int forward_calls, int backward_calls) {
    dp_plan *plan = plan_for(request);
    ASSERT_EQUAL(calls_in(plan, DP_PASS_MAIN), forward_calls);
    ASSERT_EQUAL(calls_in(plan, DP_PASS_BACKWARD), backward_calls);
    dp_plan_destroy(plan);
}

static dp_value first_product(dp_module *net) {
    return dp_linear(net, "fc1", dp_input(net, "x", DP_F32, DP_SHAPE(4)), 8);
}

static dp_module *with_head(dp_module *net, dp_value features) {
    dp_output(net, "logits", dp_linear(net, "fc2", features, 3));
    return net;
}

TEST(a_relu_between_products_costs_no_call) {
    dp_module *net = empty_module(1);
    assert_calls(forward_request(with_head(net, dp_relu(net, first_product(net)))), 2, 2);
}

TEST(a_product_that_is_read_twice_keeps_its_relu_apart) {
    dp_module *net = empty_module(1);
    dp_value product = first_product(net);
    dp_output(with_head(net, dp_relu(net, product)), "product", product);
    dp_plan *plan = plan_for(forward_request(net));
    ASSERT_EQUAL(calls_in(plan, DP_PASS_MAIN), 3);
    ASSERT(!plan->ops[0].relu);
    dp_plan_destroy(plan);
}

TEST(dropout_vanishes_in_eval_mode) {
    dp_module *net = empty_module(1);
    dp_plan_request request =
        forward_request(with_head(net, dp_dropout(net, first_product(net), 0.5)));
    assert_calls(request, 3, 3);
    request.options.training = false;
    assert_calls(request, 2, 2);
}

TEST(unread_layers_and_frozen_beginnings_are_left_out) {
    dp_module *net = empty_module(1);
    dp_value features = dp_tanh(net, first_product(net));
    dp_linear(net, "unread", features, 5);
    dp_plan_request request = forward_request(with_head(net, features));
    assert_calls(request, 3, 3);
    ASSERT_OK(dp_set_frozen(net, "fc1", 1));
    assert_calls(request, 3, 1);
    request.shard = (dp_shard){.total_rows = 1, .replica = 1, .replica_count = 2};
    assert_calls(request, 0, 0);
}

static void assert_style(dp_plan_request request, dp_update_style style) {
    dp_plan *plan = plan_for(request);
    ASSERT_EQUAL(plan->style, style);
    ASSERT_EQUAL(plan->uses_gradient_arena, style != DP_STYLE_EARLY);
    dp_plan_destroy(plan);
}

TEST(gradients_are_consumed_early_only_if_nothing_else_needs_them) {
    dp_plan_request request = training_request(mlp());
    assert_style(request, DP_STYLE_EARLY);
    bool *const needs[] = {&request.options.keeps_gradients, &request.options.needs_norm,
                           &request.options.accumulates};
    for (int i = 0; i < COUNT_OF(needs); i++) {
        *needs[i] = true;
        assert_style(request, DP_STYLE_WHOLE);
        *needs[i] = false;
    }
    request.shard.replica_count = 2;
    assert_style(request, DP_STYLE_WHOLE);
    request.shares_memory = true;
    assert_style(request, DP_STYLE_SHARED);
}
