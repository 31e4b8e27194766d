#include "examples/train/files/words.h"

#include "examples/common/program.h"

#include <string.h>
#include <strings.h>

static const char *const gap_words[] = {"",    "?",   "NA",   "N/A",  "n/a",  "#N/A", "<NA>",
                                        "NaN", "nan", "-nan", "null", "NULL", "NaT",  "\\N"};

static const struct {
    const char *words[2]; /* false, true */
    letter_pair letters;
} boolean_pairs[] = {
    {{"false", "true"}, NO_LETTERS}, {{"no", "yes"}, NO_LETTERS}, {{"off", "on"}, NO_LETTERS},
    {{"f", "t"}, LETTERS_T_F},       {{"n", "y"}, LETTERS_Y_N},
};

static bool spells(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

bool is_gap(const char *text, size_t length) {
    bool found = spells(text, length, "none");
    for (size_t i = 0; !found && i < COUNT_OF(gap_words); i++) {
        found = spells(text, length, gap_words[i]);
    }
    return found;
}

bool is_gap_among_text(const char *text, size_t length) {
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(gap_words); i++) {
        found = strlen(gap_words[i]) == length && memcmp(text, gap_words[i], length) == 0;
    }
    return found;
}

bool parse_boolean(const char *text, size_t length, boolean *result) {
    for (size_t i = 0; i < 2 * COUNT_OF(boolean_pairs); i++) {
        if (spells(text, length, boolean_pairs[i / 2].words[i % 2])) {
            *result = (boolean){i % 2 == 1, boolean_pairs[i / 2].letters};
            return true;
        }
    }
    return false;
}
