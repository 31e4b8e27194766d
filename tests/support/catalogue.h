/* The catalogue of operations. A row in catalogue_rows.c gets an operation its checks against
 * finite differences, on the GPU against the CPU, at each precision, and on several replicas. */
#ifndef DPAR_TESTS_CATALOGUE_H
#define DPAR_TESTS_CATALOGUE_H

#include "tests/support/observation.h"

enum { CATALOGUE_MAX_INPUTS = 3 };

typedef struct catalogue_input {
    dp_shape shape; /* starts with DP_BATCH; otherwise the input is shared */
    int indices;    /* if not 0, the input holds whole numbers below this */
} catalogue_input;

typedef struct catalogue_row {
    const char *name;
    catalogue_input inputs[CATALOGUE_MAX_INPUTS]; /* ended by one of rank 0 */

    /* The operation is `build`, then `then`; either may be left out. Parameters' names must start
     * with `name`, since all rows also go into one module. */
    dp_value (*build)(dp_module *net, const char *name, const dp_value *inputs);
    dp_value (*then)(dp_module *net, dp_value value);

    bool has_kink;   /* at zero: data comes from a grid that keeps a linear layer's result off it */
    bool distinct;   /* nearby inputs differ, in bf16 too, so that a maximum has one winner */
    bool stochastic; /* so finite differences are taken in eval mode */
} catalogue_row;

extern const catalogue_row catalogue[];
extern const int catalogue_size;

/* A module of `count` rows from `first` on, side by side, and data for it. Both are seeded. */
dp_module *catalogue_module(int first, int count);
stimulus catalogue_stimulus(dp_module *module, int first, int count, int64_t rows);

#endif
