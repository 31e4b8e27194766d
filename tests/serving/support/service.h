/* Pools, servers and clients that a test owns, and calls on them that must succeed. */
#ifndef DPAR_TESTS_SERVING_SERVICE_H
#define DPAR_TESTS_SERVING_SERVICE_H

#include "tests/support/support.h"

#define ON_DEVICE(index) DP_REQUEST_OPTIONS(.route = DP_ROUTE_NAMED, .device_index = (index))

dp_pool *open_pool_with(dp_module *module, const dp_pool_options *options);
dp_pool *open_pool(dp_module *module, int count); /* on devices(count) */
dp_pool_stats stats_of(dp_pool *pool, int32_t index);

/* For a module with one input and one output. */
typedef struct answer {
    floats values;
    dp_reply reply;
} answer;
answer ask(dp_pool *pool, dp_tensor *input, const dp_request_options *options);
dp_request *submit(dp_pool *pool, dp_tensor *input, const dp_request_options *options);
answer collect(dp_request *request);
answer ask_through(dp_client *client, dp_tensor *input, const dp_request_options *options);

/* A path in a folder of this process's own, which goes when the test ends. */
const char *new_socket_path(void);
dp_server *open_server(dp_pool *pool, const char *path, const dp_server_options *options);
dp_client *open_client(const char *path);

/* Runs `work` in a forked child, which exits with what it returns. */
pid_t fork_child(int (*work)(const void *context), const void *context);
int exit_status_of(pid_t child);

/* Waits for another thread or process. The test's own deadline ends it. */
#define EVENTUALLY(condition)                                                                      \
    while (!(condition)) {                                                                         \
        nap_microseconds(200);                                                                     \
    }
void nap_microseconds(int64_t microseconds);

#endif
