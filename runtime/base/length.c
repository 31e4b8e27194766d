#include "runtime/base/length.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The fields' widths, from the lowest bit up. Above them is a tag, which doubling or halving
 * spoils. */
enum { OFFSET_BITS = 21, SCALE_BITS = 16, DIVISOR_BITS = 10 };
enum { PAYLOAD_BITS = OFFSET_BITS + SCALE_BITS + 2 * DIVISOR_BITS + DP_MAX_LENGTHS };
#define FIRST_CODE (-(INT64_C(2) << PAYLOAD_BITS))
#define OFFSET_BIAS (INT64_C(1) << (OFFSET_BITS - 1))

/* A fixed size has only an offset, and a scale of 0. */
typedef struct form {
    int64_t offset;
    int64_t scale;
    int64_t divisor;
    int64_t shift; /* less than the divisor */
    int64_t lengths;
} form;

static int64_t take_bits(int64_t *bits, int width) {
    int64_t field = *bits % (INT64_C(1) << width);
    *bits >>= width;
    return field;
}

static form decode(int64_t size) {
    const form fixed = {.offset = size, .divisor = 1};
    if (size < FIRST_CODE || size >= FIRST_CODE / 2) {
        return fixed;
    }
    int64_t bits = size - FIRST_CODE;
    form made;
    made.offset = take_bits(&bits, OFFSET_BITS) - OFFSET_BIAS;
    made.scale = take_bits(&bits, SCALE_BITS) + 1;
    made.divisor = take_bits(&bits, DIVISOR_BITS) + 1;
    made.shift = take_bits(&bits, DIVISOR_BITS);
    made.lengths = bits;
    return made.lengths != 0 && made.shift < made.divisor ? made : fixed;
}

static bool put_bits(int64_t *bits, int64_t field, int width) {
    bool fits = field >= 0 && field < INT64_C(1) << width;
    *bits = *bits << width | (fits ? field : 0);
    return fits;
}

static bool encode(form given, int64_t *size) {
    if (given.scale == 0 || given.lengths == 0) {
        *size = given.offset;
        return !dp_size_varies(*size);
    }
    int64_t bits = given.lengths;
    bool fits = put_bits(&bits, given.shift, DIVISOR_BITS) &&
                put_bits(&bits, given.divisor - 1, DIVISOR_BITS) &&
                put_bits(&bits, given.scale - 1, SCALE_BITS) && given.offset < OFFSET_BIAS &&
                put_bits(&bits, given.offset + OFFSET_BIAS, OFFSET_BITS);
    *size = fits ? FIRST_CODE + bits : 0;
    return fits;
}

int64_t dp_length_size(int32_t index) {
    int64_t size = 0;
    (void)encode((form){.scale = 1, .divisor = 1, .lengths = INT64_C(1) << index}, &size);
    return size;
}

uint32_t dp_size_lengths(int64_t size) {
    return (uint32_t)decode(size).lengths;
}

int32_t dp_sole_length(int64_t size) {
    const form given = decode(size);
    bool is_sole = given.divisor == 1 && __builtin_popcount((unsigned)given.lengths) == 1;
    return is_sole ? __builtin_ctz((unsigned)given.lengths) : -1;
}

int64_t dp_size_at(int64_t size, const dp_lengths *lengths) {
    const form given = decode(size);
    if (given.lengths == 0) {
        return size;
    }
    int64_t sum = given.shift;
    for (int32_t i = 0; i < DP_MAX_LENGTHS; i++) {
        sum += (given.lengths >> i & 1) * lengths->of[i];
    }
    return given.scale * (sum / given.divisor) + given.offset;
}

static bool combine(form a, form b, int64_t sign, int64_t *result) {
    int64_t offset = 0;
    if (sign > 0 ? __builtin_add_overflow(a.offset, b.offset, &offset)
                 : __builtin_sub_overflow(a.offset, b.offset, &offset)) {
        return false;
    }
    bool are_sums = a.divisor == 1 && b.divisor == 1 && a.scale == b.scale;
    if (a.lengths == 0 && sign > 0) {
        a = b;
    } else if (a.lengths == b.lengths && a.divisor == b.divisor && a.shift == b.shift) {
        a.scale += sign * b.scale;
    } else if (are_sums && (a.lengths & b.lengths) == (sign > 0 ? 0 : b.lengths)) {
        a.lengths ^= b.lengths;
    } else if (b.lengths != 0) {
        return false;
    }
    a.offset = offset;
    return encode(a, result);
}

bool dp_add_sizes(int64_t a, int64_t b, int64_t *sum) {
    return combine(decode(a), decode(b), 1, sum);
}

bool dp_subtract_sizes(int64_t a, int64_t b, int64_t *difference) {
    return combine(decode(a), decode(b), -1, difference);
}

bool dp_multiply_sizes(int64_t a, int64_t b, int64_t *product) {
    form made = decode(dp_size_varies(a) ? a : b);
    int64_t factor = dp_size_varies(a) ? b : a;
    return factor > 0 && !__builtin_mul_overflow(made.scale, factor, &made.scale) &&
           !__builtin_mul_overflow(made.offset, factor, &made.offset) && encode(made, product);
}

int64_t dp_length_times(int64_t length, int64_t factor) {
    int64_t product = 0;
    bool is_size = length > 0 || dp_size_varies(length);
    return is_size && dp_multiply_sizes(length, factor, &product) ? product : 0;
}

static int64_t divide_down(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

bool dp_divide_size(int64_t size, int64_t divisor, int64_t *quotient) {
    form made = decode(size);
    int64_t common = common_divisor(divisor, made.scale);
    made.scale /= common;
    made.offset = divide_down(made.offset, common);
    int64_t rest = divisor / common;
    if (rest > 1) {
        if (made.scale > 1 || rest > INT64_C(1) << DIVISOR_BITS) {
            return false;
        }
        int64_t inside = made.shift + made.offset * made.divisor;
        made.divisor *= rest;
        made.offset = divide_down(inside, made.divisor);
        made.shift = inside - made.offset * made.divisor;
    }
    return encode(made, quotient);
}

int64_t dp_size_factor(int64_t size) {
    const form given = decode(size);
    return common_divisor(given.scale, given.offset);
}

#define APPEND(label, ...)                                                                         \
    (void)snprintf((label).text + strlen((label).text), sizeof(label).text - strlen((label).text), \
                   __VA_ARGS__)

static dp_size_text sum_label(form given) {
    static const char *const names[DP_MAX_LENGTHS] = {"length", "length2", "length3", "length4"};
    dp_size_text label = {""};
    for (int32_t i = 0; i < DP_MAX_LENGTHS; i++) {
        if ((given.lengths >> i & 1) != 0) {
            APPEND(label, "%s%s", label.text[0] != '\0' ? " + " : "", names[i]);
        }
    }
    if (given.shift != 0) {
        APPEND(label, " + %" PRId64, given.shift);
    }
    return label;
}

dp_size_text dp_size_label(int64_t size) {
    const form given = decode(size);
    dp_size_text label = {""};
    if (given.lengths == 0) {
        APPEND(label, "%" PRId64, size);
        return label;
    }
    const dp_size_text sum = sum_label(given);
    bool brackets = strchr(sum.text, '+') != NULL && (given.scale > 1 || given.divisor > 1);
    APPEND(label, brackets ? "(%.48s)" : "%.48s", sum.text);
    if (given.divisor > 1) {
        APPEND(label, " / %" PRId64, given.divisor);
    }
    if (given.scale > 1) {
        APPEND(label, " * %" PRId64, given.scale);
    }
    if (given.offset != 0) {
        APPEND(label, " %c %" PRId64, given.offset < 0 ? '-' : '+', imaxabs(given.offset));
    }
    return label;
}
