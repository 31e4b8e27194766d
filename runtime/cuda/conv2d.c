/* Chooses a convolution's kernels: the first route that accepts it. The choice depends only on
 * shapes, types and the GPU, so results repeat. */
#include "runtime/backend/kernels/conv2d.h"

#include "kernels/cuda/resident_conv2d.h"
#include "kernels/cuda/thin_conv2d.h"
#include "runtime/cuda/cudnn_conv2d.h"

typedef struct route {
    bool (*accepts)(const dp_queue *queue, const dp_conv2d_args *args); /* NULL: everything */
    dp_status (*prepare)(const dp_queue *queue, const dp_conv2d_request *request);
    dp_status (*forward)(const dp_queue *queue, const dp_conv2d_args *args);
    dp_status (*backward)(const dp_queue *queue, const dp_conv2d_args *args);
} route;

static const route routes[] = {
    {dp_thin_conv2d_accepts, dp_thin_conv2d_prepare, dp_thin_conv2d_forward,
     dp_thin_conv2d_backward},
    {dp_resident_conv2d_accepts, dp_resident_conv2d_prepare, dp_resident_conv2d_forward,
     dp_resident_conv2d_backward},
    {NULL, dp_cudnn_conv2d_prepare, dp_cudnn_conv2d_forward, dp_cudnn_conv2d_backward},
};

static const route *choose(const dp_queue *queue, const dp_conv2d_args *args) {
    const route *chosen = routes;
    while (chosen->accepts != NULL && !chosen->accepts(queue, args)) {
        chosen++;
    }
    return chosen;
}

dp_status dp_cuda_conv2d_prepare(const dp_queue *queue, const dp_conv2d_request *args) {
    return choose(queue, args->args)->prepare(queue, args);
}

dp_status dp_cuda_conv2d_forward(const dp_queue *queue, const dp_conv2d_args *args) {
    return choose(queue, args)->forward(queue, args);
}

dp_status dp_cuda_conv2d_backward(const dp_queue *queue, const dp_conv2d_args *args) {
    return choose(queue, args)->backward(queue, args);
}
