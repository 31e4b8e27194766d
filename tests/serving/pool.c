/* A pool's results and its weights, on every kind of device. */
#include "tests/serving/support/traffic.h"

#include <sched.h>

static void assert_shares(const counter *model, dp_pool *pool, dp_route route, uint64_t least,
                          uint64_t most) {
    ASSERT_OK(dp_reset_pool_stats(pool));
    send_traffic(model, pool,
                 (traffic){.threads = 8, .requests = 1000, .window = 1, .route = route});
    for (int32_t i = 0; i < 4; i++) {
        const dp_pool_stats stats = stats_of(pool, i);
        set_context("route %d: device %d served %d", route, i, (int)stats.served);
        ASSERT_DEVICE(stats.device, device_at(i));
        ASSERT(stats.served >= least && stats.served <= most);
        ASSERT(stats.weight_loads > 1);
    }
}

/* CPU devices are equal only if their threads wait equally long for a core. A device whose core
 * another program has taken is busier, and rightly gets less. */
static void stay_on_this_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    ASSERT_EQUAL(sched_setaffinity(0, sizeof cores, &cores), 0);
}

TEST(eight_threads_share_four_devices_while_a_trainer_steps) {
    if (on_cpu()) {
        stay_on_this_core();
    }
    const counter model = start_counting(devices(several()));
    dp_pool *pool = open_pool(model.run.module, 4);
    assert_shares(&model, pool, DP_ROUTE_ROUND_ROBIN, 2000, 2000);
    assert_shares(&model, pool, DP_ROUTE_LEAST_BUSY, 1600, 2400);
}

TEST_IF(a_million_requests_lose_and_tear_none, !on_multi_gpu()) {
    const counter model = start_counting(devices(1));
    dp_pool *pool =
        open_pool_with(model.run.module, DP_POOL_OPTIONS(.devices = devices(2),
                                                         .max_batch_rows = 128, .cpu_threads = 1));
    send_traffic(&model, pool, (traffic){.threads = 5, .requests = 200000, .window = 64});
}

/* The wide rows outgrow the pinned state from 8 on, and so take the other way to the device. */
TEST_EACH(every_size_of_request_matches_forward, by_placement(3, 3, 1)) {
    enum { MAX_BATCH = 11 };
    const int64_t width = iteration == 1 ? 5000 : MLP_INPUTS;
    const int32_t precision = iteration == 2 ? DP_PRECISION_BF16 : DP_PRECISION_FP32;
    dp_module *net = mlp_with(width, MLP_HIDDEN, MLP_CLASSES);
    const rig reference =
        start_with(net, DP_PARALLEL_OPTIONS(.devices = "cpu", .precision = precision));
    dp_pool *pool =
        open_pool_with(net, DP_POOL_OPTIONS(.devices = devices(2), .precision = precision,
                                            .max_batch_rows = MAX_BATCH));
    rng random = {7};
    for (int rows = MAX_BATCH; rows >= 1; rows--) {
        set_context("%d rows", rows);
        dp_tensor *x = random_tensor(&random, DP_SHAPE(rows, width));
        const answer got = ask(pool, x, ON_DEVICE(rows % 2));
        ASSERT_CLOSE(got.values, forward(reference, x), iteration == 2 ? 1.0 / 128 : ROUNDING);
        ASSERT(got.reply.device_index == rows % 2 && got.reply.batch_rows == rows);
    }
}

TEST(a_held_pool_stays_until_it_is_refreshed) {
    const counter model = start_counting(devices(1));
    dp_pool *pool = open_pool(model.run.module, 2);
    uint64_t version = 0;
    count_steps(&model, 3);
    ASSERT_OK(dp_pool_hold(pool, &version));
    ASSERT_EQUAL(version, model.first_version + 3);
    for (int round = 0; round < 2; round++) {
        count_steps(&model, 2);
        ASSERT_OK(dp_synchronize(model.run.parallel));
        ASSERT_EQUAL(version_served(&model, pool, ON_DEVICE(0)), version);
        ASSERT_EQUAL(version_served(&model, pool, ON_DEVICE(1)), version);
        ASSERT_OK(dp_pool_refresh(pool, &version));
        ASSERT_EQUAL(version, dp_module_version(model.run.module));
        ASSERT_EQUAL(version_served(&model, pool, NULL), version);
    }
    ASSERT_OK(dp_pool_follow(pool, NULL));
    count_steps(&model, 1);
    ASSERT_OK(dp_synchronize(model.run.parallel));
    ASSERT_EQUAL(version_served(&model, pool, NULL), version + 1);
}

static void assert_serves_the_module(dp_pool *pool, dp_module *net) {
    for (int32_t i = 0; i < dp_pool_device_count(pool); i++) {
        const answer got = ask(pool, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 3)), ON_DEVICE(i));
        ASSERT_EQUAL(got.reply.version, dp_module_version(net));
        ASSERT_SAME_BITS(got.values, parameter_of(net, "bias"));
    }
}

static void step_by(rig run, floats gradient) {
    set_gradient(run, "bias", gradient);
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_OK(dp_synchronize(run.parallel));
}

TEST(the_weights_come_from_whoever_changed_them_last) {
    dp_module *net = bias_model(3);
    dp_pool *pool = open_pool_with(
        net, DP_POOL_OPTIONS(.devices = text("%s,cpu", devices(2)), .max_batch_rows = 1));
    const char *trainers[] = {devices(1), "cpu", label_of(device_at(1))};
    for (int i = 0; i < COUNT_OF(trainers); i++) {
        set_context("training on %s", trainers[i]);
        set_parameter(net, "bias", FLOATS(i, 20, 30));
        assert_serves_the_module(pool, net);
        rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = trainers[i]));
        use_plain_sgd(&run, 1);
        step_by(run, FLOATS(1, 2, 3));
        assert_serves_the_module(pool, net);
        step_by(run, FLOATS(1, 2, 3));
        stop(&run);
        assert_serves_the_module(pool, net);
        ASSERT_SAME_BITS(parameter_of(net, "bias"), FLOATS(i - 2, 16, 24));
    }
}

TEST(a_step_that_applied_nothing_is_not_served_as_a_version) {
    rig run = start(bias_model(3), 1);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 1,
                                             .skip_nonfinite = 1));
    dp_pool *pool = open_pool(run.module, 1);
    step_by(run, FLOATS(1, 2, 3));
    const uint64_t applied = dp_module_version(run.module);
    for (int i = 0; i < 6; i++) {
        step_by(run, FLOATS(1, NAN, 3));
    }
    const answer got = ask(pool, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 3)), NULL);
    ASSERT_EQUAL(got.reply.version, applied);
    ASSERT_SAME_BITS(got.values, FLOATS(-1, -2, -3));
    step_by(run, FLOATS(1, 2, 3));
    assert_serves_the_module(pool, run.module);
}

TEST(running_statistics_are_followed_and_dropout_is_off) {
    dp_module *net = empty_module(1);
    const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    const dp_batch_norm_options *at_once = DP_BATCH_NORM_OPTIONS(.momentum = 1, .epsilon = DP_ZERO);
    dp_output(net, "y", dp_dropout(net, dp_batch_norm(net, "norm", x, at_once), 0.9));
    const rig run = start(net, 1);
    dp_pool *pool = open_pool(net, 1);
    (void)forward(run, column_of(FLOATS(3, 5, 7)));
    ASSERT_CLOSE(ask(pool, column_of(FLOATS(9, 1)), NULL).values, FLOATS(2, -2), ROUNDING);
}

TEST(an_index_out_of_range_fails_only_its_own_request) {
    enum { REQUESTS = 40, BAD = 17 };
    dp_module *net = empty_module(1);
    const dp_value token = dp_input(net, "token", DP_I64, DP_SCALAR);
    dp_output(net, "y", dp_embedding(net, "table", token, 3, 1, NULL));
    set_parameter(net, "table.weight", FLOATS(10, 11, 12));
    dp_pool *pool = open_pool(net, 1);
    dp_request *requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        const floats index = FLOATS(i == BAD ? 3 : i % 3);
        requests[i] = submit(pool, tensor_on(dp_cpu(), DP_I32, DP_SHAPE(1), index), NULL);
    }
    for (int i = 0; i < REQUESTS; i++) {
        if (i == BAD) {
            ASSERT_REFUSED(dp_request_wait(requests[i], NULL, NULL), "table", "3 is out of range");
        } else {
            ASSERT_SAME_BITS(collect(requests[i]).values, FLOATS(10 + i % 3));
        }
    }
}

typedef struct client_job {
    const char *path;
    dp_pool *pool;
    dp_tensor *x;
    dp_tensor *y;
    uint64_t version;
} client_job;

/* Returns the number of the first thing that went wrong, or 0. */
static int query_from_child(const void *context) {
    client_job job = *(const client_job *)context;
    dp_client *client = NULL;
    dp_reply reply = DP_SIZED(dp_reply);
    if (dp_pool_forward(job.pool, &job.x, NULL, &job.y, NULL) != DP_ERROR_FORKED) {
        return 1;
    }
    if (dp_client_create(job.path, NULL, &client) != DP_OK) {
        return 2;
    }
    for (int i = 0; i < 50; i++) {
        *(float *)dp_tensor_data(job.x) = (float)i;
        if (dp_client_forward(client, &job.x, NULL, &job.y, &reply) != DP_OK) {
            return 3;
        }
        if (reply.version != job.version || *(float *)dp_tensor_data(job.y) != (float)(i + 6)) {
            return 4;
        }
    }
    dp_client_destroy(client);
    return 0;
}

TEST_IF(forked_children_call_through_the_socket, !on_multi_gpu()) {
    const counter model = start_counting(devices(1));
    const dp_shape row = DP_SHAPE(1, COUNTING_WIDTH);
    const client_job job = {new_socket_path(), open_pool(model.run.module, 2),
                            zeros_on(dp_cpu(), DP_F32, row), zeros_on(dp_cpu(), DP_F32, row),
                            model.first_version + 3};
    open_server(job.pool, job.path, NULL);
    count_steps(&model, 3);
    ASSERT_OK(dp_synchronize(model.run.parallel));
    for (int i = 0; i < 2; i++) {
        ASSERT_EQUAL(exit_status_of(fork_child(query_from_child, &job)), 0);
    }
    ASSERT_EQUAL(stats_of(job.pool, DP_WHOLE_POOL).served, 100);
}

TEST_IF(a_tensor_on_a_gpu_is_refused, on_gpus()) {
    dp_pool *pool = open_pool(bias_model(3), 1);
    dp_tensor *x = zeros_on(device_at(0), DP_F32, DP_SHAPE(1, 3));
    ASSERT_REFUSED(dp_pool_forward(pool, &x, NULL, NULL, NULL), "\"x\"", "on the host");
}

TEST_IF(a_pinned_output_is_not_resized, on_gpus()) {
    dp_pool *pool = open_pool(scalar_model(2), 1);
    dp_tensor *y = NULL;
    ASSERT_OK(dp_tensor_create_pinned(device_at(0), DP_F32, DP_SHAPE(1, 1), &y));
    OWN(y);
    ASSERT_REFUSED(dp_pool_forward(pool, TENSORS(column_of(FLOATS(1, 2))), NULL, &y, NULL),
                   "[2, 1]", "pinned");
}
