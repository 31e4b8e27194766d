/* A bf16 convolution of at most four channels, such as a network's first layer, on tensor cores. */
#ifndef DP_KERNELS_CUDA_STEM_H
#define DP_KERNELS_CUDA_STEM_H

#include "runtime/backend/kernels/conv2d.h"

DP_BEGIN_DECLARATIONS

bool dp_stem_accepts(const dp_queue *queue, const dp_conv2d_shape *shape);
size_t dp_stem_saved_bytes(const dp_conv2d_shape *shape);
size_t dp_stem_scratch(const dp_queue *queue, const dp_conv2d_shape *shape);
int64_t dp_stem_parts(const dp_queue *queue, const dp_conv2d_shape *shape);

/* This applies the bias and the ReLU too. */
dp_status dp_stem_forward(const dp_queue *queue, const dp_conv2d_args *args);
dp_status dp_stem_weight_gradient(const dp_queue *queue, const dp_conv2d_args *args);

DP_END_DECLARATIONS

#endif
