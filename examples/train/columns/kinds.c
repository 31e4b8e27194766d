#include "examples/train/columns/kinds.h"

#include "examples/train/files/number.h"
#include "examples/train/files/words.h"

#include <string.h>

#define FEW 12             /* values that are categories however few rows there are */
#define GAP_SPELLINGS 3    /* as many words as one column may have for "unknown" */
#define STRAY_WORD_ROWS 10 /* fewer words than one in so many values are mistakes */
#define FEWEST_NUMBERED_ROWS 8

column_kind kind_of_values(const column_survey *survey) {
    if (survey->values == 0) {
        return COLUMN_IGNORED;
    }
    /* Prices are no categories. Reading them fails, with advice. */
    if (survey->numbers + survey->formatted == survey->values) {
        return COLUMN_NUMBER;
    }
    if (survey->booleans + survey->bits == survey->values &&
        survey->booleans * STRAY_WORD_ROWS >= survey->values &&
        survey->letter_pairs != (LETTERS_T_F | LETTERS_Y_N)) {
        return COLUMN_BOOLEAN;
    }
    if (survey->dates == survey->values) {
        return COLUMN_DATE;
    }
    return survey->times == survey->values ? COLUMN_TIME : COLUMN_CATEGORY;
}

static bool is_word(cell source) {
    return !parse_number(source.text, source.length, 0, &(number){0}) &&
           !parse_date(source.text, source.length, &(date){0}) &&
           !parse_time(source.text, source.length, &(double){0});
}

bool tally_text(cell source, text_tally *tally) {
    if (is_gap_among_text(source.text, source.length)) {
        return true;
    }
    tally->values++;
    name_text text = cell_text(source);
    if (tally->words.count <= FEW && !names_find(&tally->words, text.text) && is_word(source) &&
        !names_append(&tally->words, text.text, 0)) {
        return false;
    }
    tally->too_long = tally->too_long || source.length > MAX_NAME_BYTES;
    bool is_full =
        tally->distinct.names.count > (tally->categorical ? MAX_CLASSES : MOST_CATEGORIES);
    return is_full || tally->too_long ||
           vocabulary_find(&tally->distinct, text.text) != NOT_FOUND ||
           vocabulary_add(&tally->distinct, text.text);
}

/* As the Titanic's lifeboats, 1 to 16 and A to D: several words that recur, and make a good part of
 * the different values. */
static bool are_codes(int64_t words, const column_survey *survey, const text_tally *tally) {
    int64_t different = tally->words.count;
    return !survey->has_fractions && different > GAP_SPELLINGS && words >= 2 * different &&
           4 * different > tally->distinct.names.count;
}

/* "2, 3, 4, 5more" are categories, and ticket numbers of which many have letters are text. Words
 * are strays if they are rare, or if a few of them stand among fractions or many different numbers.
 */
static bool has_strays(int64_t typed, const column_survey *survey, const text_tally *tally) {
    int64_t words = survey->values - typed;
    if (typed >= words && (words == 1 || words * STRAY_WORD_ROWS < survey->values)) {
        return true;
    }
    return typed > 0 && (tally->distinct.names.count > FEW || survey->has_fractions) &&
           tally->words.count <= (typed >= words ? FEW : GAP_SPELLINGS) &&
           !are_codes(words, survey, tally);
}

column_kind kind_of_text(const column_survey *survey, const text_tally *tally) {
    column_kind usual = survey->dates > survey->numbers ? COLUMN_DATE : COLUMN_NUMBER;
    int64_t typed = usual == COLUMN_DATE ? survey->dates : survey->numbers;
    if (survey->times > typed) {
        usual = COLUMN_TIME;
        typed = survey->times;
    }
    if (has_strays(typed, survey, tally)) {
        return usual;
    }
    int64_t distinct = tally->distinct.names.count;
    bool seldom_repeats =
        distinct > FEW ? 2 * distinct > tally->values : distinct == tally->values && distinct != 2;
    return tally->too_long || distinct > MOST_CATEGORIES || seldom_repeats ? COLUMN_IGNORED
                                                                           : COLUMN_CATEGORY;
}

bool looks_like_row_numbers(const column_survey *survey) {
    double count = (double)survey->numbers;
    return count >= FEWEST_NUMBERED_ROWS && !survey->has_fractions &&
           survey->greatest - survey->least + 1 == count &&
           2 * survey->sum == count * (survey->least + survey->greatest);
}

static name_text folded_name(const schema *meaning, int64_t column) {
    return folded(meaning->names.count > 0 ? meaning->names.entries[column]->text : "");
}

/* pandas gives this name to the index that it wrote itself, and adds ".1" on the next round. */
bool is_pandas_index(const schema *meaning, int64_t column) {
    name_text name = folded_name(meaning, column);
    return strcmp(name.text, "unnamed: 0") == 0 || strncmp(name.text, "unnamed: 0.", 11) == 0;
}

bool is_called_id(const schema *meaning, int64_t column) {
    return strcmp(folded_name(meaning, column).text, "id") == 0;
}
