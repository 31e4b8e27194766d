/* Kernels that add 1 to a float, each launched in a different way. */
#ifndef DP_TESTS_VIRTUAL_GPUS_KERNELS_H
#define DP_TESTS_VIRTUAL_GPUS_KERNELS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t increment_with_chevrons(float *value, cudaStream_t stream);
cudaError_t increment_with_config(float *value, size_t shared_bytes, cudaStream_t stream);
cudaError_t allow_shared_memory(int bytes); /* for increment_with_config */

/* Passes both pointers in a struct, and uses only the first. */
cudaError_t increment_through_struct(float *value, float *unused, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
