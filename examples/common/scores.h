/* Reading a classifier's results. */
#ifndef EXAMPLES_COMMON_SCORES_H
#define EXAMPLES_COMMON_SCORES_H

#include <dpar/dpar.h>
#include <stdbool.h>

bool all_finite(const float *outputs, int64_t count);

/* The index of the first of the largest. */
int64_t largest_output(const float *outputs, int64_t count);

/* The softmax of the largest, whose index is `best`. */
double probability_of_largest(const float *outputs, int64_t count, int64_t best);

/* The column of a row's highest score. `scores` is an fp32 host tensor of [rows, columns]. */
int64_t best_column(const dp_tensor *scores, int64_t row);

/* The rows whose highest score is at their label. `labels` is a DP_I32 host tensor. */
int64_t count_correct(const dp_tensor *scores, const dp_tensor *labels);

#endif
