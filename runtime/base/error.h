/* Raising errors. A failing function sets the thread's message and returns a status; its callers
 * put what they know in front of the message. */
#ifndef DP_BASE_ERROR_H
#define DP_BASE_ERROR_H

#include <dpar/status.h>
#include <stdbool.h>

DP_BEGIN_DECLARATIONS

#define DP_MESSAGE_BYTES 2048

/* A failure kept for later, or for another thread. */
typedef struct dp_error {
    dp_status status;
    char message[DP_MESSAGE_BYTES];
} dp_error;

void dp_set_message(const char *format, ...) DP_PRINTF(1, 2);
void dp_prefix_message(const char *format, ...) DP_PRINTF(1, 2);

/* A macro, so that static analysis sees which status comes back. */
#define DP_FAIL(status, ...) (dp_set_message(__VA_ARGS__), (dp_status)(status))

/* Returns from the calling function if `call` fails. */
#define DP_TRY(call)                                                                               \
    do {                                                                                           \
        dp_status try_status = (call);                                                             \
        if (try_status != DP_OK) {                                                                 \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

/* Returns DP_ERROR_ARGUMENT with the message unless `condition` holds. */
#define DP_REQUIRE(condition, ...)                                                                 \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return DP_FAIL(DP_ERROR_ARGUMENT, __VA_ARGS__);                                        \
        }                                                                                          \
    } while (0)

#define DP_REQUIRE_POINTER(pointer) DP_REQUIRE((pointer) != NULL, "`%s` is NULL", #pointer)

/* For a create function: its result is NULL unless it succeeds. */
#define DP_CLEAR_RESULT(result)                                                                    \
    ((result) != NULL ? (*(result) = NULL, (dp_status)DP_OK)                                       \
                      : DP_FAIL(DP_ERROR_ARGUMENT, "`%s` is NULL", #result))

/* If `status` is a failure, puts "context: " before its message. */
static inline dp_status dp_within(const char *context, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message("%s", context);
    }
    return status;
}

/* Ends a public function: names it in the message of a failure. */
#define DP_PUBLIC(status) dp_within(__func__, (status))

/* Around a caller's callback: any failure becomes DP_ERROR_CALLBACK, with a message of its own. */
void dp_begin_callback(void);
dp_status dp_callback_status(dp_status returned);

void dp_error_keep(dp_error *error, dp_status status);
dp_status dp_error_raise(const dp_error *error);

/* Whether a parallel handle can no longer work after this status. */
bool dp_status_is_fatal(dp_status status);

DP_END_DECLARATIONS

#endif
