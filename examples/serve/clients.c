#include "examples/serve/clients.h"

#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/serve/problem.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool query_until_stopped(const char *path, scoreboard *board, random_stream stream) {
    dp_client *client = NULL;
    dp_tensor *row = NULL;
    dp_tensor *logits = NULL;
    bool working = succeeded(dp_client_create(path, NULL, &client)) &&
                   succeeded(dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(1, FEATURES), &row));
    for (bool first = true; working && (first || !board->stop); first = false) {
        int64_t label = draw_row(&stream, dp_tensor_data(row));
        dp_reply reply = DP_SIZED(dp_reply);
        double start = seconds_now();
        working = succeeded(dp_client_forward(client, &row, NULL, &logits, &reply));
        if (working) {
            board->nanoseconds += (int64_t)(1e9 * (seconds_now() - start));
            board->right += best_column(logits, 0) == label;
            board->version = reply.version;
            board->replies++;
        }
    }
    dp_tensor_destroy(logits);
    dp_tensor_destroy(row);
    dp_client_destroy(client);
    return working;
}

bool start_clients(client_team *team, const char *path, int count) {
    void *shared =
        mmap(NULL, sizeof(scoreboard), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return FAIL("cannot map shared memory: %s", strerror(errno));
    }
    team->board = shared;
    fflush(stdout);
    for (; team->count < count; team->count++) {
        pid_t child = fork();
        if (child < 0) {
            return FAIL("cannot start a client: %s", strerror(errno));
        }
        if (child == 0) {
            random_stream stream = random_start(2, (uint64_t)team->count);
            _exit(query_until_stopped(path, team->board, stream) ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        team->processes[team->count] = child;
    }
    return true;
}

bool stop_clients(client_team *team) {
    if (!team->board) {
        return false;
    }
    team->board->stop = true;
    bool clean = true;
    for (int i = 0; i < team->count; i++) {
        int status = 0;
        if (waitpid(team->processes[i], &status, 0) < 0 || status != 0) {
            clean = FAIL("client %d failed", i);
        }
    }
    munmap(team->board, sizeof(scoreboard));
    return clean;
}
