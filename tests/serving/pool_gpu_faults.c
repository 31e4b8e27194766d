/* A pool on three virtual GPUs, of which device 0 is never listed. */
#include "tests/serving/support/traffic.h"
#include "tests/virtual_gpus/virtual_gpus.h"

static dp_pool *open_small_pool(dp_module *net, const char *device_list) {
    return open_pool_with(net, DP_POOL_OPTIONS(.devices = device_list, .max_batch_rows = 1));
}

static void assert_nothing_is_left(void) {
    release_owned();
    ASSERT(!vgpu_find()->usage(0).has_context);
    ASSERT_EQUAL(vgpu_live_objects(), 0);
}

TEST(weights_cross_to_the_listed_gpu_directly_and_no_other_is_touched) {
    vgpu_find()->forget_contexts();
    const counter model = start_counting("cuda:1");
    dp_pool *pool = open_small_pool(model.run.module, "cuda:2,cpu");
    for (uint64_t step = 1; step <= 3; step++) {
        const int64_t copies = vgpu_find()->usage(2).peer_copies;
        count_steps(&model, 1);
        ASSERT_OK(dp_synchronize(model.run.parallel));
        ASSERT_EQUAL(version_served(&model, pool, ON_DEVICE(0)), model.first_version + step);
        ASSERT_EQUAL(version_served(&model, pool, ON_DEVICE(1)), model.first_version + step);
        ASSERT(vgpu_find()->usage(2).peer_copies > copies);
    }
    assert_nothing_is_left();
}

TEST(each_allocation_of_the_set_up_can_fail) {
    vgpu_find()->forget_contexts();
    dp_module *net = bias_model(3);
    for (int64_t nth = 1;; nth++) {
        set_context("allocation %d", (int)nth);
        dp_pool *pool = NULL;
        (void)vgpu_find()->arm(VGPU_FAIL_ALLOCATION, 1, nth);
        const dp_status status =
            dp_pool_create(net, DP_POOL_OPTIONS(.devices = "cuda:1", .max_batch_rows = 1), &pool);
        const bool struck = !vgpu_find()->arm(VGPU_FAIL_ALLOCATION, 1, 0);
        dp_pool_destroy(pool);
        ASSERT_EQUAL(vgpu_live_objects(), 0);
        if (!struck) {
            ASSERT(status == DP_OK && nth > 10);
            break;
        }
        ASSERT_FAILS(status, DP_ERROR_OUT_OF_MEMORY, "cuda:1");
    }
    assert_nothing_is_left();
}

TEST(a_gpu_that_fails_leaves_service_and_the_others_carry_on) {
    vgpu_find()->forget_contexts();
    dp_pool *pool = open_small_pool(bias_model(1), "cuda:1,cuda:2");
    dp_tensor *x = column_of(FLOATS(4));
    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, 1, 1);
    ASSERT_FAILS(dp_pool_forward(pool, &x, NULL, NULL, NULL), DP_ERROR_DEVICE, "cuda:1");
    for (int32_t i = 0; i < 4; i++) {
        const answer got = ask(pool, x, DP_REQUEST_OPTIONS(.route = i % 2));
        ASSERT(got.reply.device_index == 1 && got.values.at[0] == 4);
    }
    ASSERT_FAILS(dp_pool_forward(pool, &x, ON_DEVICE(0), NULL, NULL), DP_ERROR_DEVICE,
                 "out of service");
    ASSERT(stats_of(pool, 0).failure == DP_ERROR_DEVICE && stats_of(pool, 1).failure == DP_OK);
    assert_nothing_is_left();
}

TEST(a_failed_launch_in_a_backlog_costs_only_its_own_batch) {
    enum { BACKLOG = 200 };
    vgpu_find()->forget_contexts();
    dp_pool *pool = open_small_pool(bias_model(1), "cuda:1,cuda:2");
    dp_tensor *rows[BACKLOG];
    dp_request *requests[BACKLOG];
    for (int i = 0; i < BACKLOG; i++) {
        rows[i] = column_of(FLOATS((float)i));
    }
    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, 1, 5);
    for (int i = 0; i < BACKLOG; i++) {
        requests[i] = submit(pool, rows[i], DP_REQUEST_OPTIONS(.route = DP_ROUTE_ROUND_ROBIN));
    }
    int failures = 0;
    for (int i = 0; i < BACKLOG; i++) {
        dp_tensor *y = column_of(FLOATS(-1));
        const dp_status status = dp_request_wait(requests[i], &y, NULL);
        if (status == DP_OK) {
            ASSERT(*(const float *)dp_tensor_data(y) == (float)i);
        } else {
            ASSERT_FAILS(status, DP_ERROR_DEVICE, "cuda:1");
            failures++;
        }
    }
    ASSERT_EQUAL(failures, 1);
    ASSERT_EQUAL(stats_of(pool, 0).served, 4);
    assert_nothing_is_left();
}

TEST(the_last_good_weights_are_served_after_the_trainer_fails) {
    vgpu_find()->forget_contexts();
    counter model = start_counting("cuda:1");
    dp_pool *pool = open_small_pool(model.run.module, "cuda:1");
    count_steps(&model, 2);
    ASSERT_OK(dp_synchronize(model.run.parallel));
    (void)vgpu_find()->arm(VGPU_FAIL_LAUNCH, 1, 1);
    ASSERT_FAILS(dp_train_step(model.run.trainer, &model.x, &model.targets), DP_ERROR_DEVICE,
                 "cuda:1");
    ASSERT_EQUAL(version_served(&model, pool, NULL), model.first_version + 2);
    stop(&model.run);
    ASSERT_ALL(ask(pool, rows_of(model.targets, 0, 1), NULL).values, 1 + 2 * 2);
    assert_nothing_is_left();
}
