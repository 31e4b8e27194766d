/* The text of a plan shows what was fused and what is exchanged. */
#include "tests/support/support.h"

static rig after_a_step(int no_fusion) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(4));
    dp_output(net, "y", dp_linear(net, "fc2", dp_relu(net, dp_linear(net, "fc1", x, 8)), 3));
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(2), .no_fusion = no_fusion));
    ASSERT_FAILS(dp_get_plan_text(run.parallel, 0, NULL, 0, NULL), DP_ERROR_STATE, "no plan");
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.keep_gradients = 1));
    rng random = {1};
    train(run, random_tensor(&random, DP_SHAPE(5, 4)), random_labels(&random, 5, 3));
    return run;
}

TEST(each_device_shows_its_part_of_the_last_call) {
    rig run = after_a_step(0);
    ASSERT_CONTAINS(plan_text_of(run, 0),
                    "[3,8] = \"fc1\"(t1, fc1.weight, fc1.bias)  # with activation");
    ASSERT_CONTAINS(plan_text_of(run, 1), "[2,8] = \"fc1\"");
    ASSERT_CONTAINS(plan_text_of(run, 1), "all-reduce");
    rng random = {2};
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    forward(run, random_tensor(&random, DP_SHAPE(1, 4)));
    ASSERT(strstr(plan_text_of(run, 0), "backward") == NULL);
    ck_assert_str_eq(plan_text_of(run, 1), "enter()\nexit()\n");
}

TEST(fusion_can_be_switched_off) {
    const char *whole = plan_text_of(after_a_step(1), 0);
    ASSERT_CONTAINS(whole, "= relu(");
    ASSERT(strstr(whole, "# with") == NULL);
}

TEST(a_short_buffer_gets_the_beginning) {
    rig run = after_a_step(0);
    char start[] = "????????";
    int64_t length = 0;
    ASSERT_OK(dp_get_plan_text(run.parallel, 0, start, 4, &length));
    ASSERT(memcmp(start, "t1:\0????", sizeof start) == 0);
    ASSERT_EQUAL(length, strlen(plan_text_of(run, 0)));
    ASSERT_REFUSED(dp_get_plan_text(run.parallel, 2, start, 4, NULL), "index 2", "2 devices");
    ASSERT_REFUSED(dp_get_plan_text(run.parallel, 0, NULL, 4, NULL), "text");
    ASSERT_REFUSED(dp_get_plan_text(run.parallel, 0, start, -1, NULL), "capacity");
    ASSERT_REFUSED(dp_get_plan_text(NULL, 0, start, 4, NULL), "parallel");
}
