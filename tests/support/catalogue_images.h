/* The catalogue's rows for the layers of segmentation and generation. Only catalogue_rows.c
 * includes this. Channels come both in whole octets, which a GPU moves at once, and not. */
#ifndef DPAR_TESTS_CATALOGUE_IMAGES_H
#define DPAR_TESTS_CATALOGUE_IMAGES_H

#include "tests/support/owned.h"

static inline dp_value nearest(dp_module *net, dp_value x) {
    return dp_upsample(net, x, DP_UPSAMPLE_OPTIONS(.scale_factor = {2, 1.5}));
}

static inline dp_value bilinear(dp_module *net, dp_value x) {
    return dp_upsample(net, x,
                       DP_UPSAMPLE_OPTIONS(.output_size = {5, 7}, .mode = DP_UPSAMPLE_BILINEAR));
}

static inline dp_value adaptive_pool(dp_module *net, dp_value x) {
    return dp_adaptive_avg_pool2d(net, x, 2, 3);
}

static inline dp_value global_pool(dp_module *net, dp_value x) {
    return dp_adaptive_avg_pool2d(net, x, 1, 1);
}

static inline dp_value pad_constant(dp_module *net, dp_value x) {
    return dp_pad(net, x, (int64_t[]){2, -1}, 2, DP_PAD_OPTIONS(.value = 0.5));
}

static inline dp_value pad_reflect(dp_module *net, dp_value x) {
    return dp_pad(net, x, (int64_t[]){2, 2, 1, 0}, 4, DP_PAD_OPTIONS(.mode = DP_PAD_REFLECT));
}

static inline dp_value pad_replicate(dp_module *net, dp_value x) {
    return dp_pad(net, x, (int64_t[]){0, 3, 1, 1}, 4, DP_PAD_OPTIONS(.mode = DP_PAD_REPLICATE));
}

static inline dp_value skip_connection(dp_module *net, const char *name, const dp_value *inputs) {
    (void)name;
    return dp_concat(net, (dp_value[]){inputs[1], nearest(net, inputs[0])}, 2, 1);
}

static inline dp_value group_norm(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_group_norm(net, name, inputs[0], 2, NULL);
}

static inline dp_value instance_norm(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_instance_norm(net, name, inputs[0], DP_INSTANCE_NORM_OPTIONS(.affine = 1));
}

static inline dp_value batch_norm_twice(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value first = dp_batch_norm(net, name, inputs[0], NULL);
    return dp_multiply(net, first, dp_reuse_norm(net, name, inputs[1]));
}

static inline dp_value conv1d(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_conv1d(net, name, inputs[0], 8, 3, DP_CONV1D_OPTIONS(.stride = 2, .padding = 1));
}

static inline dp_value transposed(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_conv_transpose2d(net, name, inputs[0], 8, 4, 4,
                               DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}));
}

static inline dp_value transposed_to_colours(dp_module *net, const char *name,
                                             const dp_value *inputs) {
    return dp_conv_transpose2d(
        net, name, inputs[0], 3, 3, 3,
        DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}, .output_padding = {1, 0}));
}

static inline dp_value transposed_of_inputs(dp_module *net, const char *name,
                                            const dp_value *inputs) {
    (void)name;
    return dp_conv_transpose2d_using(
        net, inputs[0], inputs[1], inputs[2],
        DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 1}, .dilation = {1, 2}, .groups = 2));
}

/* An encoder and a decoder with one weight. */
static inline dp_value transposed_tied(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value code = dp_tanh(net, dp_conv2d(net, name, inputs[0], 5, 2, 2, NULL));
    return dp_conv_transpose2d_using(net, code, dp_find_parameter(net, text("%s.weight", name)),
                                     dp_no_value(), NULL);
}

/* clang-format off */
#define IMAGE_ROWS                                                                                 \
    {"upsample_nearest", {ROWS(8, 2, 3)}, .then = nearest},                                        \
    {"upsample_bilinear", {ROWS(11, 3, 2)}, .then = bilinear},                                     \
    {"adaptive_pool", {ROWS(3, 5, 4)}, .then = adaptive_pool},                                     \
    {"adaptive_pool_global", {ROWS(16, 5, 7)}, .then = global_pool},                               \
    {"pad_constant", {ROWS(5)}, .then = pad_constant},                                             \
    {"pad_reflect", {ROWS(3, 2, 3)}, .then = pad_reflect},                                         \
    {"pad_replicate", {ROWS(8, 2, 2)}, .then = pad_replicate},                                     \
    {"concat_channels_last", {ROWS(3, 1, 2), ROWS(2, 2, 3)}, .build = skip_connection},            \
    {"group_norm", {ROWS(6, 3, 3)}, .build = group_norm},                                          \
    {"group_norm_aligned", {ROWS(16, 5)}, .build = group_norm},                                    \
    {"instance_norm", {ROWS(9, 4, 5)}, .build = instance_norm},                                    \
    {"batch_norm_twice", {ROWS(3, 4, 4), ROWS(3, 4, 4)}, .build = batch_norm_twice}

#define IMAGE_ROWS_THAT_CONVOLVE                                                                   \
    {"conv1d", {ROWS(3, 9)}, .build = conv1d},                                                     \
    {"conv1d_relu_aligned", {ROWS(16, 6)}, conv1d, dp_relu, .has_kink = true},                     \
    {"transposed_relu_aligned", {ROWS(16, 2, 3)}, transposed, dp_relu, .has_kink = true},          \
    {"transposed_to_colours", {ROWS(8, 3, 2)}, .build = transposed_to_colours},                    \
    {"transposed_of_inputs", {ROWS(4, 2, 3), WHOLE(4, 3, 2, 2), WHOLE(6)},                         \
     .build = transposed_of_inputs},                                                               \
    {"transposed_tied", {ROWS(4, 3, 3)}, .build = transposed_tied}
/* clang-format on */

#endif
