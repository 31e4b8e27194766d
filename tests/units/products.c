/* The CPU's product kernels against double precision, with every layout and ragged edges. */
#include "kernels/cpu/blocked_product.h"
#include "kernels/cpu/product.h"
#include "tests/support/support.h"

/* The first two go row by row. The last has several bands, and rows long enough to be copied. */
static const int64_t sizes[][3] = {{1, 301, 1500}, {3, 40, 70},   {5, 40, 70},    {8, 1, 1},
                                   {9, 17, 15},    {77, 33, 257}, {300, 95, 530}, {490, 70, 1030}};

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

TEST_EACH(products_match_double_precision, 8 * COUNT_OF(sizes)) {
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
    const floats before = scaled(c, 1);
    dp_cpu_multiply(&(dp_queue){.processors = 1}, &product);
    ASSERT_CLOSE(c, expected, ROUNDING);

    dp_cpu_product again = product;
    floats shared = scaled(before, 1);
    again.c = shared.at;
    dp_cpu_multiply(&(dp_queue){.processors = 6}, &again);
    ASSERT_SAME_BITS(shared, c);

    const dp_micro_kernel *kernels[] = {dp_micro_avx512(), dp_micro_avx2(), dp_micro_baseline()};
    for (int i = 0; i < COUNT_OF(kernels); i++) {
        if (kernels[i] != NULL) {
            floats own = scaled(before, 1);
            again.c = own.at;
            set_context("micro-kernel %d", i);
            dp_multiply_in_blocks(kernels[i], &again, (dp_tile){0, product.m, 0, product.n});
            ASSERT_CLOSE(own, expected, ROUNDING);
        }
    }
}
