/* Placements: cpu */
/* Servers and clients that behave. */
#include "tests/serving/support/turnstile.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(a_client_learns_what_is_served_and_gets_what_the_pool_gives) {
    dp_pool *pool = open_pool(mlp(), 2);
    const char *path = new_socket_path();
    open_server(pool, path, NULL);
    dp_client *client = open_client(path);
    dp_client_info info = DP_SIZED(dp_client_info);
    dp_entry_info entry = DP_SIZED(dp_entry_info);
    ASSERT_OK(dp_get_client_info(client, &info));
    ASSERT(info.input_count == 1 && info.output_count == 1);
    ASSERT(info.device_count == 2 && info.max_batch_rows == 32);
    ASSERT_OK(dp_get_client_input_info(client, 0, &entry));
    ASSERT_SHAPE(entry.shape, DP_SHAPE(DP_BATCH, MLP_INPUTS));
    ASSERT_OK(dp_get_client_output_info(client, 0, &entry));
    ck_assert_str_eq(entry.name, "logits");
    ASSERT_REFUSED(dp_get_client_output_info(client, 1, &entry), "`index` is 1");

    dp_tensor *x = mlp_batch(1, 3).x;
    const answer remote = ask_through(client, x, ON_DEVICE(1));
    const answer local = ask(pool, x, NULL);
    ASSERT_SAME_BITS(remote.values, local.values);
    ASSERT(remote.reply.version == local.reply.version && remote.reply.device_index == 1);
    ASSERT_EQUAL(remote.reply.batch_rows, 3);
}

TEST(a_request_larger_than_the_socket_s_buffer_arrives_whole) {
    enum { WIDTH = 300001 };
    const char *path = new_socket_path();
    open_server(
        open_pool_with(bias_model(WIDTH), DP_POOL_OPTIONS(.devices = "cpu", .max_batch_rows = 3)),
        path, NULL);
    rng random = {1};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(3, WIDTH));
    ASSERT_SAME_BITS(ask_through(open_client(path), x, NULL).values, values_of(x));
}

TEST(a_request_s_failure_reaches_its_client_who_carries_on) {
    dp_pool *pool =
        open_pool_with(turnstile_model(), DP_POOL_OPTIONS(.devices = "cpu", .queue_depth = 1));
    const char *path = new_socket_path();
    open_server(pool, path, NULL);
    dp_client *client = open_client(path);
    dp_tensor *x = row_of(1);
    ASSERT_FAILS(dp_client_forward(client, TENSORS(row_of(POISON)), NULL, NULL, NULL),
                 DP_ERROR_CALLBACK, POISON_TEXT);
    ASSERT_REFUSED(dp_client_forward(client, TENSORS(column_of(filled(33, 1))), NULL, NULL, NULL),
                   "33 rows");
    dp_request *blocking = block_device(pool, 0);
    ASSERT_FAILS(dp_client_forward(client, &x, DP_REQUEST_OPTIONS(.timeout_us = 1000), NULL, NULL),
                 DP_ERROR_EXPIRED, "0.001 s");
    dp_request *waiting = submit(pool, x, NULL);
    ASSERT_FAILS(dp_client_forward(client, &x, NULL, NULL, NULL), DP_ERROR_QUEUE_FULL, "full");
    open_turnstile();
    (void)collect(blocking);
    (void)collect(waiting);
    ASSERT_SAME_BITS(ask_through(client, x, NULL).values, FLOATS(1));
}

TEST(only_the_owner_may_open_the_socket_whatever_the_umask) {
    const char *path = new_socket_path();
    (void)umask(0);
    dp_server *server = open_server(open_pool(mlp(), 1), path, NULL);
    struct stat file;
    ASSERT(stat(path, &file) == 0 && S_ISSOCK(file.st_mode));
    ASSERT_EQUAL(file.st_mode & 07777, 0600);
    release(server);
    ASSERT(stat(path, &file) != 0);
}

TEST(a_path_that_is_taken_is_left_alone) {
    dp_pool *pool = open_pool(turnstile_model(), 1);
    const char *path = new_socket_path();
    dp_server *first = open_server(pool, path, NULL);
    dp_server *second = NULL;
    ASSERT_FAILS(dp_server_create(pool, path, NULL, &second), DP_ERROR_CONNECTION, path, "in use");
    ASSERT_SAME_BITS(ask_through(open_client(path), row_of(1), NULL).values, FLOATS(1));

    ASSERT_EQUAL(unlink(path), 0);
    FILE *file = fopen(path, "w");
    ASSERT(file != NULL && fclose(file) == 0);
    ASSERT_FAILS(dp_server_create(pool, path, NULL, &second), DP_ERROR_CONNECTION, "not a socket");
    release(first);
    ASSERT_EQUAL(access(path, F_OK), 0);

    ASSERT_REFUSED(dp_server_create(pool, text("%s%0120d", path, 0), NULL, &second), "1 to 107");
    ASSERT_REFUSED(dp_server_create(pool, "", NULL, &second), "0 bytes");
    ASSERT_FAILS(dp_server_create(pool, text("%s-none/socket", path), NULL, &second),
                 DP_ERROR_CONNECTION, "No such file");
}

TEST(one_client_too_many_is_told_so_until_another_leaves) {
    const char *path = new_socket_path();
    open_server(open_pool(mlp(), 1), path, DP_SERVER_OPTIONS(.max_clients = 1));
    dp_client *first = open_client(path);
    dp_client *second = NULL;
    ASSERT_FAILS(dp_client_create(path, NULL, &second), DP_ERROR_QUEUE_FULL, "max_clients");
    release(first);
    EVENTUALLY(dp_client_create(path, NULL, &second) == DP_OK);
    dp_client_destroy(second);
}

TEST(a_server_keeps_its_pool_and_its_clients_hear_when_it_goes) {
    dp_pool *pool = open_pool(turnstile_model(), 1);
    const char *path = new_socket_path();
    dp_server *server = open_server(pool, path, NULL);
    dp_client *client = open_client(path);
    release(pool);
    dp_tensor *x = row_of(1);
    ASSERT_SAME_BITS(ask_through(client, x, NULL).values, FLOATS(1));
    release(server);
    ASSERT_FAILS(dp_client_forward(client, &x, NULL, NULL, NULL), DP_ERROR_CONNECTION,
                 "connection");
    ASSERT_FAILS(dp_client_forward(client, &x, NULL, NULL, NULL), DP_ERROR_CONNECTION, "anew");
    ASSERT_FAILS(dp_client_create(path, NULL, &client), DP_ERROR_CONNECTION, path, "No such file");
}

typedef struct inheritance {
    dp_pool *pool;
    dp_server *server;
    dp_client *client;
    dp_tensor *x;
} inheritance;

static int use_and_destroy(const void *context) {
    const inheritance *handles = context;
    const dp_status status = dp_client_forward(handles->client, &handles->x, NULL, NULL, NULL);
    dp_client_destroy(handles->client);
    dp_server_destroy(handles->server);
    dp_pool_destroy(handles->pool);
    return (int)status;
}

TEST(a_forked_child_cannot_disturb_its_parent_s_handles) {
    const char *path = new_socket_path();
    inheritance handles = {.pool = open_pool(turnstile_model(), 1), .x = row_of(1)};
    handles.server = open_server(handles.pool, path, NULL);
    handles.client = open_client(path);
    ASSERT_EQUAL(exit_status_of(fork_child(use_and_destroy, &handles)), DP_ERROR_FORKED);
    ASSERT_SAME_BITS(ask_through(handles.client, handles.x, NULL).values, FLOATS(1));
    ASSERT_SAME_BITS(ask_through(open_client(path), handles.x, NULL).values, FLOATS(1));
}
