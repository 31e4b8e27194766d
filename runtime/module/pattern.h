/* Patterns that select parameters by name; include/dpar/module.h has the rules. */
#ifndef DP_MODULE_PATTERN_H
#define DP_MODULE_PATTERN_H

#include "runtime/module/graph.h"

typedef struct dp_pattern {
    const char *text;
    bool plain_stars; /* past the first character, `*` stands for itself */
} dp_pattern;

/* A name may have a `*` of its own. A pattern that selects such a name as it is written selects
 * nothing else, as in release 0.1. It needs the module's lock. */
dp_pattern dp_pattern_for(const dp_module *module, const char *text);

/* How many of its stars stand for other text. */
size_t dp_wildcard_count(dp_pattern pattern);

bool dp_name_matches(const char *name, dp_pattern pattern);

/* `name`, which must match, with the matched part replaced by `target`, whose stars take in turn
 * what the wildcards matched. Their numbers must be equal. The caller frees the result. */
dp_status dp_replace_match(const char *name, dp_pattern pattern, const char *target, char **result);

#endif
