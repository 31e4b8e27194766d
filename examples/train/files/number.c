#include "examples/train/files/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NUMBER 400
#define EXACT_DIGITS 15 /* so many digits, and the power of ten that scales them, fit a double */

typedef struct span {
    const char *at;
    const char *end;
} span;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool take(span *rest, const char *word) {
    size_t length = strlen(word);
    bool found = (size_t)(rest->end - rest->at) >= length && memcmp(rest->at, word, length) == 0;
    rest->at += found ? length : 0;
    return found;
}

/* Copies the digits that come next, and returns how many there were. */
static int take_digits(span *rest, char **out) {
    int count = 0;
    for (; rest->at < rest->end && is_digit(*rest->at); count++) {
        *(*out)++ = *rest->at++;
    }
    return count;
}

/* A space, an apostrophe, a no-break space, or the mark that is not the decimal one. */
static bool take_group_mark(span *rest, char mark) {
    return rest->at < rest->end && *rest->at != mark &&
           (take(rest, mark == '.' ? "," : ".") || take(rest, " ") || take(rest, "'") ||
            take(rest, "\u00a0") || take(rest, "\u202f"));
}

static bool take_exponent(span *rest, char **out) {
    if (!take(rest, "e") && !take(rest, "E")) {
        return true;
    }
    *(*out)++ = 'e';
    if (!take(rest, "+") && take(rest, "-")) {
        *(*out)++ = '-';
    }
    return take_digits(rest, out) > 0;
}

static double short_decimal(const char *digits, const char *end, int decimals) {
    int64_t whole = 0;
    for (; digits < end; digits++) {
        whole = *digits == '.' ? whole : 10 * whole + (*digits - '0');
    }
    double divisor = 1;
    for (int i = 0; i < decimals; i++) {
        divisor *= 10;
    }
    return (double)whole / divisor;
}

/* Rewrites the text in C's form, given its decimal mark, and converts that. */
static bool parse_unsigned(span rest, char mark, double *value) {
    char plain[LONGEST_NUMBER + 1];
    char *out = plain;
    int digits = take_digits(&rest, &out);
    bool may_group = digits >= 1 && digits <= 3 && plain[0] != '0';
    while (may_group && take_group_mark(&rest, mark)) {
        if (take_digits(&rest, &out) != 3) {
            return false;
        }
        digits += 3;
    }
    int decimals = 0;
    if (rest.at < rest.end && *rest.at == mark) {
        rest.at++;
        *out++ = '.';
        decimals = take_digits(&rest, &out);
        if (decimals == 0 && mark == ',') {
            return false;
        }
    }
    if (digits + decimals == 0) {
        return false;
    }
    if (rest.at == rest.end && digits + decimals <= EXACT_DIGITS) {
        *value = short_decimal(plain, out, decimals);
        return true;
    }
    if (!take_exponent(&rest, &out) || rest.at != rest.end) {
        return false;
    }
    *out = '\0';
    *value = strtod(plain, NULL);
    return true;
}

/* The last mark is the decimal one, unless it repeats. */
static void find_mark(span text, number *result) {
    const char *last = NULL;
    int marks = 0;
    bool repeats = false;
    for (const char *at = text.at; at < text.end; at++) {
        if (*at == '.' || *at == ',') {
            repeats = last && *last == *at;
            last = at;
            marks++;
        }
    }
    if (last) {
        result->mark = (*last == '.') != repeats ? '.' : ',';
        result->ambiguous = marks == 1 && last > text.at && last <= text.at + 3 &&
                            *text.at != '0' && text.end - last == 4 && is_digit(last[1]) &&
                            is_digit(last[2]);
    }
}

bool parse_number(const char *text, size_t length, char mark, number *result) {
    *result = (number){0};
    if (length == 0 || length > LONGEST_NUMBER) {
        return false;
    }
    span rest = {text, text + length};
    bool negative =
        !is_digit(*text) && !take(&rest, "+") && (take(&rest, "-") || take(&rest, "\u2212"));
    if (!mark) {
        find_mark(rest, result);
        mark = result->mark == ',' ? ',' : '.';
    }
    if (!parse_unsigned(rest, mark, &result->value)) {
        return false;
    }
    result->value = negative ? -result->value : result->value;
    return true;
}

bool is_formatted_number(const char *text, size_t length) {
    static const char *const signs[] = {"$", "€", "£", "¥", "%", "(", ")", "-", " ", "\u00a0"};
    span rest = {text, text + length};
    for (size_t i = 0; i < sizeof signs / sizeof signs[0];) {
        size_t size = strlen(signs[i]);
        bool at_end =
            (size_t)(rest.end - rest.at) >= size && memcmp(rest.end - size, signs[i], size) == 0;
        rest.end -= at_end ? size : 0;
        i = take(&rest, signs[i]) || at_end ? 0 : i + 1;
    }
    size_t left = (size_t)(rest.end - rest.at);
    return left < length && parse_number(rest.at, left, 0, &(number){0});
}

bool is_plain_number(const char *spelling, double *value) {
    number parsed;
    bool valid = parse_number(spelling, strlen(spelling), 0, &parsed) && fabs(parsed.value) < 1e15;
    *value = parsed.value + 0.0; /* no negative zero */
    return valid;
}

bool is_whole_number(const char *spelling, double *value) {
    return is_plain_number(spelling, value) && *value == floor(*value);
}
