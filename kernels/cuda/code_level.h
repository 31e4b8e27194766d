/* Asking the driver which of the build's kernels it loads for the current GPU. */
#ifndef DP_KERNELS_CUDA_CODE_LEVEL_H
#define DP_KERNELS_CUDA_CODE_LEVEL_H

#include "runtime/backend/queue.h"

DP_BEGIN_DECLARATIONS

/* Sets the queue's code_level and hopper_code. */
dp_status dp_cuda_find_code_level(dp_queue *queue);

DP_END_DECLARATIONS

#endif
