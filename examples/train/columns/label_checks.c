#include "examples/train/columns/label_checks.h"

#include "examples/common/program.h"
#include "examples/train/files/number.h"
#include "examples/train/files/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* If there are fewer words than one in so many rows of numbers, they are mistakes. */
#define STRAY_WORD_ROWS 10

/* Among EU and AS, NA is North America. */
static bool are_two_letter_codes(const name_list *spellings) {
    bool codes = true;
    for (int64_t i = 0; codes && i < spellings->count; i++) {
        const char *text = spellings->entries[i]->text;
        codes = strlen(text) == 2 && strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 2;
    }
    return codes;
}

static bool has_no_gaps(const label_list *labels, const vocabulary *known) {
    const name_list *spellings = &labels->spellings;
    bool has_numbers = false;
    for (int64_t i = 0; i < spellings->count; i++) {
        const char *text = spellings->entries[i]->text;
        has_numbers = has_numbers || parse_number(text, strlen(text), 0, &(number){0});
    }
    bool codes = are_two_letter_codes(spellings);
    for (int64_t i = 0; i < spellings->count; i++) {
        const name_entry *label = spellings->entries[i];
        size_t length = strlen(label->text);
        if (!is_gap(label->text, length) || vocabulary_find(known, label->text) != NOT_FOUND) {
            continue;
        }
        if (has_numbers) {
            return refuse_label(labels, label, "is text among numbers, and marks a missing value");
        }
        if (is_gap_among_text(label->text, length) && !codes) {
            return refuse_label(labels, label,
                                "marks a missing value, so the row has no label; if it is a class, "
                                "give --categorical the label's column");
        }
        mention_label(labels, label, "may mark a missing value, yet makes a class");
    }
    return true;
}

/* 1,000 may be one or a thousand. */
static bool numbers_are_clear(const label_list *labels) {
    const name_entry *doubtful = NULL;
    bool has_commas_or_plain = false;
    for (int64_t i = labels->spellings.count - 1; i >= 0; i--) {
        const name_entry *label = labels->spellings.entries[i];
        number parsed;
        if (parse_number(label->text, strlen(label->text), 0, &parsed)) {
            has_commas_or_plain = has_commas_or_plain || parsed.mark != '.';
            doubtful = parsed.ambiguous && parsed.value == floor(parsed.value) ? label : doubtful;
        }
    }
    return !doubtful || !has_commas_or_plain ||
           refuse_label(labels, doubtful,
                        "may have decimals or group thousands; write it with digits alone");
}

static bool are_of_one_kind(const label_list *labels) {
    const name_list *spellings = &labels->spellings;
    bool *is_word = allocate(spellings->count, sizeof(bool));
    if (!is_word) {
        return false;
    }
    const name_entry *word = NULL;
    const name_entry *fraction = NULL;
    for (int64_t i = spellings->count - 1; i >= 0; i--) {
        double value = 0;
        is_word[i] = !is_plain_number(spellings->entries[i]->text, &value);
        word = is_word[i] ? spellings->entries[i] : word;
        fraction = !is_word[i] && value != floor(value) ? spellings->entries[i] : fraction;
    }
    int64_t words = 0;
    for (int64_t row = 0; row < labels->rows; row++) {
        words += is_word[labels->of_row[row]];
    }
    free(is_word);
    if (word && (words * (fraction ? 2 : STRAY_WORD_ROWS) < labels->rows ||
                 (words == 1 && labels->rows > 2))) {
        return refuse_label(labels, word, "is text among numbers");
    }
    return !fraction || word ||
           refuse_label(labels, fraction, "is no whole number; to fit a number, use --regression");
}

bool labels_make_sense(const label_list *labels, const vocabulary *known) {
    return labels->categorical ||
           (has_no_gaps(labels, known) && numbers_are_clear(labels) && are_of_one_kind(labels));
}
