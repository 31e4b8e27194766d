/* Building the layers for segmentation and generation: first values, layouts and mistakes. */
/* Placements: cpu */
#include "tests/support/support.h"

static dp_module *net;
static dp_value x;        /* [rows, 4, 3, 5] */
static dp_value sequence; /* [rows, 4, 6] */

static void begin(void) {
    net = empty_module(1);
    x = dp_input(net, "images", DP_F32, DP_SHAPE(4, 3, 5));
    sequence = dp_input(net, "sequences", DP_F32, DP_SHAPE(4, 6));
}

static dp_value input(dp_dtype type, dp_shape shape) {
    return dp_input(net, "other", type, shape);
}

static dp_value parameter(const char *name, dp_shape shape) {
    return dp_parameter(net, name, shape, NULL);
}

/* Makes the mistake in a new module. */
#define ASSERT_MISTAKE(mistake, ...)                                                               \
    do {                                                                                           \
        set_context("%s", #mistake);                                                               \
        begin();                                                                                   \
        (void)(mistake);                                                                           \
        ASSERT_REFUSED(dp_module_status(net), __VA_ARGS__);                                        \
    } while (0)

#define UPSAMPLE(value, ...) dp_upsample(net, value, DP_UPSAMPLE_OPTIONS(__VA_ARGS__))
#define PAD(how, ...)                                                                              \
    dp_pad(net, x, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})),                 \
           DP_PAD_OPTIONS(.mode = (how)))
#define TRANSPOSED(channels, ...)                                                                  \
    dp_conv_transpose2d(net, "up", x, channels, 2, 2, DP_CONV_TRANSPOSE2D_OPTIONS(__VA_ARGS__))

TEST(bad_resizing) {
    ASSERT_MISTAKE(dp_upsample(net, x, NULL), "dp_upsample", "exactly one");
    ASSERT_MISTAKE(UPSAMPLE(x, .output_size = {2, 2}, .scale_factor = {2, 2}), "exactly one");
    ASSERT_MISTAKE(UPSAMPLE(x, .output_size = {2}), "width", "`output_size` is 0");
    ASSERT_MISTAKE(UPSAMPLE(x, .scale_factor = {0.3, 1}), "height", "size 3 into 0");
    ASSERT_MISTAKE(UPSAMPLE(x, .scale_factor = {1, NAN}), "width", "`scale_factor` of nan");
    ASSERT_MISTAKE(UPSAMPLE(x, .scale_factor = {1e30, 1}), "`scale_factor` of 1e+30");
    ASSERT_MISTAKE(UPSAMPLE(x, .output_size = {2, 2}, .mode = 2), "`mode` is 2");
    ASSERT_MISTAKE(UPSAMPLE(x, .output_size = {2, 2}, .align_corners = 1),
                   "only for DP_UPSAMPLE_B");
    ASSERT_MISTAKE(UPSAMPLE(sequence, .output_size = {2, 2}), "[batch, 4, 6]", "height, width");
    ASSERT_MISTAKE(UPSAMPLE(input(DP_I64, DP_SHAPE(1, 2, 2)), .output_size = {2, 2}), "integer");
    ASSERT_MISTAKE(dp_adaptive_avg_pool2d(net, x, 1, 0), "dp_adaptive_avg_pool2d", "`width` is 0");
    ASSERT_MISTAKE(dp_adaptive_avg_pool2d(net, dp_no_value(), 1, 1), "no value");
}

TEST(bad_padding) {
    ASSERT_MISTAKE(dp_pad(net, x, NULL, 2, NULL), "dp_pad", "padding");
    ASSERT_MISTAKE(PAD(DP_PAD_CONSTANT, 1, 1, 1), "`count` is 3");
    ASSERT_MISTAKE(PAD(3, 1, 1), "`mode` is 3");
    ASSERT_MISTAKE(PAD(DP_PAD_REFLECT, 4, 4, 0, 3), "top and bottom", "less than the size 3");
    ASSERT_MISTAKE(PAD(DP_PAD_REPLICATE, -2, -3), "left and right", "crops all 5");
    ASSERT_MISTAKE(PAD(DP_PAD_CONSTANT, INT64_MAX, 1), "`padding` is 9223372036854775807");
    const int64_t ones[] = {1, 1, 1, 1};
    ASSERT_MISTAKE(dp_pad(net, input(DP_F32, DP_SHAPE(3)), ones, 4, NULL), "[batch, 3]", "too few");
    ASSERT_MISTAKE(dp_pad(net, x, ones, 4, DP_PAD_OPTIONS(.mode = DP_PAD_REFLECT, .value = 1)),
                   "`value` is only for");
}

TEST(bad_normalisation) {
    ASSERT_MISTAKE(dp_group_norm(net, "norm", x, 3, NULL), "norm", "`groups` is 3", "4 channels");
    ASSERT_MISTAKE(dp_group_norm(net, "norm", x, 0, NULL), "`groups` is 0");
    ASSERT_MISTAKE(dp_group_norm(net, NULL, x, 2, NULL), "dp_group_norm", "name");
    ASSERT_MISTAKE(dp_group_norm(net, "norm", input(DP_F32, DP_SCALAR), 1, NULL), "channels, ...");
    ASSERT_MISTAKE(dp_instance_norm(net, "norm", input(DP_F32, DP_SHAPE(4, 1, 1)), NULL),
                   "more than one value");
    ASSERT_MISTAKE(dp_instance_norm(net, "norm", x, DP_INSTANCE_NORM_OPTIONS(.epsilon = -1)),
                   "`epsilon` is -1");
}

TEST(bad_reuse) {
    ASSERT_MISTAKE(dp_batch_norm(net, "bn", dp_batch_norm(net, "bn", x, NULL), NULL), "\"bn\"",
                   "use dp_reuse_norm");
    ASSERT(strstr(dp_last_error(), "dp_find_parameter") == NULL);
    ASSERT_MISTAKE(dp_reuse_norm(net, NULL, x), "dp_reuse_norm", "name");
    ASSERT_MISTAKE(dp_reuse_norm(net, "fc", dp_linear(net, "fc", x, 5)), "no normalisation layer");
    ASSERT_MISTAKE((dp_batch_norm(net, "bn", x, NULL),
                    dp_reuse_norm(net, "bn", input(DP_F32, DP_SHAPE(5, 3)))),
                   "[batch, 5, 3]", "has 4 channels");
    ASSERT_MISTAKE((dp_layer_norm(net, "ln", x, NULL), dp_reuse_norm(net, "ln", sequence)),
                   "[batch, 4, 6]", "[5]");
}

TEST(bad_convolutions) {
    ASSERT_MISTAKE(dp_conv1d(net, "conv", x, 2, 3, NULL), "dp_conv1d", "channels, length]");
    ASSERT_MISTAKE(dp_conv1d(net, "conv", sequence, 2, 7, NULL), "spans 7", "only 6");
    ASSERT_MISTAKE(
        dp_conv1d_using(net, sequence, parameter("w", DP_SHAPE(2, 4, 1, 1)), dp_no_value(), NULL),
        "[2, 4, 1, 1]", "input channels, width]");
    ASSERT_MISTAKE(
        dp_conv2d_using(net, sequence, parameter("w", DP_SHAPE(2, 4, 1)), dp_no_value(), NULL),
        "height, width]");
    ASSERT_MISTAKE(TRANSPOSED(3, .groups = 2), "dp_conv_transpose2d", "up", "`groups` is 2");
    ASSERT_MISTAKE(TRANSPOSED(0, .groups = 1), "`channels` is 0");
    ASSERT_MISTAKE(TRANSPOSED(2, .stride = {2, 2}, .output_padding = {0, 2}),
                   "`output_padding` is 2");
    ASSERT_MISTAKE(TRANSPOSED(2, .padding = {2, 0}), "`padding` of 2", "size 4");
    ASSERT_MISTAKE(TRANSPOSED(2, .stride = {1 << 24, 1}), "the output's size");
    ASSERT_MISTAKE(dp_conv_transpose2d_using(net, x, parameter("w", DP_SHAPE(2, 4, 1, 1)),
                                             dp_no_value(), NULL),
                   "[2, 4, 1, 1]", "4 input channels");
    ASSERT_MISTAKE(dp_conv_transpose2d_using(net, x, parameter("w", DP_SHAPE(4, 2, 1, 1)),
                                             parameter("b", DP_SHAPE(4)), NULL),
                   "[4]", "2 channels");
}

TEST(only_cross_entropy_has_classes) {
    rig run = start_training(mlp(), 1);
    dp_trainer *trainer = NULL;
    const dp_trainer_options *options =
        DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR, .classes_second = 1);
    ASSERT_REFUSED(dp_trainer_create(run.optimizer, options, &trainer), "`classes_second`");
}

/* PyTorch takes a transposed convolution's fan-in from its output channels. */
TEST(parameters_start_as_in_pytorch) {
    begin();
    TRANSPOSED(200, .groups = 2);
    dp_conv1d(net, "conv", sequence, 200, 2, DP_CONV1D_OPTIONS(.groups = 2));
    dp_group_norm(net, "norm", x, 2, NULL);
    const struct {
        const char *name;
        double bound;
    } uniform[] = {
        {"up.weight", 0.05}, {"up.bias", 0.05}, {"conv.weight", 0.5}, {"conv.bias", 0.5}};
    for (int i = 0; i < COUNT_OF(uniform); i++) {
        set_context("%s", uniform[i].name);
        ASSERT_NEAR(largest_magnitude(parameter_of(net, uniform[i].name)), 0.97 * uniform[i].bound,
                    0.031);
    }
    ASSERT_ALL(parameter_of(net, "norm.weight"), 1);
    ASSERT_ALL(parameter_of(net, "norm.bias"), 0);
}

TEST(images_change_their_layout_only_as_they_enter) {
    net = empty_module(1);
    x = dp_input(net, "images", DP_F32, DP_SHAPE(4, 3, 5));
    dp_value wide = dp_group_norm(net, "norm", TRANSPOSED(6, .stride = {2, 2}), 2, NULL);
    dp_value pooled = dp_adaptive_avg_pool2d(net, wide, 2, 4);
    dp_value padded = dp_pad(net, pooled, (int64_t[]){1, 0, 0, 1}, 4, NULL);
    dp_value parts[] = {wide, UPSAMPLE(padded, .scale_factor = {2, 2})};
    dp_output(net, "y", dp_concat(net, parts, 2, 1));
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = "cpu", .no_fusion = 1));
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.classes_second = 1));
    train(run, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(2, 4, 3, 5)),
          zeros_on(dp_cpu(), DP_I64, DP_SHAPE(2, 6, 10)));
    char plan[8192];
    int64_t length = 0;
    ASSERT_OK(dp_get_plan_text(run.parallel, 0, plan, sizeof plan, &length));
    ASSERT(length < (int64_t)sizeof plan);
    const char *first = strstr(plan, "convert(");
    ASSERT(first != NULL && strstr(first + 1, "convert(") == NULL);
}
