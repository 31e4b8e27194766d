#include "runtime/onnx/attention.h"

#include "runtime/onnx/attributes.h"
#include "runtime/onnx/elementwise.h"
#include "runtime/onnx/masks.h"
#include "runtime/onnx/origins.h"

#include <dpar/attention.h>
#include <math.h>

enum { BATCH, HEADS, LENGTH, SIZE, RANK };

/* A score this low has no weight beside any that a model computes. */
#define HIDDEN (-1e30)

/* Before dropout, and before PyTorch turns the NaN of a query that sees no key into zeros. */
static const dp_term *bare_weights(const dp_term *weights, double *dropout, bool *zeroes_nan) {
    if (dp_source(weights, "Dropout", 0) != NULL) {
        *dropout = weights->sources[1] != NULL ? dp_scalar_of(weights->sources[1]) : 0.5;
        weights = weights->sources[0];
    }
    const dp_term *tested = dp_source(dp_source(weights, "Where", 0), "IsNaN", 0);
    *zeroes_nan =
        tested != NULL && tested == weights->sources[2] && dp_scalar_of(weights->sources[1]) == 0;
    return *zeroes_nan ? tested : weights;
}

/* The condition of Where(condition, 0, -infinity). */
static dp_term *visible_keys(const dp_term *addend) {
    dp_term *condition = dp_source(addend, "Where", 0);
    return condition != NULL && dp_scalar_of(addend->sources[1]) == 0 &&
                   dp_scalar_of(addend->sources[2]) <= HIDDEN
               ? condition
               : NULL;
}

/* PyTorch transposes the keys with the batch and the heads flattened. */
static dp_term *keys_before_transpose(dp_visit *visit, dp_term *transposed) {
    const dp_term *flat =
        dp_untransposed(dp_source(transposed, "Reshape", 0), (int64_t[]){0, 2, 1}, 3);
    dp_term *keys = dp_source(flat, "Reshape", 0);
    const dp_size *sizes = transposed->dims.sizes;
    const dp_dims *wanted = DP_DIMS(sizes[BATCH], sizes[HEADS], sizes[3], sizes[2]);
    if (keys != NULL && dp_dims_equal(&keys->dims, wanted) &&
        dp_sizes_equal(flat->dims.sizes[1], sizes[3]) &&
        dp_sizes_equal(flat->dims.sizes[2], sizes[2])) {
        return keys;
    }
    return dp_swap_axes(visit, transposed, LENGTH, SIZE);
}

/* As [batch, length, heads, size], which is most often what it was made from. */
static dp_value by_position(dp_visit *visit, dp_term *heads) {
    dp_term *source = dp_untransposed(heads, (int64_t[]){BATCH, LENGTH, HEADS, SIZE}, RANK);
    source = source != NULL ? source : dp_swap_axes(visit, heads, HEADS, LENGTH);
    return source != NULL ? dp_value_of(visit, source) : dp_no_value();
}

static bool is_heads(const dp_term *term, const dp_term *result) {
    return term != NULL && term->has_rows && term->dims.rank == RANK &&
           dp_sizes_equal(term->dims.sizes[BATCH], result->dims.sizes[BATCH]) &&
           dp_sizes_equal(term->dims.sizes[HEADS], result->dims.sizes[HEADS]);
}

dp_term *dp_recognise_attention(dp_visit *visit, const dp_term *result) {
    dp_attention_options options = DP_INIT(dp_attention_options, .scale = 1);
    bool zeroes_nan = false;
    const dp_term *weights =
        bare_weights(dp_source(result, "MatMul", 0), &options.dropout, &zeroes_nan);
    dp_term *scores = dp_source(weights, "Softmax", 0);
    if (scores == NULL || !is_heads(result, result) || !dp_is_compact(&result->dims) ||
        dp_batch_axis(&result->dims) > 0 ||
        (dp_integer_attribute(weights->node, "axis", -1) + RANK) % RANK != SIZE) {
        return NULL;
    }
    /* Without that guard, a query that sees no key would not give zeros. */
    dp_term *mask = zeroes_nan ? visible_keys(dp_source(scores, "Add", 1)) : NULL;
    const dp_term *product =
        dp_unscaled(mask != NULL ? scores->sources[0] : scores, &options.scale);
    dp_term *q = dp_unscaled(dp_source(product, "MatMul", 0), &options.scale);
    dp_term *k = dp_unscaled(dp_source(product, "MatMul", 1), &options.scale);
    dp_term *v = result->sources[1];
    if (!is_heads(q, result) || !is_heads(k, result) || !is_heads(v, result) ||
        !dp_dims_equal(&product->dims, &scores->dims) || !dp_is_fixed(q->dims.sizes[SIZE]) ||
        !dp_is_fixed(q->dims.sizes[HEADS]) ||
        !dp_sizes_equal(q->dims.sizes[SIZE], v->dims.sizes[SIZE]) || !isfinite(options.scale) ||
        options.scale <= 0 || !(options.dropout < 1)) {
        return NULL;
    }
    bool causal = false;
    mask = mask != NULL ? dp_simplify_mask(visit, mask, &scores->dims, &causal) : NULL;
    options.causal = causal;
    options.mask = mask != NULL ? dp_aligned(visit, mask, &scores->dims) : dp_no_value();
    dp_value queries = by_position(visit, q);
    dp_value keys = by_position(visit, keys_before_transpose(visit, k));
    dp_value values = by_position(visit, v);
    const dp_size *sizes = result->dims.sizes;
    dp_term *mixed =
        dp_result(visit, DP_REAL, DP_DIMS(sizes[BATCH], sizes[LENGTH], sizes[HEADS], sizes[SIZE]),
                  dp_attention(visit->module, queries, keys, values, &options), result);
    return dp_swap_axes(visit, mixed, HEADS, LENGTH);
}
