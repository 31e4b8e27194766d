/* Depthwise convolution, whose products are too small to be worth packing. */
#ifndef DP_KERNELS_CPU_DEPTHWISE_H
#define DP_KERNELS_CPU_DEPTHWISE_H

#include "runtime/backend/kernels/conv2d.h"

size_t dp_cpu_depthwise_scratch(const dp_conv2d_shape *shape);
void dp_cpu_depthwise_forward(const dp_queue *queue, const dp_conv2d_args *args);
void dp_cpu_depthwise_backward(const dp_queue *queue, const dp_conv2d_args *args);

#endif
