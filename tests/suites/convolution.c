/* Convolution against its definition, at sizes that span several tiles, strips and threads. */
/* Placements: cpu gpu */
#include "tests/support/observation.h"
#include "tests/support/support.h"

#include <math.h>

typedef struct geometry {
    int rows, in, out, groups;
    int size[2], taps[2], stride[2], padding[2], dilation[2];
    bool input_gradient;
} geometry;

static const geometry geometries[] = {
    {40, 1, 32, 1, {28, 28}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, false},
    {5, 1, 37, 1, {13, 9}, {2, 3}, {2, 1}, {3, 0}, {1, 2}, false},
    {9, 32, 64, 1, {14, 14}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, true},
    {70, 40, 24, 1, {3, 3}, {2, 2}, {1, 1}, {0, 0}, {1, 1}, true},
    {1, 3, 5, 1, {47, 301}, {5, 4}, {3, 2}, {2, 5}, {2, 1}, true},
    {3, 12, 18, 3, {19, 20}, {3, 1}, {1, 4}, {1, 0}, {1, 1}, true},
    {150, 64, 64, 1, {2, 3}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, true},
    {2, 64, 32, 1, {20, 23}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, false},
    /* Depthwise: each unrolled size, and then the loops. */
    {4, 16, 16, 16, {10, 11}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, true},
    {3, 136, 136, 136, {9, 14}, {3, 3}, {2, 2}, {1, 2}, {1, 1}, true},
    {2, 12, 12, 12, {9, 17}, {5, 5}, {1, 1}, {2, 2}, {1, 1}, true},
    {2, 12, 12, 12, {9, 17}, {5, 5}, {2, 2}, {2, 1}, {1, 1}, true},
    {2, 20, 20, 20, {9, 17}, {3, 7}, {2, 1}, {3, 3}, {2, 1}, true},
    {2, 7, 7, 7, {13, 17}, {2, 4}, {3, 2}, {1, 3}, {2, 2}, true},
    /* Few channels. */
    {2, 3, 64, 1, {70, 45}, {7, 7}, {2, 2}, {3, 3}, {1, 1}, true},
    {2, 4, 104, 1, {20, 35}, {3, 2}, {1, 1}, {1, 1}, {1, 2}, false},
    {2, 3, 24, 1, {32, 48}, {16, 16}, {16, 16}, {0, 0}, {1, 1}, false},
    {2, 3, 24, 1, {39, 39}, {11, 11}, {4, 4}, {2, 2}, {1, 1}, false},
    /* 3 x 3, with two boxes of depth and with more, other paddings, and several tiles for a block.
     */
    {3, 104, 72, 1, {18, 26}, {3, 3}, {1, 1}, {0, 0}, {1, 1}, true},
    {1, 136, 200, 1, {14, 13}, {3, 3}, {1, 1}, {2, 2}, {1, 1}, true},
    {70, 8, 16, 1, {30, 23}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, true},
    /* Pointwise, and narrow groups. */
    {3, 24, 40, 1, {9, 7}, {1, 1}, {1, 1}, {0, 0}, {1, 1}, true},
    {3, 5, 7, 1, {9, 7}, {1, 1}, {1, 1}, {0, 0}, {1, 1}, true},
    {3, 16, 24, 1, {9, 7}, {1, 1}, {2, 2}, {0, 0}, {1, 1}, true},
    {2, 64, 64, 16, {9, 9}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, true},
    {2, 16, 32, 16, {9, 9}, {3, 3}, {2, 2}, {1, 1}, {1, 1}, true},
};

static dp_module *module_of(const geometry *of) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(of->in, of->size[0], of->size[1]),
                               DP_INPUT_OPTIONS(.gradient = of->input_gradient));
    const dp_conv2d_options *options =
        DP_CONV2D_OPTIONS(.stride = {of->stride[0], of->stride[1]},
                          .padding = {of->padding[0], of->padding[1]},
                          .dilation = {of->dilation[0], of->dilation[1]}, .groups = of->groups);
    dp_output(net, "y", dp_conv2d(net, "conv", x, of->out, of->taps[0], of->taps[1], options));
    return net;
}

enum { Y, DX, DWEIGHT, DBIAS, RESULTS };

typedef struct definition {
    const geometry *of;
    floats x, weight, bias, dy;
    double *sums[RESULTS];
} definition;

/* Adds every term that involves output `i`, whose indices are `at`. */
static void define_output(const definition *all, int64_t i, const int64_t at[4]) {
    const geometry *of = all->of;
    int64_t in = of->in / of->groups;
    int64_t taps = (int64_t)of->taps[0] * of->taps[1];
    double dy = all->dy.at[i];
    all->sums[Y][i] = all->bias.at[at[1]];
    all->sums[DBIAS][at[1]] += dy;
    for (int64_t term = 0; term < in * taps; term++) {
        int64_t channel = at[1] / (of->out / of->groups) * in + term / taps;
        int64_t row =
            at[2] * of->stride[0] - of->padding[0] + term % taps / of->taps[1] * of->dilation[0];
        int64_t column =
            at[3] * of->stride[1] - of->padding[1] + term % of->taps[1] * of->dilation[1];
        if (row >= 0 && row < of->size[0] && column >= 0 && column < of->size[1]) {
            int64_t x = ((at[0] * of->in + channel) * of->size[0] + row) * of->size[1] + column;
            int64_t weight = at[1] * in * taps + term;
            all->sums[Y][i] += (double)all->x.at[x] * all->weight.at[weight];
            all->sums[DX][x] += dy * all->weight.at[weight];
            all->sums[DWEIGHT][weight] += dy * all->x.at[x];
        }
    }
}

static void define(const geometry *of, dp_module *net, stimulus given, floats expected[RESULTS]) {
    definition all = {of, values_of(given.inputs[0]), parameter_of(net, "conv.weight"),
                      parameter_of(net, "conv.bias"), .dy = values_of(given.output_gradients[0])};
    const int64_t counts[] = {all.dy.count, all.x.count, all.weight.count, all.bias.count};
    for (int i = 0; i < RESULTS; i++) {
        all.sums[i] = allocate((size_t)counts[i] * sizeof(double));
    }
    dp_shape y = dp_tensor_shape(given.output_gradients[0]);
    for (int64_t i = 0; i < all.dy.count; i++) {
        int64_t plane = i / (y.dims[2] * y.dims[3]);
        define_output(&all, i,
                      (const int64_t[]){plane / y.dims[1], plane % y.dims[1],
                                        i / y.dims[3] % y.dims[2], i % y.dims[3]});
    }
    for (int i = 0; i < RESULTS; i++) {
        expected[i] = from_doubles(all.sums[i], counts[i]);
    }
}

TEST_EACH(each_precision_follows_the_definition_and_repeats,
          can_convolve() ? COUNT_OF(geometries) : 0) {
    const double tolerances[] = {
        [DP_PRECISION_FP32] = 1e-5, [DP_PRECISION_TF32] = 0x1p-9, [DP_PRECISION_BF16] = 0x1p-6};
    const geometry *of = &geometries[iteration];
    dp_module *net = module_of(of);
    stimulus given = random_stimulus(net, 1, of->rows);
    floats expected[RESULTS];
    define(of, net, given, expected);
    for (int32_t precision = 0; precision < COUNT_OF(tolerances); precision++) {
        set_context("precision %d", precision);
        rig run =
            start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = precision));
        observation seen = observe(run, given);
        ASSERT_CLOSE(seen.outputs[0], expected[Y], tolerances[precision]);
        ASSERT_CLOSE(seen.parameter_gradients[0], expected[DWEIGHT], tolerances[precision]);
        ASSERT_CLOSE(seen.parameter_gradients[1], expected[DBIAS], tolerances[precision]);
        if (of->input_gradient) {
            ASSERT_CLOSE(seen.input_gradients[0], expected[DX], tolerances[precision]);
        }
        ASSERT_OBSERVED(observe(run, given), seen, 0);
        stop(&run);
    }
}

TEST_EACH(a_frozen_parameter_leaves_the_other_gradient_as_it_was, can_convolve() ? 4 : 0) {
    const char *const names[] = {"conv.weight", "conv.bias"};
    const geometry *of = &geometries[iteration < 2 ? 1 : 3];
    int kept = iteration % 2;
    rig run = start(module_of(of), 1);
    stimulus given = random_stimulus(run.module, 1, of->rows);
    floats expected = observe(run, given).parameter_gradients[kept];

    dp_module *net = module_of(of);
    ASSERT_OK(dp_set_frozen(net, names[1 - kept], 1));
    run = start(net, 1);
    for (int pass = 1; pass <= 2; pass++) {
        forward(run, given.inputs[0]);
        backward(run, given.output_gradients[0]);
        ASSERT_CLOSE(gradient_of(run, names[kept]), scaled(expected, pass), 1e-6);
    }
}

TEST_IF(parameters_start_as_in_pytorch, on_cpu()) {
    dp_module *net = module_of(&geometries[5]);
    double bound = 1 / sqrt(12.0 / 3 * 3 * 1);
    ASSERT_SHAPE(parameter_info(net, 0).shape, DP_SHAPE(18, 4, 3, 1));
    ASSERT_NEAR(largest_magnitude(parameter_of(net, "conv.weight")), 0.97 * bound, 0.031);
    ASSERT_NEAR(largest_magnitude(parameter_of(net, "conv.bias")), 0.8 * bound, 0.25);
}

TEST_IF(a_gpu_without_cudnn_is_refused_at_set_up, !can_convolve()) {
    dp_parallel *parallel = NULL;
    ASSERT_FAILS(dp_parallel_create(module_of(&geometries[0]),
                                    DP_PARALLEL_OPTIONS(.devices = devices(1)), &parallel),
                 DP_ERROR_UNSUPPORTED, "conv", "cuDNN", "DPAR_CUDNN");
}

/* With 8 channels a GPU compares whole packs, and in bf16 pairs. All channels are alike. */
TEST_EACH(a_maximum_takes_the_first_of_equals_and_keeps_nan, 4) {
    int64_t channels = iteration % 2 == 0 ? 1 : 8;
    int32_t precision = iteration < 2 ? DP_PRECISION_FP32 : DP_PRECISION_BF16;
    floats image = filled(0, 0);
    floats dy = filled(0, 0);
    floats dx = filled(0, 0);
    for (int64_t i = 0; i < channels; i++) {
        image = joined(image, FLOATS(1, 2, -INFINITY, -INFINITY, 5, NAN, -3, -1, 9));
        image = joined(image, FLOATS(2, 2, -INFINITY, -INFINITY, 7, 0, -1, -2, 9));
        dy = joined(dy, FLOATS(1, 2, 3, 4));
        dx = joined(joined(dx, FLOATS(0, 1, 2, 0, 0, 3, 0, 4, 0)), filled(9, 0));
    }
    dp_module *net = empty_module(1);
    dp_value x =
        dp_input_with(net, "x", DP_F32, DP_SHAPE(channels, 2, 9), DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "y", dp_max_pool2d(net, x, 2, 2, NULL));
    const stimulus given = {TENSORS(tensor_of(DP_SHAPE(1, channels, 2, 9), image)),
                            TENSORS(tensor_of(DP_SHAPE(1, channels, 1, 4), dy))};
    observation seen = observe(
        start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = precision)), given);
    for (const float *y = seen.outputs[0].at; y < seen.outputs[0].at + 4 * channels; y += 4) {
        ASSERT(y[0] == 2 && y[1] == -INFINITY && isnan(y[2]) && y[3] == -1);
    }
    ASSERT_CLOSE(seen.input_gradients[0], dx, 0);
}

/* Up to 255 taps, a winner is stored in one byte. */
TEST_EACH(the_last_tap_of_a_large_window_gets_the_gradient, 4) {
    int64_t channels = iteration % 2 == 0 ? 1 : 8;
    int64_t taps = iteration < 2 ? 255 : 257;
    floats image = filled(0, 0);
    for (int64_t i = 0; i < channels; i++) {
        image = joined(joined(image, filled(taps - 1, 0)), FLOATS(1));
    }
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(channels, 1, taps),
                               DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "y", dp_max_pool2d(net, dp_relu(net, x), 1, taps, NULL));
    const stimulus given = {TENSORS(tensor_of(DP_SHAPE(1, channels, 1, taps), image)),
                            TENSORS(tensor_of(DP_SHAPE(1, channels, 1, 1), filled(channels, 1)))};
    observation seen = observe(start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(1))), given);
    ASSERT_CLOSE(seen.input_gradients[0], image, 0);
}
