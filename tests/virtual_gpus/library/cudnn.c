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
#endif
