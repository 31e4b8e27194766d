// Attention's forward for so few scores that latency is all that counts, on any GPU.
#ifndef DP_KERNELS_CUDA_SMALL_ATTENTION_H
#define DP_KERNELS_CUDA_SMALL_ATTENTION_H

#include "runtime/backend/kernels/attention.h"

bool dp_small_attention_accepts(const dp_queue *queue, const dp_attention_args *args);
dp_status dp_small_attention_forward(const dp_queue *queue, const dp_attention_args *args);

#endif
