#include "runtime/backend/kernels/loss.h"

#include "kernels/cpu/loops.h"

static void score_row(const dp_cross_entropy_args *args, int64_t row, int64_t label) {
    int64_t first = row * (args->classes + args->padding);
    int64_t end = first + args->classes;
    float largest = -INFINITY;
    for (int64_t i = first; i < end; i++) {
        float logit = dp_load(args->logits, args->type, i);
        largest = logit > largest ? logit : largest;
    }
    double sum = 0;
    for (int64_t i = first; i < end; i++) {
        sum += expf(dp_load(args->logits, args->type, i) - largest);
    }
    float weight = args->class_weights != NULL ? args->class_weights[label] : 1;
    float margin = largest - dp_load(args->logits, args->type, first + label);
    args->losses[row] = weight * ((float)log(sum) + margin);
    args->weights[row] = weight;
    for (int64_t i = first; args->gradient != NULL && i < end; i++) {
        float probability = expf(dp_load(args->logits, args->type, i) - largest) / (float)sum;
        dp_store(args->gradient, args->type, i,
                 weight * (probability - (float)(i == first + label)));
    }
}

static void cross_entropy_rows(const void *context, int64_t begin, int64_t end) {
    const dp_cross_entropy_args *args = context;
    int64_t stride = args->classes + args->padding;
    size_t size = dp_dtype_size(args->type);
    for (int64_t row = begin; row < end; row++) {
        int64_t scored = dp_label_counts(args, args->labels[row]) ? args->classes : 0;
        args->losses[row] = 0;
        args->weights[row] = 0;
        if (scored > 0) {
            score_row(args, row, args->labels[row]);
        }
        if (args->gradient != NULL && scored < stride) {
            memset((char *)args->gradient + (size_t)(row * stride + scored) * size, 0,
                   (size_t)(stride - scored) * size);
        }
    }
}

dp_status dp_cpu_cross_entropy(const dp_queue *queue, const dp_cross_entropy_args *args) {
    /* An exponential costs about as much as sixteen plain elements. */
    dp_share_loop(queue, args->rows, dp_row_grain(16 * args->classes), cross_entropy_rows, args);
    return DP_OK;
}

static void sum_loss_runs(const void *context, int64_t begin, int64_t end) {
    const dp_sum_losses_args *args = context;
    for (int64_t run = begin; run < end; run++) {
        int64_t last = dp_first_loss(args, run + 1) - 1;
        for (int set = 0; set < 2; set++) {
            double sum = 0;
            for (int64_t i = dp_first_loss(args, run); i <= last; i++) {
                sum += args->terms[set][i];
            }
            args->sums[set][run] = (float)sum;
        }
    }
}

dp_status dp_cpu_sum_losses(const dp_queue *queue, const dp_sum_losses_args *args) {
    dp_share_loop(queue, args->rows * args->parts, dp_row_grain(args->columns / args->parts),
                  sum_loss_runs, args);
    return DP_OK;
}

static void pointwise_range(const void *context, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) {
        dp_pointwise_loss_at(context, i);
    }
}

dp_status dp_cpu_pointwise_loss(const dp_queue *queue, const dp_pointwise_loss_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN, pointwise_range, args);
    return DP_OK;
}
