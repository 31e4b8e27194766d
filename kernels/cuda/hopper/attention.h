/* Attention in bf16 on sm_90a's tensor cores, for heads of up to 128 in multiples of 8. */
#ifndef DP_KERNELS_CUDA_HOPPER_ATTENTION_H
#define DP_KERNELS_CUDA_HOPPER_ATTENTION_H

#include "runtime/backend/kernels/attention.h"

DP_BEGIN_DECLARATIONS

bool dp_hopper_attention_accepts(const dp_queue *queue, const dp_attention_args *args);

/* Of backward. */
size_t dp_hopper_attention_scratch(const dp_attention_args *args);

dp_status dp_hopper_attention_forward(const dp_queue *queue, const dp_attention_args *args);
dp_status dp_hopper_attention_backward(const dp_queue *queue, const dp_attention_args *args);

DP_END_DECLARATIONS

#endif
