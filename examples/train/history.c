#include "examples/train/history.h"

#include <math.h>

bool is_better_score(double score, double other, bool regression) {
    return isfinite(score) && (isnan(other) || (regression ? score < other : score > other));
}

void history_add(run_history *history, epoch_result result, bool regression) {
    int64_t stride = 1;
    while ((result.epoch - 1) / stride >= HISTORY_POINTS - 1) {
        stride *= 2;
    }
    if (is_better_score(result.test_score, history->best.epoch ? history->best.test_score : NAN,
                        regression)) {
        history->best = result;
    }
    int kept = 0;
    for (int i = 0; i < history->count; i++) {
        int64_t epoch = history->points[i].epoch;
        if ((epoch - 1) % stride == 0 || epoch == history->best.epoch) {
            history->points[kept++] = history->points[i];
        }
    }
    history->points[kept] = result;
    history->count = kept + 1;
}

json_t *history_to_json(const run_history *history) {
    json_t *list = json_array();
    for (const epoch_result *at = history->points; at < history->points + history->count; at++) {
        /* json_real gives NULL for NaN, and "o?" makes that null. */
        json_array_append_new(list, json_pack("[o?o?I]", json_real(at->loss),
                                              json_real(at->test_score), (json_int_t)at->epoch));
    }
    return list;
}

static double number_or_nan(const json_t *item) {
    return json_is_number(item) ? json_number_value(item) : NAN;
}

bool history_from_json(const json_t *list, bool regression, run_history *history, int64_t *epochs) {
    *epochs = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *point = json_array_get(list, i);
        /* Version 1 has every epoch, and no numbers for them. */
        const json_t *number = json_array_get(point, 2);
        int64_t epoch = number ? json_integer_value(number) : (int64_t)i + 1;
        if (epoch <= *epochs) {
            return false;
        }
        *epochs = epoch;
        history_add(history,
                    (epoch_result){epoch, number_or_nan(json_array_get(point, 0)),
                                   number_or_nan(json_array_get(point, 1))},
                    regression);
    }
    return true;
}
