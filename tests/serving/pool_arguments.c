/* Placements: cpu */
/* What a pool accepts, and how it refuses the rest. */
#include "tests/serving/support/service.h"

static dp_status try_pool(dp_module *net, const dp_pool_options *options) {
    dp_pool *pool = NULL;
    const dp_status status = dp_pool_create(net, options, &pool);
    ASSERT((pool != NULL) == (status == DP_OK));
    dp_pool_destroy(pool);
    return status;
}

TEST(bad_options_are_named) {
    dp_module *net = mlp();
    ASSERT_REFUSED(try_pool(net, DP_POOL_OPTIONS(.max_batch_rows = 4097)), "dp_pool_create",
                   "max_batch_rows");
    ASSERT_REFUSED(try_pool(net, DP_POOL_OPTIONS(.queue_depth = -1)), "queue_depth");
    ASSERT_REFUSED(try_pool(net, DP_POOL_OPTIONS(.awake_us = -1)), "awake_us");
    ASSERT_REFUSED(try_pool(net, DP_POOL_OPTIONS(.precision = 3)), "precision");
    ASSERT_REFUSED(try_pool(net, DP_POOL_OPTIONS(.timeout_ms = -1)), "timeout_ms");
    ASSERT_FAILS(try_pool(net, DP_POOL_OPTIONS(.devices = "cuda:63")), DP_ERROR_NO_DEVICE, "63");
    ASSERT_OK(try_pool(net, DP_POOL_OPTIONS(.devices = "cpu", .max_batch_rows = 4096)));
}

TEST(modules_that_cannot_be_served_are_refused_at_set_up) {
    const dp_pool_options *on_the_cpu = DP_POOL_OPTIONS(.devices = "cpu,cpu");
    dp_module *staged = empty_module(1);
    const dp_value h = dp_linear(staged, "fc1", dp_input(staged, "x", DP_F32, DP_SHAPE(2)), 2);
    dp_set_stage(staged, 1);
    dp_output(staged, "y", dp_linear(staged, "fc2", h, 2));
    ASSERT_FAILS(try_pool(staged, on_the_cpu), DP_ERROR_UNSUPPORTED, "2 stages");

    dp_module *shared = empty_module(1);
    const dp_value x = dp_input(shared, "x", DP_F32, DP_SHAPE(2));
    const dp_value shift =
        dp_input_with(shared, "shift", DP_F32, DP_SHAPE(2), DP_INPUT_OPTIONS(.shared = 1));
    dp_output(shared, "y", dp_add(shared, x, shift));
    ASSERT_FAILS(try_pool(shared, on_the_cpu), DP_ERROR_UNSUPPORTED, "\"shift\" is shared");

    ASSERT_REFUSED(try_pool(empty_module(1), on_the_cpu), "no output");
}

TEST(null_is_refused) {
    dp_pool *pool = open_pool(mlp(), 1);
    dp_tensor *x = mlp_batch(1, 1).x;
    dp_request *request = NULL;
    dp_server *server = NULL;
    dp_client *client = NULL;
    ASSERT_REFUSED(try_pool(NULL, NULL), "`module` is NULL");
    ASSERT_REFUSED(dp_pool_create(mlp(), NULL, NULL), "`pool` is NULL");
    ASSERT_REFUSED(dp_pool_submit(NULL, &x, NULL, &request), "`pool` is NULL");
    ASSERT_REFUSED(dp_pool_submit(pool, NULL, NULL, &request), "`inputs` is NULL");
    ASSERT_REFUSED(dp_pool_submit(pool, TENSORS(NULL), NULL, &request), "\"x\" is NULL");
    ASSERT_REFUSED(dp_pool_submit(pool, &x, NULL, NULL), "`request` is NULL");
    ASSERT_REFUSED(dp_request_wait(NULL, NULL, NULL), "`request` is NULL");
    ASSERT_REFUSED(dp_pool_hold(NULL, NULL), "`pool` is NULL");
    ASSERT_REFUSED(dp_get_pool_stats(pool, 0, NULL), "NULL");
    ASSERT_REFUSED(dp_reset_pool_stats(NULL), "`pool` is NULL");
    ASSERT_REFUSED(dp_server_create(NULL, new_socket_path(), NULL, &server), "`pool` is NULL");
    ASSERT_REFUSED(dp_server_create(pool, NULL, NULL, &server), "`path` is NULL");
    ASSERT_REFUSED(dp_client_create(NULL, NULL, &client), "`path` is NULL");
    ASSERT_REFUSED(dp_client_forward(NULL, &x, NULL, NULL, NULL), "`client` is NULL");
    ASSERT_REFUSED(dp_get_client_input_info(NULL, 0, NULL), "`client` is NULL");
    ASSERT_EQUAL(dp_pool_device_count(NULL), 0);
    dp_server_destroy(NULL);
    dp_client_destroy(NULL);
}

static dp_status try_request(dp_pool *pool, dp_dtype dtype, dp_shape shape, dp_tensor *output,
                             const dp_request_options *options) {
    return dp_pool_forward(pool, TENSORS(zeros_on(dp_cpu(), dtype, shape)), options, &output, NULL);
}

TEST(bad_requests_are_named_and_never_queued) {
    dp_pool *pool = open_pool(bias_model(3), 2);
    const dp_shape row = DP_SHAPE(1, 3);
    dp_tensor *y = zeros_on(dp_cpu(), DP_F32, row);
    ASSERT_REFUSED(try_request(pool, DP_F32, DP_SHAPE(1, 4), y, NULL), "\"x\"", "[1, 4]", "[1, 3]");
    ASSERT_REFUSED(try_request(pool, DP_F32, DP_SHAPE(3), y, NULL), "[3]", "[1, 3]");
    ASSERT_REFUSED(try_request(pool, DP_F32, DP_SHAPE(0, 3), y, NULL), "0 rows");
    ASSERT_REFUSED(try_request(pool, DP_F32, DP_SHAPE(33, 3), y, NULL), "33 rows",
                   "max_batch_rows");
    ASSERT_REFUSED(try_request(pool, DP_I64, row, y, NULL), "i64", "f32");
    ASSERT_REFUSED(try_request(pool, DP_F32, DP_SHAPE(2, 3), rows_of(y, 0, 1), NULL),
                   "output \"y\"", "[2, 3]");
    ASSERT_REFUSED(try_request(pool, DP_F32, row, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(5, 4)), NULL),
                   "its shape is [5, 4]");
    ASSERT_REFUSED(try_request(pool, DP_F32, row, zeros_on(dp_cpu(), DP_BF16, row), NULL), "bf16");
    ASSERT_REFUSED(try_request(pool, DP_F32, row, y, ON_DEVICE(2)), "`device_index` is 2");
    ASSERT_REFUSED(try_request(pool, DP_F32, row, y, ON_DEVICE(-1)), "`device_index` is -1");
    ASSERT_REFUSED(try_request(pool, DP_F32, row, y, DP_REQUEST_OPTIONS(.device_index = 1)),
                   "NAMED");
    ASSERT_REFUSED(try_request(pool, DP_F32, row, y, DP_REQUEST_OPTIONS(.route = 3)), "route");
    ASSERT_REFUSED(try_request(pool, DP_F32, row, y, DP_REQUEST_OPTIONS(.timeout_us = -1)),
                   "timeout_us");
    dp_pool_stats stats = stats_of(pool, DP_WHOLE_POOL);
    ASSERT(stats.served == 0 && stats.failed == 0);
    ASSERT_REFUSED(dp_get_pool_stats(pool, 2, &stats), "`index` is 2");
}

TEST(a_reused_output_is_resized_as_by_dp_forward) {
    dp_pool *pool = open_pool(scalar_model(2), 1);
    const char *path = new_socket_path();
    open_server(pool, path, NULL);
    dp_client *client = open_client(path);
    dp_tensor *y = column_of(FLOATS(0));
    ASSERT_OK(dp_pool_forward(pool, TENSORS(column_of(FLOATS(1, 2, 3))), NULL, &y, NULL));
    ASSERT_SAME_BITS(values_of(y), FLOATS(2, 4, 6));
    ASSERT_OK(dp_client_forward(client, TENSORS(column_of(FLOATS(4, 5))), NULL, &y, NULL));
    ASSERT_SAME_BITS(values_of(y), FLOATS(8, 10));
    ASSERT_OK(dp_client_forward(client, TENSORS(column_of(filled(32, 1))), NULL, &y, NULL));
    ASSERT_SAME_BITS(values_of(y), filled(32, 2));
}

TEST(several_inputs_and_outputs_of_any_type_arrive_by_either_way) {
    dp_module *net = empty_module(1);
    const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(3));
    const dp_value id = dp_input(net, "id", DP_I32, DP_SCALAR);
    dp_output(net, "positive", dp_relu(net, x));
    dp_output(net, "same_id", id);
    dp_pool *pool = open_pool(net, 1);
    const char *path = new_socket_path();
    open_server(pool, path, NULL);
    dp_client *client = open_client(path);
    dp_tensor *inputs[] = {tensor_on(dp_cpu(), DP_BF16, DP_SHAPE(1, 3), FLOATS(1.5, -2, 3)),
                           tensor_on(dp_cpu(), DP_I32, DP_SHAPE(1), FLOATS(-7))};
    for (int remote = 0; remote < 2; remote++) {
        dp_tensor *outputs[] = {NULL, zeros_on(dp_cpu(), DP_I64, DP_SHAPE(1))};
        ASSERT_OK(remote ? dp_client_forward(client, inputs, NULL, outputs, NULL)
                         : dp_pool_forward(pool, inputs, NULL, outputs, NULL));
        ASSERT_SAME_BITS(values_of(OWN(outputs[0])), FLOATS(1.5, 0, 3));
        ASSERT_SAME_BITS(values_of(outputs[1]), FLOATS(-7));
    }
    inputs[1] = labels_of(FLOATS(1, 2));
    ASSERT_REFUSED(dp_pool_forward(pool, inputs, NULL, NULL, NULL), "\"id\"", "[2]", "[1]");
}
