/* The CPU's product kernels against double precision, with every layout and ragged edges. */
#include "kernels/cpu/product.h"
#include "runtime/cpu/backend.h"
#include "tests/support/support.h"

/* The first two go row by row. For our own kernel the third has too few rows, and the last too much
 * work. */
static const int64_t sizes[][3] = {{1, 301, 1500}, {3, 40, 70},   {5, 40, 70},    {8, 1, 1},
                                   {9, 17, 15},    {77, 33, 257}, {300, 95, 530}, {700, 650, 600}};

static float expected_at(const dp_cpu_product *product, int64_t row, int64_t column) {
    double sum = product->accumulate ? product->c[row * product->n + column] : 0;
    for (int64_t k = 0; k < product->k; k++) {
        float a = product->a[product->a_transposed ? k * product->m + row : row * product->k + k];
        float b =
            product->b[product->b_transposed ? column * product->k + k : k * product->n + column];
        sum += (double)a * b;
    }
    return (float)sum;
}

TEST_EACH(products_match_double_precision, 8 * (COUNT_OF(sizes) - 1) + 1) {
    const int64_t *size = sizes[iteration / 8];
    rng random = {(uint64_t)iteration};
    floats c = random_floats(&random, size[0] * size[1]);
    const dp_cpu_product product = {.m = size[0],
                                    .n = size[1],
                                    .k = size[2],
                                    .a = random_floats(&random, size[0] * size[2]).at,
                                    .b = random_floats(&random, size[1] * size[2]).at,
                                    .c = c.at,
                                    .a_transposed = (iteration & 1) != 0,
                                    .b_transposed = (iteration & 2) != 0,
                                    .accumulate = (iteration & 4) != 0};
    floats expected = filled(c.count, 0);
    for (int64_t i = 0; i < c.count; i++) {
        expected.at[i] = expected_at(&product, i / product.n, i % product.n);
    }
    dp_cpu_prepare_blas();
    const dp_queue queue = {.processors = dp_cpu_thread_budget() > 1 ? 3 : 1};
    dp_cpu_multiply(&queue, &product);
    ASSERT_CLOSE(c, expected, ROUNDING);
}
