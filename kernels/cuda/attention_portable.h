/* Attention in fp32 arithmetic, for any GPU, type, head size and option. */
#ifndef DP_KERNELS_CUDA_ATTENTION_PORTABLE_H
#define DP_KERNELS_CUDA_ATTENTION_PORTABLE_H

#include "runtime/backend/kernels/attention.h"

DP_BEGIN_DECLARATIONS

dp_status dp_portable_attention_forward(const dp_queue *queue, const dp_attention_args *args);
dp_status dp_portable_attention_backward(const dp_queue *queue, const dp_attention_args *args);

DP_END_DECLARATIONS

#endif
