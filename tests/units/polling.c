/* Every wait for a GPU is a poll, and each of these must end it. */
#include "runtime/base/alarm.h"
#include "tests/support/support.h"

typedef struct device {
    int polls_left;
    dp_status outcome; /* of the last poll */
    dp_alarm *alarm;   /* if set, the last poll raises it and never finishes */
} device;

static dp_status poll_device(void *subject, bool *done) {
    device *self = subject;
    if (self->polls_left-- != 0) {
        return DP_OK;
    }
    if (self->alarm != NULL) {
        dp_alarm_raise(self->alarm, DP_FAIL(DP_ERROR_DEVICE, "another replica failed"));
        dp_set_message("%s", "");
        return DP_OK;
    }
    *done = true;
    return self->outcome;
}

static dp_status wait_for(device subject, dp_deadline deadline, dp_time timeout) {
    dp_deadline_restart(&deadline, timeout);
    return dp_poll_until(&deadline, "the device", poll_device, &subject);
}

TEST(the_work_finishes_or_fails) {
    ASSERT_OK(wait_for((device){.polls_left = 5}, (dp_deadline){0}, 60 * DP_SECOND));
    ASSERT_EQUAL(wait_for((device){5, DP_ERROR_DEVICE, NULL}, (dp_deadline){0}, 60 * DP_SECOND),
                 DP_ERROR_DEVICE);
}

TEST(the_deadline_passes) {
    ASSERT_FAILS(wait_for((device){.polls_left = -1}, (dp_deadline){0}, 2 * DP_MILLISECOND),
                 DP_ERROR_TIMEOUT, "0.002 s", "waiting for the device");
}

TEST(the_alarm_is_raised) {
    dp_alarm alarm = {0};
    ASSERT_FAILS(
        wait_for((device){5, DP_OK, &alarm}, (dp_deadline){.alarm = &alarm}, 60 * DP_SECOND),
        DP_ERROR_DEVICE, "another replica failed");
}

static dp_status find_broken_link(void *context) {
    (void)context;
    return DP_FAIL(DP_ERROR_COLLECTIVE, "a link broke");
}

TEST(a_group_fails_in_the_background) {
    const dp_deadline deadline = {.check = find_broken_link};
    ASSERT_FAILS(wait_for((device){.polls_left = -1}, deadline, 60 * DP_SECOND),
                 DP_ERROR_COLLECTIVE, "a link broke");
}
