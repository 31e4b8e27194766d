/* Chooses the kernel for each of a linear layer's products: the first in its table that accepts the
 * arguments. The choice depends only on shapes, types and the GPU, so results repeat. */
#include "runtime/backend/kernels/linear.h"

#include "kernels/cuda/hopper/linear.h"
#include "kernels/cuda/small/linear.h"
#include "runtime/cuda/blas_linear.h"

typedef struct candidate {
    bool (*accepts)(const dp_queue *queue, const dp_linear_args *args); /* NULL: everything */
    dp_status (*run)(const dp_queue *queue, const dp_linear_args *args);
} candidate;

static const candidate forward[] = {
    {dp_hopper_linear_forward_accepts, dp_hopper_linear_forward},
    {dp_few_rows_linear_forward_accepts, dp_few_rows_linear_forward},
    {dp_small_linear_forward_accepts, dp_small_linear_forward},
    {NULL, dp_blas_linear_forward},
};

static const candidate input_gradient[] = {
    {dp_hopper_linear_input_gradient_accepts, dp_hopper_linear_input_gradient},
    {dp_small_linear_input_gradient_accepts, dp_small_linear_input_gradient},
    {NULL, dp_blas_linear_input_gradient},
};

static const candidate weight_gradient[] = {
    {dp_hopper_linear_weight_gradient_accepts, dp_hopper_linear_weight_gradient},
    {dp_small_linear_weight_gradient_accepts, dp_small_linear_weight_gradient},
    {NULL, dp_blas_linear_weight_gradient},
};

static const candidate *choose(const candidate *table, const dp_queue *queue,
                               const dp_linear_args *args) {
    while (table->accepts != NULL && !table->accepts(queue, args)) {
        table++;
    }
    return table;
}

dp_status dp_cuda_linear_forward(const dp_queue *queue, const dp_linear_args *args) {
    return choose(forward, queue, args)->run(queue, args);
}

bool dp_cuda_linear_writes_once(const dp_queue *queue, const dp_linear_args *args) {
    const candidate *chosen = choose(forward, queue, args);
    return chosen->run == dp_few_rows_linear_forward || chosen->run == dp_small_linear_forward;
}

dp_status dp_cuda_linear_input_gradient(const dp_queue *queue, const dp_linear_args *args) {
    return choose(input_gradient, queue, args)->run(queue, args);
}

dp_status dp_cuda_linear_weight_gradient(const dp_queue *queue, const dp_linear_args *args) {
    return choose(weight_gradient, queue, args)->run(queue, args);
}

size_t dp_cuda_linear_scratch(const dp_queue *queue, const dp_linear_args *args) {
    bool through_blas = choose(weight_gradient, queue, args)->accepts == NULL;
    return dp_blas_linear_scratch(args, through_blas && args->weight_update != NULL);
}
