/* Chooses a convolution's route, and adds the bias and the ReLU. */
#include "kernels/cuda/depthwise.h"
#include "runtime/backend/kernels/sum.h"
#include "runtime/cuda/conv2d_route.h"

static bool is_depthwise(const dp_queue *queue, const dp_conv2d_shape *shape) {
    (void)queue;
    return dp_is_depthwise(shape);
}

static dp_status prepare_depthwise(const dp_queue *queue, const dp_conv2d_request *request) {
    *request->saved_bytes = 0;
    *request->scratch_bytes = dp_depthwise_scratch(queue, &request->args->shape);
    return DP_OK;
}

static const dp_conv2d_route depthwise_route = {is_depthwise, prepare_depthwise,
                                                dp_depthwise_forward, dp_depthwise_input_gradient,
                                                .weight_gradient = dp_depthwise_weight_gradient};

/* The first that accepts. It depends on nothing but the shape and the GPU, so results repeat. */
static const dp_conv2d_route *route_for(const dp_queue *queue, const dp_conv2d_shape *shape) {
    static const dp_conv2d_route *const routes[] = {
        &depthwise_route,       &dp_stem_route,          &dp_pointwise_route, &dp_3x3_route,
        &dp_few_channels_route, &dp_joined_groups_route, &dp_sliced_route,    &dp_cudnn_route};
    const dp_conv2d_route *const *chosen = routes;
    while ((*chosen)->accepts != NULL && !(*chosen)->accepts(queue, shape)) {
        chosen++;
    }
    return *chosen;
}

static int64_t result_rows(const dp_conv2d_shape *shape) {
    return shape->images * dp_output_pixels(shape->window);
}

dp_conv2d_offer dp_cuda_conv2d_offer(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_route *route = route_for(queue, &args->shape);
    return route->offer != NULL ? route->offer(queue, args) : (dp_conv2d_offer){0};
}

dp_status dp_cuda_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *args) {
    const dp_conv2d_shape *shape = &args->args->shape;
    DP_TRY(route_for(queue, shape)->prepare(queue, args));
    size_t for_bias = dp_sum_rows_scratch(result_rows(shape), shape->out);
    *args->scratch_bytes = for_bias > *args->scratch_bytes ? for_bias : *args->scratch_bytes;
    return DP_OK;
}

dp_status dp_cuda_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    return dp_finished_forward(queue, route_for(queue, &args->shape), args);
}

/* dx comes last, so that the next layer finds some of it in L2. */
dp_status dp_cuda_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    const dp_conv2d_shape *shape = &args->shape;
    const dp_conv2d_route *route = route_for(queue, shape);
    if (args->dbias != NULL) {
        const dp_sum_rows_args sum = {shape->type,  args->dy,    result_rows(shape),
                                      shape->out,   args->dbias, args->accumulate_dbias,
                                      args->scratch};
        DP_TRY(dp_cuda_sum_rows(queue, &sum));
    }
    if (args->dweight != NULL) {
        DP_TRY(route->weight_gradient(queue, args));
    }
    return args->dx != NULL ? route->input_gradient(queue, args) : DP_OK;
}
