/* The driver's functions that a program can look up through the runtime. A context is a token that
 * names a virtual device. */
#include "tests/virtual_gpus/library/internal.h"

#include <cuda.h>
#include <string.h>

enum { MOST_PUSHED = 8 };

static char tokens[VGPU_MAX_DEVICES];
static _Atomic(CUcontext) real_context;
static _Thread_local int devices_beneath[MOST_PUSHED];
static _Thread_local int pushed;

static CUresult get_context(CUcontext *context) {
    const CUresult result = DRIVER(cuCtxGetCurrent)(context);
    if (result == CUDA_SUCCESS && *context != NULL) {
        real_context = *context;
        *context = (CUcontext)&tokens[current_device()];
    }
    return result;
}

static CUresult get_id(CUcontext context, unsigned long long *id) {
    if (context != NULL) {
        give_up("cuCtxGetId is known only for the current context");
    }
    const CUresult result = DRIVER(cuCtxGetId)(NULL, id);
    *id = *id * VGPU_MAX_DEVICES + (unsigned)current_device();
    return result;
}

static CUresult push_context(CUcontext context) {
    const uintptr_t device = (uintptr_t)context - (uintptr_t)tokens;
    if (device >= VGPU_MAX_DEVICES || pushed == MOST_PUSHED) {
        (void)violation("cuCtxPushCurrent", "%p is no context, or too many are pushed",
                        (void *)context);
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    devices_beneath[pushed++] = current_device();
    set_current_device((int)device);
    return DRIVER(cuCtxPushCurrent)(real_context);
}

static CUresult pop_context(CUcontext *context) {
    if (pushed == 0) {
        (void)violation("cuCtxPopCurrent", "no context was pushed");
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    const CUresult result = DRIVER(cuCtxPopCurrent)(context);
    *context = (CUcontext)&tokens[current_device()];
    set_current_device(devices_beneath[--pushed]);
    return result;
}

static CUresult get_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer) {
    const CUresult result = DRIVER(cuPointerGetAttribute)(value, attribute, pointer);
    object found;
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL && find_memory(pointer, &found)) {
        *(int *)value = found.device;
    }
    return result;
}

EXPORT cudaError_t cudaGetDriverEntryPointByVersion(
    const char *symbol, void **funcPtr, unsigned int cudaVersion, unsigned long long flags,
    enum cudaDriverEntryPointQueryResult *driverStatus) {
    static const struct {
        const char *name;
        any_function function;
    } stand_ins[] = {{"cuCtxGetCurrent", (any_function)get_context},
                     {"cuCtxGetId", (any_function)get_id},
                     {"cuCtxPushCurrent", (any_function)push_context},
                     {"cuCtxPopCurrent", (any_function)pop_context},
                     {"cuPointerGetAttribute", (any_function)get_attribute}};
    TRY(REAL(cudaGetDriverEntryPointByVersion)(symbol, funcPtr, cudaVersion, flags, driverStatus));
    for (size_t i = 0; i < sizeof stand_ins / sizeof *stand_ins; i++) {
        if (strcmp(symbol, stand_ins[i].name) == 0) {
            memcpy((void *)funcPtr, (const void *)&stand_ins[i].function, sizeof *funcPtr);
        }
    }
    return cudaSuccess;
}
