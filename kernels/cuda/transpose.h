/* Moving images between channels first and channels last. */
#ifndef DP_KERNELS_CUDA_TRANSPOSE_H
#define DP_KERNELS_CUDA_TRANSPOSE_H

#include "runtime/backend/queue.h"

DP_BEGIN_DECLARATIONS

/* to [count, columns, rows] = from [count, rows, columns], finished in the order of the fields. */
typedef struct dp_transposition {
    const void *from;
    void *to; /* NULL for no work */
    int64_t count;
    int32_t rows;
    int32_t columns;
    const float *bias; /* [columns], or NULL */
    bool relu;
    const void *mask; /* shaped like `to`: zero where it is not positive; or NULL */
    bool to_fp32;
    bool add; /* to what is there; only with to_fp32 */
} dp_transposition;

/* Two at once, which saves a launch. */
dp_status dp_cuda_transpose(const dp_queue *queue, dp_dtype type, const dp_transposition *first,
                            const dp_transposition *second);

DP_END_DECLARATIONS

#endif
