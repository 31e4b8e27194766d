/* A 1 x 1 convolution that keeps every pixel is a matrix product, with a row for each. */
#include "kernels/cuda/hopper/pointwise.h"
#include "runtime/cuda/conv2d_route.h"
#include "runtime/cuda/product.h"

#define WORKSPACE_BYTES ((size_t)32 << 20)

static bool keeps_pixels(dp_axis axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.padding == 0;
}

static int64_t rows_of(const dp_conv2d_shape *shape) {
    return shape->images * dp_input_pixels(shape->window);
}

static bool accepts(const dp_queue *queue, const dp_conv2d_shape *shape) {
    (void)queue;
    return shape->groups == 1 && keeps_pixels(shape->window.down) &&
           keeps_pixels(shape->window.across) && rows_of(shape) <= INT32_MAX;
}

static dp_status prepare(const dp_queue *queue, const dp_conv2d_request *request) {
    (void)queue;
    *request->saved_bytes = 0;
    *request->scratch_bytes = WORKSPACE_BYTES;
    return DP_OK;
}

static dp_conv2d_offer offer(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    bool is_plain = args->bias == NULL && !args->relu;
    return (dp_conv2d_offer){.y_parts =
                                 is_plain ? dp_hopper_pointwise_parts(queue, shape, shape->out) : 0,
                             .dx_parts = dp_hopper_pointwise_parts(queue, shape, shape->in)};
}

static dp_status multiply(const dp_queue *queue, const dp_conv2d_args *args,
                          dp_cuda_product product) {
    bool done = false;
    product.operand_type = args->shape.type;
    product.workspace = args->scratch;
    product.workspace_bytes = WORKSPACE_BYTES;
    return dp_cuda_multiply(queue, &product, &done);
}

static dp_status forward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    if (args->parts != NULL) {
        return dp_hopper_pointwise_forward(queue, args);
    }
    return multiply(queue, args,
                    (dp_cuda_product){rows_of(shape), shape->out, shape->in, args->x, args->weight,
                                      args->y, .b_transposed = true, .result_type = shape->type});
}

static dp_status input_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    if (args->norm.sums != NULL) {
        return dp_hopper_pointwise_input_gradient(queue, args);
    }
    return multiply(queue, args,
                    (dp_cuda_product){rows_of(shape), shape->in, shape->out, args->dy, args->weight,
                                      args->dx, .addend = args->accumulate_dx ? args->dx : NULL,
                                      .result_type = shape->type});
}

static dp_status weight_gradient(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    return multiply(queue, args,
                    (dp_cuda_product){shape->out, shape->in, rows_of(shape), args->dy, args->x,
                                      args->dweight, .a_transposed = true,
                                      .addend = args->accumulate_dweight ? args->dweight : NULL,
                                      .result_type = DP_F32});
}

const dp_conv2d_route dp_pointwise_route = {
    accepts, prepare, forward, input_gradient, .weight_gradient = weight_gradient, .offer = offer};
