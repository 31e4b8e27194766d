/* Holding up a stream until the host lets it go on. */
#include "tests/virtual_gpus/library/internal.h"

#include <cuda.h>
#include <pthread.h>
#include <string.h>

/* Pinned, so that a stream can wait for a count to rise. */
static atomic_uint (*releases)[VGPU_MAX_DEVICES];

static void allocate_releases(void) {
    void *memory = NULL;
    const size_t bytes = STALL_KINDS * sizeof *releases;
    if (REAL(cudaHostAlloc)(&memory, bytes, cudaHostAllocMapped) != cudaSuccess) {
        give_up("cannot allocate pinned memory");
    }
    releases = memset(memory, 0, bytes);
}

atomic_uint *release_count(stall_kind kind, int device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, allocate_releases);
    return &releases[kind][device];
}

void stall_until(cudaStream_t stream, const atomic_uint *count, unsigned value) {
    if (DRIVER(cuStreamWaitValue32)(stream, (CUdeviceptr)(uintptr_t)count, value,
                                    CU_STREAM_WAIT_VALUE_GEQ) != CUDA_SUCCESS) {
        give_up("cannot stall a stream");
    }
}
