#include "tests/cluster/pair.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int rank;
static int link_end;
static pid_t peer;

static dp_status all_gather(void *user, const void *own, void *all, size_t bytes,
                            int64_t timeout_ms) {
    (void)user;
    (void)timeout_ms;
    memcpy((char *)all + (size_t)rank * bytes, own, bytes);
    const bool passed = send(link_end, own, bytes, MSG_NOSIGNAL) == (ssize_t)bytes &&
                        recv(link_end, (char *)all + (size_t)(1 - rank) * bytes, bytes,
                             MSG_WAITALL) == (ssize_t)bytes;
    return passed ? DP_OK : dp_callback_error("the link broke");
}

rig start_pair(dp_parallel_options options, int64_t peer_s_timeout_ms) {
    int ends[2];
    ASSERT_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    peer = fork();
    ASSERT(peer >= 0);
    rank = peer == 0 ? PEER : 0;
    ASSERT(rank != PEER || prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    link_end = ends[rank];
    ASSERT_EQUAL(close(ends[1 - rank]), 0);
    ASSERT_OK(dp_cluster_create(
        DP_CLUSTER_OPTIONS(.rank = rank, .process_count = 2, .all_gather = all_gather),
        &options.cluster));
    options.size = sizeof options;
    options.devices = text("cuda:%d", rank);
    options.timeout_ms = rank == PEER ? peer_s_timeout_ms : 20000;
    const rig run = start_course(mlp(), &options);
    dp_cluster_destroy(options.cluster);
    return run;
}

dp_status take_step(rig run, int step) {
    const batch whole = mlp_batch((uint64_t)step + 1, COURSE_ROWS);
    const int64_t first = rank == PEER ? COURSE_ROWS / 2 : 0;
    const int64_t rows = rank == PEER ? COURSE_ROWS - first : COURSE_ROWS / 2;
    return try_batch(run,
                     (batch){rows_of(whole.x, first, rows), rows_of(whole.labels, first, rows)});
}

void take_good_steps(rig run) {
    for (int step = 0; step < GOOD_STEPS; step++) {
        ASSERT_OK(take_step(run, step));
    }
}

void part(bool as_expected) {
    char byte = 0;
    int status = -1;
    if (rank == PEER) {
        (void)recv(link_end, &byte, 1, 0);
        _exit(as_expected ? 0 : 1);
    }
    ASSERT_EQUAL(close(link_end), 0);
    ASSERT_EQUAL(waitpid(peer, &status, 0), peer);
    ASSERT_EQUAL(status, 0);
}
