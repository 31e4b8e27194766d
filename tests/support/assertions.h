/* Assertions that say what went wrong. Use them on the test's own thread only. */
#ifndef DPAR_TESTS_ASSERTIONS_H
#define DPAR_TESTS_ASSERTIONS_H

#include "tests/support/data.h"

/* What two fp32 computations of one result may differ by, relative to its largest element. */
#define ROUNDING 2e-5

/* TF32 keeps 11 bits and bf16 keeps 8. A result passes through several roundings. */
#define TF32_TOLERANCE (8 * 0x1p-11)
#define BF16_TOLERANCE (8 * 0x1p-8)

typedef struct site {
    const char *file;
    int line;
    const char *code;
} site;
#define SITE(code) ((site){__FILE__, __LINE__, code})

/* Describes the case in hand, such as a seed. Failures repeat it until it is set again. */
void set_context(const char *format, ...) DP_PRINTF(1, 2);

#define FAIL(...) fail_at(SITE("failure"), __VA_ARGS__)
#define ASSERT(condition) ((condition) ? (void)0 : fail_at(SITE(#condition), "is false"))
#define ASSERT_EQUAL(actual, expected)                                                             \
    assert_equal(SITE(#actual), (int64_t)(actual), (int64_t)(expected))
#define ASSERT_CONTAINS(whole, part) assert_contains(SITE(#whole), whole, part)
#define ASSERT_SHAPE(actual, expected) assert_shape(SITE(#actual), actual, expected)
#define ASSERT_DEVICE(actual, expected) assert_device(SITE(#actual), actual, expected)

#define ASSERT_OK(call) assert_ok(SITE(#call), call)

/* ASSERT_FAILS(call, status, parts...): the message has each part, in any letter case. */
#define ASSERT_FAILS(call, status, ...)                                                            \
    assert_fails(SITE(#call), call, status, (const char *const[]){__VA_ARGS__, NULL})

#define ASSERT_REFUSED(call, ...)                                                                  \
    assert_fails(SITE(#call), call, DP_ERROR_ARGUMENT, (const char *const[]){__VA_ARGS__, NULL})

/* The tolerance is relative to the largest expected magnitude, so expected zeros must be exact. */
#define ASSERT_NEAR(actual, expected, tolerance)                                                   \
    assert_near(SITE(#actual), actual, expected, tolerance)
#define ASSERT_CLOSE(actual, expected, tolerance)                                                  \
    assert_close(SITE(#actual), actual, expected, tolerance)
#define ASSERT_WITHIN(actual, expected, distance)                                                  \
    assert_within(SITE(#actual), actual, expected, distance)
#define ASSERT_SAME_BITS(actual, expected) assert_same_bits(SITE(#actual), actual, expected)
#define ASSERT_ALL(actual, value) assert_all(SITE(#actual), actual, value)

_Noreturn void fail_at(site where, const char *format, ...) DP_PRINTF(2, 3);
void assert_equal(site where, int64_t actual, int64_t expected);
void assert_contains(site where, const char *whole, const char *part);
void assert_shape(site where, dp_shape actual, dp_shape expected);
void assert_device(site where, dp_device actual, dp_device expected);
void assert_ok(site where, dp_status status);
void assert_fails(site where, dp_status status, dp_status expected, const char *const *parts);
void assert_near(site where, double actual, double expected, double tolerance);
void assert_close(site where, floats actual, floats expected, double tolerance);
void assert_within(site where, floats actual, floats expected, double distance);
void assert_same_bits(site where, floats actual, floats expected);
void assert_all(site where, floats actual, float value);

#endif
