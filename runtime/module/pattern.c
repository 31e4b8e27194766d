#include "runtime/module/pattern.h"

#include "runtime/base/memory.h"

#include <string.h>

/* The next wildcard from `at` on, or the end of the text. */
static const char *next_wildcard(dp_pattern pattern, const char *at) {
    bool plain = pattern.plain_stars && (at != pattern.text || *at != '*');
    return plain ? at + strlen(at) : strchrnul(at, '*');
}

size_t dp_wildcard_count(dp_pattern pattern) {
    size_t count = 0;
    for (const char *at = next_wildcard(pattern, pattern.text); *at != '\0';
         at = next_wildcard(pattern, at + 1)) {
        count++;
    }
    return count;
}

static bool ends_a_part(char next) {
    return next == '\0' || next == '.';
}

/* Where the text after the last wildcard lies in `name`, or NULL. */
static const char *find_last_piece(const char *name, const char *piece, bool must_end) {
    size_t length = strlen(piece);
    if (must_end || length == 0) {
        size_t left = strlen(name);
        return left >= length && strcmp(name + left - length, piece) == 0 ? name + left - length
                                                                          : NULL;
    }
    const char *found = strstr(name, piece);
    while (found != NULL && !ends_a_part(found[length])) {
        found = strstr(found + 1, piece);
    }
    return found;
}

typedef struct replacement {
    const char *target; /* what is left of it */
    char *end;          /* of the result so far */
} replacement;

static void fill_star(replacement *result, const char *text, size_t length) {
    const char *star = strchr(result->target, '*');
    result->end = mempcpy(result->end, result->target, (size_t)(star - result->target));
    result->end = mempcpy(result->end, text, length);
    result->target = star + 1;
}

/* Returns the rest of the name after the match, or NULL. The earliest place of each piece leaves
 * the most room for the next, so no choice is ever taken back. */
static const char *match(const char *name, dp_pattern pattern, replacement *result) {
    const char *star = next_wildcard(pattern, pattern.text);
    size_t length = (size_t)(star - pattern.text);
    if (strncmp(name, pattern.text, length) != 0) {
        return NULL;
    }
    name += length;
    while (*star != '\0') {
        const char *piece = star + 1;
        star = next_wildcard(pattern, piece);
        length = (size_t)(star - piece);
        const char *found = *star != '\0' ? memmem(name, strlen(name), piece, length)
                                          : find_last_piece(name, piece, pattern.text[0] == '*');
        if (found == NULL) {
            return NULL;
        }
        if (result != NULL) {
            fill_star(result, name, (size_t)(found - name));
        }
        name = found + length;
    }
    return pattern.text[0] == '\0' || ends_a_part(*name) ? name : NULL;
}

bool dp_name_matches(const char *name, dp_pattern pattern) {
    return match(name, pattern, NULL) != NULL;
}

dp_pattern dp_pattern_for(const dp_module *module, const char *text) {
    const dp_pattern plain = {text, true};
    bool has_inner_star = text[0] != '\0' && strchr(text + 1, '*') != NULL;
    for (int32_t i = 0; has_inner_star && i < module->parameter_count; i++) {
        if (dp_name_matches(module->parameters[i].name, plain)) {
            return plain;
        }
    }
    return (dp_pattern){text, false};
}

dp_status dp_replace_match(const char *name, dp_pattern pattern, const char *target,
                           char **result) {
    DP_NEW(*result, strlen(name) + strlen(target) + 1);
    replacement made = {target, *result};
    const char *rest = match(name, pattern, &made);
    (void)stpcpy(stpcpy(made.end, made.target), rest != NULL ? rest : "");
    return DP_OK;
}
