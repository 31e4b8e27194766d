/* Allocations, copies and fills. */
#include "tests/virtual_gpus/library/internal.h"

#define ON_HOST (-1)

cudaError_t require_reachable(const char *call, const char *role, const void *pointer, int device) {
    object found;
    if (find_memory((uintptr_t)pointer, &found) && found.kind == VGPU_MEMORY &&
        !can_reach(device, found.device)) {
        return violation(call, "%s is in device %d's memory, to which device %d has no access",
                         role, found.device, device);
    }
    return cudaSuccess;
}

/* Finds the device that holds a range, which must not leave its allocation. */
static cudaError_t locate(const char *call, const void *pointer, size_t bytes, int *device) {
    *device = ON_HOST;
    object found;
    if (!find_memory((uintptr_t)pointer, &found)) {
        return cudaSuccess;
    }
    if (bytes > found.bytes - ((uintptr_t)pointer - found.address)) {
        return violation(call, "%zu bytes at %p run past the end of an allocation of %zu", bytes,
                         pointer, found.bytes);
    }
    *device = found.kind == VGPU_MEMORY ? found.device : ON_HOST;
    return cudaSuccess;
}

/* Allocations get a spare byte, so that the end of one is never the start of another device's. */
EXPORT cudaError_t cudaMalloc(void **devPtr, size_t size) {
    TRY(begin_allocation());
    const size_t capacity = (size_t)settings_of(current_device())->memory_bytes;
    const size_t used = (size_t)read_usage(current_device()).memory_bytes;
    if (size == SIZE_MAX || (capacity != 0 && (size > capacity || used + size > capacity))) {
        return fail_with(cudaErrorMemoryAllocation);
    }
    TRY(REAL(cudaMalloc)(devPtr, size == 0 ? 0 : size + 1));
    if (size != 0) {
        add_here(VGPU_MEMORY, *devPtr, size);
    }
    return cudaSuccess;
}

EXPORT cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags) {
    TRY(begin_allocation());
    TRY(REAL(cudaHostAlloc)(pHost, size == 0 || size == SIZE_MAX ? size : size + 1, flags));
    if (size != 0) {
        add_here(VGPU_PINNED_MEMORY, *pHost, size);
    }
    return cudaSuccess;
}

EXPORT cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned int flags) {
    TRY(begin_allocation());
    TRY(REAL(cudaMallocManaged)(devPtr, size + 1, flags));
    add_here(VGPU_MANAGED_MEMORY, *devPtr, size);
    return cudaSuccess;
}

EXPORT cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return cudaHostAlloc(ptr, size, cudaHostAllocDefault);
}

static bool is_managed(const void *pointer) {
    object found;
    return find_memory((uintptr_t)pointer, &found) && found.kind == VGPU_MANAGED_MEMORY;
}

static cudaError_t forget_memory(const char *call, vgpu_kind kind, const void *pointer) {
    (void)enter_context();
    return pointer == NULL ? cudaSuccess : remove_object(call, kind, pointer);
}

EXPORT cudaError_t cudaFree(void *devPtr) {
    TRY(forget_memory(__func__, is_managed(devPtr) ? VGPU_MANAGED_MEMORY : VGPU_MEMORY, devPtr));
    return REAL(cudaFree)(devPtr);
}

EXPORT cudaError_t cudaFreeHost(void *ptr) {
    TRY(forget_memory(__func__, VGPU_PINNED_MEMORY, ptr));
    return REAL(cudaFreeHost)(ptr);
}

EXPORT cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    const int device = enter_context();
    TRY(REAL(cudaMemGetInfo)(free, total));
    if (settings_of(device)->memory_bytes != 0) {
        *total = (size_t)settings_of(device)->memory_bytes;
        *free = *total - (size_t)read_usage(device).memory_bytes;
    }
    return cudaSuccess;
}

EXPORT cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes,
                                            const void *ptr) {
    (void)enter_context();
    TRY(REAL(cudaPointerGetAttributes)(attributes, ptr));
    object found;
    if (find_memory((uintptr_t)ptr, &found)) {
        attributes->device = found.device;
    }
    return cudaSuccess;
}

/* CUDA lets any stream carry a copy between any two devices. */
static cudaError_t copy(const char *call, void *destination, const void *source, size_t bytes,
                        enum cudaMemcpyKind kind, cudaStream_t stream) {
    int carrier;
    int to;
    int from;
    TRY(stream_device(call, stream, &carrier));
    TRY(locate(call, destination, bytes, &to));
    TRY(locate(call, source, bytes, &from));
    if (to != from && to != ON_HOST && from != ON_HOST) {
        lock_usage(to)->peer_copies++;
        unlock_usage();
        if (peer_mode() == VGPU_PEERS_CORRUPT) {
            return REAL(cudaMemsetAsync)(destination, 0, bytes, stream);
        }
        if (peer_mode() == VGPU_PEERS_HANG) {
            const atomic_uint *releases = release_count(STALL_OF_COPY, 0);
            stall_until(stream, releases, *releases + 1);
        }
    }
    return REAL(cudaMemcpyAsync)(destination, source, bytes, kind, stream);
}

EXPORT cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count,
                                   enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy(__func__, dst, src, count, kind, stream);
}

EXPORT cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    TRY(copy(__func__, dst, src, count, kind, NULL));
    return REAL(cudaStreamSynchronize)(NULL);
}

static cudaError_t require_on(const char *call, const void *pointer, size_t bytes, int device) {
    int owner;
    TRY(make_context(device));
    TRY(locate(call, pointer, bytes, &owner));
    if (owner != device && bytes != 0 && !is_managed(pointer)) {
        return violation(call, "%p is not in device %d's memory", pointer, device);
    }
    return cudaSuccess;
}

EXPORT cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                       size_t count, cudaStream_t stream) {
    TRY(require_on(__func__, dst, count, dstDevice));
    TRY(require_on(__func__, src, count, srcDevice));
    return copy(__func__, dst, src, count, cudaMemcpyDeviceToDevice, stream);
}

EXPORT cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    int device;
    int owner;
    TRY(stream_device(__func__, stream, &device));
    TRY(locate(__func__, devPtr, count, &owner));
    TRY(require_reachable(__func__, "the destination", devPtr, device));
    return REAL(cudaMemsetAsync)(devPtr, value, count, stream);
}

EXPORT cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    return cudaMemsetAsync(devPtr, value, count, NULL);
}
