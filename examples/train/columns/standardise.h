/* Brings values to mean 0 and deviation 1, and fills gaps. A row of values is a model's inputs,
 * with NaN for a gap, and then any target. */
#ifndef EXAMPLES_TRAIN_COLUMNS_STANDARDISE_H
#define EXAMPLES_TRAIN_COLUMNS_STANDARDISE_H

#include "examples/train/columns/schema.h"

/* Of one input over the training rows. Starts as all zeros. It sums distances from the first value,
 * so that a large mean does not swallow a small deviation. */
typedef struct moments {
    int64_t count;
    double first;
    double sum;
    double squares;
    bool varies; /* by more than the rounding of fp32 */
    bool has_fractions;
} moments;

void measure_row(const double *values, int64_t count, moments *sums);

/* Sets the scalings from the moments of each input and of the target. A constant column is only
 * shifted, and so is a category's input, since a rare one would otherwise be huge. */
bool set_scalings(const moments *sums, schema *meaning);

/* Says so if these rows lie elsewhere than those that the schema's scalings come from. */
void compare_scalings(const moments *sums, const schema *meaning, const char *path);

/* Both refuse a value that would overflow. The path and the row are for the message. */
bool scale_inputs(const schema *meaning, const double *values, const char *path, int64_t row,
                  float *inputs);
bool scale_target(const schema *meaning, const double *values, const char *path, int64_t row,
                  float *result);

#endif
