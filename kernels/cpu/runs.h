/* Short runs of neighbouring elements, widened to fp32 so that the loops over them vectorise. */
#ifndef DP_KERNELS_CPU_RUNS_H
#define DP_KERNELS_CPU_RUNS_H

#include "kernels/cpu/loops.h"

enum { DP_RUN = 64 };

DP_SHARED_MATH void dp_load_run(const void *array, dp_dtype type, int64_t first, int64_t count,
                                float *values) {
    for (int64_t i = 0; type == DP_F32 && i < count; i++) {
        values[i] = dp_load(array, DP_F32, first + i);
    }
    for (int64_t i = 0; type != DP_F32 && i < count; i++) {
        values[i] = dp_load(array, DP_BF16, first + i);
    }
}

DP_SHARED_MATH void dp_store_run(void *array, dp_dtype type, int64_t first, int64_t count,
                                 const float *values) {
    for (int64_t i = 0; type == DP_F32 && i < count; i++) {
        dp_store(array, DP_F32, first + i, values[i]);
    }
    for (int64_t i = 0; type != DP_F32 && i < count; i++) {
        dp_store(array, DP_BF16, first + i, values[i]);
    }
}

#endif
