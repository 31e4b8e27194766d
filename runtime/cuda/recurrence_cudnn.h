/* A recurrent layer through cuDNN. */
#ifndef DP_CUDA_RECURRENCE_CUDNN_H
#define DP_CUDA_RECURRENCE_CUDNN_H

#include "runtime/backend/kernels/recurrence.h"

/* NULL if cuDNN cannot take the layer, or the build lacks it. */
const dp_recurrence_route *dp_cudnn_recurrence_route(const dp_queue *queue,
                                                     const dp_recurrence_args *args);

#endif
