#include "kernels/cpu/product.h"

#include "kernels/cpu/loops.h"
#include "kernels/cpu/small_product.h"
#include "runtime/backend/kernels/convert.h"

#include <cblas.h>
#include <omp.h>
#include <pthread.h>

enum { COLUMN_UNIT = DP_SMALL_PRODUCT_COLUMNS }; /* whole cache lines, too */
enum { FEW_ROWS = 3 }; /* with more, reading b once for each costs more than copying it */

/* OpenBLAS's serial build shares its buffers between threads without locks, and then gives wrong
 * products. The system may swap that build in at run time, so its calls take turns. */
static bool blas_is_serial;
static pthread_mutex_t serial_blas = PTHREAD_MUTEX_INITIALIZER;

static void configure_blas(void) {
    blas_is_serial = openblas_get_parallel() == 0;
    openblas_set_num_threads(1);
}

void dp_cpu_prepare_blas(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_blas);
    /* OpenBLAS's OpenMP build follows this thread's own setting instead. */
    omp_set_num_threads(1);
}

static const float *columns_of_b(const dp_cpu_product *product, dp_tile tile) {
    return product->b + tile.column * (product->b_transposed ? product->k : 1);
}

static blasint stride_of_b(const dp_cpu_product *product) {
    return (blasint)(product->b_transposed ? product->k : product->n);
}

static void multiply_matrices(const dp_cpu_product *product, dp_tile tile) {
    const float *a = product->a + tile.row * (product->a_transposed ? 1 : product->k);
    float *c = product->c + tile.row * product->n + tile.column;
    blasint a_stride = (blasint)(product->a_transposed ? product->m : product->k);
    float keep = product->accumulate ? 1 : 0;
    cblas_sgemm(CblasRowMajor, product->a_transposed ? CblasTrans : CblasNoTrans,
                product->b_transposed ? CblasTrans : CblasNoTrans, (blasint)tile.rows,
                (blasint)tile.columns, (blasint)product->k, 1, a, a_stride,
                columns_of_b(product, tile), stride_of_b(product), keep, c, (blasint)product->n);
}

/* Each row reads b where it lies. A product of matrices would copy it first, which costs more. */
static void multiply_row_by_row(const dp_cpu_product *product, dp_tile tile) {
    bool transposed = product->b_transposed;
    for (int64_t row = tile.row; row < tile.row + tile.rows; row++) {
        float *c = product->c + row * product->n + tile.column;
        /* Cleared here, so as not to rely on how sgemv multiplies a stale NaN by 0. */
        if (!product->accumulate) {
            memset(c, 0, (size_t)tile.columns * sizeof *c);
        }
        cblas_sgemv(CblasRowMajor, transposed ? CblasNoTrans : CblasTrans,
                    (blasint)(transposed ? tile.columns : product->k),
                    (blasint)(transposed ? product->k : tile.columns), 1,
                    columns_of_b(product, tile), stride_of_b(product),
                    product->a + row * product->k, 1, 1, c, 1);
    }
}

static void multiply_by_blas(const dp_cpu_product *product, dp_tile tile) {
    bool few_rows = product->m <= FEW_ROWS && !product->a_transposed;
    if (blas_is_serial) {
        pthread_mutex_lock(&serial_blas);
    }
    (few_rows ? multiply_row_by_row : multiply_matrices)(product, tile);
    if (blas_is_serial) {
        pthread_mutex_unlock(&serial_blas);
    }
}

void dp_cpu_multiply_tile(const dp_cpu_product *product, dp_tile tile) {
    (dp_small_product_accepts(product) ? dp_small_product_tile : multiply_by_blas)(product, tile);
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

int64_t dp_threads_worth(const dp_queue *queue, double multiply_adds) {
    const double least_for_a_thread = 1 << 17;
    double threads = multiply_adds / least_for_a_thread;
    return dp_max(1, threads < queue->processors ? (int64_t)threads : queue->processors);
}

void dp_cpu_multiply(const dp_queue *queue, const dp_cpu_product *product) {
    double work = (double)product->m * (double)product->n * (double)product->k;
    tiling tiles = choose_tiling(product, dp_threads_worth(queue, work));
    dp_share_loop(queue, dp_divide_up(product->m, tiles.rows) * tiles.across, 1, multiply_tiles,
                  &tiles);
}
