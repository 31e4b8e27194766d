/* A small fp32 convolution's forward by a kernel of our own, and its gradients through cuDNN. */
#include "kernels/cuda/small/sliced.h"
#include "runtime/cuda/conv2d_route.h"

const dp_conv2d_route dp_sliced_route = {dp_sliced_conv2d_accepts, dp_prepare_cudnn_gradients,
                                         dp_sliced_conv2d_forward, dp_cudnn_input_gradient,
                                         dp_cudnn_weight_gradient, .finishes = true};
