/* A run's results, epoch by epoch. */
#ifndef EXAMPLES_TRAIN_HISTORY_H
#define EXAMPLES_TRAIN_HISTORY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Each save and each plot writes the whole history, so a long one keeps only every second epoch,
 * then every fourth, and so on, and always the best and the last. */
#define HISTORY_POINTS 512

typedef struct epoch_result {
    int64_t epoch;     /* from 1 */
    double loss;       /* the mean over the epoch's rows, in the target's own units */
    double test_score; /* accuracy, or a regression's root mean squared error; NaN with no test */
} epoch_result;

/* All zeros is the empty history. */
typedef struct run_history {
    int count;
    epoch_result points[HISTORY_POINTS + 1];
    epoch_result best; /* the first with the best test score; epoch 0 if none has one */
} run_history;

/* Whether a test score beats another, or the lack of one. */
bool is_better_score(double score, double other, bool regression);

void history_add(run_history *history, epoch_result result, bool regression);

/* A new array, or NULL if memory ran out. */
json_t *history_to_json(const run_history *history);

/* Silently false if the epochs do not rise. Returns the last through `epochs`. */
bool history_from_json(const json_t *list, bool regression, run_history *history, int64_t *epochs);

#endif
