#include "examples/train/columns/classes.h"

#include "examples/common/program.h"
#include "examples/train/columns/label_checks.h"
#include "examples/train/files/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MENTIONS 5

static bool collect_training_classes(const label_list *train, vocabulary *found) {
    bool complete = true;
    for (int64_t i = 0; complete && i < train->spellings.count; i++) {
        const name_entry *label = train->spellings.entries[i];
        int64_t index = vocabulary_find(found, label->text);
        double value = 0;
        if (index == NOT_FOUND) {
            complete = vocabulary_add(found, label->text);
        } else if (is_whole_number(label->text, &value)
                       ? label->text[0] == '0' && value != 0
                       : strcmp(normalised(label->text).text, vocabulary_name(found, index)) != 0) {
            mention_label(train, label, "is taken for another spelling of an earlier one");
        }
    }
    return complete;
}

/* A test set may add numbers to numbers, as a small one does. A new word is a mistake, and a new
 * negative number would move every index. */
static bool collect_test_classes(const label_list *test, const vocabulary *known,
                                 vocabulary *found) {
    double value = 0;
    bool numeric = is_whole_number(vocabulary_name(found, 0), &value);
    bool complete = true;
    for (int64_t i = 0; complete && i < test->spellings.count; i++) {
        const char *spelling = test->spellings.entries[i]->text;
        bool allowed = vocabulary_find(known, spelling) != NOT_FOUND ||
                       (numeric && is_whole_number(spelling, &value) && value >= 0);
        if (allowed && vocabulary_find(found, spelling) == NOT_FOUND) {
            complete = vocabulary_add(found, spelling);
        }
    }
    return complete;
}

/* The first of `all`, from `index` on, that `others` lacks; or their count. */
static int64_t next_not_in(const vocabulary *all, int64_t index, const vocabulary *others) {
    while (index < all->names.count &&
           vocabulary_find(others, vocabulary_name(all, index)) != NOT_FOUND) {
        index++;
    }
    return index;
}

static int64_t count_not_in(const vocabulary *all, const vocabulary *others) {
    int64_t count = 0;
    for (int64_t i = 0; i < all->names.count; i++) {
        count += vocabulary_find(others, vocabulary_name(all, i)) == NOT_FOUND;
    }
    return count;
}

/* `heir` is NULL if the class keeps its place. */
static void mention_absence(const char *name, const char *heir) {
    if (heir) {
        complain("the model's class '%s' has no rows here; the new class '%s' takes its place",
                 printable(name).text, printable(heir).text);
    } else {
        complain("the model's class '%s' has no rows here; it keeps its place",
                 printable(name).text);
    }
}

static bool merge_classes(const vocabulary *known, const vocabulary *found, vocabulary *merged) {
    bool renames = count_not_in(known, found) == count_not_in(found, known);
    int64_t next = next_not_in(found, 0, known);
    int64_t changes = 0;
    bool complete = true;
    for (int64_t i = 0; complete && i < known->names.count; i++) {
        const char *name = vocabulary_name(known, i);
        bool absent = vocabulary_find(found, name) == NOT_FOUND;
        const char *heir = absent && renames ? vocabulary_name(found, next) : NULL;
        if (absent && changes++ < MOST_MENTIONS) {
            mention_absence(name, heir);
        }
        complete = vocabulary_restore(merged, heir ? heir : name);
        next = heir ? next_not_in(found, next + 1, known) : next;
    }
    for (; complete && next < found->names.count; next = next_not_in(found, next + 1, known)) {
        if (known->names.count > 0 && changes++ < MOST_MENTIONS) {
            complain("the class '%s' is new to the model, and gets an untrained output",
                     printable(vocabulary_name(found, next)).text);
        }
        complete = vocabulary_restore(merged, vocabulary_name(found, next));
    }
    if (changes > MOST_MENTIONS) {
        complain("%" PRId64 " more classes differ from the model's", changes - MOST_MENTIONS);
    }
    return complete;
}

bool apply_classes(label_list *labels, const vocabulary *classes) {
    int32_t *indices = allocate(labels->spellings.count, sizeof(int32_t));
    bool complete = indices != NULL;
    for (int64_t i = 0; complete && i < labels->spellings.count; i++) {
        const name_entry *label = labels->spellings.entries[i];
        indices[i] = (int32_t)vocabulary_find(classes, label->text);
        complete = indices[i] != NOT_FOUND ||
                   refuse_label(labels, label, "is not among the training rows' labels");
    }
    for (int64_t row = 0; complete && row < labels->rows; row++) {
        labels->of_row[row] = indices[labels->of_row[row]];
    }
    free(indices);
    return complete;
}

/* A class of one row is often a typing mistake. For labels that have become classes. */
static bool mention_lone_rows(const label_list *train, const vocabulary *classes) {
    int64_t *rows = allocate(classes->names.count, sizeof(int64_t));
    if (!rows) {
        return false;
    }
    for (int64_t row = 0; row < train->rows; row++) {
        rows[train->of_row[row]]++;
    }
    int mentioned = 0;
    for (int64_t i = 0; i < train->spellings.count && mentioned < MOST_MENTIONS; i++) {
        const name_entry *label = train->spellings.entries[i];
        if (rows[vocabulary_find(classes, label->text)] == 1) {
            bool may_be_header = train->column > 0 && label->origin == 1;
            mention_label(train, label,
                          may_be_header ? "is in no other row, yet makes a class; if that line is "
                                          "a header, give --header yes"
                                        : "is in no other row, yet makes a class");
            mentioned++;
        }
    }
    free(rows);
    return true;
}

bool number_classes(label_list *train, label_list *test, vocabulary *classes) {
    vocabulary known = *classes;
    vocabulary found = {0};
    *classes = (vocabulary){0};
    bool complete = labels_make_sense(train, &known) && collect_training_classes(train, &found) &&
                    collect_test_classes(test, &known, &found) && vocabulary_sort(&found) &&
                    merge_classes(&known, &found, classes) && apply_classes(train, classes) &&
                    apply_classes(test, classes) &&
                    (classes->names.count >= 2 ||
                     FAIL("all rows have the same label, so there is nothing to learn")) &&
                    mention_lone_rows(train, classes);
    vocabulary_free(&known);
    vocabulary_free(&found);
    return complete;
}
