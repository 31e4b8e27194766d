/* cuDNN. A handle, its stream and an execution's operands must all suit the current device. */
#include "tests/virtual_gpus/library/internal.h"

#if DP_WITH_CUDNN
#include <cudnn.h>

static bool is_local(const char *call, cudnnHandle_t handle) {
    return require_owner(call, VGPU_HANDLE, handle, current_device()) == cudaSuccess;
}

EXPORT cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    if (fault_strikes(VGPU_FAIL_ALLOCATION, enter_context())) {
        return CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
    }
    const cudnnStatus_t status = REAL(cudnnCreate)(handle);
    if (status == CUDNN_STATUS_SUCCESS) {
        add_here(VGPU_HANDLE, *handle, 0);
    }
    return status;
}

EXPORT cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    if (remove_object(__func__, VGPU_HANDLE, handle) != cudaSuccess) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return REAL(cudnnDestroy)(handle);
}

EXPORT cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
    if (!is_local(__func__, handle) ||
        require_stream(__func__, streamId, current_device()) != cudaSuccess) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return REAL(cudnnSetStream)(handle, streamId);
}

/* Operands reach an execution through a descriptor, so they are checked as they enter it. */
EXPORT cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                              cudnnBackendAttributeName_t attributeName,
                                              cudnnBackendAttributeType_t attributeType,
                                              int64_t elementCount, const void *arrayOfElements) {
    const void *const *pointers = (const void *const *)arrayOfElements;
    for (int64_t i = 0; attributeType == CUDNN_TYPE_VOID_PTR && i < elementCount; i++) {
        if (require_reachable(__func__, "an operand", pointers[i], current_device()) !=
            cudaSuccess) {
            return CUDNN_STATUS_BAD_PARAM;
        }
    }
    return REAL(cudnnBackendSetAttribute)(descriptor, attributeName, attributeType, elementCount,
                                          arrayOfElements);
}

EXPORT cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle,
                                         cudnnBackendDescriptor_t executionPlan,
                                         cudnnBackendDescriptor_t variantPack) {
    if (!is_local(__func__, handle)) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return REAL(cudnnBackendExecute)(handle, executionPlan, variantPack);
}

/* A recurrent layer's other operands lie in the same arena as these two. */
static bool can_run(const char *call, cudnnHandle_t handle, const void *y, const void *workspace) {
    return is_local(call, handle) &&
           require_reachable(call, "y", y, current_device()) == cudaSuccess &&
           require_reachable(call, "the workspace", workspace, current_device()) == cudaSuccess;
}

EXPORT cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                                     cudnnForwardMode_t fwdMode, const int32_t devSeqLengths[],
                                     cudnnRNNDataDescriptor_t xDesc, const void *x,
                                     cudnnRNNDataDescriptor_t yDesc, void *y,
                                     cudnnTensorDescriptor_t hDesc, const void *hx, void *hy,
                                     cudnnTensorDescriptor_t cDesc, const void *cx, void *cy,
                                     size_t weightSpaceSize, const void *weightSpace,
                                     size_t workSpaceSize, void *workSpace, size_t reserveSpaceSize,
                                     void *reserveSpace) {
    if (!can_run(__func__, handle, y, workSpace)) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return REAL(cudnnRNNForward)(handle, rnnDesc, fwdMode, devSeqLengths, xDesc, x, yDesc, y, hDesc,
                                 hx, hy, cDesc, cx, cy, weightSpaceSize, weightSpace, workSpaceSize,
                                 workSpace, reserveSpaceSize, reserveSpace);
}

EXPORT cudnnStatus_t cudnnRNNBackwardData_v8(
    cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, const int32_t devSeqLengths[],
    cudnnRNNDataDescriptor_t yDesc, const void *y, const void *dy, cudnnRNNDataDescriptor_t xDesc,
    void *dx, cudnnTensorDescriptor_t hDesc, const void *hx, const void *dhy, void *dhx,
    cudnnTensorDescriptor_t cDesc, const void *cx, const void *dcy, void *dcx,
    size_t weightSpaceSize, const void *weightSpace, size_t workSpaceSize, void *workSpace,
    size_t reserveSpaceSize, void *reserveSpace) {
    if (!can_run(__func__, handle, y, workSpace)) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return REAL(cudnnRNNBackwardData_v8)(handle, rnnDesc, devSeqLengths, yDesc, y, dy, xDesc, dx,
                                         hDesc, hx, dhy, dhx, cDesc, cx, dcy, dcx, weightSpaceSize,
                                         weightSpace, workSpaceSize, workSpace, reserveSpaceSize,
                                         reserveSpace);
}

EXPORT cudnnStatus_t cudnnRNNBackwardWeights_v8(
    cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, cudnnWgradMode_t addGrad,
    const int32_t devSeqLengths[], cudnnRNNDataDescriptor_t xDesc, const void *x,
    cudnnTensorDescriptor_t hDesc, const void *hx, cudnnRNNDataDescriptor_t yDesc, const void *y,
    size_t weightSpaceSize, void *dweightSpace, size_t workSpaceSize, void *workSpace,
    size_t reserveSpaceSize, void *reserveSpace) {
    if (!can_run(__func__, handle, y, workSpace)) {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return REAL(cudnnRNNBackwardWeights_v8)(
        handle, rnnDesc, addGrad, devSeqLengths, xDesc, x, hDesc, hx, yDesc, y, weightSpaceSize,
        dweightSpace, workSpaceSize, workSpace, reserveSpaceSize, reserveSpace);
}
#endif
