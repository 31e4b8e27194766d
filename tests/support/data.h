/* Arrays, tensors and seeded random data. All of it lasts until the test ends. */
#ifndef DPAR_TESTS_DATA_H
#define DPAR_TESTS_DATA_H

#include <dpar/dpar.h>

#include <stdbool.h>

typedef struct floats {
    int64_t count;
    float *at;
} floats;

/* FLOATS(1, 2, 3) */
#define FLOATS(...)                                                                                \
    from_doubles((const double[]){__VA_ARGS__},                                                    \
                 (int64_t)(sizeof((double[]){__VA_ARGS__}) / sizeof(double)))

/* TENSORS(x, y) is an array, for a call's inputs or targets. */
#define TENSORS(...) ((dp_tensor *[]){__VA_ARGS__})

floats from_doubles(const double *values, int64_t count);
floats filled(int64_t count, float value);
floats part_of(floats whole, int64_t first, int64_t count); /* shares the memory */
floats joined(floats first, floats second);
floats scaled(floats values, double factor);
floats plus(floats a, floats b);
double largest_magnitude(floats values);
double dot(floats a, floats b);
uint32_t bits_of(float value);
bool same_bits(floats a, floats b);

/* Values are converted to the tensor's type, and back: bf16 rounds to nearest even. */
dp_tensor *tensor_on(dp_device device, dp_dtype dtype, dp_shape shape, floats values);
floats values_of(const dp_tensor *tensor);

dp_tensor *zeros_on(dp_device device, dp_dtype dtype, dp_shape shape);
dp_tensor *tensor_of(dp_shape shape, floats values); /* fp32, on the host */
dp_tensor *column_of(floats values);                 /* the same, of shape [count, 1] */
dp_tensor *labels_of(floats values);                 /* DP_I64 [count], on the host */
dp_tensor *converted(const dp_tensor *tensor, dp_device device, dp_dtype dtype);
dp_tensor *moved_to(const dp_tensor *tensor, dp_device device);
dp_tensor *rows_of(dp_tensor *whole, int64_t first_row, int64_t rows); /* a view */

/* A value's shape, with DP_BATCH replaced by `rows`. */
dp_shape with_rows(dp_shape shape, int64_t rows);

/* A generator: `rng random = {seed};` */
typedef struct rng {
    uint64_t state;
} rng;

int random_between(rng *random, int lowest, int highest);
floats random_floats(rng *random, int64_t count);      /* uniform in (-1, 1) */
dp_tensor *random_tensor(rng *random, dp_shape shape); /* likewise; fp32, on the host */
dp_tensor *random_labels(rng *random, int64_t rows, int classes);

#endif
