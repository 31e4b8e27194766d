#include "examples/train/classes.h"

#include "examples/common/program.h"
#include "examples/train/files/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* If there are fewer words than one in so many rows of numbers, they are mistakes. */
#define STRAY_WORD_ROWS 10
#define MOST_MENTIONS 5

static bool is_number(const char *spelling, double *value) {
    number parsed;
    bool valid = parse_number(spelling, strlen(spelling), 0, &parsed) && fabs(parsed.value) < 1e15;
    *value = parsed.value + 0.0; /* no negative zero */
    return valid;
}

bool is_whole_number(const char *spelling, double *value) {
    return is_number(spelling, value) && *value == floor(*value);
}

/* The same for all spellings of a class. Keys sort as classes do. */
static name_text key_of(const char *spelling) {
    name_text key = {""};
    double value = 0;
    if (is_whole_number(spelling, &value)) {
        snprintf(key.text, sizeof key.text, "\1%016.0f", value + 1e15);
        return key;
    }
    const char *rest = spelling;
    next_character(&rest, spelling + strlen(spelling));
    key = folded(spelling);
    if (*rest == '\0') {
        size_t used = strlen(key.text);
        snprintf(key.text + used, sizeof key.text - used, "\1%s", spelling);
    }
    return key;
}

/* A class is named by its first spelling, or for a number like 1.0e+00, by its value. */
static name_text name_of(const char *spelling) {
    name_text name;
    double value = 0;
    if (strpbrk(spelling, ".,") && is_whole_number(spelling, &value)) {
        snprintf(name.text, sizeof name.text, "%.0f", value);
    } else {
        snprintf(name.text, sizeof name.text, "%s", spelling);
    }
    return name;
}

/* Among numbers, NA is no class, and 1,000 may be one or a thousand. */
static bool numbers_are_clear(const table *source) {
    const name_entry *missing = NULL;
    const name_entry *doubtful = NULL;
    bool has_numbers = false;
    bool has_commas_or_plain = false;
    for (int64_t i = source->spellings.count - 1; i >= 0; i--) {
        const name_entry *label = source->spellings.entries[i];
        number parsed;
        if (parse_number(label->text, strlen(label->text), 0, &parsed)) {
            has_numbers = true;
            has_commas_or_plain = has_commas_or_plain || parsed.mark != '.';
            doubtful = parsed.ambiguous && parsed.value == floor(parsed.value) ? label : doubtful;
        } else if (marks_missing_value(label->text)) {
            missing = label;
        }
    }
    if (missing && has_numbers) {
        return refuse_label(source, missing->origin, missing->text,
                            "is text among numbers, and marks a missing value");
    }
    if (missing) {
        mention_label(source, missing->origin, missing->text,
                      "may mark a missing value, yet makes a class");
    }
    return !doubtful || !has_commas_or_plain ||
           refuse_label(source, doubtful->origin, doubtful->text,
                        "may have decimals or group thousands; write it with digits alone");
}

static bool labels_make_sense(const table *source) {
    const name_list *spellings = &source->spellings;
    bool *is_word = allocate(spellings->count, sizeof(bool));
    if (!is_word) {
        return false;
    }
    const name_entry *word = NULL;
    const name_entry *fraction = NULL;
    for (int64_t i = spellings->count - 1; i >= 0; i--) {
        double value = 0;
        is_word[i] = !is_number(spellings->entries[i]->text, &value);
        word = is_word[i] ? spellings->entries[i] : word;
        fraction = !is_word[i] && value != floor(value) ? spellings->entries[i] : fraction;
    }
    int64_t words = 0;
    for (int64_t row = 0; row < source->data.rows; row++) {
        words += is_word[source->data.targets[row].label];
    }
    free(is_word);
    if (word && (words * (fraction ? 2 : STRAY_WORD_ROWS) < source->data.rows ||
                 (words == 1 && source->data.rows > 2))) {
        return refuse_label(source, word->origin, word->text, "is text among numbers");
    }
    return !fraction || word ||
           refuse_label(source, fraction->origin, fraction->text,
                        "is no whole number; to fit a number, use --regression");
}

/* A class has the same index in both lists. */
static bool add_class(const char *spelling, name_list *keys, name_list *names) {
    return names_append(keys, key_of(spelling).text, 0) &&
           names_append(names, name_of(spelling).text, 0);
}

static bool collect_training_classes(const table *train, name_list *keys, name_list *names) {
    bool complete = true;
    for (int64_t i = 0; complete && i < train->spellings.count; i++) {
        const char *spelling = train->spellings.entries[i]->text;
        double value = 0;
        if (!names_find(keys, key_of(spelling).text)) {
            complete = add_class(spelling, keys, names);
        } else if (!is_whole_number(spelling, &value) || (spelling[0] == '0' && value != 0)) {
            mention_label(train, train->spellings.entries[i]->origin, spelling,
                          "is taken for another spelling of an earlier one");
        }
    }
    return complete;
}

/* A test set may add numbers to numbers, as a small one does. A new word is a mistake, and a new
 * negative number would move every index. */
static bool collect_test_classes(const table *test, bool numeric, name_list *keys,
                                 name_list *names) {
    bool complete = true;
    for (int64_t i = 0; complete && i < test->spellings.count; i++) {
        const name_entry *label = test->spellings.entries[i];
        double value = 0;
        if (!names_find(keys, key_of(label->text).text)) {
            complete = numeric && is_whole_number(label->text, &value) && value >= 0
                           ? add_class(label->text, keys, names)
                           : refuse_label(test, label->origin, label->text,
                                          "is not among the training rows' labels");
        }
    }
    return complete;
}

static int compare_keys(const void *left, const void *right) {
    return strcmp((*(name_entry *const *)left)->text, (*(name_entry *const *)right)->text);
}

/* Afterwards each key's index is its class's. */
static bool sort_classes(name_list *keys, const name_list *names, name_list *classes) {
    if (keys->count < 2) {
        return FAIL("all rows have the same label, so there is nothing to learn");
    }
    qsort(keys->entries, (size_t)keys->count, sizeof(name_entry *), compare_keys);
    bool complete = true;
    for (int64_t i = 0; complete && i < keys->count; i++) {
        complete = names_append(classes, names->entries[keys->entries[i]->index]->text, 0);
        keys->entries[i]->index = i;
    }
    return complete;
}

static bool relabel(table *source, const name_list *keys) {
    int32_t *indices = allocate(source->spellings.count, sizeof(int32_t));
    if (!indices) {
        return false;
    }
    for (int64_t i = 0; i < source->spellings.count; i++) {
        name_text key = key_of(source->spellings.entries[i]->text);
        indices[i] = (int32_t)names_find(keys, key.text)->index;
    }
    for (int64_t row = 0; row < source->data.rows; row++) {
        source->data.targets[row].label = indices[source->data.targets[row].label];
    }
    free(indices);
    return true;
}

/* A class of one row is often a typing mistake. For a table that has been relabelled. */
static bool mention_lone_rows(const table *train, const name_list *keys) {
    int64_t *rows = allocate(keys->count, sizeof(int64_t));
    if (!rows) {
        return false;
    }
    for (int64_t row = 0; row < train->data.rows; row++) {
        rows[train->data.targets[row].label]++;
    }
    int mentioned = 0;
    for (int64_t i = 0; i < train->spellings.count && mentioned < MOST_MENTIONS; i++) {
        const name_entry *label = train->spellings.entries[i];
        if (rows[names_find(keys, key_of(label->text).text)->index] == 1) {
            mention_label(train, label->origin, label->text,
                          "is in no other row, yet makes a class");
            mentioned++;
        }
    }
    free(rows);
    return true;
}

bool number_classes(table *train, table *test, name_list *classes) {
    name_list keys = {0};
    name_list names = {0};
    double value = 0;
    bool numeric = is_whole_number(train->spellings.entries[0]->text, &value);
    bool complete = numbers_are_clear(train) && labels_make_sense(train) &&
                    collect_training_classes(train, &keys, &names) &&
                    collect_test_classes(test, numeric, &keys, &names) &&
                    sort_classes(&keys, &names, classes) && relabel(train, &keys) &&
                    relabel(test, &keys) && mention_lone_rows(train, &keys);
    names_free(&keys);
    names_free(&names);
    return complete;
}
