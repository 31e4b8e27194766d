/* Placements: cpu */
/* What waits in a pool, and how it leaves: routes, batches, bounds, deadlines and counts. */
#include "tests/serving/support/turnstile.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

static dp_pool *one_device(int32_t max_batch_rows, int32_t queue_depth) {
    return open_pool_with(turnstile_model(),
                          DP_POOL_OPTIONS(.devices = "cpu", .max_batch_rows = max_batch_rows,
                                          .queue_depth = queue_depth));
}

TEST(a_lone_request_runs_alone_and_those_that_wait_run_together) {
    dp_pool *pool = one_device(5, 0);
    dp_request *first = block_device(pool, 0);
    const floats rows[] = {FLOATS(1), FLOATS(2, 3), FLOATS(4), FLOATS(5, 6), FLOATS(7)};
    const int batch_rows[] = {4, 4, 4, 3, 3};
    dp_request *requests[COUNT_OF(rows)];
    for (int i = 0; i < COUNT_OF(rows); i++) {
        requests[i] = submit(pool, column_of(rows[i]), NULL);
    }
    ASSERT_EQUAL(stats_of(pool, 0).waiting, 5);
    open_turnstile();
    ASSERT_EQUAL(collect(first).reply.batch_rows, 1);
    for (int i = 0; i < COUNT_OF(rows); i++) {
        const answer got = collect(requests[i]);
        ASSERT_SAME_BITS(got.values, rows[i]);
        ASSERT_EQUAL(got.reply.batch_rows, batch_rows[i]);
    }
    const dp_pool_stats stats = stats_of(pool, 0);
    ASSERT(stats.served == 6 && stats.rows == 8 && stats.batches == 3 && stats.waiting == 0);
}

TEST(a_busy_device_is_passed_over_except_in_round_robin) {
    dp_pool *pool = open_pool(turnstile_model(), 3);
    dp_request *blocking = block_device(pool, 1);
    for (int i = 0; i < 6; i++) {
        ASSERT_EQUAL(ask(pool, row_of(1), NULL).reply.device_index, i % 2 * 2);
    }
    dp_request *requests[6];
    for (int i = 0; i < 6; i++) {
        requests[i] = submit(pool, row_of(1), DP_REQUEST_OPTIONS(.route = DP_ROUTE_ROUND_ROBIN));
    }
    open_turnstile();
    for (int i = 0; i < 6; i++) {
        ASSERT_EQUAL(collect(requests[i]).reply.device_index, i % 3);
    }
    ASSERT_EQUAL(collect(blocking).reply.device_index, 1);
}

TEST(a_full_queue_refuses_at_once_and_loses_nothing) {
    dp_pool *pool = one_device(0, 2);
    dp_request *requests[] = {block_device(pool, 0), NULL, NULL};
    requests[1] = submit(pool, row_of(1), NULL);
    requests[2] = submit(pool, row_of(2), NULL);
    dp_request *refused = requests[0];
    ASSERT_FAILS(dp_pool_submit(pool, TENSORS(row_of(3)), NULL, &refused), DP_ERROR_QUEUE_FULL,
                 "device 0 (cpu)", "full");
    ASSERT(refused == NULL);
    open_turnstile();
    for (int i = 0; i < 3; i++) {
        ASSERT_SAME_BITS(collect(requests[i]).values, FLOATS(i > 0 ? i : BLOCKING));
    }
    ASSERT_SAME_BITS(ask(pool, row_of(3), NULL).values, FLOATS(3));
    ASSERT_EQUAL(stats_of(pool, DP_WHOLE_POOL).refused, 1);
}

TEST(a_queued_request_expires_and_gives_up_its_place) {
    dp_pool *pool = one_device(0, 3);
    const dp_request_options *briefly = DP_REQUEST_OPTIONS(.timeout_us = 2000);
    dp_request *blocking = block_device(pool, 0);
    dp_request *unwatched = submit(pool, row_of(POISON), briefly);
    dp_request *patient = submit(pool, row_of(1), NULL);
    for (int i = 0; i < 2; i++) {
        ASSERT_FAILS(dp_pool_forward(pool, TENSORS(row_of(2)), briefly, NULL, NULL),
                     DP_ERROR_EXPIRED, "0.002 s", "queued");
    }
    dp_request *last = submit(pool, row_of(3), NULL);
    open_turnstile();
    (void)collect(blocking);
    ASSERT_EQUAL(collect(patient).reply.batch_rows, 2);
    ASSERT_SAME_BITS(collect(last).values, FLOATS(3));
    ASSERT_FAILS(dp_request_wait(unwatched, NULL, NULL), DP_ERROR_EXPIRED, "queued");
    const dp_pool_stats stats = stats_of(pool, 0);
    ASSERT(stats.expired == 3 && stats.served == 3 && stats.failed == 0);
}

TEST(a_destroyed_request_gives_up_its_place_without_waiting) {
    dp_pool *pool = one_device(0, 1);
    dp_request *running = block_device(pool, 0);
    dp_request_destroy(submit(pool, row_of(POISON), NULL));
    dp_request_destroy(running);
    dp_request_destroy(NULL);
    dp_request *done = submit(pool, row_of(1), NULL);
    open_turnstile();
    EVENTUALLY(stats_of(pool, 0).served == 1);
    dp_request_destroy(done);
    ASSERT_SAME_BITS(ask(pool, row_of(2), NULL).values, FLOATS(2));
    const dp_pool_stats stats = stats_of(pool, 0);
    ASSERT(stats.cancelled == 2 && stats.served == 2 && stats.expired == 0 && stats.failed == 0);
}

TEST(requests_destroyed_at_any_moment_leave_the_others_right) {
    enum { ROUNDS = 5000 };
    dp_pool *pool = open_pool(scalar_model(2), 2);
    dp_tensor *unwanted = row_of(-1);
    for (int i = 0; i < ROUNDS; i++) {
        dp_request *request = submit(pool, unwanted, NULL);
        for (int pause = 0; pause < i % 8; pause++) {
            sched_yield();
        }
        dp_request_destroy(request);
        ASSERT_SAME_BITS(ask(pool, row_of((float)i), NULL).values, FLOATS(2 * i));
    }
    const dp_pool_stats stats = stats_of(pool, DP_WHOLE_POOL);
    ASSERT_EQUAL(stats.served + stats.cancelled, 2 * ROUNDS);

    dp_request *outlasting = submit(pool, unwanted, NULL);
    release(pool);
    dp_request_destroy(outlasting);
}

TEST(a_running_request_expires_and_its_output_is_left_alone) {
    dp_pool *pool =
        open_pool_with(turnstile_model(), DP_POOL_OPTIONS(.devices = "cpu", .timeout_ms = 500));
    dp_tensor *output = row_of(7);
    ASSERT_FAILS(dp_request_wait(block_device(pool, 0), &output, NULL), DP_ERROR_EXPIRED, "0.5 s",
                 "running");
    open_turnstile();
    ASSERT_SAME_BITS(ask(pool, row_of(1), DP_REQUEST_OPTIONS(.timeout_us = INT64_MAX)).values,
                     FLOATS(1));
    ASSERT_SAME_BITS(values_of(output), FLOATS(7));
    ASSERT(stats_of(pool, 0).expired == 1 && stats_of(pool, 0).served == 1);
}

TEST(deadlines_that_race_with_replies_mix_up_none) {
    enum { REQUESTS = 5000 };
    dp_pool *pool = one_device(0, 0);
    dp_tensor *x = row_of(0);
    dp_tensor *y = row_of(0);
    uint64_t served = 0;
    for (int i = 1; i <= REQUESTS; i++) {
        *(float *)dp_tensor_data(x) = (float)i;
        const dp_status status =
            dp_pool_forward(pool, &x, DP_REQUEST_OPTIONS(.timeout_us = 1 + i % 40), &y, NULL);
        ASSERT(status == DP_OK ? *(float *)dp_tensor_data(y) == (float)i
                               : status == DP_ERROR_EXPIRED);
        served += status == DP_OK;
    }
    ASSERT_EQUAL(stats_of(pool, 0).served, served);
    ASSERT_EQUAL(stats_of(pool, 0).expired, REQUESTS - served);
}

TEST(a_failed_operation_fails_only_its_own_request) {
    dp_pool *pool = one_device(0, 0);
    dp_request *blocking = block_device(pool, 0);
    dp_request *before = submit(pool, column_of(FLOATS(1, 2, 3)), NULL);
    dp_request *poisoned = submit(pool, row_of(POISON), NULL);
    dp_request *after = submit(pool, row_of(4), NULL);
    open_turnstile();
    (void)collect(blocking);
    ASSERT_SAME_BITS(collect(before).values, FLOATS(1, 2, 3));
    ASSERT_FAILS(dp_request_wait(poisoned, NULL, NULL), DP_ERROR_CALLBACK, POISON_TEXT, "device 0");
    ASSERT_SAME_BITS(collect(after).values, FLOATS(4));
    ASSERT(stats_of(pool, 0).failed == 1 && stats_of(pool, 0).failure == DP_OK);
}

static void *train_until_let_through(void *trainer) {
    float values[] = {BLOCKING, 0};
    dp_tensor *tensors[] = {NULL, NULL};
    for (int i = 0; i < 2; i++) {
        (void)dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(1, 1), &values[i], &tensors[i]);
    }
    const dp_status status = dp_train_step(trainer, &tensors[0], &tensors[1]);
    dp_tensor_destroy(tensors[0]);
    dp_tensor_destroy(tensors[1]);
    return status == DP_OK ? trainer : NULL;
}

TEST(requests_see_the_last_update_while_a_trainer_is_stuck_in_the_next) {
    rig run = start(turnstile_model(), 1);
    use_plain_sgd(&run, 0.5);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    dp_pool *pool = open_pool(run.module, 1);
    train(run, row_of(0), row_of(5));
    pthread_t thread;
    ASSERT_EQUAL(pthread_create(&thread, NULL, train_until_let_through, run.trainer), 0);
    EVENTUALLY(runs_blocked() == 1);
    ASSERT_SAME_BITS(ask(pool, row_of(100), NULL).values, FLOATS(105));
    open_turnstile();
    void *trained = NULL;
    ASSERT(pthread_join(thread, &trained) == 0 && trained != NULL);
    ASSERT_SAME_BITS(ask(pool, row_of(100), NULL).values, FLOATS(101));
}

TEST(requests_outlive_their_pool_and_its_module) {
    dp_module *net = turnstile_model();
    dp_pool *pool = open_pool(net, 2);
    release(net);
    dp_request *requests[20];
    for (int i = 0; i < COUNT_OF(requests); i++) {
        requests[i] = submit(pool, row_of((float)i), NULL);
    }
    release(pool);
    for (int i = 0; i < COUNT_OF(requests); i++) {
        ASSERT_SAME_BITS(collect(requests[i]).values, FLOATS(i));
    }
}

TEST(latencies_belong_to_their_device_until_they_are_reset) {
    dp_pool *pool = open_pool(turnstile_model(), 3);
    dp_request *slow = block_device(pool, 2);
    for (int i = 0; i < 9; i++) {
        (void)ask(pool, row_of(1), ON_DEVICE(0));
    }
    nap_microseconds(20000);
    open_turnstile();
    (void)collect(slow);
    const dp_pool_stats whole = stats_of(pool, DP_WHOLE_POOL);
    ASSERT(stats_of(pool, 2).p50_us >= 20000 * 0.98 && stats_of(pool, 1).max_us == 0);
    ASSERT(whole.served == 10 && whole.max_us == stats_of(pool, 2).max_us);
    ASSERT_NEAR(whole.p90_us, stats_of(pool, 0).max_us, 0.02);
    ASSERT_NEAR(whole.p99_us, whole.max_us, 0.02);
    ASSERT_OK(dp_reset_pool_stats(pool));
    ASSERT(stats_of(pool, DP_WHOLE_POOL).served == 0 && stats_of(pool, 2).p99_us == 0);
}

/* Threads spin for a while after their work, so the first naps may not be quiet. */
TEST(an_idle_pool_and_its_server_use_no_cpu) {
    dp_pool *pool = open_pool(turnstile_model(), 1);
    const char *path = new_socket_path();
    open_server(pool, path, NULL);
    (void)ask_through(open_client(path), row_of(1), NULL);
    clock_t used = CLOCKS_PER_SEC;
    for (int naps = 0; naps < 20 && used > CLOCKS_PER_SEC / 1000; naps++) {
        const clock_t before = clock();
        nap_microseconds(250000);
        used = clock() - before;
    }
    ASSERT(used <= CLOCKS_PER_SEC / 1000);
}

TEST(a_pool_that_is_told_to_stay_awake_does_and_still_serves_and_closes) {
    dp_pool *pool =
        open_pool_with(turnstile_model(), DP_POOL_OPTIONS(.devices = "cpu", .awake_us = INT64_MAX));
    (void)ask(pool, row_of(1), NULL);
    const clock_t before = clock();
    for (int naps = 0; naps < 200 && clock() - before < CLOCKS_PER_SEC / 2; naps++) {
        nap_microseconds(100000);
    }
    ASSERT(clock() - before >= CLOCKS_PER_SEC / 2);
    ASSERT_SAME_BITS(ask(pool, row_of(7), NULL).values, FLOATS(7));
}
