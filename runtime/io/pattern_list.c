#include "runtime/io/pattern_list.h"

#include "runtime/base/memory.h"
#include "runtime/base/sized.h"

#include <string.h>

dp_status dp_check_list(const char *name, const void *items, const char *count_name,
                        int64_t count) {
    DP_TRY(dp_check_range(count_name, count, DP_MAX_PATTERNS));
    DP_REQUIRE(items != NULL || count == 0, "`%s` is NULL", name);
    return DP_OK;
}

dp_status dp_pattern_list_add(dp_pattern_list *list, const dp_module *module, const char *text) {
    int32_t place = list->literal_count + list->wildcard_count;
    DP_REQUIRE(text != NULL, "entry %d is NULL", place);
    const dp_listed_pattern entry = {dp_pattern_for(module, text), place, false};
    if (text[0] != '\0' && strchr(text, '*') == NULL) {
        DP_GROW(list->literals, list->literal_count);
        list->literals[list->literal_count++] = entry;
        return DP_OK;
    }
    DP_REQUIRE(list->wildcard_count < DP_MAX_WILDCARD_PATTERNS,
               "more than %d of its patterns have a `*`", DP_MAX_WILDCARD_PATTERNS);
    DP_GROW(list->wildcards, list->wildcard_count);
    list->wildcards[list->wildcard_count++] = entry;
    return DP_OK;
}

static int by_text_and_place(const void *first, const void *second) {
    const dp_listed_pattern *a = first;
    const dp_listed_pattern *b = second;
    int order = strcmp(a->pattern.text, b->pattern.text);
    return order != 0 ? order : a->place - b->place;
}

void dp_pattern_list_sort(dp_pattern_list *list) {
    if (list->literal_count > 0) {
        qsort(list->literals, (size_t)list->literal_count, sizeof *list->literals,
              by_text_and_place);
    }
}

static int compare_with_prefix(const dp_listed_pattern *entry, const char *name, size_t length) {
    int order = strncmp(entry->pattern.text, name, length);
    return order != 0 ? order : entry->pattern.text[length] != '\0';
}

/* The first literal that is the name's first `length` bytes, or NULL. */
static const dp_listed_pattern *use_literal(dp_pattern_list *list, const char *name,
                                            size_t length) {
    int32_t low = 0;
    for (int32_t high = list->literal_count; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (compare_with_prefix(&list->literals[middle], name, length) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == list->literal_count ||
        compare_with_prefix(&list->literals[low], name, length) != 0) {
        return NULL;
    }
    for (int32_t i = low; i < list->literal_count && !list->literals[i].used &&
                          compare_with_prefix(&list->literals[i], name, length) == 0;
         i++) {
        list->literals[i].used = true;
    }
    return &list->literals[low];
}

static const dp_listed_pattern *earlier(const dp_listed_pattern *a, const dp_listed_pattern *b) {
    return a == NULL || (b != NULL && b->place < a->place) ? b : a;
}

const dp_listed_pattern *dp_pattern_list_select(dp_pattern_list *list, const char *name) {
    const dp_listed_pattern *first = NULL;
    for (const char *end = name; list->literal_count > 0 && *end != '\0';) {
        end = strchrnul(end + 1, '.');
        first = earlier(first, use_literal(list, name, (size_t)(end - name)));
    }
    for (int32_t i = 0; i < list->wildcard_count; i++) {
        dp_listed_pattern *entry = &list->wildcards[i];
        if (dp_name_matches(name, entry->pattern)) {
            entry->used = true;
            first = earlier(first, entry);
        }
    }
    return first;
}

static const dp_listed_pattern *entry_at(const dp_pattern_list *list, int32_t index) {
    return index < list->literal_count ? &list->literals[index]
                                       : &list->wildcards[index - list->literal_count];
}

void dp_pattern_list_mark_used(const dp_pattern_list *list, bool *used) {
    for (int32_t i = 0; i < list->literal_count + list->wildcard_count; i++) {
        used[entry_at(list, i)->place] |= entry_at(list, i)->used;
    }
}

dp_status dp_pattern_list_check_used(const dp_pattern_list *list) {
    for (int32_t i = 0; i < list->literal_count + list->wildcard_count; i++) {
        DP_REQUIRE(entry_at(list, i)->used, "\"%.200s\" selects no parameter of the module",
                   entry_at(list, i)->pattern.text);
    }
    return DP_OK;
}

void dp_pattern_list_release(dp_pattern_list *list) {
    free(list->literals);
    free(list->wildcards);
}
