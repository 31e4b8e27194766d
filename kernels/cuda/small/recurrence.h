/* A recurrent layer whose steps are so small that latency is all that counts: one kernel a step. */
#ifndef DP_KERNELS_CUDA_SMALL_RECURRENCE_H
#define DP_KERNELS_CUDA_SMALL_RECURRENCE_H

#include "runtime/backend/kernels/recurrence.h"

DP_BEGIN_DECLARATIONS

/* NULL unless the tensor cores may be used, and are expected to be faster this way. */
const dp_recurrence_route *dp_small_recurrence_route(const dp_queue *queue,
                                                     const dp_recurrence_args *args);

DP_END_DECLARATIONS

#endif
