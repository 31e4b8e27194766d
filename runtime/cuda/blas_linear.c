#include "runtime/cuda/blas_linear.h"

#include "runtime/backend/kernels/activation.h"
#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"
#include "runtime/cuda/product.h"

/* Where each part of the scratch starts. */
typedef struct scratch_layout {
    size_t workspace_bytes; /* cuBLASLt's, which comes first */
    size_t vector;          /* the rounded bias, or its gradient */
    size_t bands;
    size_t gradient;
} scratch_layout;

static scratch_layout lay_out(const dp_linear_args *args) {
    /* NVIDIA advises 32 MiB on Hopper; only large products have kernels that use so much. */
    const size_t mebibyte = (size_t)1 << 20;
    double work = (double)args->rows * (double)args->in * (double)args->out;
    scratch_layout layout = {.workspace_bytes = (work > 1e9 ? 32 : 4) * mebibyte};
    layout.vector = layout.workspace_bytes;
    layout.bands = layout.vector + dp_align((size_t)args->out * sizeof(float));
    layout.gradient = layout.bands + dp_align(dp_sum_rows_scratch(args->rows, args->out));
    return layout;
}

static void *scratch_at(const dp_linear_args *args, size_t offset) {
    return (char *)args->scratch + offset;
}

size_t dp_blas_linear_scratch(const dp_linear_args *args, bool stores_gradient) {
    size_t gradient = stores_gradient ? (size_t)(args->out * args->in) * sizeof(float) : 0;
    return lay_out(args).gradient + gradient;
}

static dp_cuda_product product_of(const dp_linear_args *args, int64_t m, int64_t n, int64_t k) {
    return (dp_cuda_product){.m = m,
                             .n = n,
                             .k = k,
                             .operand_type = args->type,
                             .result_type = args->type,
                             .workspace = args->scratch,
                             .workspace_bytes = lay_out(args).workspace_bytes};
}

static dp_status forward_unfused(const dp_queue *queue, dp_cuda_product product) {
    int64_t count = product.m * product.n;
    const dp_add_args bias = {product.result_type, product.c, product.bias,
                              product.c,           count,     product.n};
    const dp_activation_args relu = {DP_RELU,  product.result_type, count, product.c, NULL,
                                     product.c};
    bool has_relu = product.relu;
    bool done = false;
    product.bias = NULL;
    product.relu = false;
    DP_TRY(dp_cuda_multiply(queue, &product, &done));
    if (bias.b != NULL) {
        DP_TRY(dp_cuda_add(queue, &bias));
    }
    return has_relu ? dp_cuda_activation_forward(queue, &relu) : DP_OK;
}

dp_status dp_blas_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    dp_cuda_product product = product_of(args, args->rows, args->out, args->in);
    product.a = args->x;
    product.b = args->weight;
    product.b_transposed = true;
    product.c = args->y;
    product.bias = args->bias;
    product.relu = args->relu;
    if (args->bias != NULL && args->type == DP_BF16) {
        void *rounded = scratch_at(args, lay_out(args).vector);
        const dp_convert_args round = {
            .item_count = 1, .items = {{args->bias, rounded, args->out, DP_F32, DP_BF16, false}}};
        DP_TRY(dp_cuda_convert(queue, &round));
        product.bias = rounded;
    }
    bool done = false;
    DP_TRY(dp_cuda_multiply(queue, &product, &done));
    return done ? DP_OK : forward_unfused(queue, product);
}

/* A separate mask is faster than cuBLASLt's DRELU epilogue. */
dp_status dp_blas_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args) {
    dp_cuda_product product = product_of(args, args->rows, args->in, args->out);
    product.a = args->dy;
    product.b = args->weight;
    product.c = args->dx;
    product.accumulate = args->accumulate_dx;
    bool done = false;
    DP_TRY(dp_cuda_multiply(queue, &product, &done));
    const dp_activation_args mask = {DP_RELU, args->type, args->rows * args->in,
                                     args->x, args->dx,   args->dx};
    return args->mask_dx ? dp_cuda_activation_backward(queue, &mask) : DP_OK;
}

static dp_status update(const dp_queue *queue, const dp_update_target *target,
                        const float *gradient, int64_t count) {
    if (target == NULL) {
        return DP_OK;
    }
    dp_update_args args = {0};
    dp_update_of_target(target, gradient, count, &args);
    return dp_cuda_update(queue, &args);
}

dp_status dp_blas_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args) {
    scratch_layout layout = lay_out(args);
    dp_cuda_product product = product_of(args, args->out, args->in, args->rows);
    product.a = args->dy;
    product.a_transposed = true;
    product.b = args->x;
    product.c = args->weight_update != NULL ? scratch_at(args, layout.gradient) : args->dweight;
    product.result_type = DP_F32;
    product.accumulate = args->accumulate_dweight;
    bool done = false;
    DP_TRY(dp_cuda_multiply(queue, &product, &done));
    DP_TRY(update(queue, args->weight_update, product.c, args->out * args->in));

    float *dbias = args->bias_update != NULL ? scratch_at(args, layout.vector) : args->dbias;
    if (dbias == NULL) {
        return DP_OK;
    }
    const dp_sum_rows_args sum = {args->type,
                                  args->dy,
                                  args->rows,
                                  args->out,
                                  dbias,
                                  args->accumulate_dbias,
                                  scratch_at(args, layout.bands)};
    DP_TRY(dp_cuda_sum_rows(queue, &sum));
    return update(queue, args->bias_update, dbias, args->out);
}
