/* Whether each row's label has the first of its largest logits. */
#ifndef DP_BACKEND_KERNELS_ACCURACY_H
#define DP_BACKEND_KERNELS_ACCURACY_H

#include "runtime/backend/queue.h"

typedef struct dp_accuracy_args {
    dp_dtype type;
    int64_t rows;
    int64_t classes;
    int64_t padding; /* more columns, which are no classes */
    const void *logits;
    const int64_t *labels;
    int64_t ignored_label;
    float *hits;    /* 1 or 0 for each row */
    float *counted; /* likewise: whether its label is a class, and is not ignored */
} dp_accuracy_args;

DP_DECLARE_KERNEL(dp_status, accuracy, dp_accuracy_args)

DP_SHARED_MATH bool dp_is_counted(const dp_accuracy_args *args, int64_t label) {
    return label != args->ignored_label && label >= 0 && label < args->classes;
}

/* Whether the label's logit holds its place against that of class i. Beside a NaN it does not. */
DP_SHARED_MATH bool dp_holds_against(float own, int64_t label, float other, int64_t i) {
    return i < label ? own > other : own >= other;
}

#endif
