/* What each fusion rule makes of a plan, and how a plan makes the update. */
#include "runtime/plan/rules/rules.h"
#include "tests/units/plans.h"

/* The line is in the plan, and is not once the rule is switched off. */
static void assert_fused(dp_plan_request request, const char *rule, const char *line) {
    set_context("the rule \"%s\"", rule);
    ASSERT_CONTAINS(dump_after("fuse", request), line);
    for (int32_t i = 0; i < dp_rule_count; i++) {
        request.skipped_rules |= (uint32_t)(strcmp(dp_rules[i].name, rule) == 0) << i;
    }
    ASSERT(strstr(dump_after("fuse", request), line) == NULL);
}

static dp_value first_product(dp_module *net) {
    return dp_linear(net, "fc1", dp_input(net, "x", DP_F32, DP_SHAPE(4)), 8);
}

static dp_module *with_head(dp_module *net, dp_value features) {
    dp_output(net, "logits", dp_linear(net, "fc2", features, 3));
    return net;
}

static dp_module *residual_block(void) {
    dp_module *net = empty_module(1);
    dp_value x = first_product(net);
    dp_value branch = dp_gelu(net, dp_linear(net, "up", dp_layer_norm(net, "n1", x, NULL), 16));
    branch = dp_dropout(net, dp_linear(net, "down", branch, 8), 0.1);
    return with_head(net, dp_layer_norm(net, "n2", dp_add(net, x, branch), NULL));
}

TEST(any_activation_goes_into_the_products_on_both_sides) {
    dp_module *net = empty_module(1);
    dp_plan_request request = forward_request(with_head(net, dp_relu(net, first_product(net))));
    assert_fused(request, "activation",
                 "\nt2:f32[8,8] = \"fc1\"(t1, fc1.weight, fc1.bias)  # with activation\n");
    assert_fused(request, "activation's gradient", "\"fc2\" backward(fc2.weight, t4, t2)");

    /* GELU's backward reads what went in, so the product stores that too. */
    net = empty_module(1);
    request = forward_request(with_head(net, dp_gelu(net, first_product(net))));
    assert_fused(request, "activation", "t2:f32[8,8], t3:f32[8,8] = \"fc1\"(");
    request.options.with_backward = false;
    assert_fused(request, "activation",
                 "\nt2:f32[8,8] = \"fc1\"(t1, fc1.weight, fc1.bias)  # with activation\n");
}

TEST(a_vector_added_to_a_product_becomes_its_bias) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(4));
    dp_value product = dp_linear_with(net, "fc1", x, 8, DP_LINEAR_OPTIONS(.no_bias = 1));
    dp_value sum = dp_add(net, dp_parameter(net, "shift", DP_SHAPE(8), NULL), product);
    dp_plan_request request = forward_request(with_head(net, dp_tanh(net, sum)));
    assert_fused(request, "bias", "\"fc1\"(t1, fc1.weight, shift)  # with bias, activation\n");
    assert_fused(request, "bias gradient of input", "fc1.weight.grad, shift.grad = \"fc1\"");
}

TEST(dropout_and_the_residual_go_into_layer_norm_both_ways) {
    dp_plan_request request = training_request(residual_block());
    const char *forward = "\"n2\"(t7, n2.weight, n2.bias, t3)  # with residual, residual's dropout";
    assert_fused(request, "residual", forward);
    assert_fused(request, "residual's dropout", forward);
    assert_fused(request, "dropout's gradient", "n2.bias.grad, t17:f32[8,8] = \"n2\" backward");
    assert_fused(request, "gradient sum", "\"n1\" backward(t3, n1.weight, n1.bias, t19, t16)");
    ASSERT(strstr(dump_after("fuse", request), "add") == NULL);
}

TEST(a_bias_whose_weight_is_frozen_is_summed_where_its_gradient_is_made) {
    dp_module *net = residual_block();
    ASSERT_OK(dp_set_frozen(net, "down.weight", 1));
    assert_fused(training_request(net), "bias gradient of result",
                 "down.bias.grad = \"n2\" backward");
}

TEST(element_wise_chains_are_one_task_each_way) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(4), DP_INPUT_OPTIONS(.gradient = 1));
    dp_value scaled_x = dp_multiply(net, x, dp_parameter(net, "scale", DP_SHAPE(4), NULL));
    dp_output(net, "y", dp_add(net, x, dp_dropout(net, dp_sigmoid(net, scaled_x), 0.5)));
    ASSERT_OK(dp_set_frozen(net, "scale", 1));
    dp_plan_request request = forward_request(net);
    assert_fused(request, "chain",
                 "t2:f32[8,4], t3:f32[8,4] = multiply+sigmoid+dropout+add(t1, scale)");
    assert_fused(request, "chain", "t5:f32[8,4] = dropout+sigmoid'+multiply+add(t4, t3, scale)");
}

TEST(a_chain_too_long_for_one_formula_is_cut) {
    dp_module *net = empty_module(1);
    dp_value value = dp_input(net, "x", DP_F32, DP_SHAPE(4));
    for (int i = 0; i < DP_FORMULA_INSTRUCTIONS + 2; i++) {
        value = dp_tanh(net, value);
    }
    dp_output(net, "y", value);
    assert_fused(forward_request(net), "chain", "t3:f32[8,4] = tanh+tanh(t2)");
}

TEST(a_lone_replica_updates_within_backward) {
    dp_plan_request request = training_request(residual_block());
    request.bf16 = true;
    assert_fused(request, "conversion on entry", "t1:bf16[8,4], t2:i64[8] = enter()");
    assert_fused(request, "seal", "= gate(t11, t12)");
    assert_fused(request, "weight's update", "\nup.weight, ");
    assert_fused(request, "bias's update", ", up.bias = \"up\" backward");
}

TEST(a_tied_weight_is_updated_only_after_its_last_use) {
    dp_module *net = empty_module(1);
    dp_value weight = dp_parameter(net, "tied", DP_SHAPE(8, 8), NULL);
    dp_value once = dp_linear_using(net, first_product(net), weight, dp_no_value());
    with_head(net, dp_linear_using(net, once, weight, dp_no_value()));
    ASSERT_CONTAINS(dump_after("fuse", training_request(net)), "\nupdate(tied.grad)\n");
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
