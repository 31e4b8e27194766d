/* Picking elements along one dimension: y[o, j, i] = x[o, indices[o, j, i], i]. */
#ifndef DP_BACKEND_KERNELS_TAKE_ALONG_H
#define DP_BACKEND_KERNELS_TAKE_ALONG_H

#include "runtime/backend/kernels/progress.h"

typedef struct dp_take_along_args {
    int64_t outer;
    int64_t size;  /* of x along the dimension */
    int64_t taken; /* and of the indices and y */
    int64_t inner;
    const int64_t *indices;
    const float *x;
    float *y;
    const float *dy;
    float *dx;
    dp_progress *progress;
    int32_t node;
} dp_take_along_args;

DP_DECLARE_KERNEL(dp_status, take_along_forward, dp_take_along_args)
DP_DECLARE_KERNEL(dp_status, take_along_backward, dp_take_along_args)

/* An index out of range is reported, and gives 0. */
DP_SHARED_MATH void dp_take_element(const dp_take_along_args *args, int64_t element) {
    int64_t index = args->indices[element];
    if (index < 0 || index >= args->size) {
        dp_report_fault(args->progress, DP_FAULT_INDEX, args->node, index, args->size);
        args->y[element] = 0;
        return;
    }
    int64_t outer = element / (args->taken * args->inner);
    args->y[element] = args->x[(outer * args->size + index) * args->inner + element % args->inner];
}

/* Adds to dx along one of its outer * inner lines. Indices may repeat, so one thread takes the
 * whole line, in order. */
DP_SHARED_MATH void dp_return_line(const dp_take_along_args *args, int64_t line) {
    int64_t outer = line / args->inner;
    int64_t inner = line % args->inner;
    for (int64_t j = 0; j < args->taken; j++) {
        int64_t element = (outer * args->taken + j) * args->inner + inner;
        int64_t index = args->indices[element];
        if (index >= 0 && index < args->size) {
            args->dx[(outer * args->size + index) * args->inner + inner] += args->dy[element];
        }
    }
}

#endif
