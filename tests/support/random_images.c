#include "tests/support/random_images.h"

#include "tests/support/assertions.h"
#include "tests/support/owned.h"
#include "tests/support/runner.h"

enum { MAX_BLOCKS = 4, MAX_VALUES = 64 };

typedef struct builder {
    dp_module *net;
    rng random;
    dp_value values[MAX_VALUES]; /* that a second reader may take, which must stop some fusions */
    int count;
} builder;

static int draw(builder *graph, int lowest, int highest) {
    return random_between(&graph->random, lowest, highest);
}

static bool one_in(builder *graph, int count) {
    return draw(graph, 1, count) == 1;
}

static dp_value kept(builder *graph, dp_value value) {
    ASSERT(graph->count < MAX_VALUES);
    return graph->values[graph->count++] = value;
}

static int64_t size_of(builder *graph, dp_value value, int dimension) {
    return dp_value_shape(graph->net, value).dims[dimension];
}

static int64_t random_channels(builder *graph) {
    return one_in(graph, 4) ? draw(graph, 2, 12) : 8 * draw(graph, 1, 3);
}

static const char *new_name(builder *graph) {
    return text("p%d", dp_parameter_count(graph->net));
}

static dp_value convolve(builder *graph, dp_value x, int64_t channels, int stride, bool bias) {
    int taps = one_in(graph, 2) ? 1 : 3;
    int64_t groups = channels == size_of(graph, x, 1) && one_in(graph, 4) ? channels : 1;
    return kept(graph, dp_conv2d(graph->net, new_name(graph), x, channels, taps, taps,
                                 DP_CONV2D_OPTIONS(.stride = {stride, stride},
                                                   .padding = {taps / 2, taps / 2},
                                                   .groups = groups, .no_bias = !bias)));
}

/* Scales of either sign and of zero, which order a pooling's window differently. The epsilon is
 * large, or a constant channel would magnify rounding. */
static dp_value normalize(builder *graph, dp_value x) {
    const char *name = new_name(graph);
    int no_affine = one_in(graph, 8);
    dp_value y = dp_batch_norm(graph->net, name, x,
                               DP_BATCH_NORM_OPTIONS(.epsilon = 0.01, .no_affine = no_affine));
    floats scales = filled(size_of(graph, x, 1), 0);
    floats shifts = filled(scales.count, 0);
    for (int64_t i = 0; i < scales.count; i++) {
        scales.at[i] = i == 0 ? 1 : 0.25F * (float)draw(graph, -4, 6);
        shifts.at[i] = 0.125F + 0.25F * (float)draw(graph, -1, 2);
    }
    if (!no_affine) {
        set_parameter(graph->net, text("%s.weight", name), scales);
        set_parameter(graph->net, text("%s.bias", name), shifts);
    }
    if (one_in(graph, 10)) {
        ASSERT_OK(dp_set_frozen(graph->net, name, 1));
    }
    return kept(graph, y);
}

static dp_value activate(builder *graph, dp_value x) {
    return one_in(graph, 8) ? x
                            : kept(graph, (one_in(graph, 8) ? dp_tanh : dp_relu)(graph->net, x));
}

static dp_value conv_norm(builder *graph, dp_value x, int64_t channels, int stride) {
    return normalize(graph, convolve(graph, x, channels, stride, false));
}

static dp_value pool(builder *graph, dp_value x) {
    if (size_of(graph, x, 2) < 4 || size_of(graph, x, 3) < 4) {
        return x;
    }
    int taps = draw(graph, 2, 3);
    int ceil_mode = one_in(graph, 3);
    const dp_pool2d_options *options =
        DP_POOL2D_OPTIONS(.stride = {2, 2}, .padding = {taps / 3, taps / 3},
                          .ceil_mode = ceil_mode);
    return kept(graph, (one_in(graph, 5) ? dp_avg_pool2d : dp_max_pool2d)(graph->net, x, taps, taps,
                                                                          options));
}

static dp_value unit(builder *graph, dp_value x) {
    return activate(graph, conv_norm(graph, x, random_channels(graph), 1));
}

static dp_value pooled_unit(builder *graph, dp_value x) {
    return pool(graph, unit(graph, x));
}

static dp_value pooled_without_norm(builder *graph, dp_value x) {
    return pool(graph, activate(graph, convolve(graph, x, random_channels(graph), 1, true)));
}

static dp_value residual_block(builder *graph, dp_value x) {
    bool projects = one_in(graph, 2);
    int stride = projects && size_of(graph, x, 2) > 4 ? draw(graph, 1, 2) : 1;
    int64_t channels = projects ? random_channels(graph) : size_of(graph, x, 1);
    dp_value branch = conv_norm(graph, one_in(graph, 4) ? x : unit(graph, x), channels, stride);
    dp_value shortcut = projects ? conv_norm(graph, x, channels, stride) : x;
    shortcut = projects && one_in(graph, 6) ? activate(graph, shortcut) : shortcut;
    bool swaps = one_in(graph, 3);
    dp_value sum = dp_add(graph->net, swaps ? shortcut : branch, swaps ? branch : shortcut);
    return activate(graph, kept(graph, sum));
}

/* The convolution's output gradient is also what its input's gradient is added to. */
static dp_value bare_residual(builder *graph, dp_value x) {
    return kept(graph, dp_add(graph->net, x, convolve(graph, x, size_of(graph, x, 1), 1, false)));
}

dp_module *random_image_graph(uint64_t seed) {
    static dp_value (*const blocks[])(builder *, dp_value) = {
        unit,           pooled_unit,    pooled_without_norm, residual_block,
        residual_block, residual_block, bare_residual};
    builder graph = {.net = empty_module(seed), .random = {seed}};
    int64_t channels = one_in(&graph, 3) ? random_channels(&graph) : 3;
    int64_t height = draw(&graph, 6, 12);
    int64_t width = draw(&graph, 6, 12);
    int gradient = one_in(&graph, 2);
    dp_value x = dp_input_with(graph.net, "x", DP_F32, DP_SHAPE(channels, height, width),
                               DP_INPUT_OPTIONS(.gradient = gradient));
    for (int i = draw(&graph, 1, MAX_BLOCKS); i > 0; i--) {
        x = blocks[draw(&graph, 0, COUNT_OF(blocks) - 1)](&graph, x);
    }
    dp_output(graph.net, "logits",
              dp_linear(graph.net, "head", dp_flatten(graph.net, x), RANDOM_GRAPH_CLASSES));
    if (one_in(&graph, 2)) {
        dp_output(graph.net, "extra", graph.values[draw(&graph, 0, graph.count - 1)]);
    }
    ASSERT_OK(dp_module_status(graph.net));
    return graph.net;
}
