#include "examples/train/columns/vocabulary.h"

#include "examples/train/files/number.h"
#include "examples/train/files/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The same for all spellings of an entry. Keys sort as entries do. */
static name_text key_of(const char *spelling) {
    name_text key = {""};
    double value = 0;
    if (is_whole_number(spelling, &value)) {
        snprintf(key.text, sizeof key.text, "\1%016.0f", value + 1e15);
        return key;
    }
    key = folded(spelling);
    if (is_one_character(key.text)) {
        size_t used = strlen(key.text);
        snprintf(key.text + used, sizeof key.text - used, "\1%s", normalised(spelling).text);
    }
    return key;
}

int64_t vocabulary_find(const vocabulary *words, const char *spelling) {
    const name_entry *entry = names_find(&words->names, spelling);
    if (!entry && strlen(spelling) <= MAX_NAME_BYTES) {
        entry = names_find(&words->keys, key_of(spelling).text);
    }
    return entry ? entry->index : NOT_FOUND;
}

const char *vocabulary_name(const vocabulary *words, int64_t index) {
    return words->names.entries[index]->text;
}

static bool append(vocabulary *words, const char *name, const char *key) {
    return names_append(&words->names, name, 0) && names_append(&words->keys, key, 0);
}

bool vocabulary_add(vocabulary *words, const char *spelling) {
    name_text name = normalised(spelling);
    double value = 0;
    if (strpbrk(spelling, ".,") && is_whole_number(spelling, &value)) {
        snprintf(name.text, sizeof name.text, "%.0f", value);
    }
    /* Composing lengthens a few characters, and a name past the limit would get another key. */
    return append(words, strlen(name.text) > MAX_NAME_BYTES ? spelling : name.text,
                  key_of(spelling).text);
}

bool vocabulary_restore(vocabulary *words, const char *name) {
    return append(words, name, key_of(name).text);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp((*(name_entry *const *)left)->text, (*(name_entry *const *)right)->text);
}

bool vocabulary_sort(vocabulary *words) {
    name_list *keys = &words->keys;
    if (keys->count > 1) {
        qsort(keys->entries, (size_t)keys->count, sizeof(name_entry *), compare_keys);
    }
    vocabulary sorted = {0};
    bool complete = true;
    for (int64_t i = 0; complete && i < keys->count; i++) {
        const name_entry *key = keys->entries[i];
        complete = append(&sorted, vocabulary_name(words, key->index), key->text);
    }
    vocabulary_free(words);
    *words = sorted;
    return complete;
}

void vocabulary_free(vocabulary *words) {
    names_free(&words->names);
    names_free(&words->keys);
}
