/* Tensor cores want channels last. Given channels first, cuDNN would transpose all three arrays of
 * every product. We transpose each array once, keep x and the weight for backward, and apply the
 * bias, the ReLU and its mask on the way out. */
#include "runtime/cuda/cudnn_conv2d.h"

#include "kernels/cuda/transpose.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/base/memory.h"
#include "runtime/cuda/cudnn_plans.h"

/* The bytes of the arrays. `saved` holds x, then the weight. The scratch holds y or its gradient,
 * then whichever of the other two gradients are wanted, then the workspace. */
typedef struct sizes {
    size_t x;
    size_t weight;
    size_t y;
} sizes;

static sizes sizes_of(const dp_conv2d_shape *shape) {
    size_t element = dp_dtype_size(shape->type);
    return (sizes){dp_align((size_t)dp_conv2d_inputs(shape) * element),
                   dp_align((size_t)dp_conv2d_weights(shape) * element),
                   dp_align((size_t)dp_conv2d_outputs(shape) * element)};
}

static int64_t result_rows(const dp_conv2d_shape *shape) {
    return shape->images * dp_output_pixels(shape->window);
}

dp_status dp_cudnn_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    const dp_conv2d_args *args = request->args;
    const dp_conv2d_shape *shape = &args->shape;
    const bool wanted[] = {[DP_CUDNN_X] = args->wants_dx,
                           [DP_CUDNN_WEIGHT] = args->wants_dweight,
                           [DP_CUDNN_Y] = true};
    size_t workspace = dp_sum_rows_scratch(result_rows(shape), shape->out);
    for (dp_cudnn_product product = DP_CUDNN_X; product <= DP_CUDNN_Y; product++) {
        size_t bytes = 0;
        if (wanted[product]) {
            DP_TRY(dp_cudnn_prepare(queue, shape, product, &bytes));
        }
        workspace = bytes > workspace ? bytes : workspace;
    }
    sizes bytes = sizes_of(shape);
    *request->saved_bytes = bytes.x + bytes.weight;
    *request->scratch_bytes = bytes.y + (args->wants_dx ? bytes.x : 0) +
                              (args->wants_dweight ? bytes.weight : 0) + workspace;
    return DP_OK;
}

/* The transposition that puts an array's channels last, or back. */
static dp_transposition move(const dp_conv2d_shape *shape, dp_cudnn_product array, bool back,
                             const void *from, void *to) {
    const int64_t dims[][3] = {
        [DP_CUDNN_X] = {shape->images, shape->in, dp_input_pixels(shape->window)},
        [DP_CUDNN_WEIGHT] = {shape->out, shape->in / shape->groups, dp_window_taps(shape->window)},
        [DP_CUDNN_Y] = {shape->images, shape->out, dp_output_pixels(shape->window)}};
    return (dp_transposition){from, to, dims[array][0], (int32_t)dims[array][back ? 2 : 1],
                              .columns = (int32_t)dims[array][back ? 1 : 2]};
}

static const dp_transposition nothing = {0};

dp_status dp_cudnn_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    sizes bytes = sizes_of(shape);
    void *const arrays[] = {args->saved, (char *)args->saved + bytes.x, args->scratch};
    const dp_transposition x = move(shape, DP_CUDNN_X, false, args->x, arrays[0]);
    const dp_transposition weight = move(shape, DP_CUDNN_WEIGHT, false, args->weight, arrays[1]);
    DP_TRY(dp_cuda_transpose(queue, shape->type, &weight, &x));
    DP_TRY(dp_cudnn_run(queue, shape, DP_CUDNN_Y, arrays, (char *)args->scratch + bytes.y));
    dp_transposition y = move(shape, DP_CUDNN_Y, true, arrays[2], args->y);
    y.bias = args->bias;
    y.relu = args->relu;
    return dp_cuda_transpose(queue, shape->type, &y, &nothing);
}

static dp_status deliver_gradients(const dp_queue *queue, const dp_conv2d_args *args,
                                   const void *dx, const void *dweight) {
    dp_transposition x = move(&args->shape, DP_CUDNN_X, true, dx, args->dx);
    x.mask = args->mask_dx ? args->x : NULL;
    dp_transposition weight = move(&args->shape, DP_CUDNN_WEIGHT, true, dweight, args->dweight);
    weight.to_fp32 = true;
    weight.add = args->accumulate_dweight;
    return dp_cuda_transpose(queue, args->shape.type, &weight, &x);
}

dp_status dp_cudnn_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    sizes bytes = sizes_of(shape);
    char *x = args->saved;
    char *dy = args->scratch;
    char *dx = dy + bytes.y;
    char *dweight = dx + (args->dx != NULL ? bytes.x : 0);
    char *workspace = dweight + (args->dweight != NULL ? bytes.weight : 0);
    const dp_transposition results = move(shape, DP_CUDNN_Y, false, args->dy, dy);
    DP_TRY(dp_cuda_transpose(queue, shape->type, &results, &nothing));
    if (args->dbias != NULL) {
        const dp_sum_rows_args sum = {shape->type, dy,          result_rows(shape),
                                      shape->out,  args->dbias, args->accumulate_dbias,
                                      workspace};
        DP_TRY(dp_cuda_sum_rows(queue, &sum));
    }
    if (args->dweight != NULL) {
        DP_TRY(dp_cudnn_run(queue, shape, DP_CUDNN_WEIGHT, (void *[]){x, dweight, dy}, workspace));
    }
    if (args->dx != NULL) {
        DP_TRY(dp_cudnn_run(queue, shape, DP_CUDNN_X, (void *[]){dx, x + bytes.x, dy}, workspace));
    }
    return deliver_gradients(queue, args, dx, dweight);
}
