/* Chooses the kernel for each of a linear layer's products: the first in its table that accepts the
 * arguments. The choice depends only on shapes, types and the GPU, so results repeat. */
#include "runtime/backend/kernels/linear.h"

#include "kernels/cuda/hopper/linear.h"
#include "kernels/cuda/small/linear.h"
#include "kernels/cuda/small/sliced.h"
#include "runtime/cuda/blas_linear.h"

typedef struct candidate {
    bool (*accepts)(const dp_queue *queue, const dp_linear_args *args); /* NULL: everything */
    dp_status (*run)(const dp_queue *queue, const dp_linear_args *args);
    size_t (*scratch)(const dp_linear_args *args); /* NULL: none */
} candidate;

static const candidate forward[] = {
    {dp_hopper_linear_forward_accepts, dp_hopper_linear_forward, NULL},
    {dp_hopper_linear_epilogue_accepts, dp_hopper_linear_epilogue, NULL},
    {dp_few_rows_linear_forward_accepts, dp_few_rows_linear_forward, NULL},
    {dp_sliced_linear_forward_accepts, dp_sliced_linear_forward, NULL},
    {dp_small_linear_forward_accepts, dp_small_linear_forward, NULL},
    {NULL, dp_blas_linear_forward, dp_blas_linear_scratch},
};

static const candidate input_gradient[] = {
    {dp_hopper_linear_input_gradient_accepts, dp_hopper_linear_input_gradient, NULL},
    {dp_hopper_linear_epilogue_accepts, dp_hopper_linear_epilogue,
     dp_hopper_linear_epilogue_scratch},
    {dp_small_linear_input_gradient_accepts, dp_small_linear_input_gradient, NULL},
    {NULL, dp_blas_linear_input_gradient, dp_blas_linear_scratch},
};

static const candidate weight_gradient[] = {
    {dp_hopper_linear_weight_gradient_accepts, dp_hopper_linear_weight_gradient, NULL},
    {dp_small_linear_weight_gradient_accepts, dp_small_linear_weight_gradient, NULL},
    {NULL, dp_blas_linear_weight_gradient, dp_blas_linear_scratch},
};

static const candidate *choose(const dp_queue *queue, const dp_linear_args *args) {
    static const candidate *const tables[] = {[DP_LINEAR_FORWARD] = forward,
                                              [DP_LINEAR_INPUT_GRADIENT] = input_gradient,
                                              [DP_LINEAR_WEIGHT_GRADIENT] = weight_gradient};
    const candidate *chosen = tables[args->product];
    while (chosen->accepts != NULL && !chosen->accepts(queue, args)) {
        chosen++;
    }
    return chosen;
}

dp_status dp_cuda_linear(const dp_queue *queue, const dp_linear_args *args) {
    return choose(queue, args)->run(queue, args);
}

bool dp_cuda_linear_takes(const dp_queue *queue, const dp_linear_args *args) {
    return choose(queue, args)->accepts != NULL || dp_blas_linear_takes(args);
}

bool dp_cuda_linear_writes_once(const dp_queue *queue, const dp_linear_args *args) {
    const candidate *chosen = choose(queue, args);
    return chosen->run == dp_few_rows_linear_forward || chosen->run == dp_sliced_linear_forward ||
           chosen->run == dp_small_linear_forward;
}

size_t dp_cuda_linear_scratch(const dp_queue *queue, const dp_linear_args *args) {
    const candidate *chosen = choose(queue, args);
    return chosen->scratch != NULL ? chosen->scratch(args) : 0;
}
