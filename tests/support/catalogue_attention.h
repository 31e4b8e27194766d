/* The catalogue's rows for attention and rotary positions. Only catalogue_rows.c includes this. */
#ifndef DPAR_TESTS_CATALOGUE_ATTENTION_H
#define DPAR_TESTS_CATALOGUE_ATTENTION_H

#include <dpar/dpar.h>

static inline dp_value cross_attention(dp_module *net, const char *name, const dp_value *x) {
    (void)name;
    return dp_attention(net, x[0], x[1], x[2], DP_ATTENTION_OPTIONS(.scale = 0.7));
}

static inline dp_value packed_attention(dp_module *net, const char *name, const dp_value *x) {
    (void)name;
    dp_value qkv = dp_reshape(net, x[0], DP_SHAPE(5, 3, 2, 8));
    return dp_attention(net, dp_select(net, qkv, 2, 0), dp_select(net, qkv, 2, 1),
                        dp_select(net, qkv, 2, 2),
                        DP_ATTENTION_OPTIONS(.causal = 1, .key_lengths = x[1]));
}

static inline dp_value masked_attention(dp_module *net, const char *name, const dp_value *x) {
    (void)name;
    dp_value mask = dp_reshape(net, x[1], DP_SHAPE(1, 5, 5));
    return dp_attention(net, x[0], x[0], x[0], DP_ATTENTION_OPTIONS(.mask = mask, .dropout = 0.25));
}

static inline dp_value rotary(dp_module *net, dp_value x) {
    return dp_rotary(net, x, DP_ROTARY_OPTIONS(.heads = 3));
}

static inline dp_value interleaved_rotary(dp_module *net, const char *name, const dp_value *x) {
    (void)name;
    return dp_rotary(net, x[0],
                     DP_ROTARY_OPTIONS(.frequencies = (float[]){1, 0.125F}, .frequency_count = 2,
                                       .interleaved = 1, .positions = x[1]));
}

#endif
