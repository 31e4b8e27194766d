/* Sizes that vary between calls. In a graph's shape such a size is a negative number that encodes
 *
 *     scale * floor((the sum of some of the module's lengths + shift) / divisor) + offset
 *
 * in one way only, so sizes are compared as numbers. The offset is in the lowest bits, so that a
 * caller can add a small constant. The pool's socket carries these numbers as they are. */
#ifndef DP_BASE_LENGTH_H
#define DP_BASE_LENGTH_H

#include <dpar/module.h>
#include <stdbool.h>
#include <string.h>

#define DP_MAX_LENGTHS 4
#define DP_LONGEST (INT64_C(1) << 24)

/* A number for each of a module's lengths, and 0 for any that it does not have. */
typedef struct dp_lengths {
    int32_t of[DP_MAX_LENGTHS];
} dp_lengths;

static inline bool dp_lengths_equal(const dp_lengths *a, const dp_lengths *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* The size that is length `index` itself. */
int64_t dp_length_size(int32_t index);

/* The lengths that a size depends on, as bits; none if it is fixed, or is no size at all. */
uint32_t dp_size_lengths(int64_t size);

static inline bool dp_size_varies(int64_t size) {
    return dp_size_lengths(size) != 0;
}

/* The length that `size` is a multiple of, give or take a constant; or else -1. */
int32_t dp_sole_length(int64_t size);

/* What a size comes to, which may be below 1. Any other number stays as it is. */
int64_t dp_size_at(int64_t size, const dp_lengths *lengths);

/* Arithmetic on sizes of both kinds. Each is false if the result has no such form. */
bool dp_add_sizes(int64_t a, int64_t b, int64_t *sum);
bool dp_subtract_sizes(int64_t a, int64_t b, int64_t *difference);
bool dp_multiply_sizes(int64_t a, int64_t b, int64_t *product);
bool dp_divide_size(int64_t size, int64_t divisor, int64_t *quotient); /* rounding down */

/* The largest number that divides a variable size at every length. */
int64_t dp_size_factor(int64_t size);

/* "12", "length", "length2 - 1" */
typedef struct dp_size_text {
    char text[96];
} dp_size_text;
dp_size_text dp_size_label(int64_t size);

#endif
