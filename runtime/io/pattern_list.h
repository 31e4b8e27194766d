/* An option's list of patterns. It may name every layer of a deep model, so the patterns without a
 * wildcard are looked up, and only the others are tried in turn. */
#ifndef DP_IO_PATTERN_LIST_H
#define DP_IO_PATTERN_LIST_H

#include "runtime/module/pattern.h"

#define DP_MAX_PATTERNS 1000000
#define DP_MAX_WILDCARD_PATTERNS 256

typedef struct dp_listed_pattern {
    dp_pattern pattern;
    int32_t place; /* in the caller's list */
    bool used;     /* it has selected a name */
} dp_listed_pattern;

/* Starts as zeros. It borrows the patterns' text. */
typedef struct dp_pattern_list {
    dp_listed_pattern *literals;
    int32_t literal_count;
    dp_listed_pattern *wildcards;
    int32_t wildcard_count;
} dp_pattern_list;

/* Checks an option's array and its count, which the messages call by these names. */
dp_status dp_check_list(const char *name, const void *items, const char *count_name, int64_t count);

/* Add all the patterns, sort once, and then select. */
dp_status dp_pattern_list_add(dp_pattern_list *list, const dp_module *module, const char *text);
void dp_pattern_list_sort(dp_pattern_list *list);

/* The first pattern that selects the name, or NULL. All that do are marked as used. */
const dp_listed_pattern *dp_pattern_list_select(dp_pattern_list *list, const char *name);

/* Sets used[place] for each pattern that has selected a name. */
void dp_pattern_list_mark_used(const dp_pattern_list *list, bool *used);

/* Refuses a pattern that has selected nothing. */
dp_status dp_pattern_list_check_used(const dp_pattern_list *list);

void dp_pattern_list_release(dp_pattern_list *list);

#endif
