// Blocks sum a convolution's parameter gradients over shares of the batch, into the scratch: first
// [shares, weights], then [shares, out]. The shares are then added in order.
#ifndef DP_KERNELS_CUDA_CONV2D_SHARES_CUH
#define DP_KERNELS_CUDA_CONV2D_SHARES_CUH

#include "runtime/backend/kernels/conv2d.h"
#include "runtime/backend/kernels/sum.h"

// So many rows are one band, which is summed with no scratch.
#define DP_CONV2D_MOST_SHARES 256

inline size_t dp_conv2d_shares_bytes(const dp_conv2d_shape &shape, int64_t shares) {
    return shares * (dp_conv2d_weights(&shape) + shape.out) * sizeof(float);
}

inline float *dp_conv2d_bias_shares(const dp_conv2d_args &args, int64_t shares) {
    return static_cast<float *>(args.scratch) + shares * dp_conv2d_weights(&args.shape);
}

inline dp_status dp_add_conv2d_shares(const dp_queue *queue, const dp_conv2d_args &args,
                                      int64_t shares) {
    const dp_sum_rows_args jobs[] = {{DP_F32, args.scratch, shares, dp_conv2d_weights(&args.shape),
                                      args.dweight, args.accumulate_dweight, nullptr},
                                     {DP_F32, dp_conv2d_bias_shares(args, shares), shares,
                                      args.shape.out, args.dbias, args.accumulate_dbias, nullptr}};
    for (const dp_sum_rows_args &job : jobs) {
        if (job.sums != nullptr) {
            DP_TRY(dp_cuda_sum_rows(queue, &job));
        }
    }
    return DP_OK;
}

#endif
