/* Where a kernel runs, and how the runtime calls one on either back end. */
#ifndef DP_BACKEND_QUEUE_H
#define DP_BACKEND_QUEUE_H

#include "runtime/base/error.h"

#include <dpar/tensor.h>

/* Marks maths that CPU and CUDA kernels share. */
#ifdef __CUDACC__
#define DP_SHARED_MATH static __host__ __device__ __forceinline__
#else
#define DP_SHARED_MATH static inline __attribute__((always_inline))
#endif

/* The device libraries' handles and caches, which a back end defines for itself. */
typedef struct dp_libraries dp_libraries;

/* An ordered stream of work on one device. On the CPU, work runs at once on the calling thread. */
typedef struct dp_queue {
    dp_device device;
    void *stream;
    dp_libraries *libraries;
    int32_t processors;  /* threads, or multiprocessors */
    int32_t capability;  /* the GPU's: 90 for 9.0 */
    int32_t code_level;  /* the capability that the loaded kernels were compiled for */
    int32_t most_shared; /* bytes of shared memory that a block may ask for */
    bool hopper_code;    /* they are sm_90a machine code, which has warpgroup products */
    bool tf32;           /* fp32 products may round their operands */
    bool no_early_start; /* a kernel may not start while the one before it ends */
    /* A zero in device memory, if collectives may hold some of the multiprocessors; else NULL. */
    uint32_t *tile_counter;
} dp_queue;

/* Declares dp_cpu_NAME and dp_cuda_NAME. A kernel never allocates or waits, so it can be captured.
 */
#define DP_DECLARE_KERNEL(result, name, arguments)                                                 \
    DP_BEGIN_DECLARATIONS                                                                          \
    result dp_cpu_##name(const dp_queue *queue, const arguments *args);                            \
    result dp_cuda_##name(const dp_queue *queue, const arguments *args);                           \
    DP_END_DECLARATIONS

#if DP_WITH_CUDA
#define DP_KERNEL(name, queue, args)                                                               \
    ((queue)->device.kind == DP_DEVICE_CUDA ? dp_cuda_##name : dp_cpu_##name)((queue), (args))
#else
#define DP_KERNEL(name, queue, args) dp_cpu_##name((queue), (args))
#endif

#endif
