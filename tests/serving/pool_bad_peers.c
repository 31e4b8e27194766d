/* Clients and servers that die, stall or send nonsense, on sockets that each test makes. */
#include "tests/serving/support/turnstile.h"

#include "runtime/pool/listener.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE (dp_now() + 20 * DP_SECOND)

static const dp_frame good_request = {DP_FRAME_MAGIC, DP_FRAME_REQUEST, 8, .rows = 1};

typedef struct service {
    dp_pool *pool;
    const char *path;
    dp_client *bystander;
} service;

static service open_service(const dp_server_options *options) {
    service made = {open_pool(turnstile_model(), 2), new_socket_path(), NULL};
    open_server(made.pool, made.path, options);
    made.bystander = open_client(made.path);
    return made;
}

static void assert_unharmed(service running) {
    ASSERT_SAME_BITS(ask_through(running.bystander, row_of(5), NULL).values, FLOATS(5));
    ASSERT_SAME_BITS(ask_through(open_client(running.path), row_of(6), NULL).values, FLOATS(6));
}

static const char *receive_frame(int socket, dp_frame *frame) {
    ASSERT_OK(dp_receive(socket, frame, sizeof *frame, PATIENCE));
    char *payload = allocate(frame->payload_bytes + 1);
    ASSERT_OK(dp_receive(socket, payload, frame->payload_bytes, PATIENCE));
    return payload;
}

static int connect_by_hand(const char *path) {
    struct sockaddr_un address;
    int socket = -1;
    dp_frame welcome;
    ASSERT_OK(dp_socket_address(path, &address));
    ASSERT_OK(dp_socket_connect(&address, DP_SECOND, &socket));
    (void)receive_frame(socket, &welcome);
    ASSERT(welcome.kind == DP_FRAME_WELCOME && welcome.status == DP_OK);
    return socket;
}

static void send_bytes(int socket, const void *bytes, size_t count) {
    ASSERT_EQUAL(send(socket, bytes, count, MSG_NOSIGNAL), count);
}

static void assert_dropped(int socket, const char *reason) {
    dp_frame reply;
    ASSERT_CONTAINS(receive_frame(socket, &reply), reason);
    ASSERT_EQUAL(reply.status, DP_ERROR_CONNECTION);
    ASSERT_FAILS(dp_receive(socket, &reply, 1, PATIENCE), DP_ERROR_CONNECTION, "connection");
    dp_socket_close(socket);
}

#define REQUEST(...)                                                                               \
    { DP_FRAME_MAGIC, DP_FRAME_REQUEST, __VA_ARGS__ }

static const struct {
    dp_frame frame;
    const char *reason;
} nonsense[] = {
    {{0x20544547, DP_FRAME_REQUEST, 8, .rows = 1}, "protocol"},
    {{DP_FRAME_MAGIC, DP_FRAME_REPLY, 8, .rows = 1}, "kind 3"},
    {REQUEST(UINT64_MAX, .rows = 1), "announces 18446744073709551615 bytes"},
    {REQUEST(4, .rows = 1), "announces 4 bytes"},
    {REQUEST(136, .rows = 33), "33 rows"},
    {REQUEST(UINT64_C(1) << 33, .rows = INT32_MAX), "2147483647 rows"},
    {REQUEST(0, .rows = -1), "-1 rows"},
    {REQUEST(8, .rows = 1, .status = 1), "status"},
    {REQUEST(8, .rows = 1, .route = -1), "route"},
    {REQUEST(8, .rows = 1, .route = DP_ROUTE_NAMED, .device_index = 2), "`device_index` is 2"},
    {REQUEST(8, .rows = 1, .timeout_us = INT64_MIN), "timeout_us"},
};

TEST_EACH(a_client_that_sends_nonsense_is_told_why_and_dropped, COUNT_OF(nonsense)) {
    const service running = open_service(NULL);
    const int socket = connect_by_hand(running.path);
    send_bytes(socket, &nonsense[iteration].frame, sizeof(dp_frame));
    assert_dropped(socket, nonsense[iteration].reason);
    assert_unharmed(running);
    ASSERT_EQUAL(stats_of(running.pool, DP_WHOLE_POOL).served, 2);
}

static const struct {
    uint64_t announced;
    dp_lengths lengths;
    const char *reason;
} bad_lengths[] = {{8, {{1}}, "too few for its lengths"},
                   {24, {{0}}, "length is 0"},
                   {24, {{INT32_MIN}}, "must be 1 to 6"},
                   {48, {{7}}, "length is 7"},
                   {24, {{2, 1}}, "length2 is 1"},
                   {24, {{1}}, "too short"},
                   {24, {{3}}, "announces 24 bytes, but its rows take 32"}};

TEST_EACH(a_client_that_sends_bad_lengths_is_told_why_and_dropped, COUNT_OF(bad_lengths)) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(dp_variable_length(net, 6)));
    dp_output(net, "y", dp_slice(net, x, 1, 1, INT64_MAX, 1));
    const char *path = new_socket_path();
    open_server(open_pool(net, 1), path, NULL);
    const int socket = connect_by_hand(path);
    const struct {
        dp_frame frame;
        dp_lengths lengths;
    } sent = {REQUEST(bad_lengths[iteration].announced, .rows = 1), bad_lengths[iteration].lengths};
    send_bytes(socket, &sent, sizeof sent);
    assert_dropped(socket, bad_lengths[iteration].reason);
    ASSERT_SAME_BITS(
        ask_through(open_client(path), tensor_of(DP_SHAPE(1, 2), FLOATS(4, 5)), NULL).values,
        FLOATS(5));
}

TEST(a_client_that_stalls_holds_up_nobody) {
    const service running = open_service(DP_SERVER_OPTIONS(.stall_ms = INT64_MAX));
    const int sockets[] = {connect_by_hand(running.path), connect_by_hand(running.path)};
    send_bytes(sockets[0], &good_request, 5);
    send_bytes(sockets[1], &good_request, sizeof good_request);
    assert_unharmed(running);
    release_owned();
    dp_socket_close(sockets[0]);
    dp_socket_close(sockets[1]);
}

TEST_EACH(a_client_that_stalls_is_dropped_but_an_idle_one_is_not, 2) {
    const service running = open_service(DP_SERVER_OPTIONS(.stall_ms = 300));
    const int socket = connect_by_hand(running.path);
    send_bytes(socket, &good_request, iteration == 0 ? 5 : sizeof good_request);
    assert_dropped(socket, "stalled");
    assert_unharmed(running);
}

TEST(a_client_that_never_reads_is_dropped) {
    const service running = open_service(DP_SERVER_OPTIONS(.stall_ms = 300));
    const int socket = connect_by_hand(running.path);
    const float row[2] = {1, 0};
    while (dp_send_frame(socket, good_request, row, PATIENCE) == DP_OK) {
    }
    ASSERT_CONTAINS(dp_last_error(), "broke");
    dp_socket_close(socket);
    assert_unharmed(running);
}

static int send_a_blocking_request(const void *path) {
    float value = BLOCKING;
    dp_client *client = NULL;
    dp_tensor *x = NULL;
    (void)dp_client_create(path, NULL, &client);
    (void)dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(1, 1), &value, &x);
    return (int)dp_client_forward(client, &x, NULL, NULL, NULL);
}

TEST(a_client_that_is_killed_mid_request_harms_nobody_and_frees_its_place) {
    const service running = open_service(DP_SERVER_OPTIONS(.max_clients = 2));
    const pid_t child = fork_child(send_a_blocking_request, running.path);
    EVENTUALLY(runs_blocked() == 1);
    ASSERT_EQUAL(kill(child, SIGKILL), 0);
    ASSERT_EQUAL(exit_status_of(child), 128 + SIGKILL);
    ASSERT_SAME_BITS(ask_through(running.bystander, row_of(5), NULL).values, FLOATS(5));
    open_turnstile();
    dp_client *next = NULL;
    EVENTUALLY(dp_client_create(running.path, NULL, &next) == DP_OK);
    ASSERT_SAME_BITS(ask_through(next, row_of(6), NULL).values, FLOATS(6));
    dp_client_destroy(next);
}

enum { DENIED_BY_MODE = 10, DENIED_BY_BOTH_ENDS = 11 };

/* Returns who denied it, or the number of the first thing that went wrong. */
static int connect_as_another_user(const void *path) {
    enum { NOBODY = 65534 };
    struct sockaddr_un address;
    dp_client *client = NULL;
    dp_frame welcome;
    int socket = -1;
    if (setuid(NOBODY) != 0 || dp_socket_address(path, &address) != DP_OK) {
        return 1;
    }
    if (dp_client_create(path, NULL, &client) != DP_ERROR_CONNECTION) {
        return 2;
    }
    if (strstr(dp_last_error(), "Permission denied") != NULL) {
        return DENIED_BY_MODE;
    }
    /* A client that does not check the server's user must be turned away by the server. */
    if (strstr(dp_last_error(), "different users") == NULL ||
        dp_socket_connect(&address, DP_SECOND, &socket) != DP_OK ||
        dp_receive(socket, &welcome, sizeof welcome, PATIENCE) != DP_OK) {
        return 3;
    }
    return welcome.status == DP_ERROR_CONNECTION ? DENIED_BY_BOTH_ENDS : 4;
}

/* Only root can become another user. */
TEST_IF(another_user_is_turned_away_even_if_the_socket_s_mode_is_widened, geteuid() == 0) {
    const service running = open_service(NULL);
    const int folder_length = (int)(strrchr(running.path, '/') - running.path);
    ASSERT_EQUAL(chmod(text("%.*s", folder_length, running.path), 0755), 0);
    ASSERT_EQUAL(exit_status_of(fork_child(connect_as_another_user, running.path)), DENIED_BY_MODE);
    ASSERT_EQUAL(chmod(running.path, 0666), 0);
    ASSERT_EQUAL(exit_status_of(fork_child(connect_as_another_user, running.path)),
                 DENIED_BY_BOTH_ENDS);
    assert_unharmed(running);
}

TEST(a_dead_server_s_socket_is_replaced) {
    const char *path = new_socket_path();
    dp_listener dead;
    ASSERT_OK(dp_listener_open(&dead, path));
    dp_socket_close(dead.socket);
    free(dead.path);
    open_server(open_pool(turnstile_model(), 1), path, NULL);
    ASSERT_SAME_BITS(ask_through(open_client(path), row_of(1), NULL).values, FLOATS(1));
}

/* Greets one client properly, sends `reply` if there is one, and then says nothing more. */
typedef struct mock_server {
    dp_listener listener;
    const dp_frame *reply;
    int socket;
} mock_server;

static void *greet(void *argument) {
    mock_server *mock = argument;
    dp_field fields[] = {{"x", DP_SHAPE(DP_BATCH, 1), DP_F32},
                         {"y", DP_SHAPE(DP_BATCH, 1), DP_F32}};
    const dp_signature signature = {{1, 1, 1, 1}, .fields = fields};
    dp_byte_buffer payload = {0};
    (void)dp_encode_signature(&signature, &payload);
    (void)dp_await_readable(mock->listener.socket, PATIENCE);
    mock->socket = accept(mock->listener.socket, NULL, NULL);
    const dp_frame welcome = {.kind = DP_FRAME_WELCOME, .payload_bytes = payload.capacity};
    (void)dp_send_frame(mock->socket, welcome, payload.data, PATIENCE);
    if (mock->reply != NULL) {
        (void)send(mock->socket, mock->reply, sizeof *mock->reply, MSG_NOSIGNAL);
    }
    free(payload.data);
    return NULL;
}

TEST_EACH(a_client_gives_up_on_a_server_that_stalls_or_sends_too_much, 2) {
    const char *path = new_socket_path();
    const dp_frame oversized = {DP_FRAME_MAGIC, DP_FRAME_REPLY, .payload_bytes = 4096};
    mock_server mock = {.reply = iteration == 0 ? NULL : &oversized};
    pthread_t thread;
    ASSERT_OK(dp_listener_open(&mock.listener, path));
    ASSERT_EQUAL(pthread_create(&thread, NULL, greet, &mock), 0);
    dp_client *client = open_client(path);
    ASSERT_EQUAL(pthread_join(thread, NULL), 0);
    ASSERT_FAILS(dp_client_forward(client, TENSORS(row_of(1)), DP_REQUEST_OPTIONS(.timeout_us = 1),
                                   NULL, NULL),
                 DP_ERROR_CONNECTION, iteration == 0 ? "stalled" : "announces 4096 bytes");
    ASSERT_FAILS(dp_client_create(path, DP_CLIENT_OPTIONS(.timeout_ms = 10), &client),
                 DP_ERROR_CONNECTION, "stalled");
    dp_socket_close(mock.socket);
    dp_listener_close(&mock.listener);
}
