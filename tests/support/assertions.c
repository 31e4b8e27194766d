#include "tests/support/assertions.h"

#include "tests/support/owned.h"
#include "tests/support/placement.h"

#include <check.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char context[512];

void set_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void fail_at(site where, const char *format, ...) {
    char message[1536];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* The function behind ck_abort_msg, which would report this file rather than the test's. */
    _ck_assert_failed(where.file, where.line, "", "%s: %s%s%s", where.code, message,
                      context[0] == '\0' ? "" : "; with ", context);
    abort();
}

void assert_equal(site where, int64_t actual, int64_t expected) {
    if (actual != expected) {
        fail_at(where, "is %" PRId64 ", not %" PRId64, actual, expected);
    }
}

void assert_contains(site where, const char *whole, const char *part) {
    if (strcasestr(whole, part) == NULL) {
        fail_at(where, "\"%s\" lacks \"%s\"", whole, part);
    }
}

static const char *shape_text(dp_shape shape) {
    const char *dims = "";
    for (int64_t i = 0; i < shape.rank && i < DP_MAX_RANK; i++) {
        dims = text("%s%s%" PRId64, dims, i == 0 ? "" : ", ", shape.dims[i]);
    }
    return text("[%s] of rank %" PRId64, dims, shape.rank);
}

void assert_shape(site where, dp_shape actual, dp_shape expected) {
    if (strcmp(shape_text(actual), shape_text(expected)) != 0) {
        fail_at(where, "is %s, not %s", shape_text(actual), shape_text(expected));
    }
}

void assert_device(site where, dp_device actual, dp_device expected) {
    if (actual.kind != expected.kind || actual.index != expected.index) {
        fail_at(where, "is %s, not %s", label_of(actual), label_of(expected));
    }
}

void assert_ok(site where, dp_status status) {
    if (status != DP_OK) {
        fail_at(where, "gave %s: %s", dp_status_name(status), dp_last_error());
    }
}

void assert_fails(site where, dp_status status, dp_status expected, const char *const *parts) {
    if (status != expected) {
        fail_at(where, "gave %s, not %s: %s", dp_status_name(status), dp_status_name(expected),
                status == DP_OK ? "no error" : dp_last_error());
    }
    for (; *parts != NULL; parts++) {
        assert_contains(where, dp_last_error(), *parts);
    }
}

void assert_near(site where, double actual, double expected, double tolerance) {
    if (!(fabs(actual - expected) <= tolerance * fabs(expected))) {
        fail_at(where, "is %.9g, not %.9g to within %g of it", actual, expected, tolerance);
    }
}

static void assert_comparable(site where, floats actual, floats expected) {
    if (actual.count != expected.count || actual.count == 0) {
        fail_at(where, "has %" PRId64 " elements, against %" PRId64, actual.count, expected.count);
    }
}

void assert_within(site where, floats actual, floats expected, double distance) {
    assert_comparable(where, actual, expected);
    for (int64_t i = 0; i < actual.count; i++) {
        if (!(fabs((double)actual.at[i] - expected.at[i]) <= distance) || isinf(distance)) {
            fail_at(where, "element %" PRId64 " of %" PRId64 " is %.9g, not %.9g ± %.3g", i,
                    actual.count, actual.at[i], expected.at[i], distance);
        }
    }
}

void assert_close(site where, floats actual, floats expected, double tolerance) {
    assert_within(where, actual, expected, tolerance * largest_magnitude(expected));
}

void assert_same_bits(site where, floats actual, floats expected) {
    assert_comparable(where, actual, expected);
    for (int64_t i = 0; i < actual.count; i++) {
        if (bits_of(actual.at[i]) != bits_of(expected.at[i])) {
            fail_at(where, "element %" PRId64 " of %" PRId64 " is %.9g, not exactly %.9g", i,
                    actual.count, actual.at[i], expected.at[i]);
        }
    }
}

void assert_all(site where, floats actual, float value) {
    assert_close(where, actual, filled(actual.count, value), 0);
}
