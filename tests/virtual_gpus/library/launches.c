/* Kernel launches: their stream, the pointers among their arguments, and their shared memory. */
#include "tests/virtual_gpus/library/internal.h"

#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_SHARED_LIMIT (48 * 1024)
#define MAX_KERNELS 4096

/* CUDA keeps a kernel's attributes for each device, where the real GPU has only one set. */
typedef struct shared_limits {
    cudaKernel_t kernel;
    int bytes[VGPU_MAX_DEVICES];
    int real_bytes;
} shared_limits;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static shared_limits limits[MAX_KERNELS];

static shared_limits *lock_limits(cudaKernel_t kernel) {
    (void)pthread_mutex_lock(&mutex);
    for (int i = 0; i < MAX_KERNELS; i++) {
        if (limits[i].kernel == kernel || limits[i].kernel == NULL) {
            limits[i].kernel = kernel;
            return &limits[i];
        }
    }
    give_up("more than %d kernels ask for extra shared memory", MAX_KERNELS);
}

static const char *name_of(cudaKernel_t kernel) {
    const char *name = NULL;
    return DRIVER(cuKernelGetName)(&name, kernel) == CUDA_SUCCESS ? name : "a kernel";
}

static cudaError_t check_shared_memory(const char *call, cudaKernel_t kernel, size_t bytes) {
    if (bytes <= DEFAULT_SHARED_LIMIT) {
        return cudaSuccess;
    }
    const int allowed = lock_limits(kernel)->bytes[current_device()];
    (void)pthread_mutex_unlock(&mutex);
    if (bytes > (size_t)allowed) {
        return violation(call, "%zu bytes of shared memory were not allowed on device %d for %s",
                         bytes, current_device(), name_of(kernel));
    }
    return cudaSuccess;
}

/* The first pointer to device memory in an argument, or NULL. Later ones in a struct are passed
 * over, since unused array slots may hold anything. So is a word whose lower half is small: that is
 * an int followed by stale padding. */
static const void *first_pointer(const char *argument, size_t bytes) {
    for (size_t at = 0; at + sizeof(void *) <= bytes; at += sizeof(void *)) {
        const void *word;
        memcpy((void *)&word, argument + at, sizeof word);
        const bool padded = bytes > sizeof word && (uint32_t)(uintptr_t)word < (1U << 21);
        object found;
        if (!padded && find_memory((uintptr_t)word, &found) && found.kind == VGPU_MEMORY) {
            return word;
        }
    }
    return NULL;
}

static cudaError_t check_arguments(const char *call, cudaKernel_t kernel, void **arguments) {
    size_t offset = 0;
    size_t bytes = 0;
    for (size_t i = 0; DRIVER(cuKernelGetParamInfo)(kernel, i, &offset, &bytes) == CUDA_SUCCESS;
         i++) {
        const void *pointer = first_pointer(arguments[i], bytes);
        if (pointer != NULL) {
            char role[256];
            (void)snprintf(role, sizeof role, "argument %zu of %.200s", i, name_of(kernel));
            TRY(require_reachable(call, role, pointer, current_device()));
        }
    }
    return cudaSuccess;
}

static cudaError_t check_launch(const char *call, cudaKernel_t kernel, void **arguments,
                                size_t shared_bytes, cudaStream_t stream) {
    TRY(require_stream(call, stream, current_device()));
    TRY(check_shared_memory(call, kernel, shared_bytes));
    TRY(check_arguments(call, kernel, arguments));
    const bool fails = fault_strikes(VGPU_FAIL_LAUNCH, current_device());
    return fails ? fail_with(cudaErrorLaunchFailure) : cudaSuccess;
}

EXPORT cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func,
                                       void **args) {
    cudaKernel_t kernel;
    TRY(REAL(cudaGetKernel)(&kernel, func));
    TRY(check_launch(__func__, kernel, args, config->dynamicSmemBytes, config->stream));
    return REAL(cudaLaunchKernelExC)(config, func, args);
}

EXPORT cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                                    size_t sharedMem, cudaStream_t stream) {
    const cudaLaunchConfig_t config = {gridDim, blockDim, sharedMem, stream, NULL, 0};
    return cudaLaunchKernelExC(&config, func, args);
}

/* What nvcc makes of <<<>>>. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 blocks, dim3 threads,
                                      void **arguments, size_t shared_bytes, cudaStream_t stream);

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 blocks, dim3 threads, void **arguments,
                               size_t shared_bytes, cudaStream_t stream) {
    TRY(check_launch("<<<>>>", kernel, arguments, shared_bytes, stream));
    return REAL(__cudaLaunchKernel)(kernel, blocks, threads, arguments, shared_bytes, stream);
}
/* NOLINTEND(bugprone-reserved-identifier) */

EXPORT cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    const int device = enter_context();
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) {
        return REAL(cudaFuncSetAttribute)(func, attr, value);
    }
    cudaKernel_t kernel;
    TRY(REAL(cudaGetKernel)(&kernel, func));
    shared_limits *entry = lock_limits(kernel);
    /* The real limit only rises, so that one device's choice cannot undo another's. */
    const int highest = value > entry->real_bytes ? value : entry->real_bytes;
    const cudaError_t error = REAL(cudaFuncSetAttribute)(func, attr, highest);
    if (error == cudaSuccess) {
        entry->real_bytes = highest;
        entry->bytes[device] = value;
    }
    (void)pthread_mutex_unlock(&mutex);
    return error;
}

EXPORT cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    (void)enter_context();
    return REAL(cudaFuncGetAttributes)(attr, func);
}

EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *numBlocks, const void *func, int blockSize, size_t dynamicSMemSize, unsigned int flags) {
    (void)enter_context();
    return REAL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(numBlocks, func, blockSize,
                                                                        dynamicSMemSize, flags);
}
