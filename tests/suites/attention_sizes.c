/* The GPU's attention against the CPU's, at sizes that fill its tiles and at ones that do not. */
/* Placements: gpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

#include <math.h>

typedef struct sizes {
    int64_t queries;
    int64_t keys; /* if 0, the queries' own, from a packed QKV */
    int64_t heads;
    int64_t key_heads;
    int64_t head_size;
    bool causal;
    bool padded;
    double dropout;
} sizes;

static const sizes cases[] = {
    {256, 0, 2, 2, 64, .causal = true},
    {256, 0, 2, 2, 64, .causal = false},
    {197, 0, 3, 3, 64, .causal = false},
    {300, 0, 6, 2, 64, .causal = true},
    {300, 0, 2, 2, 64, .padded = true},
    {197, 0, 4, 1, 64, .causal = true, .padded = true},
    {256, 0, 3, 3, 32, .padded = true},
    {48, 0, 12, 12, 32, .padded = true},
    {197, 0, 4, 2, 32, .causal = true},
    {300, 0, 2, 2, 32, .causal = false},
    {256, 0, 2, 1, 128, .causal = true},
    {197, 0, 2, 2, 128, .padded = true},
    {300, 0, 1, 1, 128, .causal = true, .padded = true},
    {1024, 0, 1, 1, 64, .causal = true},
    {70, 300, 4, 2, 64, .padded = true},
    {300, 70, 2, 2, 64, .causal = true},
    {70, 300, 2, 2, 64, .causal = true},
    {1, 197, 2, 1, 64, .causal = false},
    {197, 0, 2, 2, 64, .causal = true, .dropout = 0.1},
    {130, 0, 4, 2, 32, .padded = true, .dropout = 0.5},
    {67, 0, 3, 1, 5, .causal = true, .padded = true},
    {67, 131, 2, 2, 200, .causal = false},
    /* Few enough for a warp to take each query. */
    {32, 0, 12, 12, 32, .padded = true},
    {9, 70, 4, 2, 100, .causal = false},
    {40, 0, 2, 1, 128, .causal = true, .padded = true},
};

enum { ROWS = 5 };

static dp_value input_of(dp_module *net, const char *name, int64_t length, int64_t heads,
                         int64_t size) {
    return dp_input_with(net, name, DP_F32, DP_SHAPE(length, heads, size),
                         DP_INPUT_OPTIONS(.gradient = 1));
}

static dp_module *model_of(sizes size) {
    dp_module *net = empty_module(1);
    dp_value lengths = dp_input(net, "lengths", DP_I64, DP_SCALAR);
    const int64_t heads[] = {size.heads, size.key_heads, size.key_heads};
    dp_value qkv[3];
    if (size.keys == 0) {
        dp_split(net, input_of(net, "qkv", size.queries, heads[0] + 2 * heads[1], size.head_size),
                 2, heads, 3, qkv);
    }
    for (int i = 0; size.keys != 0 && i < 3; i++) {
        qkv[i] = input_of(net, text("%c", "qkv"[i]), i == 0 ? size.queries : size.keys, heads[i],
                          size.head_size);
    }
    /* At the usual scale such inputs would get nearly equal weights, which hide mistakes. */
    dp_output(net, "y",
              dp_attention(
                  net, qkv[0], qkv[1], qkv[2],
                  DP_ATTENTION_OPTIONS(.scale = 0.5, .causal = size.causal, .dropout = size.dropout,
                                       .key_lengths = size.padded ? lengths : dp_no_value())));
    return net;
}

static dp_tensor *with_nan_as_padding(const dp_tensor *keys, floats lengths) {
    const dp_shape shape = dp_tensor_shape(keys);
    floats values = values_of(keys);
    for (int64_t i = 0; i < values.count; i++) {
        int64_t line = i / (shape.dims[2] * shape.dims[3]);
        bool is_padding = line % shape.dims[1] >= (int64_t)lengths.at[line / shape.dims[1]];
        values.at[i] = is_padding ? NAN : values.at[i];
    }
    return tensor_of(shape, values);
}

static void compare(int index, dp_precision precision, double tolerance) {
    const sizes size = cases[index];
    set_context("case %d", index);
    rig run = start_with(model_of(size), DP_PARALLEL_OPTIONS(.devices = devices(2),
                                                             .precision = (int32_t)precision));
    rig cpu = start_with(model_of(size),
                         DP_PARALLEL_OPTIONS(.devices = "cpu", .precision = (int32_t)precision));
    stimulus given = random_stimulus(run.module, 1, ROWS);
    double keys = (double)(size.keys != 0 ? size.keys : size.queries);
    const floats lengths = FLOATS(keys - 1, 0, keys, fmin(33, keys), keys > 128 ? 128 : 2);
    given.inputs[0] = labels_of(lengths);
    for (int i = 2; size.keys != 0 && size.padded && i < 4; i++) {
        given.inputs[i] = with_nan_as_padding(given.inputs[i], lengths);
    }
    observation seen = observe(run, given);
    ASSERT_OBSERVED(seen, observe(cpu, given), tolerance);
    if (size.dropout == 0) {
        ASSERT_OBSERVED(observe(run, given), seen, 0);
    }
}

TEST_EACH(bf16_matches_the_cpu_and_repeats, COUNT_OF(cases)) {
    compare(iteration, DP_PRECISION_BF16, BF16_TOLERANCE / 2);
}

TEST_EACH(fp32_matches_the_cpu_and_repeats, COUNT_OF(cases)) {
    compare(iteration, DP_PRECISION_FP32, ROUNDING);
}
