#include "runtime/base/memory.h"

#if DP_WITH_CUDNN
#include "runtime/cuda/cudnn_graph.h"

typedef cudnnBackendDescriptor_t descriptor;

dp_status dp_cudnn_status(const char *call, cudnnStatus_t status) {
    if (status == CUDNN_STATUS_SUCCESS) {
        return DP_OK;
    }
    char detail[512] = "";
    cudnnGetLastErrorString(detail, sizeof detail);
    bool no_memory = status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
                     status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
    return DP_FAIL(no_memory ? DP_ERROR_OUT_OF_MEMORY : DP_ERROR_DEVICE, "%s failed: %s %s", call,
                   cudnnGetErrorString(status), detail);
}

void dp_cudnn_destroy(descriptor *made) {
    if (*made != NULL) {
        (void)cudnnBackendDestroyDescriptor(*made);
        *made = NULL;
    }
}

dp_status dp_cudnn_make(cudnnBackendDescriptorType_t type, const dp_cudnn_attribute *attributes,
                        descriptor *made) {
    DP_TRY(DP_CUDNN(cudnnBackendCreateDescriptor, type, made));
    for (const dp_cudnn_attribute *each = attributes; each->count > 0; each++) {
        DP_TRY(DP_CUDNN(cudnnBackendSetAttribute, *made, each->name, each->type, each->count,
                        each->values));
    }
    return DP_CUDNN(cudnnBackendFinalize, *made);
}

static descriptor *next_part(dp_cudnn_plan *plan) {
    return &plan->parts[plan->part_count++];
}

static const int64_t array_ids[] = {1, 2, 3};

static dp_status describe_array(dp_cudnn_plan *plan, dp_dtype dtype, const int64_t dims[4]) {
    const int64_t strides[] = {dims[1] * dims[2] * dims[3], 1, dims[1] * dims[3], dims[1]};
    const int64_t alignment = 16;
    const int64_t id = array_ids[plan->part_count];
    const cudnnDataType_t type = dtype == DP_BF16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
    return dp_cudnn_make(CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                         DP_ATTRIBUTES(DP_VALUES(TENSOR_DATA_TYPE, DATA_TYPE, 1, &type),
                                       DP_VALUES(TENSOR_DIMENSIONS, INT64, 4, dims),
                                       DP_VALUES(TENSOR_STRIDES, INT64, 4, strides),
                                       DP_VALUES(TENSOR_UNIQUE_ID, INT64, 1, &id),
                                       DP_VALUES(TENSOR_BYTE_ALIGNMENT, INT64, 1, &alignment)),
                         next_part(plan));
}

static dp_status describe_window(dp_cudnn_plan *plan, dp_window window) {
    const int64_t axes = 2;
    const int64_t strides[] = {window.down.stride, window.across.stride};
    const int64_t paddings[] = {window.down.padding, window.across.padding};
    const int64_t dilations[] = {window.down.dilation, window.across.dilation};
    const cudnnDataType_t sums = CUDNN_DATA_FLOAT;
    const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    return dp_cudnn_make(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                         DP_ATTRIBUTES(DP_VALUES(CONVOLUTION_COMP_TYPE, DATA_TYPE, 1, &sums),
                                       DP_VALUES(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, 1, &mode),
                                       DP_VALUES(CONVOLUTION_SPATIAL_DIMS, INT64, 1, &axes),
                                       DP_VALUES(CONVOLUTION_PRE_PADDINGS, INT64, axes, paddings),
                                       DP_VALUES(CONVOLUTION_POST_PADDINGS, INT64, axes, paddings),
                                       DP_VALUES(CONVOLUTION_DILATIONS, INT64, axes, dilations),
                                       DP_VALUES(CONVOLUTION_FILTER_STRIDES, INT64, axes, strides)),
                         next_part(plan));
}

/* cuDNN names the same things differently in each product. */
typedef struct vocabulary {
    cudnnBackendDescriptorType_t operation;
    cudnnBackendAttributeName_t x, weight, y, window, alpha, beta;
} vocabulary;

#define VOCABULARY(operation, prefix, x, weight, y)                                                \
    {                                                                                              \
        CUDNN_BACKEND_OPERATION_CONVOLUTION_##operation##_DESCRIPTOR, prefix##_##x,                \
            prefix##_##weight, prefix##_##y, prefix##_CONV_DESC, prefix##_ALPHA, prefix##_BETA     \
    }

static const vocabulary vocabularies[] = {
    [DP_CUDNN_DX] = VOCABULARY(BACKWARD_DATA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA, DX, W, DY),
    [DP_CUDNN_DWEIGHT] =
        VOCABULARY(BACKWARD_FILTER, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER, X, DW, DY),
    [DP_CUDNN_Y] = VOCABULARY(FORWARD, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD, X, W, Y),
};

/* cuDNN infers the groups from the weight's shape. */
dp_status dp_cudnn_describe(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                            dp_cudnn_plan *plan) {
    const dp_conv2d_shape *shape = &problem->shape;
    const dp_axis down = shape->window.down;
    const dp_axis across = shape->window.across;
    const int64_t dims[3][4] = {{shape->images, shape->in, down.in, across.in},
                                {shape->out, shape->in / shape->groups, down.taps, across.taps},
                                {shape->images, shape->out, down.out, across.out}};
    for (int i = 0; i < 3; i++) {
        DP_TRY(describe_array(plan, shape->type, dims[i]));
    }
    DP_TRY(describe_window(plan, shape->window));

    bool adds = problem->product == DP_CUDNN_ADD_TO_DX;
    const vocabulary *names = &vocabularies[adds ? DP_CUDNN_DX : problem->product];
    const float one = 1;
    const float kept = adds ? 1 : 0;
    descriptor *operation = next_part(plan);
    DP_TRY(dp_cudnn_make(
        names->operation,
        DP_ATTRIBUTES(DP_PART(names->x, &plan->parts[0]), DP_PART(names->weight, &plan->parts[1]),
                      DP_PART(names->y, &plan->parts[2]), DP_PART(names->window, &plan->parts[3]),
                      {names->alpha, CUDNN_TYPE_FLOAT, 1, &one},
                      {names->beta, CUDNN_TYPE_FLOAT, 1, &kept}),
        operation));
    return dp_cudnn_make(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                         DP_ATTRIBUTES(DP_PART(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation),
                                       DP_VALUES(OPERATIONGRAPH_HANDLE, HANDLE, 1, &handle)),
                         next_part(plan));
}

void dp_cudnn_release_plan(dp_cudnn_plan *plan) {
    dp_cudnn_destroy(&plan->execution);
    while (plan->part_count > 0) {
        dp_cudnn_destroy(&plan->parts[--plan->part_count]);
    }
}

dp_status dp_cudnn_execute(cudnnHandle_t handle, const dp_cudnn_plan *plan,
                           const void *const arrays[3], void *workspace) {
    descriptor operands = NULL;
    dp_status status =
        dp_cudnn_make(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
                      DP_ATTRIBUTES(DP_VALUES(VARIANT_PACK_DATA_POINTERS, VOID_PTR, 3, arrays),
                                    DP_VALUES(VARIANT_PACK_UNIQUE_IDS, INT64, 3, array_ids),
                                    DP_VALUES(VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &workspace)),
                      &operands);
    if (status == DP_OK) {
        status = DP_CUDNN(cudnnBackendExecute, handle, plan->execution, operands);
    }
    dp_cudnn_destroy(&operands);
    return status;
}
#endif
