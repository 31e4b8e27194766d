/* Any convolution, as matrix products. */
#ifndef DP_KERNELS_CPU_STRIPS_H
#define DP_KERNELS_CPU_STRIPS_H

#include "runtime/backend/kernels/conv2d.h"

size_t dp_cpu_strips_scratch(const dp_conv2d_args *args);
void dp_cpu_strips_forward(const dp_queue *queue, const dp_conv2d_args *args);
void dp_cpu_strips_backward(const dp_queue *queue, const dp_conv2d_args *args);

#endif
