/* A CPU replica on a machine that takes its cores or its address space away. */
#include "tests/faults/support/course.h"

#include <dirent.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { INPUTS = 700, HIDDEN = 800, ROWS = 500, THREADS = 3, MOST_THREADS = 512 };

/* Large enough for every kernel to share its work. */
static rig start_large(int32_t threads) {
    return start_course(
        mlp_with(INPUTS, HIDDEN, MLP_CLASSES),
        DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = threads, .timeout_ms = 20000));
}

static batch large_batch(void) {
    rng random = {1};
    return (batch){tensor_on(dp_cpu(), DP_F32, DP_SHAPE(ROWS, INPUTS),
                             random_floats(&random, (int64_t)ROWS * INPUTS)),
                   mlp_batch(1, ROWS).labels};
}

static floats weights_on_one_thread(batch data, int steps) {
    const rig run = start_large(1);
    for (int step = 0; step < steps; step++) {
        train_on(run, data);
    }
    return all_parameters(run.module);
}

typedef struct thread_list {
    int count;
    long ids[MOST_THREADS];
} thread_list;

static thread_list list_threads(void) {
    thread_list list = {0};
    DIR *folder = opendir("/proc/self/task");
    ASSERT(folder != NULL);
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        if (entry->d_name[0] != '.' && list.count < MOST_THREADS) {
            list.ids[list.count++] = strtol(entry->d_name, NULL, 10);
        }
    }
    ASSERT_EQUAL(closedir(folder), 0);
    return list;
}

static bool holds(const thread_list *list, long id) {
    bool found = false;
    for (int i = 0; i < list->count; i++) {
        found |= list->ids[i] == id;
    }
    return found;
}

static sem_t frozen;
static int thaw[2];

static void freeze(int number) {
    (void)sem_post(&frozen);
    (void)!read(thaw[0], &number, 1);
}

/* SIGPROF is the one such signal that the library's threads take. */
TEST(steps_finish_while_the_replica_s_helpers_get_no_time_at_all) {
    const batch data = large_batch();
    const rig run = start_large(THREADS);
    const thread_list before = list_threads();
    ASSERT_OK(try_batch(run, data));
    const thread_list after = list_threads();
    ASSERT_EQUAL(after.count - before.count, THREADS - 1);
    ASSERT(sem_init(&frozen, 0, 0) == 0 && pipe(thaw) == 0 && signal(SIGPROF, freeze) != SIG_ERR);
    for (int i = 0; i < after.count; i++) {
        if (!holds(&before, after.ids[i])) {
            ASSERT_EQUAL(syscall(SYS_tgkill, getpid(), after.ids[i], SIGPROF), 0);
            ASSERT_EQUAL(sem_wait(&frozen), 0);
        }
    }
    const dp_status status = try_batch(run, data);
    ASSERT_EQUAL(close(thaw[1]), 0);
    ASSERT_OK(status);
    ASSERT_OK(try_batch(run, data));
    ASSERT_SAME_BITS(all_parameters(run.module), weights_on_one_thread(data, 3));
}

static rlim_t mapped_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    ASSERT(file != NULL && fgets(line, sizeof line, file) != NULL && fclose(file) == 0);
    return strtoul(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

static const int spare_mib[] = {0, 1, 4, 10, 16, 32, 100, 200};

TEST_EACH(with_the_address_space_capped_a_step_succeeds_or_is_out_of_memory, COUNT_OF(spare_mib)) {
    const batch data = large_batch();
    rig run = start_large(THREADS);
    struct rlimit uncapped;
    ASSERT_EQUAL(getrlimit(RLIMIT_AS, &uncapped), 0);
    const struct rlimit capped = {mapped_bytes() + ((rlim_t)spare_mib[iteration] << 20),
                                  uncapped.rlim_max};
    ASSERT_EQUAL(setrlimit(RLIMIT_AS, &capped), 0);
    const dp_status status = try_batch(run, data);
    ASSERT_EQUAL(setrlimit(RLIMIT_AS, &uncapped), 0);
    ASSERT(status == DP_OK || (status == DP_ERROR_OUT_OF_MEMORY && spare_mib[iteration] < 100));
    if (status != DP_OK) {
        ASSERT_OK(try_batch(run, data));
    }
    stop(&run);
    ASSERT_SAME_BITS(all_parameters(run.module), weights_on_one_thread(data, 1));
}
