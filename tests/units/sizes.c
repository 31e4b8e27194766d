/* Arithmetic on sizes that vary agrees with the same on numbers, at every length. */
#include "runtime/base/length.h"
#include "tests/support/support.h"

enum { POINTS = 40, CHAINS = 2000, STEPS = 6 };

static dp_lengths point(int i) {
    return (dp_lengths){{i + 1, 1 + i * 7 % 23}};
}

/* With 0 to 4: adds, multiplies or divides by `constant`, or adds or subtracts `other`. */
static bool apply(int operation, int64_t size, int64_t constant, int64_t other, int64_t *result) {
    switch (operation) {
    case 0:
        return dp_add_sizes(size, constant - 3, result);
    case 1:
        return dp_multiply_sizes(size, constant, result);
    case 2:
        return dp_divide_size(size, constant, result);
    case 3:
        return dp_add_sizes(size, other, result);
    default:
        return dp_subtract_sizes(size, other, result);
    }
}

TEST(random_chains_of_operations) {
    rng random = {1};
    int stated = 0;
    for (int i = 0; i < CHAINS; i++) {
        int64_t size = dp_length_size(0);
        for (int step = 0; step < STEPS; step++) {
            int operation = random_between(&random, 0, 4);
            int64_t c = random_between(&random, 1, 6);
            int64_t other = c > 4 ? size : dp_length_size((int32_t)c % 2) + c;
            int64_t result = 0;
            if (!apply(operation, size, c, other, &result)) {
                continue;
            }
            for (int p = 0; p < POINTS; p++) {
                const dp_lengths at = point(p);
                int64_t a = dp_size_at(size, &at);
                int64_t b = dp_size_at(other, &at);
                const int64_t expected[] = {a + c - 3, a * c, (int64_t)floor((double)a / (double)c),
                                            a + b, a - b};
                if (dp_size_at(result, &at) != expected[operation]) {
                    FAIL("operation %d on %s gave %s", operation, dp_size_label(size).text,
                         dp_size_label(result).text);
                }
            }
            size = result;
            stated++;
        }
    }
    ASSERT(stated > CHAINS * STEPS / 2);
}

TEST(equal_sizes_are_equal_numbers) {
    const int64_t n = dp_length_size(0);
    int64_t a = 0;
    int64_t b = 0;
    ASSERT(dp_divide_size(n + 1, 2, &a) && dp_divide_size(a + 2, 3, &a));
    ASSERT(dp_divide_size(n + 5, 6, &b));
    ASSERT_EQUAL(a, b);
    ASSERT(dp_divide_size(dp_length_times(n, 4) + 3, 4, &a));
    ASSERT_EQUAL(a, n);
    ASSERT(!dp_size_varies(INT64_MIN) && !dp_size_varies(DP_BATCH) && !dp_size_varies(n / 2));
}
