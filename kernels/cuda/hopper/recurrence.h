/* A recurrent layer in bf16 for sm_90a: one kernel a step, whose clusters share the long sums. */
#ifndef DP_KERNELS_CUDA_HOPPER_RECURRENCE_H
#define DP_KERNELS_CUDA_HOPPER_RECURRENCE_H

#include "runtime/backend/kernels/recurrence.h"

DP_BEGIN_DECLARATIONS

/* NULL unless the GPU and the type allow it, and it is expected to be the fastest. */
const dp_recurrence_route *dp_hopper_recurrence_route(const dp_queue *queue,
                                                      const dp_recurrence_args *args);

DP_END_DECLARATIONS

#endif
