/* Collectives by copies on each of their paths. Only lists with GPUs choose the two that go through
 * the host, but the CPU's back end runs them too. */
#include "runtime/collective/copy_group.h"
#include "runtime/cpu/backend.h"
#include "tests/support/support.h"

#include <pthread.h>

/* The staging buffer holds 2^20 floats, so this takes two rounds, the second uneven. */
enum { MEMBERS = 3, COUNT = (1 << 20) + 37, ROOT = 1, BYSTANDER = 2 };

static const dp_copy_path paths[] = {DP_PATH_DIRECT, DP_PATH_PEER, DP_PATH_HOST};

typedef struct participant {
    dp_member member;
    dp_status (*collective)(const dp_member *member, float *values);
    floats values;
    dp_status status;
} participant;

/* Whole numbers, whose sums are exact. The period is prime, so a wrong offset shows. */
static floats pattern_times(int factor) {
    floats values = filled(COUNT, 0);
    for (int i = 0; i < COUNT; i++) {
        values.at[i] = (float)((1 + i % 1021) * factor);
    }
    return values;
}

static void *take_part(void *argument) {
    participant *self = argument;
    self->status = self->collective(&self->member, self->values.at);
    return NULL;
}

/* Member i starts with the pattern times i + 1. */
static void run_on_all(dp_copy_path path, dp_status (*collective)(const dp_member *, float *),
                       floats results[MEMBERS]) {
    dp_group *group = NULL;
    ASSERT_OK(dp_copy_group_create(MEMBERS, path, true, &group));
    dp_deadline deadline = {0};
    dp_deadline_restart(&deadline, 60 * DP_SECOND);
    participant all[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        results[i] = pattern_times(i + 1);
        const dp_member member = {
            group, i, &dp_cpu_backend, {dp_cpu(), .processors = 1}, .deadline = &deadline};
        all[i] = (participant){member, collective, results[i], DP_OK};
        ASSERT_OK(group->methods->join(&member));
    }
    pthread_t threads[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        ASSERT_EQUAL(pthread_create(&threads[i], NULL, take_part, &all[i]), 0);
    }
    for (int i = 0; i < MEMBERS; i++) {
        ASSERT_EQUAL(pthread_join(threads[i], NULL), 0);
    }
    for (int i = 0; i < MEMBERS; i++) {
        ASSERT_EQUAL(all[i].status, DP_OK);
        group->methods->leave(&all[i].member);
    }
    group->methods->destroy(group);
}

static dp_status all_reduce(const dp_member *member, float *values) {
    return member->group->methods->all_reduce(member, values, DP_F32, COUNT);
}

TEST_EACH(every_member_gets_the_sum, COUNT_OF(paths)) {
    floats results[MEMBERS];
    run_on_all(paths[iteration], all_reduce, results);
    floats sum = pattern_times(1 + 2 + 3);
    for (int i = 0; i < MEMBERS; i++) {
        ASSERT_SAME_BITS(results[i], sum);
    }
}

static dp_status broadcast(const dp_member *member, float *values) {
    return member->group->methods->broadcast(member, values, COUNT * sizeof(float), ROOT);
}

TEST_EACH(a_broadcast_reaches_all, COUNT_OF(paths)) {
    floats results[MEMBERS];
    run_on_all(paths[iteration], broadcast, results);
    floats sent = pattern_times(ROOT + 1);
    for (int i = 0; i < MEMBERS; i++) {
        ASSERT_SAME_BITS(results[i], sent);
    }
}

static dp_status send(const dp_member *member, float *values) {
    return member->index == BYSTANDER
               ? DP_OK
               : member->group->methods->send(member, values, COUNT * sizeof(float), ROOT, 0);
}

TEST_EACH(a_send_needs_only_its_two_members, COUNT_OF(paths)) {
    floats results[MEMBERS];
    run_on_all(paths[iteration], send, results);
    ASSERT_SAME_BITS(results[0], pattern_times(ROOT + 1));
    ASSERT_SAME_BITS(results[ROOT], pattern_times(ROOT + 1));
    ASSERT_SAME_BITS(results[BYSTANDER], pattern_times(BYSTANDER + 1));
}
