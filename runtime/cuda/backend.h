/* A GPU as a device. This header needs none of CUDA's. */
#ifndef DP_CUDA_BACKEND_H
#define DP_CUDA_BACKEND_H

#include "runtime/backend/device.h"

extern const dp_backend dp_cuda_backend;

#endif
