/* The two functions that the macros of runtime/base/error.h stand on. libdpar does not export its
 * own, so these reach the thread's message through the public API. */
#include "runtime/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void dp_set_message(const char *format, ...) {
    char text[DP_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)dp_callback_error("%s", text);
}

void dp_prefix_message(const char *format, ...) {
    char prefix[DP_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    (void)dp_callback_error("%s: %s", prefix, dp_last_error());
}
