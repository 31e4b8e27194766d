/* Looking rows up in a table, and summing their gradients in an order that never varies. */
#ifndef DP_BACKEND_KERNELS_EMBEDDING_H
#define DP_BACKEND_KERNELS_EMBEDDING_H

#include "runtime/backend/kernels/progress.h"

typedef struct dp_embedding_args {
    dp_dtype type;
    int64_t count; /* of indices; it and `entries` fit in 31 bits */
    int64_t entries;
    int64_t features;
    int64_t padding; /* the entry that gets no gradient, or -1 */
    const int64_t *indices;
    const void *table; /* [entries, features] */
    void *y;           /* [count, features]; zeros for an index out of range, which is reported */
    const void *dy;
    float *dtable; /* backward adds to it */
    void *scratch;
    dp_progress *progress;
    int32_t node;
} dp_embedding_args;

DP_DECLARE_KERNEL(dp_status, embedding_forward, dp_embedding_args)
DP_DECLARE_KERNEL(size_t, embedding_scratch, dp_embedding_args)
DP_DECLARE_KERNEL(dp_status, embedding_backward, dp_embedding_args)

DP_SHARED_MATH bool dp_entry_exists(const dp_embedding_args *args, int64_t index) {
    return index >= 0 && index < args->entries;
}

DP_SHARED_MATH void dp_report_index(const dp_embedding_args *args, int64_t index) {
    dp_report_fault(args->progress, DP_FAULT_INDEX, args->node, index, args->entries);
}

#endif
