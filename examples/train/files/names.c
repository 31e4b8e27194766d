#include "examples/train/files/names.h"

#include "examples/common/program.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_entries(const void *left, const void *right) {
    return strcmp(((const name_entry *)left)->text, ((const name_entry *)right)->text);
}

bool names_append(name_list *list, const char *text, int64_t origin) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        name_entry **grown = reallocate(list->entries, list->capacity, sizeof(name_entry *));
        if (!grown) {
            return false;
        }
        list->entries = grown;
    }
    size_t bytes = strlen(text) + 1;
    name_entry *entry = allocate(1, sizeof *entry + bytes);
    if (!entry) {
        return false;
    }
    *entry = (name_entry){memcpy(entry + 1, text, bytes), list->count, origin, false};
    list->entries[list->count++] = entry;
    name_entry **first = tsearch(entry, &list->tree, compare_entries);
    if (!first) {
        return FAIL("out of memory for names");
    }
    (*first)->repeated = *first != entry;
    return true;
}

const name_entry *names_find(const name_list *list, const char *text) {
    name_entry *const *found = tfind(&(name_entry){.text = text}, &list->tree, compare_entries);
    return found ? *found : NULL;
}

static void keep_entry(void *entry) {
    (void)entry;
}

void names_free(name_list *list) {
    tdestroy(list->tree, keep_entry);
    for (int64_t i = 0; i < list->count; i++) {
        free(list->entries[i]);
    }
    free(list->entries);
    *list = (name_list){0};
}
