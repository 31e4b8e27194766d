/* The functions are looked up through the runtime, so that the library loads with no driver. */
#include "runtime/cuda/driver.h"

#include "runtime/cuda/check.h"

#include <cuda.h>
#include <pthread.h>

enum { MOST_GPUS = 1024 };

static struct {
    __typeof__(&cuCtxGetCurrent) get_context;
    __typeof__(&cuCtxGetId) get_id;
    __typeof__(&cuCtxPushCurrent) push_context;
    __typeof__(&cuCtxPopCurrent) pop_context;
    __typeof__(&cuPointerGetAttribute) get_attribute;
    bool found;
} driver;

static _Atomic(CUcontext) contexts[MOST_GPUS];

static bool look_up(const char *name, void *function) {
#if CUDART_VERSION >= 12050
    cudaError_t error =
        cudaGetDriverEntryPointByVersion(name, function, 12000, cudaEnableDefault, NULL);
#else
    cudaError_t error = cudaGetDriverEntryPoint(name, function, cudaEnableDefault, NULL);
#endif
    return error == cudaSuccess && *(void **)function != NULL;
}

static void look_up_all(void) {
    driver.found = look_up("cuCtxGetCurrent", (void *)&driver.get_context) &&
                   look_up("cuCtxGetId", (void *)&driver.get_id) &&
                   look_up("cuCtxPushCurrent", (void *)&driver.push_context) &&
                   look_up("cuCtxPopCurrent", (void *)&driver.pop_context) &&
                   look_up("cuPointerGetAttribute", (void *)&driver.get_attribute);
}

static dp_status find_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up_all);
    return driver.found ? DP_OK : DP_FAIL(DP_ERROR_DEVICE, "CUDA's driver lacks a basic function");
}

static dp_status driver_status(const char *call, CUresult result) {
    return result == CUDA_SUCCESS
               ? DP_OK
               : DP_FAIL(DP_ERROR_DEVICE, "%s failed with CUresult %d", call, (int)result);
}

dp_status dp_cuda_note_context(dp_device device) {
    CUcontext context = NULL;
    DP_REQUIRE(device.index < MOST_GPUS, "only the first %d GPUs can be used", MOST_GPUS);
    DP_TRY(find_driver());
    DP_TRY(driver_status("cuCtxGetCurrent", driver.get_context(&context)));
    contexts[device.index] = context;
    return DP_OK;
}

dp_status dp_cuda_push_context(dp_device device) {
    return driver_status("cuCtxPushCurrent", driver.push_context(contexts[device.index]));
}

void dp_cuda_pop_context(void) {
    CUcontext popped = NULL;
    (void)driver.pop_context(&popped);
}

bool dp_cuda_context_id(uint64_t *id) {
    unsigned long long value = 0;
    bool known = driver.get_id(NULL, &value) == CUDA_SUCCESS;
    *id = value;
    return known;
}

static bool read_attribute(const void *pointer, CUpointer_attribute attribute, int *value) {
    return driver.get_attribute(value, attribute, (CUdeviceptr)pointer) == CUDA_SUCCESS;
}

dp_status dp_cuda_find_managed(const void *pointer, dp_device *device) {
    int managed = 0;
    int index = 0;
    DP_TRY(find_driver());
    DP_REQUIRE(read_attribute(pointer, CU_POINTER_ATTRIBUTE_IS_MANAGED, &managed) && managed != 0 &&
                   read_attribute(pointer, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, &index),
               "the pointer is not to managed memory");
    *device = dp_cuda(index);
    return DP_OK;
}
