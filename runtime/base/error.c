#include "runtime/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[DP_MESSAGE_BYTES];
static _Thread_local bool message_is_new; /* since the last callback began */

/* Goes through a copy, because an argument may be the current message. */
DP_PRINTF(1, 0) static void set_message(const char *format, va_list arguments) {
    char text[DP_MESSAGE_BYTES];
    (void)vsnprintf(text, sizeof text, format, arguments);
    memcpy(message, text, strlen(text) + 1);
    message_is_new = true;
}

void dp_set_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
}

void dp_prefix_message(const char *format, ...) {
    char prefix[DP_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    dp_set_message("%s: %s", prefix, message);
}

dp_status dp_callback_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (format != NULL) {
        set_message(format, arguments);
    }
    va_end(arguments);
    return DP_ERROR_CALLBACK;
}

void dp_begin_callback(void) {
    message_is_new = false;
}

dp_status dp_callback_status(dp_status returned) {
    if (returned == DP_OK) {
        return DP_OK;
    }
    if (!message_is_new || message[0] == '\0') {
        dp_set_message("the callback returned %s", dp_status_name(returned));
    }
    return DP_ERROR_CALLBACK;
}

const char *dp_last_error(void) {
    return message;
}

void dp_error_keep(dp_error *error, dp_status status) {
    error->status = status;
    if (status != DP_OK) {
        memcpy(error->message, message, strlen(message) + 1);
    }
}

dp_status dp_error_raise(const dp_error *error) {
    if (error->status != DP_OK) {
        dp_set_message("%s", error->message);
    }
    return error->status;
}

bool dp_status_is_fatal(dp_status status) {
    return status == DP_ERROR_DEVICE || status == DP_ERROR_COLLECTIVE || status == DP_ERROR_TIMEOUT;
}

const char *dp_status_name(dp_status status) {
#define NAME(value) [value] = #value
    static const char *const names[] = {
        NAME(DP_OK),
        NAME(DP_ERROR_ARGUMENT),
        NAME(DP_ERROR_STATE),
        NAME(DP_ERROR_OUT_OF_MEMORY),
        NAME(DP_ERROR_NO_DEVICE),
        NAME(DP_ERROR_UNSUPPORTED),
        NAME(DP_ERROR_CALLBACK),
        NAME(DP_ERROR_DEVICE),
        NAME(DP_ERROR_COLLECTIVE),
        NAME(DP_ERROR_TIMEOUT),
        NAME(DP_ERROR_FORKED),
        NAME(DP_ERROR_QUEUE_FULL),
        NAME(DP_ERROR_EXPIRED),
        NAME(DP_ERROR_CONNECTION),
        NAME(DP_ERROR_FILE),
        NAME(DP_ERROR_FORMAT),
        NAME(DP_ERROR_MISMATCH),
    };
#undef NAME
    return (size_t)status < sizeof names / sizeof names[0] ? names[status] : "an unknown status";
}
