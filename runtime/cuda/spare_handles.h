/* Destroying a handle of cuBLASLt or cuDNN synchronises its whole GPU, which spoils any capture
 * that the host program has under way. So handles are kept for the next replica on that GPU
 * instead. */
#ifndef DP_CUDA_SPARE_HANDLES_H
#define DP_CUDA_SPARE_HANDLES_H

#include <stdbool.h>

typedef enum dp_handle_kind { DP_HANDLE_BLAS, DP_HANDLE_CUDNN } dp_handle_kind;

/* Both are for the GPU that this thread is bound to. The first gives NULL if there is none, and the
 * second false if there is no room. */
void *dp_take_spare_handle(dp_handle_kind kind);
bool dp_keep_spare_handle(dp_handle_kind kind, void *handle);

#endif
