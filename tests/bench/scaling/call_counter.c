/* A preloaded library that counts the calls into CUDA's runtime that queue work. Polls are left
 * out, since they fill whatever time there is. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

static _Atomic uint64_t calls;

uint64_t counted_cuda_calls(void);
uint64_t counted_cuda_calls(void) {
    return calls;
}

#define COUNT(name, parameters, arguments)                                                         \
    cudaError_t name parameters {                                                                  \
        static void *_Atomic next;                                                                 \
        void *symbol = next;                                                                       \
        if (symbol == NULL) {                                                                      \
            next = symbol = dlsym(RTLD_NEXT, #name);                                               \
        }                                                                                          \
        __typeof__(&(name)) real = NULL;                                                           \
        memcpy((void *)&real, (const void *)&symbol, sizeof real);                                 \
        calls++;                                                                                   \
        return real arguments; /* NOLINT(bugprone-macro-parentheses) */                            \
    }

COUNT(cudaGraphLaunch, (cudaGraphExec_t graphExec, cudaStream_t stream), (graphExec, stream))
COUNT(cudaLaunchKernelExC, (const cudaLaunchConfig_t *config, const void *func, void **args),
      (config, func, args))
COUNT(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), (event, stream))
COUNT(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned int flags),
      (stream, event, flags))
COUNT(cudaMemsetAsync, (void *devPtr, int value, size_t count, cudaStream_t stream),
      (devPtr, value, count, stream))
COUNT(cudaMemcpyAsync,
      (void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream),
      (dst, src, count, kind, stream))
COUNT(cudaMemcpyPeerAsync,
      (void *dst, int dstDevice, const void *src, int srcDevice, size_t count, cudaStream_t stream),
      (dst, dstDevice, src, srcDevice, count, stream))
