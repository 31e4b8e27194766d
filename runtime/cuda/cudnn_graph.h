/* Describing a convolution to cuDNN's graph API, and running a plan for it. */
#ifndef DP_CUDA_CUDNN_GRAPH_H
#define DP_CUDA_CUDNN_GRAPH_H

#include "runtime/backend/kernels/conv2d.h"
#include "runtime/cuda/cudnn_product.h"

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

typedef struct dp_cudnn_attribute {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count; /* 0 ends a list */
    const void *values;
} dp_cudnn_attribute;

#define DP_VALUES(name, type, count, values)                                                       \
    { CUDNN_ATTR_##name, CUDNN_TYPE_##type, (count), (const void *)(values) }
#define DP_PART(name, part)                                                                        \
    { (name), CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, (const void *)(part) }
#define DP_ATTRIBUTES(...) ((const dp_cudnn_attribute[]){__VA_ARGS__, {0}})

/* The caller destroys `made`, also after a failure. */
dp_status dp_cudnn_make(cudnnBackendDescriptorType_t type, const dp_cudnn_attribute *attributes,
                        cudnnBackendDescriptor_t *made);
void dp_cudnn_destroy(cudnnBackendDescriptor_t *made);

/* The graph becomes the plan's last part. */
dp_status dp_cudnn_describe(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                            dp_cudnn_plan *plan);
void dp_cudnn_release_plan(dp_cudnn_plan *plan);

dp_status dp_cudnn_execute(cudnnHandle_t handle, const dp_cudnn_plan *plan,
                           const void *const arrays[3], void *workspace);

#endif
