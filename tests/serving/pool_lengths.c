/* A pool and its socket take requests whose lengths vary. */
#include "tests/serving/support/turnstile.h"

enum { LONGEST = 40, WORDS = 9 };

/* Scores of [batch, length2, length], from words that go through an embedding, or from numbers. */
static dp_module *scorer(bool embeds) {
    dp_module *net = empty_module(2);
    int64_t n = dp_variable_length(net, LONGEST);
    int64_t m = dp_variable_length(net, LONGEST);
    dp_value source = dp_input(net, "source", embeds ? DP_I64 : DP_F32, DP_SHAPE(n));
    dp_value target = dp_input(net, "target", DP_F32, DP_SHAPE(m, 3));
    source = embeds ? dp_embedding(net, "words", source, WORDS, 3, NULL)
                    : dp_linear(net, "lift", dp_reshape(net, source, DP_SHAPE(n, 1)), 3);
    source = dp_multiply(net, source, dp_constant(net, DP_SHAPE(3), (float[]){1, 2, 3}, 3));
    dp_output(net, "scores",
              dp_softmax(net, dp_matmul(net, target, dp_transpose(net, source, 1, 2))));
    return net;
}

static dp_tensor **request_of(dp_module *net, int64_t rows, int64_t n, int64_t m) {
    rng random = {(uint64_t)(rows + n + m)};
    dp_tensor **inputs = allocate(2 * sizeof(dp_tensor *));
    inputs[0] = tensor_on(dp_cpu(), (dp_dtype)input_info(net, 0).dtype, DP_SHAPE(rows, n),
                          values_of(random_labels(&random, rows * n, WORDS)));
    inputs[1] = random_tensor(&random, DP_SHAPE(rows, m, 3));
    return inputs;
}

static rig reference_for(dp_module *net) {
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = "cpu"));
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    return run;
}

static void assert_answers(rig reference, dp_tensor **inputs, const dp_tensor *scores) {
    const dp_tensor *expected = forward_all(reference, inputs)[0];
    ASSERT_SHAPE(dp_tensor_shape(scores), dp_tensor_shape(expected));
    ASSERT_CLOSE(values_of(scores), values_of(expected), 5 * ROUNDING);
}

TEST_EACH(mixed_requests_get_a_handles_answers, 2) {
    enum { REQUESTS = 60 };
    dp_module *net = scorer(iteration == 1);
    dp_pool *pool =
        open_pool_with(net, DP_POOL_OPTIONS(.devices = devices(2), .max_batch_rows = 6));
    const rig reference = reference_for(net);
    dp_tensor **inputs[REQUESTS];
    dp_request *requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        inputs[i] = request_of(net, 1 + i % 2, 1 + i % 3 * 19, i % 5 == 0 ? LONGEST : 2);
    }
    for (int i = 0; i < REQUESTS; i++) {
        ASSERT_OK(dp_pool_submit(pool, inputs[i], NULL, &requests[i]));
    }
    dp_tensor *scores = NULL;
    for (int i = 0; i < REQUESTS; i++) {
        ASSERT_OK(dp_request_wait(requests[i], &scores, NULL));
        assert_answers(reference, inputs[i], scores);
    }
    dp_tensor_destroy(scores);
}

TEST_EACH(lengths_that_have_been_seen_cost_no_plan, 2) {
    dp_module *net = scorer(iteration == 1);
    dp_pool *pool = open_pool(net, 1);
    const char *path = new_socket_path();
    open_server(pool, path, NULL);
    dp_client *client = open_client(path);
    const rig reference = reference_for(net);
    ASSERT_OK(dp_reset_pool_stats(pool));
    dp_tensor *scores = NULL;
    for (int round = 0; round < 2; round++) {
        for (int64_t n = 1; n <= 20; n++) {
            dp_tensor **inputs = request_of(net, 1, n, 21 - n);
            ASSERT_OK((n + round) % 2 == 0
                          ? dp_pool_forward(pool, inputs, NULL, &scores, NULL)
                          : dp_client_forward(client, inputs, NULL, &scores, NULL));
            assert_answers(reference, inputs, scores);
        }
        ASSERT_EQUAL(stats_of(pool, DP_WHOLE_POOL).plans_built, 20);
    }
    dp_tensor_destroy(scores);
    dp_entry_info info = DP_SIZED(dp_entry_info);
    ASSERT_OK(dp_get_client_output_info(client, 0, &info));
    ASSERT_SHAPE(info.shape, output_info(net, 0).shape);
    ASSERT_REFUSED(dp_client_forward(client, request_of(net, 1, LONGEST + 1, 1), NULL, NULL, NULL),
                   "input \"source\"", "1 to 40");
}

TEST_IF(the_plan_unused_for_longest_gives_way, on_cpu()) {
    dp_module *net = scorer(false);
    dp_pool *pool = open_pool_with(net, DP_POOL_OPTIONS(.devices = "cpu", .max_batch_rows = 1));
    dp_tensor **favourite = request_of(net, 1, LONGEST, 1);
    int64_t count = 0;
    for (int64_t n = 1; n <= 33; n++) {
        ASSERT_OK(dp_pool_forward(pool, favourite, NULL, NULL, NULL));
        for (int64_t m = 1; m <= 33; m++, count++) {
            ASSERT_OK(dp_pool_forward(pool, request_of(net, 1, n, m), NULL, NULL, NULL));
        }
    }
    ASSERT_EQUAL(stats_of(pool, 0).plans_built, count + 2);
    dp_tensor *scores = NULL;
    ASSERT_OK(dp_pool_forward(pool, request_of(net, 1, 2, 2), NULL, &scores, NULL));
    assert_answers(reference_for(net), request_of(net, 1, 2, 2), OWN(scores));
    ASSERT_EQUAL(stats_of(pool, 0).plans_built, count + 3);
}

static dp_tensor *row_with(int64_t length, float value) {
    return tensor_of(DP_SHAPE(1, length), filled(length, value));
}

TEST_IF(requests_of_one_length_run_together_past_others, on_cpu()) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(dp_variable_length(net, 4)));
    dp_output(net, "y", dp_add(net, x, turnstile(net, dp_slice(net, x, 1, 0, 1, 1))));
    dp_pool *pool = open_pool(net, 1);
    dp_request *blocker = block_device(pool, 0);
    static const int lengths[] = {2, 3, 2, 4, 3, 2};
    static const int company[] = {3, 2, 3, 1, 2, 3};
    dp_request *requests[COUNT_OF(lengths)];
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        requests[i] = submit(pool, row_with(lengths[i], (float)i), NULL);
    }
    open_turnstile();
    (void)collect(blocker);
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        const answer given = collect(requests[i]);
        ASSERT_SAME_BITS(given.values, filled(lengths[i], 2 * (float)i));
        ASSERT_EQUAL(given.reply.batch_rows, company[i]);
    }
}

static dp_module *with_a_table(int64_t longest) {
    dp_module *net = empty_module(1);
    int64_t n = dp_variable_length(net, longest);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(n));
    dp_value table = dp_constant(net, DP_SHAPE(4), (float[]){1, 2, 3, 4}, 4);
    dp_output(net, "y", dp_select(net, dp_add(net, x, dp_slice(net, table, 0, 0, n, 1)), 1, 2));
    return net;
}

TEST(a_length_that_the_module_cannot_take_fails_alone) {
    dp_pool *pool = open_pool(with_a_table(4), 1);
    ASSERT_REFUSED(dp_pool_forward(pool, TENSORS(row_with(2, 0)), NULL, NULL, NULL), "select",
                   "which has 2");
    ASSERT_SAME_BITS(ask(pool, row_with(3, 1), NULL).values, FLOATS(4));
    ASSERT_REFUSED(dp_pool_create(with_a_table(5), DP_POOL_OPTIONS(.devices = devices(1)), &pool),
                   "at the longest lengths", "slice");
}

TEST(the_advice_about_shared_indices_can_be_followed) {
    for (int follows = 0; follows < 2; follows++) {
        dp_module *net = empty_module(1);
        dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2, 3));
        dp_value places = follows ? dp_integer_constant(net, DP_SHAPE(2), (int64_t[]){1, 0}, 2)
                                  : dp_input_with(net, "places", DP_I64, DP_SHAPE(2),
                                                  DP_INPUT_OPTIONS(.shared = 1));
        dp_output(net, "y", dp_add(net, x, dp_embedding(net, "table", places, 2, 3, NULL)));
        dp_pool *pool = NULL;
        if (follows) {
            floats y =
                ask(open_pool(net, 1), zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 2, 3)), NULL).values;
            ASSERT_SAME_BITS(part_of(y, 0, 3), part_of(parameter_of(net, "table.weight"), 3, 3));
        } else {
            ASSERT_FAILS(dp_pool_create(net, NULL, &pool), DP_ERROR_UNSUPPORTED, "shared",
                         "dp_integer_constant");
        }
    }
}
