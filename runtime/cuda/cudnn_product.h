/* What cuDNN can be asked to compute of a convolution. */
#ifndef DP_CUDA_CUDNN_PRODUCT_H
#define DP_CUDA_CUDNN_PRODUCT_H

/* Named after the array that it writes. */
typedef enum dp_cudnn_product {
    DP_CUDNN_Y,
    DP_CUDNN_DX,
    DP_CUDNN_ADD_TO_DX,
    DP_CUDNN_DWEIGHT
} dp_cudnn_product;

#endif
