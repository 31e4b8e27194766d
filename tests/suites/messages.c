/* Status names, the version, and each thread's own message. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <pthread.h>

TEST(every_status_has_a_name_of_its_own) {
    ck_assert_str_eq(dp_status_name(DP_OK), "DP_OK");
    ck_assert_str_eq(dp_status_name(DP_ERROR_TIMEOUT), "DP_ERROR_TIMEOUT");
    for (int status = DP_ERROR_ARGUMENT; status <= DP_ERROR_CONNECTION; status++) {
        ASSERT_CONTAINS(dp_status_name((dp_status)status), "DP_ERROR_");
        for (int other = DP_OK; other < status; other++) {
            ck_assert_str_ne(dp_status_name((dp_status)status), dp_status_name((dp_status)other));
        }
    }
    ASSERT(dp_status_name((dp_status)-1) != NULL && dp_status_name((dp_status)1000) != NULL);
}

TEST(the_library_has_the_headers_version) {
    ck_assert_str_eq(dp_version(),
                     text("%d.%d.%d", DP_VERSION_MAJOR, DP_VERSION_MINOR, DP_VERSION_PATCH));
}

static void *fail_elsewhere(void *started_empty) {
    *(bool *)started_empty = dp_last_error()[0] == '\0';
    dp_callback_error("another thread's");
    return NULL;
}

TEST(a_message_lasts_until_its_own_thread_fails_again) {
    ASSERT_EQUAL(dp_callback_error("mine, number %d", 1), DP_ERROR_CALLBACK);
    pthread_t thread;
    bool started_empty = false;
    ASSERT_EQUAL(pthread_create(&thread, NULL, fail_elsewhere, &started_empty), 0);
    ASSERT_EQUAL(pthread_join(thread, NULL), 0);
    ASSERT(started_empty);
    forward(start(mlp(), 2), mlp_batch(1, 2).x);
    ck_assert_str_eq(dp_last_error(), "mine, number 1");
}

TEST(a_message_may_quote_the_last_one) {
    dp_callback_error("the cause");
    dp_callback_error("while reading: %s", dp_last_error());
    ck_assert_str_eq(dp_last_error(), "while reading: the cause");
}

TEST(a_long_or_odd_name_is_only_text) {
    float value = 0;
    ASSERT_REFUSED(dp_get_parameter(mlp(), "100%s", &value, 1), "100%s");
    ASSERT_REFUSED(dp_get_parameter(mlp(), text("%0100000d", 1), &value, 1), "dp_get_parameter");
}
