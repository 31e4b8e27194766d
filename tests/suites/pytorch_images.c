/* The layers of segmentation and generation against PyTorch, one by one and as a U-Net and a
 * DCGAN's generator. tests/fixtures/image_cases.py has the other side. */
#include "tests/support/fixture.h"
#include "tests/support/support.h"

#define UPSAMPLE(name, ...) BUILDER(name, dp_upsample(net, x[0], DP_UPSAMPLE_OPTIONS(__VA_ARGS__)))
#define BILINEAR(name, ...) UPSAMPLE(name, .mode = DP_UPSAMPLE_BILINEAR, __VA_ARGS__)
#define PAD(name, how, fill, ...)                                                                  \
    BUILDER(name,                                                                                  \
            dp_pad(net, x[0], (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})),      \
                   DP_PAD_OPTIONS(.mode = DP_PAD_##how, .value = (fill))))
#define TRANSPOSED(name, channels, height, width, ...)                                             \
    BUILDER(name, dp_conv_transpose2d(net, "layer", x[0], channels, height, width,                 \
                                      DP_CONV_TRANSPOSE2D_OPTIONS(__VA_ARGS__)))

UPSAMPLE(nearest, .scale_factor = {2, 2})
UPSAMPLE(nearest_to_size, .output_size = {7, 3})
UPSAMPLE(nearest_by_fraction, .scale_factor = {1.9, 0.7})
UPSAMPLE(nearest_rounded_down, .scale_factor = {2.4, 1.2})
BILINEAR(bilinear, .output_size = {6, 8})
BILINEAR(bilinear_smaller, .output_size = {3, 3})
BILINEAR(bilinear_corners, .output_size = {7, 5}, .align_corners = 1)
BILINEAR(bilinear_corners_to_one, .output_size = {1, 2}, .align_corners = 1)
BILINEAR(bilinear_by_fraction, .scale_factor = {1.9, 0.7})
BUILDER(adaptive, dp_adaptive_avg_pool2d(net, x[0], 3, 2))
BUILDER(adaptive_global, dp_adaptive_avg_pool2d(net, x[0], 1, 1))
BUILDER(adaptive_larger, dp_adaptive_avg_pool2d(net, x[0], 5, 3))
PAD(constant, CONSTANT, -1.5, 1, 2, 0, 1)
PAD(constant_cropped, CONSTANT, 0, -1, 2, 1, -2)
PAD(constant_features, CONSTANT, 0, 2, 1)
PAD(constant_tokens, CONSTANT, 0, 0, 1, 2, 0)
PAD(constant_volume, CONSTANT, 0, 1, 0, 0, 1)
PAD(reflect, REFLECT, 0, 2, 2, 0, 1)
PAD(reflect_cropped, REFLECT, 0, -1, 3, 2, -1)
PAD(reflect_sequence, REFLECT, 0, 3, 1)
PAD(replicate, REPLICATE, 0, 4, 1, 2, 3)
PAD(replicate_cropped, REPLICATE, 0, -1, 2, 1, -1)
BUILDER(group, dp_group_norm(net, "layer", x[0], 2, NULL))
BUILDER(group_of_features, dp_group_norm(net, "layer", x[0], 3, NULL))
BUILDER(group_plain, dp_group_norm(net, "layer", x[0], 1,
                                   DP_GROUP_NORM_OPTIONS(.epsilon = 0.01, .no_affine = 1)))
BUILDER(instance, dp_instance_norm(net, "layer", x[0], NULL))
BUILDER(instance_affine, dp_instance_norm(net, "layer", x[0],
                                          DP_INSTANCE_NORM_OPTIONS(.epsilon = 0.01, .affine = 1)))

static dp_value join(dp_module *net, dp_value first, dp_value second, int32_t dimension) {
    return dp_concat(net, (dp_value[]){first, second}, 2, dimension);
}

static dp_value with_second_use(dp_module *net, dp_value first_result, dp_value x) {
    dp_value first = dp_relu(net, first_result);
    return join(net, first, dp_reuse_norm(net, "layer", x), -1);
}

#define TWICE(name, first_use) BUILDER(name, with_second_use(net, first_use, x[1]))
TWICE(batch_twice,
      dp_batch_norm(net, "layer", x[0], DP_BATCH_NORM_OPTIONS(.epsilon = 0.01, .momentum = 0.5)))
TWICE(plain_batch_twice, dp_batch_norm(net, "layer", x[0], DP_BATCH_NORM_OPTIONS(.no_affine = 1)))
TWICE(group_twice, dp_group_norm(net, "layer", x[0], 2, NULL))
TWICE(layer_twice, dp_layer_norm(net, "layer", x[0], NULL))

#define JOINED(name, dimension)                                                                    \
    BUILDER(name, join(net, dp_upsample(net, x[0], DP_UPSAMPLE_OPTIONS(.output_size = {2, 3})),    \
                       x[1], dimension))
JOINED(joined_channels, 1)
JOINED(joined_rows, 2)
JOINED(joined_columns, 3)
BUILDER(logits, dp_group_norm(net, "layer", x[0], 1, NULL))
BUILDER(losses, dp_cross_entropy(net, build_logits(net, x), x[1],
                                 DP_CROSS_ENTROPY_OPTIONS(.classes_second = 1)))

BUILDER(conv1d, dp_conv1d(net, "layer", x[0], 4, 3, NULL))
BUILDER(conv1d_strided, dp_conv1d(net, "layer", x[0], 6, 3,
                                  DP_CONV1D_OPTIONS(.stride = 2, .padding = 3, .dilation = 2,
                                                    .groups = 2, .no_bias = 1)))
BUILDER(conv1d_of_inputs,
        dp_conv1d_using(net, x[0], x[1], x[2], DP_CONV1D_OPTIONS(.padding = 1, .groups = 3)))
BUILDER(transposed, dp_conv_transpose2d(net, "layer", x[0], 3, 3, 2, NULL))
TRANSPOSED(transposed_strided, 2, 3, 3, .stride = {2, 3}, .padding = {1, 0},
           .output_padding = {1, 2})
TRANSPOSED(transposed_grouped, 6, 2, 2, .stride = {2, 2}, .groups = 2, .no_bias = 1)
TRANSPOSED(transposed_depthwise, 3, 4, 4, .stride = {2, 2}, .padding = {1, 1}, .groups = 3)
TRANSPOSED(transposed_dilated, 2, 2, 2, .stride = {1, 2}, .padding = {2, 1},
           .output_padding = {2, 3}, .dilation = {3, 4})
BUILDER(transposed_of_inputs,
        dp_conv_transpose2d_using(net, x[0], x[1], x[2],
                                  DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 2})))

static dp_value block(dp_module *net, const char *name, dp_value x, int64_t channels) {
    x = dp_conv2d(net, text("%s.0", name), x, channels, 3, 3,
                  DP_CONV2D_OPTIONS(.padding = {1, 1}, .no_bias = 1));
    return dp_relu(net, dp_batch_norm(net, text("%s.1", name), x, NULL));
}

static dp_value build_unet(dp_module *net, const dp_value *inputs) {
    dp_value top = block(net, "down1", inputs[0], 4);
    dp_value middle = block(net, "down2", dp_max_pool2d(net, top, 2, 2, NULL), 6);
    dp_value x = dp_max_pool2d(net, middle, 2, 2, NULL);
    x = dp_pad(net, x, (int64_t[]){1, 1, 1, 1}, 4, DP_PAD_OPTIONS(.mode = DP_PAD_REFLECT));
    x = dp_conv2d(net, "bottom.0", x, 8, 3, 3, NULL);
    x = dp_relu(net, dp_group_norm(net, "bottom.1", x, 2, NULL));
    x = dp_conv_transpose2d(net, "widen", x, 6, 2, 2,
                            DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 2}));
    x = block(net, "up2", join(net, middle, x, 1), 4);
    x = dp_upsample(net, x,
                    DP_UPSAMPLE_OPTIONS(.scale_factor = {2, 2}, .mode = DP_UPSAMPLE_BILINEAR,
                                        .align_corners = 1));
    x = block(net, "up1", join(net, top, dp_pad(net, x, (int64_t[]){0, 1}, 2, NULL), 1), 4);
    return dp_conv2d(net, "head", x, 3, 1, 1, NULL);
}

static dp_value build_generator(dp_module *net, const dp_value *inputs) {
    const dp_conv_transpose2d_options *doubling =
        DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}, .no_bias = 1);
    dp_value x = dp_conv_transpose2d(net, "main.0", inputs[0], 8, 4, 4,
                                     DP_CONV_TRANSPOSE2D_OPTIONS(.no_bias = 1));
    x = dp_relu(net, dp_batch_norm(net, "main.1", x, NULL));
    x = dp_conv_transpose2d(net, "main.3", x, 4, 4, 4, doubling);
    x = dp_relu(net, dp_batch_norm(net, "main.4", x, NULL));
    return dp_tanh(net, dp_conv_transpose2d(net, "main.6", x, 3, 4, 4, doubling));
}

static const float class_weights[] = {0.5F, 2, 3};
static const dp_trainer_options by_pixel = DP_INIT(dp_trainer_options, .classes_second = 1);
static const dp_trainer_options weighted =
    DP_INIT(dp_trainer_options, .classes_second = 1, .class_weights = class_weights,
            .class_weight_count = 3, .has_ignored_label = 1);

#define CASE(which)                                                                                \
    { #which, .build = build_##which }

static const fixture_case cases[] = {
    CASE(nearest),
    CASE(nearest_to_size),
    CASE(nearest_by_fraction),
    CASE(nearest_rounded_down),
    CASE(bilinear),
    CASE(bilinear_smaller),
    CASE(bilinear_corners),
    CASE(bilinear_corners_to_one),
    CASE(bilinear_by_fraction),
    CASE(adaptive),
    CASE(adaptive_global),
    CASE(adaptive_larger),
    CASE(constant),
    CASE(constant_cropped),
    CASE(constant_features),
    CASE(constant_tokens),
    CASE(constant_volume),
    CASE(reflect),
    CASE(reflect_cropped),
    CASE(reflect_sequence),
    CASE(replicate),
    CASE(replicate_cropped),
    CASE(group),
    CASE(group_of_features),
    CASE(group_plain),
    CASE(instance),
    CASE(instance_affine),
    CASE(batch_twice),
    CASE(plain_batch_twice),
    CASE(group_twice),
    CASE(layer_twice),
    CASE(joined_channels),
    CASE(joined_rows),
    CASE(joined_columns),
    {"pixels", build_logits, &by_pixel},
    {"pixels_weighted", build_logits, &weighted},
    {"no_pixels", build_logits, &by_pixel},
    {"pixel_losses", .build = build_losses},
    {"soft_pixel_losses", .build = build_losses},
};

static const fixture_case convolving_cases[] = {
    CASE(conv1d),
    CASE(conv1d_strided),
    CASE(conv1d_of_inputs),
    CASE(transposed),
    CASE(transposed_strided),
    CASE(transposed_grouped),
    CASE(transposed_depthwise),
    CASE(transposed_dilated),
    CASE(transposed_of_inputs),
    {"unet", build_unet, &by_pixel},
    CASE(generator),
};

static void check_on_one_and_several(const fixture_case *tested) {
    check_fixture("images", tested, 1);
    check_fixture("images", tested, several());
}

TEST_EACH(layers_agree_with_pytorch, COUNT_OF(cases)) {
    check_on_one_and_several(&cases[iteration]);
}

TEST_EACH(convolutions_and_networks_agree_with_pytorch,
          can_convolve() ? COUNT_OF(convolving_cases) : 0) {
    check_on_one_and_several(&convolving_cases[iteration]);
}
