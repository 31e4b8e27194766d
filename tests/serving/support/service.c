#include "tests/serving/support/service.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CHILD_SECONDS = 30 };

dp_pool *open_pool_with(dp_module *module, const dp_pool_options *options) {
    dp_pool *pool = NULL;
    ASSERT_OK(dp_pool_create(module, options, &pool));
    return OWN(pool);
}

dp_pool *open_pool(dp_module *module, int count) {
    return open_pool_with(
        module, DP_POOL_OPTIONS(.devices = devices(count), .timeout_ms = 60000, .cpu_threads = 1));
}

dp_pool_stats stats_of(dp_pool *pool, int32_t index) {
    dp_pool_stats stats = DP_SIZED(dp_pool_stats);
    ASSERT_OK(dp_get_pool_stats(pool, index, &stats));
    return stats;
}

answer ask(dp_pool *pool, dp_tensor *input, const dp_request_options *options) {
    dp_tensor *output = NULL;
    dp_reply reply = DP_SIZED(dp_reply);
    ASSERT_OK(dp_pool_forward(pool, &input, options, &output, &reply));
    return (answer){values_of(OWN(output)), reply};
}

dp_request *submit(dp_pool *pool, dp_tensor *input, const dp_request_options *options) {
    dp_request *request = NULL;
    ASSERT_OK(dp_pool_submit(pool, &input, options, &request));
    return request;
}

answer collect(dp_request *request) {
    dp_tensor *output = NULL;
    dp_reply reply = DP_SIZED(dp_reply);
    ASSERT_OK(dp_request_wait(request, &output, &reply));
    return (answer){values_of(OWN(output)), reply};
}

answer ask_through(dp_client *client, dp_tensor *input, const dp_request_options *options) {
    dp_tensor *output = NULL;
    dp_reply reply = DP_SIZED(dp_reply);
    ASSERT_OK(dp_client_forward(client, &input, options, &output, &reply));
    return (answer){values_of(OWN(output)), reply};
}

static void remove_path(void *path) {
    (void)remove(path);
    free(path);
}

const char *new_socket_path(void) {
    char folder[] = "/tmp/dpar-test-XXXXXX";
    ASSERT(mkdtemp(folder) != NULL);
    own_with(strdup(folder), remove_path);
    return own_with(strdup(text("%s/socket", folder)), remove_path);
}

static void destroy_server(void *server) {
    dp_server_destroy(server);
}

dp_server *open_server(dp_pool *pool, const char *path, const dp_server_options *options) {
    dp_server *server = NULL;
    ASSERT_OK(dp_server_create(pool, path, options, &server));
    return own_with(server, destroy_server);
}

static void destroy_client(void *client) {
    dp_client_destroy(client);
}

dp_client *open_client(const char *path) {
    dp_client *client = NULL;
    ASSERT_OK(dp_client_create(path, DP_CLIENT_OPTIONS(.timeout_ms = 60000), &client));
    return own_with(client, destroy_client);
}

pid_t fork_child(int (*work)(const void *context), const void *context) {
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGALRM, SIG_DFL);
        (void)alarm(CHILD_SECONDS);
        _exit(work(context));
    }
    ASSERT(child > 0);
    return child;
}

int exit_status_of(pid_t child) {
    int status = 0;
    ASSERT_EQUAL(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void nap_microseconds(int64_t microseconds) {
    const struct timespec nap = {microseconds / 1000000, microseconds % 1000000 * 1000};
    (void)nanosleep(&nap, NULL);
}
