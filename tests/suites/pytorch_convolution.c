/* Convolution and pooling against PyTorch. tests/fixtures/convolution_cases.py has the other side.
 */
#include "tests/support/fixture.h"
#include "tests/support/support.h"

#define CONV(name, channels, height, width, ...)                                                   \
    BUILDER(name, dp_conv2d(net, "layer", x[0], channels, height, width,                           \
                            DP_CONV2D_OPTIONS(__VA_ARGS__)))
#define POOL(name, function, height, width, ...)                                                   \
    BUILDER(name, function(net, x[0], height, width, DP_POOL2D_OPTIONS(__VA_ARGS__)))

BUILDER(plain, dp_conv2d(net, "layer", x[0], 4, 3, 3, NULL))
CONV(one_channel, 5, 3, 3, .padding = {1, 1})
CONV(pointwise, 8, 1, 1, .no_bias = 1)
CONV(strided, 3, 3, 2, .stride = {2, 3}, .padding = {1, 2})
CONV(dilated, 3, 2, 3, .padding = {2, 0}, .dilation = {3, 2})
CONV(grouped, 6, 2, 2, .groups = 2)
CONV(depthwise, 6, 3, 3, .stride = {2, 2}, .padding = {1, 1}, .groups = 3)
BUILDER(max, dp_max_pool2d(net, x[0], 2, 2, NULL))
POOL(max_overlapping, dp_max_pool2d, 3, 2, .stride = {2, 1}, .padding = {1, 1})
POOL(max_ceil, dp_max_pool2d, 3, 2, .stride = {2, 2}, .padding = {0, 1}, .ceil_mode = 1)
BUILDER(mean, dp_avg_pool2d(net, x[0], 2, 2, NULL))
POOL(mean_ceil, dp_avg_pool2d, 3, 3, .stride = {2, 2}, .padding = {1, 1}, .ceil_mode = 1)
POOL(mean_inside, dp_avg_pool2d, 3, 3, .stride = {2, 2}, .padding = {1, 1}, .exclude_padding = 1)

static dp_value build_network(dp_module *net, const dp_value *inputs) {
    dp_value x = dp_conv2d(net, "first", inputs[0], 3, 3, 3,
                           DP_CONV2D_OPTIONS(.padding = {1, 1}, .no_bias = 1));
    x = dp_max_pool2d(net, dp_relu(net, dp_batch_norm(net, "norm", x, NULL)), 2, 2, NULL);
    x = dp_relu(net, dp_conv2d(net, "middle", x, 4, 2, 2, NULL));
    return dp_conv2d(net, "second", x, 2, 2, 2, NULL);
}

#define CASE(which)                                                                                \
    { #which, .build = build_##which }

static const fixture_case cases[] = {
    CASE(plain),           CASE(one_channel), CASE(pointwise),
    CASE(strided),         CASE(dilated),     CASE(grouped),
    CASE(depthwise),       CASE(max),         {"max_with_remainder", .build = build_max},
    CASE(max_overlapping), CASE(max_ceil),    CASE(mean),
    CASE(mean_ceil),       CASE(mean_inside), CASE(network),
};

TEST_EACH(one_replica_agrees_with_pytorch, can_convolve() ? COUNT_OF(cases) : 0) {
    check_fixture("convolution", &cases[iteration], 1);
}

TEST_EACH(several_replicas_agree_with_pytorch, can_convolve() ? COUNT_OF(cases) : 0) {
    check_fixture("convolution", &cases[iteration], several());
}

SKIP_WITHOUT_CUDNN
