/* Attention and rotary positions. Their values are [batch, length, heads, head size], the order in
 * which a linear layer writes them. These are builder functions: see module.h for how they report
 * errors. */
#ifndef DPAR_ATTENTION_H
#define DPAR_ATTENTION_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

/* A query sees the keys that `causal`, `key_lengths` and `mask` all allow. */
typedef struct dp_attention_options {
    uint64_t size;
    double scale;   /* of the scores; default 1 / sqrt(head size), or DP_ZERO */
    double dropout; /* of the weights, in training; like dp_dropout's, the same on any devices */
    int64_t causal; /* query i sees keys 0 to i */
    /* Integers [batch]: the keys from there on are padding. One outside 0 to the number of keys is
     * an error, reported as dp_embedding reports a bad index. */
    dp_value key_lengths;
    /* Of any type, and not zero where a query sees a key. Unlike PyTorch's floating-point mask, it
     * is never added to the scores. It broadcasts to [batch, heads, queries, keys], and gets no
     * gradient. */
    dp_value mask;
} dp_attention_options;
#define DP_ATTENTION_OPTIONS(...) DP_OPTIONS(dp_attention_options, __VA_ARGS__)

/* softmax(scale · q·kᵀ)·v for each head, in the shape of `q`. The scores never reach memory. `k`
 * and `v` have one shape. They may differ from `q` in length, and have fewer heads, each of which
 * then serves an equal run of q's. A query that sees no key gives zeros.
 *
 * Views that together make up one value, such as the thirds of a linear layer's result, are read
 * where they lie, and their gradients are written side by side. */
DP_API dp_value dp_attention(dp_module *module, dp_value q, dp_value k, dp_value v,
                             const dp_attention_options *options);

typedef struct dp_rotary_options {
    uint64_t size;
    double base; /* pair i turns by position · base^(-2i / head size); default 10000 */
    /* In place of `base`, each pair's radians for a position. It is copied. With fewer than half
     * the head size, only the first 2 · frequency_count elements of a head are turned. */
    const float *frequencies;
    int64_t frequency_count;
    int64_t interleaved; /* pair neighbours, and not each element with one in the second half */
    int64_t heads;       /* turn only the first so many, such as the Q and K of a packed QKV */
    dp_value positions;  /* integers [batch, length] or [length]; default 0, 1, 2, ... */
} dp_rotary_options;
#define DP_ROTARY_OPTIONS(...) DP_OPTIONS(dp_rotary_options, __VA_ARGS__)

/* Turns pairs of each head's elements by angles that grow with the position. The head size is even.
 * The defaults are those of Llama in Hugging Face's transformers. */
DP_API dp_value dp_rotary(dp_module *module, dp_value x, const dp_rotary_options *options);

DP_END_DECLARATIONS

#endif
