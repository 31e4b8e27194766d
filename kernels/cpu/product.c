#include "kernels/cpu/product.h"

#include "kernels/cpu/blocked_product.h"
#include "kernels/cpu/loops.h"
#include "runtime/backend/kernels/convert.h"
#include "runtime/base/team.h"

enum { COLUMN_UNIT = DP_MICRO_COLUMNS }; /* whole cache lines, too */
enum { FEW_ROWS = 3 }; /* with more, reading b once for each costs more than copying it */

/* The number of partial sums is fixed, so the bits do not depend on the width of a vector. */
enum { PARTS = 16, DOTS = 4 };

DP_SHARED_MATH float add_up(float parts[PARTS]) {
#pragma GCC unroll 4
    for (int64_t half = PARTS / 2; half > 0; half /= 2) {
#pragma omp simd
        for (int64_t i = 0; i < half; i++) {
            parts[i] += parts[half + i];
        }
    }
    return parts[0];
}

/* Several columns at once. Those past the end repeat the last one, and are not stored. */
DP_SHARED_MATH void dot_columns(const dp_cpu_product *product, int64_t row, int64_t column,
                                int64_t count) {
    const int64_t depth = product->k;
    const float *a = product->a + row * depth;
    const float *b[DOTS];
    float parts[DOTS][PARTS] = {{0}};
    for (int64_t j = 0; j < DOTS; j++) {
        b[j] = product->b + (column + dp_min(j, count - 1)) * depth;
    }
    int64_t k = 0;
    for (; k + PARTS <= depth; k += PARTS) {
#pragma omp simd
        for (int64_t i = 0; i < PARTS; i++) {
#pragma GCC unroll 4
            for (int64_t j = 0; j < DOTS; j++) {
                parts[j][i] += a[k + i] * b[j][k + i];
            }
        }
    }
    float *c = product->c + row * product->n + column;
    for (int64_t j = 0; j < count; j++) {
        float sum = add_up(parts[j]);
        for (int64_t i = k; i < depth; i++) {
            sum += a[i] * b[j][i];
        }
        c[j] = (product->accumulate ? c[j] : 0) + sum;
    }
}

DP_VECTORISED static void dot_rows(const dp_cpu_product *product, dp_tile tile) {
    const int64_t end = tile.column + tile.columns;
    for (int64_t column = tile.column; column < end; column += DOTS) {
        for (int64_t row = tile.row; row < tile.row + tile.rows; row++) {
            dot_columns(product, row, column, dp_min(DOTS, end - column));
        }
    }
}

DP_VECTORISED static void add_scaled_rows(const dp_cpu_product *product, dp_tile tile) {
    const int64_t n = product->n;
    for (int64_t row = tile.row; row < tile.row + tile.rows; row++) {
        const float *a = product->a + row * product->k;
        const float *b = product->b + tile.column;
        float *c = product->c + row * n + tile.column;
        if (!product->accumulate) {
            memset(c, 0, (size_t)tile.columns * sizeof *c);
        }
        int64_t k = 0;
        for (; k + 4 <= product->k; k += 4, b += 4 * n) {
#pragma omp simd
            for (int64_t i = 0; i < tile.columns; i++) {
                c[i] += (a[k] * b[i] + a[k + 1] * b[n + i]) +
                        (a[k + 2] * b[2 * n + i] + a[k + 3] * b[3 * n + i]);
            }
        }
        for (; k < product->k; k++, b += n) {
#pragma omp simd
            for (int64_t i = 0; i < tile.columns; i++) {
                c[i] += a[k] * b[i];
            }
        }
    }
}

void dp_cpu_multiply_tile(const dp_cpu_product *product, dp_tile tile) {
    if (product->k == 0 || (product->m <= FEW_ROWS && !product->a_transposed)) {
        (product->b_transposed ? dot_rows : add_scaled_rows)(product, tile);
    } else {
        dp_multiply_in_blocks(dp_best_micro_kernel(), product, tile);
    }
    if (product->finish != NULL) {
        product->finish(product, tile);
    }
}

typedef struct tiling {
    const dp_cpu_product *product;
    int64_t rows; /* of a tile */
    int64_t columns;
    int64_t across;
} tiling;

/* Each tile packs its rows of a and columns of b anew, so its cost is its area plus its edges. */
static tiling choose_tiling(const dp_cpu_product *product, int64_t threads) {
    const int64_t edge_cost = 16;
    tiling best = {product, product->m, product->n, 1};
    int64_t best_cost = INT64_MAX;
    for (int64_t down = 1; down <= threads; down++) {
        int64_t rows = dp_divide_up(product->m, down);
        int64_t columns = dp_divide_up(product->n, threads / down);
        columns = dp_min(product->n, dp_divide_up(columns, COLUMN_UNIT) * COLUMN_UNIT);
        int64_t cost = rows * columns + edge_cost * (rows + columns);
        if (cost < best_cost) {
            best_cost = cost;
            best = (tiling){product, rows, columns, dp_divide_up(product->n, columns)};
        }
    }
    return best;
}

static void multiply_tiles(const void *context, int64_t begin, int64_t end) {
    const tiling *tiles = context;
    const dp_cpu_product *product = tiles->product;
    for (int64_t i = begin; i < end; i++) {
        int64_t row = i / tiles->across * tiles->rows;
        int64_t column = i % tiles->across * tiles->columns;
        const dp_tile tile = {row, dp_min(tiles->rows, product->m - row), column,
                              dp_min(tiles->columns, product->n - column)};
        dp_cpu_multiply_tile(product, tile);
    }
}

void dp_cpu_widen(const dp_queue *queue, const void *values, void *widened, int64_t count) {
    const dp_convert_args args = {.item_count = 1,
                                  .items = {{values, widened, count, DP_BF16, DP_F32, false}}};
    dp_cpu_convert(queue, &args);
}

static int64_t parts_worth(double multiply_adds, int64_t most) {
    const double least_for_a_thread = 1 << 17;
    double parts = multiply_adds / least_for_a_thread;
    return dp_max(1, parts < (double)most ? (int64_t)parts : most);
}

/* Each part has sums of its own to clear and add up, so only large work gets more than 16. */
int64_t dp_fixed_parts(double multiply_adds) {
    int64_t most = 16;
    while (most < 64 && multiply_adds >= (double)most * (1 << 28)) {
        most *= 2;
    }
    return parts_worth(multiply_adds, most);
}

void dp_cpu_multiply(const dp_queue *queue, const dp_cpu_product *product) {
    double work = (double)product->m * (double)product->n * (double)product->k;
    tiling tiles = choose_tiling(product, parts_worth(work, dp_team_width(queue->processors)));
    dp_share_loop(queue, dp_divide_up(product->m, tiles.rows) * tiles.across, 1, multiply_tiles,
                  &tiles);
}
