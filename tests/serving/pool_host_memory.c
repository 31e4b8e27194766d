/* The host's heap: each of a pool's allocations may fail, and a steady request makes none. */
#include "tests/faults/support/heap.h"
#include "tests/serving/support/service.h"

/* Every step of a service's life. The first failure ends it. */
static dp_status serve_once(dp_module *net, const char *path, dp_tensor *x) {
    dp_pool *pool = NULL;
    dp_server *server = NULL;
    dp_client *client = NULL;
    dp_tensor *outputs[] = {NULL, NULL};
    dp_status status =
        dp_pool_create(net, DP_POOL_OPTIONS(.devices = "cpu,cpu", .max_batch_rows = 2), &pool);
    status = status != DP_OK ? status : dp_pool_forward(pool, &x, NULL, &outputs[0], NULL);
    status = status != DP_OK ? status : dp_server_create(pool, path, NULL, &server);
    status = status != DP_OK ? status : dp_client_create(path, NULL, &client);
    status = status != DP_OK ? status : dp_client_forward(client, &x, NULL, &outputs[1], NULL);
    dp_tensor_destroy(outputs[0]);
    dp_tensor_destroy(outputs[1]);
    dp_client_destroy(client);
    dp_server_destroy(server);
    dp_pool_destroy(pool);
    return status;
}

/* Its request needs a plan that the pool does not start with. */
static dp_module *with_a_length(void) {
    dp_module *net = empty_module(1);
    dp_value x =
        dp_input(net, "x", DP_F32, DP_SHAPE(dp_variable_length(net, 2 * (int64_t)MLP_INPUTS)));
    dp_output(net, "y", dp_add(net, x, dp_constant(net, DP_SHAPE(1), &(float){1}, 1)));
    return net;
}

TEST_EACH(each_failed_allocation_is_reported_and_leaks_nothing, 2) {
    dp_module *net = iteration == 0 ? mlp() : with_a_length();
    const char *path = new_socket_path();
    dp_tensor *x = mlp_batch(1, 1).x;
    ASSERT_OK(serve_once(net, path, x));
    for (int64_t nth = 1;; nth++) {
        set_context("allocation %d", (int)nth);
        const int64_t held = heap_held_bytes();
        (void)heap_arm(nth);
        const dp_status status = serve_once(net, path, x);
        const bool struck = !heap_arm(0);
        ASSERT_EQUAL(heap_held_bytes(), held);
        if (!struck) {
            ASSERT(status == DP_OK && nth > 50);
            return;
        }
        ASSERT_FAILS(status, DP_ERROR_OUT_OF_MEMORY, "dp_", "out of memory");
    }
}

TEST(a_pool_with_no_room_for_new_weights_says_so_rather_than_serve_old_ones) {
    dp_module *net = bias_model(1);
    dp_pool *pool = open_pool(net, 1);
    dp_tensor *x = column_of(FLOATS(0));
    const float bias = 5;
    (void)ask(pool, x, NULL);
    (void)heap_arm(1);
    ASSERT_OK(dp_set_parameter(net, "bias", &bias, 1));
    ASSERT_FAILS(dp_pool_forward(pool, &x, NULL, NULL, NULL), DP_ERROR_OUT_OF_MEMORY,
                 "newest weights", "dp_pool_refresh");
    ASSERT_OK(dp_pool_refresh(pool, NULL));
    ASSERT_SAME_BITS(ask(pool, x, NULL).values, FLOATS(bias));
}

TEST(steady_requests_and_updates_allocate_nothing) {
    const rig run = start_training(mlp(), 2);
    dp_pool *pool = open_pool(run.module, 2);
    const batch data = mlp_batch(1, 3);
    dp_tensor *logits = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(3, MLP_CLASSES));
    int64_t requests = 0;
    for (int round = 0; round < 20; round++) {
        requests = round == 3 ? heap_requests() : requests;
        train_on(run, data);
        ASSERT_OK(dp_pool_forward(pool, &data.x, NULL, &logits, NULL));
    }
    ASSERT_EQUAL(heap_requests(), requests);
}
