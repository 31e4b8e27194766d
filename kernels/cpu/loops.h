/* Sharing a loop among a replica's threads, and reading floats of either type. */
#ifndef DP_KERNELS_CPU_LOOPS_H
#define DP_KERNELS_CPU_LOOPS_H

#include "runtime/backend/kernels/bf16.h"
#include "runtime/base/memory.h"

#include <string.h>

/* Compiles a function for several vector widths; the loader picks one. ThreadSanitizer cannot run
 * that early, and Clang before 15 mishandles the attribute on static functions. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define DP_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define DP_VECTORISED
#endif

/* Element-wise work below this many elements is not worth a second thread. */
#define DP_GRAIN 8192

/* Calls `body` on consecutive ranges that cover 0 to `count`, one for each thread that gets at
 * least `grain` items. The cuts differ from call to call, so no result may depend on them. */
typedef void (*dp_range_body)(const void *args, int64_t begin, int64_t end);
void dp_share_loop(const dp_queue *queue, int64_t count, int64_t grain, dp_range_body body,
                   const void *args);

/* The grain for a loop over rows. */
static inline int64_t dp_row_grain(int64_t columns) {
    return dp_divide_up(DP_GRAIN, columns);
}

/* The compiler moves the test of the type out of loops. */
DP_SHARED_MATH float dp_load(const void *array, dp_dtype type, int64_t i) {
    return type == DP_F32 ? ((const float *)array)[i] : dp_widen(((const uint16_t *)array)[i]);
}

DP_SHARED_MATH void dp_store(void *array, dp_dtype type, int64_t i, float value) {
    if (type == DP_F32) {
        ((float *)array)[i] = value;
    } else {
        ((uint16_t *)array)[i] = dp_round(value);
    }
}

#endif
