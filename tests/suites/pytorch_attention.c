/* Attention, rotary positions and SwiGLU against PyTorch. tests/fixtures/attention_cases.py has the
 * other side. */
#include "tests/support/fixture.h"
#include "tests/support/support.h"

#define CAUSAL DP_ATTENTION_OPTIONS(.causal = 1)

BUILDER(cross, dp_attention(net, x[0], x[1], x[2], DP_ATTENTION_OPTIONS(.scale = 1.5)))
BUILDER(cross_causal, dp_attention(net, x[0], x[1], x[2], CAUSAL))
BUILDER(padded,
        dp_attention(net, x[0], dp_slice(net, x[1], 2, 1, 2, 1), dp_slice(net, x[1], 2, 0, 1, 1),
                     DP_ATTENTION_OPTIONS(.key_lengths = x[2])))
BUILDER(masked, dp_attention(net, x[0], x[0], x[0], DP_ATTENTION_OPTIONS(.mask = x[1])))
BUILDER(float_mask, dp_attention(net, x[0], x[0], x[0],
                                 DP_ATTENTION_OPTIONS(.mask = dp_cast(net, x[1], DP_F32))))
BUILDER(several_tiles, dp_attention(net, x[0], x[0], x[0], CAUSAL))
BUILDER(swiglu, dp_swiglu(net, x[0]))
BUILDER(rotary, dp_rotary(net, x[0], NULL))
BUILDER(rotary_partial,
        dp_rotary(net, x[0],
                  DP_ROTARY_OPTIONS(.frequencies = (float[]){1, 0.125F}, .frequency_count = 2,
                                    .interleaved = 1, .positions = x[1])))

static dp_value build_packed(dp_module *net, const dp_value *x) {
    dp_value qkv[3];
    dp_split(net, dp_linear(net, "qkv", x[0], 18), -1, (int64_t[]){6, 6, 6}, 3, qkv);
    for (int i = 0; i < 3; i++) {
        qkv[i] = dp_reshape(net, qkv[i], DP_SHAPE(5, 2, 3));
    }
    return dp_attention(net, qkv[0], qkv[1], qkv[2], CAUSAL);
}

static dp_value build_packed_by_head(dp_module *net, const dp_value *x) {
    dp_value qkv[3];
    dp_split(net, x[0], -1, (int64_t[]){2, 2, 2}, 3, qkv);
    return dp_attention(net, qkv[0], qkv[1], qkv[2], NULL);
}

static dp_value build_llama(dp_module *net, const dp_value *x) {
    dp_value qkv[3];
    dp_split(net, dp_rotary(net, x[0], DP_ROTARY_OPTIONS(.base = 100, .heads = 6)), 2,
             (int64_t[]){4, 2, 2}, 3, qkv);
    return dp_attention(net, qkv[0], qkv[1], qkv[2], CAUSAL);
}

/* The views that attention gets do not make up a value, so they are copied. */
static dp_value build_llama_in_parts(dp_module *net, const dp_value *x) {
    dp_value qkv[3];
    dp_split(net, x[0], 2, (int64_t[]){4, 2, 2}, 3, qkv);
    const dp_rotary_options *options = DP_ROTARY_OPTIONS(.base = 100);
    return dp_attention(net, dp_rotary(net, qkv[0], options), dp_rotary(net, qkv[1], options),
                        qkv[2], CAUSAL);
}

static const fixture_case cases[] = {
    {"cross", .build = build_cross},       {"cross_causal", .build = build_cross_causal},
    {"packed", .build = build_packed},     {"packed_by_head", .build = build_packed_by_head},
    {"padded", .build = build_padded},     {"masked", .build = build_masked},
    {"masked", .build = build_float_mask}, {"several_tiles", .build = build_several_tiles},
    {"rotary", .build = build_rotary},     {"rotary_partial", .build = build_rotary_partial},
    {"llama", .build = build_llama},       {"llama", .build = build_llama_in_parts},
    {"swiglu", .build = build_swiglu},
};

TEST_EACH(one_replica_agrees_with_pytorch, COUNT_OF(cases)) {
    check_fixture("attention", &cases[iteration], 1);
}

TEST_EACH(several_replicas_agree_with_pytorch, COUNT_OF(cases)) {
    check_fixture("attention", &cases[iteration], several());
}
