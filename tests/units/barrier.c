/* At each meeting either every thread passes or none does. */
#include "runtime/base/barrier.h"
#include "tests/support/support.h"

#include <pthread.h>

enum { PARTIES = 4, MEETINGS = 2000 };

typedef struct party {
    pthread_t thread;
    dp_barrier *barrier;
    dp_deadline deadline;
    atomic_int *arrivals;
    int passed;
    bool passed_early;
    dp_status status;
} party;

static dp_deadline deadline_in(dp_time timeout) {
    dp_deadline deadline = {0};
    dp_deadline_restart(&deadline, timeout);
    return deadline;
}

static void *attend(void *argument) {
    party *self = argument;
    while (self->passed < MEETINGS && self->status == DP_OK) {
        atomic_fetch_add(self->arrivals, 1);
        self->status = dp_barrier_wait(self->barrier, &self->deadline);
        self->passed += self->status == DP_OK;
        self->passed_early |= atomic_load(self->arrivals) < self->passed * PARTIES;
    }
    return NULL;
}

/* Returns how many meetings took place, having checked that the parties agree on that. */
static int hold_meetings(dp_deadline deadline) {
    dp_barrier barrier = {.parties = PARTIES};
    atomic_int arrivals = 0;
    party parties[PARTIES];
    for (int i = 0; i < PARTIES; i++) {
        parties[i] = (party){.barrier = &barrier, .deadline = deadline, .arrivals = &arrivals};
        ASSERT_EQUAL(pthread_create(&parties[i].thread, NULL, attend, &parties[i]), 0);
    }
    for (int i = 0; i < PARTIES; i++) {
        ASSERT_EQUAL(pthread_join(parties[i].thread, NULL), 0);
    }
    for (int i = 0; i < PARTIES; i++) {
        ASSERT(!parties[i].passed_early);
        ASSERT_EQUAL(parties[i].passed, parties[0].passed);
        ASSERT_EQUAL(parties[i].status, parties[i].passed == MEETINGS ? DP_OK : DP_ERROR_TIMEOUT);
    }
    return parties[0].passed;
}

TEST_EACH(nobody_passes_before_all_have_arrived, 2) {
    dp_deadline deadline = deadline_in(100 * DP_SECOND);
    deadline.spin = iteration * 5 * DP_MICROSECOND;
    ASSERT_EQUAL(hold_meetings(deadline), MEETINGS);
}

TEST(a_deadline_in_mid_meeting_fails_all_or_none) {
    for (int round = 0; round < 200; round++) {
        hold_meetings(deadline_in(round * 5 * DP_MICROSECOND));
    }
}

TEST(a_latecomer_does_not_pass_a_failed_meeting) {
    dp_barrier barrier = {.parties = 2};
    for (int arrival = 0; arrival < 3; arrival++) {
        dp_deadline deadline = deadline_in(5 * DP_MILLISECOND);
        ASSERT_FAILS(dp_barrier_wait(&barrier, &deadline), DP_ERROR_TIMEOUT, "other replicas");
    }
}

TEST(an_alarm_ends_the_wait_with_its_own_message) {
    static dp_alarm alarm;
    dp_alarm_raise(&alarm, DP_FAIL(DP_ERROR_DEVICE, "the first cause"));
    dp_alarm_raise(&alarm, DP_FAIL(DP_ERROR_COLLECTIVE, "a consequence"));
    dp_barrier barrier = {.parties = 2};
    dp_deadline deadline = deadline_in(100 * DP_SECOND);
    deadline.alarm = &alarm;
    ASSERT_FAILS(dp_barrier_wait(&barrier, &deadline), DP_ERROR_DEVICE, "the first cause");
}
