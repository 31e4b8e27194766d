/* Products work in fp32, so bf16 operands are widened into the scratch first. */
#include "runtime/backend/kernels/linear.h"

#include "kernels/cpu/loops.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/update.h"
#include "runtime/backend/kernels/sum.h"

static size_t float_bytes(int64_t count) {
    return dp_align((size_t)count * sizeof(float));
}

/* A product adds to y as it goes. */
bool dp_cpu_linear_writes_once(const dp_queue *queue, const dp_linear_args *args) {
    (void)queue;
    (void)args;
    return false;
}

/* The weight's gradient always takes the sums, so the input's need not. */
bool dp_cpu_linear_takes(const dp_queue *queue, const dp_linear_args *args) {
    (void)queue;
    return args->dx_sums.sums == NULL;
}

size_t dp_cpu_linear_scratch(const dp_queue *queue, const dp_linear_args *args) {
    (void)queue;
    size_t weight = float_bytes(args->out * args->in);
    size_t bytes = args->bias_update != NULL ? float_bytes(args->out) : 0;
    if (args->type == DP_BF16) {
        return bytes + weight + float_bytes(args->rows * args->in) +
               float_bytes(args->rows * args->out);
    }
    return bytes + (args->weight_update != NULL ? weight : 0);
}

static float *take(char **scratch, int64_t count) {
    float *floats = (float *)*scratch;
    *scratch += float_bytes(count);
    return floats;
}

static const float *as_floats(const dp_queue *queue, dp_dtype type, const void *values,
                              int64_t count, char **scratch) {
    if (type == DP_F32) {
        return values;
    }
    float *widened = take(scratch, count);
    dp_cpu_widen(queue, values, widened, count);
    return widened;
}

DP_SHARED_MATH void store_row(dp_activation function, const dp_linear_args args, const float *sums,
                              void *results, int64_t row, dp_tile tile) {
#pragma omp simd
    for (int64_t column = tile.column; column < tile.column + tile.columns; column++) {
        int64_t i = row * args.out + column;
        float y = sums[i] + (args.bias != NULL ? args.bias[column] : 0);
        dp_store(results, args.type, i, dp_activate(function, y));
    }
}

/* In two loops, as one with a third test in it is not vectorised. */
DP_SHARED_MATH void finish_row(dp_activation function, const dp_linear_args args, const float *sums,
                               int64_t row, dp_tile tile) {
    if (args.pre_activation != NULL) {
        store_row(DP_IDENTITY, args, sums, args.pre_activation, row, tile);
    }
    store_row(function, args, sums, args.y, row, tile);
}

/* The functions that need no library call get loops of their own, which can be vectorised. */
DP_VECTORISED static void finish_forward(const dp_cpu_product *product, dp_tile tile) {
    const dp_linear_args args = *(const dp_linear_args *)product->context;
    for (int64_t row = tile.row; row < tile.row + tile.rows; row++) {
        if (args.activation == DP_IDENTITY) {
            finish_row(DP_IDENTITY, args, product->c, row, tile);
        } else if (args.activation == DP_RELU) {
            finish_row(DP_RELU, args, product->c, row, tile);
        } else {
            finish_row(args.activation, args, product->c, row, tile);
        }
    }
}

static dp_status forward(const dp_queue *queue, const dp_linear_args *args) {
    char *scratch = args->scratch;
    dp_cpu_product product = {.m = args->rows,
                              .n = args->out,
                              .k = args->in,
                              .b_transposed = true,
                              .finish = finish_forward,
                              .context = args};
    product.a = as_floats(queue, args->type, args->x, args->rows * args->in, &scratch);
    product.b = as_floats(queue, args->type, args->weight, args->out * args->in, &scratch);
    product.c = args->type == DP_F32 ? args->y : take(&scratch, args->rows * args->out);
    dp_cpu_multiply(queue, &product);
    return DP_OK;
}

DP_SHARED_MATH void differentiate_run(dp_activation function, const dp_linear_args args,
                                      const float *sums, int64_t first, int64_t end) {
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
        float at = dp_load(args.activation_at, args.type, i);
        dp_store(args.dx, args.type, i, dp_activation_gradient(function, at, sums[i]));
    }
}

DP_VECTORISED static void finish_input_gradient(const dp_cpu_product *product, dp_tile tile) {
    const dp_linear_args args = *(const dp_linear_args *)product->context;
    const float *sums = product->c;
    for (int64_t row = tile.row; row < tile.row + tile.rows; row++) {
        int64_t first = row * args.in + tile.column;
        int64_t end = first + tile.columns;
        if (args.activation == DP_RELU) {
            differentiate_run(DP_RELU, args, sums, first, end);
        } else if (args.activation != DP_IDENTITY) {
            differentiate_run(args.activation, args, sums, first, end);
        } else if (args.type != DP_F32 || args.addend != NULL) {
            for (int64_t i = first; i < end; i++) {
                float added = args.addend != NULL ? dp_load(args.addend, args.type, i) : 0;
                dp_store(args.dx, args.type, i, sums[i] + added);
            }
        }
    }
}

static dp_status input_gradient(const dp_queue *queue, const dp_linear_args *args) {
    char *scratch = args->scratch;
    dp_cpu_product product = {.m = args->rows,
                              .n = args->in,
                              .k = args->out,
                              .finish = finish_input_gradient,
                              .context = args};
    product.a = as_floats(queue, args->type, args->dy, args->rows * args->out, &scratch);
    product.b = as_floats(queue, args->type, args->weight, args->out * args->in, &scratch);
    product.c = args->type == DP_F32 ? args->dx : take(&scratch, args->rows * args->in);
    dp_cpu_multiply(queue, &product);
    return DP_OK;
}

static void update_tile(const dp_cpu_product *product, dp_tile tile) {
    for (int64_t row = tile.row; row < tile.row + tile.rows; row++) {
        int64_t first = row * product->n + tile.column;
        dp_cpu_update_run(product->context, first, product->c + first, tile.columns);
    }
}

static dp_status weight_gradient(const dp_queue *queue, const dp_linear_args *args) {
    char *scratch = args->scratch;
    dp_cpu_product product = {.m = args->out,
                              .n = args->in,
                              .k = args->rows,
                              .c = args->dweight,
                              .a_transposed = true,
                              .accumulate = args->accumulate_dweight};
    product.a = as_floats(queue, args->type, args->dy, args->rows * args->out, &scratch);
    product.b = as_floats(queue, args->type, args->x, args->rows * args->in, &scratch);
    if (args->weight_update != NULL) {
        product.c = take(&scratch, args->out * args->in);
        product.finish = update_tile;
        product.context = args->weight_update;
    }
    dp_cpu_multiply(queue, &product);

    float *dbias = args->bias_update != NULL ? take(&scratch, args->out) : args->dbias;
    if (dbias != NULL) {
        const dp_sum_rows_args sum = {
            DP_F32, product.a, args->rows, args->out, dbias, args->accumulate_dbias, NULL};
        dp_cpu_sum_rows(queue, &sum);
    }
    if (args->bias_update != NULL) {
        dp_cpu_update_run(args->bias_update, 0, dbias, args->out);
    }
    return DP_OK;
}

dp_status dp_cpu_linear(const dp_queue *queue, const dp_linear_args *args) {
    switch (args->product) {
    case DP_LINEAR_FORWARD:
        return forward(queue, args);
    case DP_LINEAR_INPUT_GRADIENT:
        return input_gradient(queue, args);
    case DP_LINEAR_WEIGHT_GRADIENT:
        break;
    }
    return weight_gradient(queue, args);
}
