#include "examples/train/columns/survey.h"

#include "examples/train/files/date.h"
#include "examples/train/files/number.h"
#include "examples/train/files/words.h"

#include <math.h>

static void note_first(int64_t *first, int64_t row) {
    *first = *first == 0 ? row + 1 : *first;
}

static void count_number(const number *parsed, int64_t row, column_survey *survey) {
    double value = parsed->value;
    survey->least = survey->numbers == 0 || value < survey->least ? value : survey->least;
    survey->greatest = survey->numbers == 0 || value > survey->greatest ? value : survey->greatest;
    survey->sum += value;
    survey->numbers++;
    survey->bits += value == 0 || value == 1;
    survey->has_fractions = survey->has_fractions || value != floor(value);
    if (parsed->mark) {
        int mark = parsed->mark == ',';
        note_first(&survey->mark_rows[mark], row);
        survey->mark_is_certain[mark] = survey->mark_is_certain[mark] || !parsed->ambiguous;
    }
}

static void count_date(date parsed, int64_t row, column_survey *survey) {
    survey->dates++;
    if (isnan(parsed.day_first)) {
        note_first(isnan(parsed.month_first) ? &survey->short_year_row : &survey->month_first_row,
                   row);
    } else if (isnan(parsed.month_first)) {
        note_first(&survey->day_first_row, row);
    } else if (parsed.day_first != parsed.month_first) {
        note_first(&survey->either_order_row, row);
    }
}

static void count_value(cell source, int64_t row, column_survey *survey) {
    number as_number;
    boolean as_boolean;
    date as_date;
    if (parse_number(source.text, source.length, 0, &as_number)) {
        count_number(&as_number, row, survey);
    } else if (is_gap(source.text, source.length)) {
        return;
    } else if (parse_boolean(source.text, source.length, &as_boolean)) {
        survey->booleans++;
        survey->letter_pairs |= as_boolean.letters;
    } else if (parse_date(source.text, source.length, &as_date)) {
        count_date(as_date, row, survey);
    } else if (is_formatted_number(source.text, source.length)) {
        survey->formatted++;
    } else {
        survey->times += parse_time(source.text, source.length, &(double){0});
    }
    survey->values++;
}

bool survey_columns(csv_file *table, column_survey *surveys) {
    int64_t reach = table->layout.width;
    while (reach > 0 && surveys[reach - 1].depth == SURVEY_NOTHING) {
        reach--;
    }
    for (int64_t row = 0; row < table->rows; row++) {
        const record *cells = csv_read_row(table, row);
        if (cells->count < reach && cells->filled > 0) {
            return refuse_ragged_row(table, cells->count);
        }
        for (int64_t place = 0; place < reach && place < cells->count; place++) {
            if (surveys[place].depth == SURVEY_VALUES) {
                count_value(cells->cells[place], row, &surveys[place]);
            }
        }
    }
    return true;
}
