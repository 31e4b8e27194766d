/* Describing a convolution to cuDNN's graph API, and choosing an engine for it. */
#ifndef DP_CUDA_CUDNN_ENGINE_H
#define DP_CUDA_CUDNN_ENGINE_H

#include "runtime/cuda/cudnn_plans.h"

#include <cudnn.h>

dp_status dp_cudnn_status(const char *call, cudnnStatus_t status);
#define DP_CUDNN(function, ...) dp_cudnn_status(#function, function(__VA_ARGS__))

typedef struct dp_cudnn_problem {
    dp_conv2d_shape shape;
    dp_cudnn_product product;
    int32_t tf32;
} dp_cudnn_problem;

/* A plan, and the descriptors that it was made from, which live as long as it does. */
typedef struct dp_cudnn_plan {
    cudnnBackendDescriptor_t execution;
    size_t workspace_bytes;
    int32_t part_count;
    cudnnBackendDescriptor_t parts[8];
} dp_cudnn_plan;

/* Call dp_cudnn_release_plan also after a failure. */
dp_status dp_cudnn_make_plan(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                             dp_cudnn_plan *plan);
void dp_cudnn_release_plan(dp_cudnn_plan *plan);

dp_status dp_cudnn_execute(cudnnHandle_t handle, const dp_cudnn_plan *plan, void *const arrays[3],
                           void *workspace);

#endif
