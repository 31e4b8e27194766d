/* A thread accepts clients and gives each a thread of its own, which calls the pool as any other
 * caller does. So whatever a client does holds up only that thread. */
#include "runtime/base/process.h"
#include "runtime/base/sized.h"
#include "runtime/pool/listener.h"
#include "runtime/pool/request.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

typedef struct connection {
    dp_server *server;
    struct connection *next;
    int socket;
    pthread_t thread;
    atomic_bool ended;
} connection;

struct dp_server {
    dp_pool *pool;
    dp_server_options options;
    dp_byte_buffer welcome;
    dp_listener listener;
    int bell; /* an eventfd that wakes the accepting thread */
    atomic_bool stopping;
    bool accepting;
    pthread_t acceptor;

    /* The accepting thread's own. */
    connection *connections;
    int64_t connection_count;
};

static dp_time stall_deadline(const dp_server *server) {
    return dp_now() + server->options.stall_ms * DP_MILLISECOND;
}

static dp_status send_reply(const connection *client, dp_request *request) {
    const dp_signature *signature = &client->server->pool->signature;
    const dp_frame frame = {.kind = DP_FRAME_REPLY,
                            .payload_bytes =
                                dp_packed_bytes(dp_outputs_of(signature), request->extent),
                            .rows = request->reply.batch_rows,
                            .device_index = request->reply.device_index,
                            .version = request->reply.version};
    dp_status status =
        dp_send_frame(client->socket, frame, request->outputs.data, stall_deadline(client->server));
    dp_request_dispose(request);
    return status;
}

static dp_status skip_payload(const connection *client, size_t bytes, dp_time deadline) {
    char unwanted[4096];
    for (size_t part = 0; bytes > 0; bytes -= part) {
        part = bytes < sizeof unwanted ? bytes : sizeof unwanted;
        DP_TRY(dp_receive(client->socket, unwanted, part, deadline));
    }
    return DP_OK;
}

static dp_status receive_request(const connection *client, dp_request **request) {
    dp_pool *pool = client->server->pool;
    dp_time deadline = stall_deadline(client->server);
    dp_frame frame;
    dp_request_options options;
    DP_TRY(dp_receive(client->socket, &frame, sizeof frame, deadline));
    DP_TRY(dp_parse_request(&frame, &pool->signature, &options));
    dp_extent extent = {.rows = frame.rows};
    DP_TRY(
        dp_receive(client->socket, &extent.lengths, dp_lengths_bytes(&pool->signature), deadline));
    DP_TRY(dp_check_request_size(&frame, &pool->signature, &extent.lengths));
    size_t bytes = frame.payload_bytes - dp_lengths_bytes(&pool->signature);
    dp_status status = dp_request_new(pool, extent, &options, request);
    if (status != DP_OK) {
        DP_TRY(skip_payload(client, bytes, deadline));
        return status;
    }
    status = dp_receive(client->socket, (*request)->inputs.data, bytes, deadline);
    if (status != DP_OK) {
        dp_request_dispose(*request);
    }
    return status;
}

/* A failure ends the connection. One that only the request met is an answer like any other. */
static dp_status answer_request(const connection *client) {
    dp_request *request = NULL;
    DP_TRY(dp_await_readable(client->socket, DP_NEVER));
    dp_status status = receive_request(client, &request);
    if (status == DP_ERROR_CONNECTION) {
        (void)dp_send_failure(client->socket, DP_FRAME_REPLY, status, 0);
        return status;
    }
    if (status == DP_OK) {
        status = dp_request_launch(request);
    }
    if (status == DP_OK) {
        status = dp_request_await(request);
    }
    return status == DP_OK ? send_reply(client, request)
                           : dp_send_failure(client->socket, DP_FRAME_REPLY, status,
                                             stall_deadline(client->server));
}

static void *converse(void *argument) {
    connection *client = argument;
    dp_server *server = client->server;
    const dp_frame welcome = {.kind = DP_FRAME_WELCOME, .payload_bytes = server->welcome.capacity};
    dp_status status =
        dp_send_frame(client->socket, welcome, server->welcome.data, stall_deadline(server));
    while (status == DP_OK && !server->stopping) {
        status = answer_request(client);
    }
    client->ended = true;
    (void)shutdown(client->socket, SHUT_RDWR);
    (void)eventfd_write(server->bell, 1);
    return NULL;
}

static void reap(dp_server *server, bool all) {
    for (connection **link = &server->connections; *link != NULL;) {
        connection *client = *link;
        if (!all && !client->ended) {
            link = &client->next;
            continue;
        }
        pthread_join(client->thread, NULL);
        dp_socket_close(client->socket);
        *link = client->next;
        server->connection_count--;
        free(client);
    }
}

static dp_status admit(dp_server *server, int socket) {
    DP_TRY(dp_check_peer_user(socket));
    if (server->connection_count >= server->options.max_clients) {
        return DP_FAIL(DP_ERROR_QUEUE_FULL, "the server already has its `max_clients`, %" PRId64,
                       server->options.max_clients);
    }
    connection *client = NULL;
    DP_NEW(client, 1);
    *client = (connection){.server = server, .next = server->connections, .socket = socket};
    dp_status status = dp_thread_start(&client->thread, converse, client);
    if (status != DP_OK) {
        free(client);
        return status;
    }
    server->connections = client;
    server->connection_count++;
    return DP_OK;
}

static void accept_client(dp_server *server) {
    int socket = accept4(server->listener.socket, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0) {
        /* With no descriptor to spare the client stays in the backlog, and `poll` would spin. */
        const struct timespec nap = dp_timespec(errno == EAGAIN ? 0 : 10 * DP_MILLISECOND);
        nanosleep(&nap, NULL);
        return;
    }
    dp_status status = admit(server, socket);
    if (status != DP_OK) {
        (void)dp_send_failure(socket, DP_FRAME_WELCOME, status, 0);
        dp_socket_close(socket);
    }
}

static void *accept_clients(void *argument) {
    dp_server *server = argument;
    while (!server->stopping) {
        struct pollfd watched[] = {{server->listener.socket, POLLIN, 0}, {server->bell, POLLIN, 0}};
        eventfd_t rings = 0;
        (void)poll(watched, DP_LENGTH(watched), -1);
        (void)eventfd_read(server->bell, &rings);
        reap(server, false);
        if (watched[0].revents != 0) {
            accept_client(server);
        }
    }
    for (const connection *client = server->connections; client != NULL; client = client->next) {
        (void)shutdown(client->socket, SHUT_RD);
    }
    reap(server, true);
    return NULL;
}

static dp_status start(dp_server *server, const char *path, const dp_server_options *options) {
    dp_server_options *own = &server->options;
    DP_TRY(DP_READ_OPTIONS(options, *own));
    DP_TRY(DP_CHECK_RANGE(own, max_clients, INT32_MAX));
    DP_TRY(DP_CHECK_RANGE(own, stall_ms, INT64_MAX));
    own->max_clients = own->max_clients != 0 ? own->max_clients : 256;
    own->stall_ms = own->stall_ms != 0 ? dp_timeout_or_default(own->stall_ms) : 10000;
    DP_REQUIRE_POINTER(path);
    DP_TRY(dp_encode_signature(&server->pool->signature, &server->welcome));
    DP_TRY(dp_within(path, dp_listener_open(&server->listener, path)));
    server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (server->bell < 0) {
        return dp_socket_error("cannot make an eventfd");
    }
    DP_TRY(dp_thread_start(&server->acceptor, accept_clients, server));
    server->accepting = true;
    return DP_OK;
}

static dp_status create(dp_pool *pool, const char *path, const dp_server_options *options,
                        dp_server **server) {
    DP_TRY(DP_CLEAR_RESULT(server));
    DP_TRY(dp_check_pool(pool));
    dp_server *made = NULL;
    DP_NEW(made, 1);
    made->pool = pool;
    made->listener.socket = -1;
    made->bell = -1;
    pool->users++;
    dp_status status = start(made, path, options);
    if (status != DP_OK) {
        dp_server_destroy(made);
        return status;
    }
    *server = made;
    return DP_OK;
}

dp_status dp_server_create(dp_pool *pool, const char *path, const dp_server_options *options,
                           dp_server **server) {
    return DP_PUBLIC(create(pool, path, options, server));
}

void dp_server_destroy(dp_server *server) {
    if (server == NULL || server->pool->generation != dp_process_generation()) {
        return;
    }
    if (server->accepting) {
        server->stopping = true;
        (void)eventfd_write(server->bell, 1);
        pthread_join(server->acceptor, NULL);
    }
    dp_listener_close(&server->listener);
    dp_socket_close(server->bell);
    dp_pool_destroy(server->pool);
    free(server->welcome.data);
    free(server);
}
