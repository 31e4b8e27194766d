/* A handle whose callback is stuck is released in the background, and holds the cluster's last
 * reference. MPI must still be finalised, and by the thread that initialised it. */
#include <dpar/dpar.h>
#include <dpar/mpi.h>

#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_t main_thread;
static sem_t may_return;
static atomic_int finalised_on_main;
static atomic_int finalised_elsewhere;

/* MPI's profiling interface lets a program stand in for any call. */
int MPI_Finalize(void) {
    ++*(pthread_equal(pthread_self(), main_thread) ? &finalised_on_main : &finalised_elsewhere);
    return PMPI_Finalize();
}

static void require(bool condition, const char *what) {
    if (!condition) {
        (void)fprintf(stderr, "failed: %s (%s)\n", what, dp_last_error());
        _exit(1);
    }
}

static void judge(void) {
    require(finalised_elsewhere == 0, "no other thread finalises MPI");
    require(finalised_on_main == 1, "the main thread finalises MPI");
}

static dp_status block(dp_worker *worker, void *user) {
    (void)worker;
    (void)user;
    return sem_wait(&may_return) == 0 ? DP_OK : dp_callback_error("interrupted");
}

static long thread_count(void) {
    char line[256];
    long count = 0;
    FILE *status = fopen("/proc/self/status", "re");
    require(status != NULL, "/proc can be read");
    while (count == 0 && fgets(line, sizeof line, status) != NULL) {
        count = strncmp(line, "Threads:", 8) == 0 ? strtol(line + 8, NULL, 10) : 0;
    }
    (void)fclose(status);
    return count;
}

int main(void) {
    dp_cluster *cluster = NULL;
    dp_parallel *parallel = NULL;
    main_thread = pthread_self();
    require(atexit(judge) == 0 && sem_init(&may_return, 0, 0) == 0, "the test starts");
    require(dp_mpi_cluster_create(&cluster) == DP_OK, "the cluster is made");
    const long threads = thread_count();
    require(dp_parallel_create(
                NULL, DP_PARALLEL_OPTIONS(.devices = "cpu", .timeout_ms = 300, .cluster = cluster),
                &parallel) == DP_OK,
            "the handle is made");
    require(dp_parallel_apply(parallel, block, NULL) == DP_ERROR_TIMEOUT, "the callback is stuck");
    dp_parallel_destroy(parallel);
    dp_cluster_destroy(cluster);
    require(sem_post(&may_return) == 0, "the callback is let go");
    while (thread_count() > threads) {
        (void)usleep(1000);
    }
    return 0;
}
