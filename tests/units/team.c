/* Sharing the parts of loops among a thread's helpers. */
#include "runtime/base/team.h"
#include "runtime/base/clock.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 5 };

static void count_visit(const void *context, int32_t part) {
    (*(int *const *)context)[part]++;
}

TEST(each_part_of_each_loop_runs_once) {
    int visits[THREADS] = {0};
    int expected[THREADS] = {0};
    int *counts = visits;
    for (int loop = 0; loop < 20000; loop++) {
        const int32_t parts = 1 + loop * 7 % THREADS;
        dp_team_run(THREADS, parts, count_visit, (const void *)&counts);
        for (int32_t part = 0; part < THREADS; part++) {
            expected[part] += part < parts;
            ASSERT(visits[part] == expected[part]);
        }
    }
}

static atomic_bool helper_began;

/* The owner's part lasts only until a helper has taken the other. */
static void stall_helper(const void *context, int32_t part) {
    (void)context;
    const struct timespec stall = dp_timespec(300 * DP_MILLISECOND);
    if (part == 1) {
        helper_began = true;
        (void)nanosleep(&stall, NULL);
    }
    while (!helper_began) {
        (void)sched_yield();
    }
}

TEST(after_a_long_wait_for_a_helper_the_owner_works_alone_for_a_while) {
    const struct timespec nap = dp_timespec(10 * DP_MILLISECOND);
    ASSERT_EQUAL(dp_team_width(2), 2);
    dp_team_run(2, 2, stall_helper, NULL);
    ASSERT_EQUAL(dp_team_width(2), 1);
    while (dp_team_width(2) == 1) {
        (void)nanosleep(&nap, NULL);
    }
}
