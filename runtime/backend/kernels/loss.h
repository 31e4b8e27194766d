/* Losses. Each kernel writes the losses and, if the pointer is set, the gradient of their sum. */
#ifndef DP_BACKEND_KERNELS_LOSS_H
#define DP_BACKEND_KERNELS_LOSS_H

#include "runtime/backend/kernels/activation.h"
#include "runtime/backend/kernels/progress.h"

typedef struct dp_cross_entropy_args {
    dp_dtype type; /* of the logits and their gradient */
    int64_t rows;
    int64_t classes;
    const void *logits;
    const int64_t *labels;
    const float *class_weights; /* may be NULL */
    int64_t ignored_label;
    float *losses;
    float *weights;
    void *gradient; /* may be the logits */
    dp_progress *progress;
    int32_t node;
    int64_t padding; /* after each row, if there are over 32 classes; its gradient is 0 */
} dp_cross_entropy_args;

DP_DECLARE_KERNEL(dp_status, cross_entropy, dp_cross_entropy_args)

/* Whether a row with this label counts. A label out of range is reported, and does not. */
DP_SHARED_MATH bool dp_label_counts(const dp_cross_entropy_args *args, int64_t label) {
    if (label == args->ignored_label) {
        return false;
    }
    if (label < 0 || label >= args->classes) {
        dp_report_fault(args->progress, DP_FAULT_INDEX, args->node, label, args->classes);
        return false;
    }
    return true;
}

/* Sums each row of losses and of their weights in `parts` runs, in double precision. The last run
 * takes the remainder. */
typedef struct dp_sum_losses_args {
    int64_t rows;
    int64_t columns;
    int64_t parts;
    const float *terms[2]; /* [rows, columns] */
    float *sums[2];        /* [rows, parts] */
} dp_sum_losses_args;

DP_DECLARE_KERNEL(dp_status, sum_losses, dp_sum_losses_args)

/* The first term of a sum, and so the end of the one before. */
DP_SHARED_MATH int64_t dp_first_loss(const dp_sum_losses_args *args, int64_t sum) {
    return sum / args->parts * args->columns + sum % args->parts * (args->columns / args->parts);
}

typedef enum dp_pointwise_loss { DP_SQUARED_ERROR, DP_BINARY_CROSS_ENTROPY } dp_pointwise_loss;

typedef struct dp_pointwise_loss_args {
    dp_pointwise_loss function;
    int64_t count;
    const float *predictions;
    const float *targets;
    float *losses;
    float *gradient;
} dp_pointwise_loss_args;

DP_DECLARE_KERNEL(dp_status, pointwise_loss, dp_pointwise_loss_args)

DP_SHARED_MATH void dp_pointwise_loss_at(const dp_pointwise_loss_args *args, int64_t i) {
    float x = args->predictions[i];
    float target = args->targets[i];
    float gradient = 0;
    if (args->function == DP_SQUARED_ERROR) {
        args->losses[i] = (x - target) * (x - target);
        gradient = 2 * (x - target);
    } else {
        /* An infinite logit on the target's side costs nothing, where a product would be NaN. */
        float miss = x < 0 ? target : 1 - target;
        args->losses[i] = (miss != 0 ? miss * fabsf(x) : 0) + log1pf(expf(-fabsf(x)));
        gradient = dp_sigmoid_of(x) - target;
    }
    if (args->gradient != NULL) {
        args->gradient[i] = gradient;
    }
}

#endif
