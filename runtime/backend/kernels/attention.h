/* Attention whose scores never reach memory. Forward saves each query's log-sum-exp, from which
 * backward computes the weights again. */
#ifndef DP_BACKEND_KERNELS_ATTENTION_H
#define DP_BACKEND_KERNELS_ATTENTION_H

#include "runtime/backend/kernels/dropout.h"

/* [batch, positions, heads, head size], with strides in elements; the last is 1. The pointers need
 * be aligned only to an element. The gradient has the same strides. */
typedef struct dp_attention_operand {
    void *data;
    void *gradient;
    int64_t batch_stride;
    int64_t position_stride;
    int64_t head_stride;
} dp_attention_operand;

/* [batch, heads, queries, keys], with a stride of 0 where it is repeated. */
typedef struct dp_attention_mask {
    const void *data; /* or NULL */
    dp_dtype type;    /* DP_F32, DP_BF16 or DP_I64 */
    int64_t strides[4];
} dp_attention_mask;

/* Forward writes out.data and log_sums. Backward reads those and out.gradient, and overwrites all
 * of each of q's, k's and v's gradients that is not NULL. */
typedef struct dp_attention_args {
    dp_dtype type; /* DP_F32 or DP_BF16, of the four operands and their gradients */
    bool backward;
    bool causal; /* query i sees keys 0 to i, whatever the two lengths are */
    int64_t batch;
    int64_t queries;
    int64_t keys;
    int64_t heads;
    int64_t key_heads; /* head h uses key head h / (heads / key_heads) */
    int64_t head_size;
    float scale;
    dp_attention_operand q;
    dp_attention_operand k;
    dp_attention_operand v;
    dp_attention_operand out;
    /* [batch, heads, queries]: log(sum(exp(scale · q·k))) over the keys seen, before dropout. It is
     * +infinity for a query that sees none, so that exp(score - log_sum) is 0. */
    float *log_sums;
    /* Of attention_scratch bytes. A GPU's backward has at least the shape of log_sums. */
    float *scratch;

    const int64_t *key_lengths; /* [batch], or NULL; see dp_attention_key_count */
    dp_attention_mask mask;
    dp_dropout_mask dropout; /* none if its probability is 0; see dp_attention_dropout_words */
    dp_progress *progress;   /* for a bad length, in the name of dropout.node */
} dp_attention_args;

DP_DECLARE_KERNEL(dp_status, attention_forward, dp_attention_args)
DP_DECLARE_KERNEL(dp_status, attention_backward, dp_attention_args)
DP_DECLARE_KERNEL(size_t, attention_scratch, dp_attention_args)

DP_SHARED_MATH int64_t dp_attention_offset(const dp_attention_operand *operand, int64_t row,
                                           int64_t position, int64_t head) {
    return row * operand->batch_stride + position * operand->position_stride +
           head * operand->head_stride;
}

/* How many of a row's keys are not padding. A bad length is reported, and counts as 0. */
DP_SHARED_MATH int64_t dp_attention_key_count(const dp_attention_args *args, int64_t row) {
    int64_t count = args->key_lengths ? args->key_lengths[row] : args->keys;
    if (count < 0 || count > args->keys) {
        dp_report_fault(args->progress, DP_FAULT_INDEX, args->dropout.node, count, args->keys + 1);
        return 0;
    }
    return count;
}

/* Whether a query sees a key that is not padding. */
DP_SHARED_MATH bool dp_attention_sees(const dp_attention_args *args, int64_t row, int64_t head,
                                      int64_t query, int64_t key) {
    const dp_attention_mask *mask = &args->mask;
    if (args->causal && key > query) {
        return false;
    }
    if (!mask->data) {
        return true;
    }
    int64_t i = row * mask->strides[0] + head * mask->strides[1] + query * mask->strides[2] +
                key * mask->strides[3];
    if (mask->type == DP_BF16) {
        return (((const uint16_t *)mask->data)[i] & 0x7FFF) != 0;
    }
    return mask->type == DP_F32 ? ((const float *)mask->data)[i] != 0
                                : ((const int64_t *)mask->data)[i] != 0;
}

/* For dp_dropout_factor: the words of keys 4 * quad to 4 * quad + 3. Here the mask's first_element
 * counts the queries of all heads in the rows before the shard. */
DP_SHARED_MATH dp_random_words dp_attention_dropout_words(const dp_attention_args *args,
                                                          int64_t row, int64_t head, int64_t query,
                                                          int64_t quad) {
    int64_t line = args->dropout.first_element + (row * args->heads + head) * args->queries + query;
    return dp_dropout_words(&args->dropout, line * ((args->keys + 3) / 4) + quad);
}

#endif
