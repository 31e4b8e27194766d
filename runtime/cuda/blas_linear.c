#include "runtime/cuda/blas_linear.h"

#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/elementwise.h"
#include "runtime/base/memory.h"
#include "runtime/cuda/product.h"

/* cuBLASLt's GELU is not PyTorch's, and its backward epilogues are slower than separate kernels. */
bool dp_blas_linear_takes(const dp_linear_args *args) {
    bool relu = args->product == DP_LINEAR_FORWARD && args->activation == DP_RELU;
    return (relu || args->activation == DP_IDENTITY) && args->pre_activation == NULL &&
           args->dx_sums.sums == NULL && args->dbias == NULL && args->bias_update == NULL;
}

static size_t workspace_bytes(const dp_linear_args *args) {
    return dp_product_workspace((double)args->rows * (double)args->in * (double)args->out);
}

/* The rounded bias, or a weight's gradient on its way to the update. */
static void *after_workspace(const dp_linear_args *args) {
    return (char *)args->scratch + workspace_bytes(args);
}

size_t dp_blas_linear_scratch(const dp_linear_args *args) {
    int64_t floats = args->weight_update != NULL ? args->out * args->in : args->out;
    return workspace_bytes(args) + (size_t)floats * sizeof(float);
}

static dp_cuda_product product_of(const dp_linear_args *args, int64_t m, int64_t n, int64_t k) {
    return (dp_cuda_product){.m = m,
                             .n = n,
                             .k = k,
                             .operand_type = args->type,
                             .result_type = args->type,
                             .workspace = args->scratch,
                             .workspace_bytes = workspace_bytes(args)};
}

/* For when cuBLASLt's heuristics offer no kernel with the epilogue. */
static dp_status forward_unfused(const dp_queue *queue, dp_cuda_product product,
                                 const dp_linear_args *args) {
    const dp_strided_array y = {args->y, args->type, {args->out, 1}};
    const bool has_bias = args->bias != NULL;
    const dp_elementwise_args epilogue = {
        .rank = 2,
        .sizes = {args->rows, args->out},
        .count = args->rows * args->out,
        .inputs = {y, {(void *)args->bias, DP_F32, {0, 1}}},
        .outputs = {y},
        .formula = {.input_count = has_bias ? 2 : 1,
                    .instruction_count = 2,
                    .output_count = 1,
                    .outputs = {DP_FORMULA_INPUTS + 1},
                    .instructions = {{has_bias ? DP_OPCODE_ADD : DP_OPCODE_COPY, .sources = {0, 1}},
                                     {DP_OPCODE_ACTIVATE, .sources = {DP_FORMULA_INPUTS},
                                      .function = args->activation}}}};
    bool done = false;
    product.bias = NULL;
    product.relu = false;
    DP_TRY(dp_cuda_multiply(queue, &product, &done));
    return dp_cuda_elementwise(queue, &epilogue);
}

dp_status dp_blas_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    dp_cuda_product product = product_of(args, args->rows, args->out, args->in);
    product.a = args->x;
    product.b = args->weight;
    product.b_transposed = true;
    product.c = args->y;
    product.bias = args->bias;
    product.relu = args->activation == DP_RELU;
    if (args->bias != NULL && args->type == DP_BF16) {
        void *rounded = after_workspace(args);
        const dp_convert_args round = {
            .item_count = 1, .items = {{args->bias, rounded, args->out, DP_F32, DP_BF16, false}}};
        DP_TRY(dp_cuda_convert(queue, &round));
        product.bias = rounded;
    }
    bool done = false;
    DP_TRY(dp_cuda_multiply(queue, &product, &done));
    return done ? DP_OK : forward_unfused(queue, product, args);
}

dp_status dp_blas_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args) {
    dp_cuda_product product = product_of(args, args->rows, args->in, args->out);
    product.a = args->dy;
    product.b = args->weight;
    product.c = args->dx;
    product.addend = args->addend;
    bool done = false;
    return dp_cuda_multiply(queue, &product, &done);
}

dp_status dp_blas_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args) {
    dp_cuda_product product = product_of(args, args->out, args->in, args->rows);
    product.a = args->dy;
    product.a_transposed = true;
    product.b = args->x;
    product.c = args->weight_update != NULL ? after_workspace(args) : args->dweight;
    product.result_type = DP_F32;
    product.addend = args->accumulate_dweight ? args->dweight : NULL;
    bool done = false;
    DP_TRY(dp_cuda_multiply(queue, &product, &done));
    if (args->weight_update == NULL) {
        return DP_OK;
    }
    dp_update_args update = {0};
    dp_update_of_target(args->weight_update, product.c, args->out * args->in, &update);
    return dp_cuda_update(queue, &update);
}
