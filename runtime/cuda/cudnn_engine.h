/* Choosing one of cuDNN's engines for a convolution. */
#ifndef DP_CUDA_CUDNN_ENGINE_H
#define DP_CUDA_CUDNN_ENGINE_H

#include "runtime/cuda/cudnn_graph.h"

/* Call dp_cudnn_release_plan also after a failure. */
dp_status dp_cudnn_make_plan(cudnnHandle_t handle, const dp_cudnn_problem *problem,
                             dp_cudnn_plan *plan);

#endif
