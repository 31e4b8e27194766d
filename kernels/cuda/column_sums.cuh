// The second half of summing columns: a kernel has left several rows of partial sums.
#ifndef DP_KERNELS_CUDA_COLUMN_SUMS_CUH
#define DP_KERNELS_CUDA_COLUMN_SUMS_CUH

#include "kernels/cuda/launch.cuh"
#include "runtime/backend/kernels/sum.h"

constexpr int dp_most_sum_sets = 3;

struct dp_partial_sums {
    const float *parts; // [sets, rows, columns]
    int64_t rows;
    int64_t columns;
    int sets;
    dp_column_sums results[dp_most_sum_sets];
};

dp_status dp_finish_sums(const dp_queue *queue, const dp_partial_sums &sums);

#endif
