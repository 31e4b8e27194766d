#include "runtime/layers/window.h"

#include <inttypes.h>

dp_status dp_check_window_size(const char *noun, int64_t value, int64_t smallest) {
    DP_REQUIRE(value >= smallest && value <= DP_MAX_WINDOW_SIZE,
               "%s is %" PRId64 ", but must be %" PRId64 " to %" PRId64, noun, value, smallest,
               DP_MAX_WINDOW_SIZE);
    return DP_OK;
}

dp_status dp_check_images(dp_shape shape) {
    DP_REQUIRE(shape.rank == 4,
               "the input's shape is %s, but must be [batch, channels, height, width]",
               dp_shape_label(shape).text);
    return dp_check_window_size("the input's count of channels", shape.dims[1], 1);
}

static dp_status fit_axis(int64_t in, const dp_window_settings *settings, int i, dp_axis *axis) {
    int64_t stride = settings->stride[i];
    int64_t padding = settings->padding[i];
    DP_TRY(dp_check_window_size("the image's size", in, 1));
    DP_TRY(dp_check_window_size("the window's size", settings->taps[i], 1));
    DP_TRY(dp_check_window_size("`stride`", stride, 1));
    DP_TRY(dp_check_window_size("`padding`", padding, 0));
    DP_TRY(dp_check_window_size("`dilation`", settings->dilation[i], 1));
    int64_t span = (settings->taps[i] - 1) * settings->dilation[i] + 1;
    int64_t travel = in + 2 * padding - span + (settings->ceil_mode ? stride - 1 : 0);
    DP_REQUIRE(travel >= 0,
               "the window spans %" PRId64 ", but the image with its padding only %" PRId64, span,
               in + 2 * padding);
    int64_t out = travel / stride + 1;
    /* An overhanging window must still start before the image ends. */
    if (settings->ceil_mode && (out - 1) * stride >= in + padding) {
        out--;
    }
    *axis = (dp_axis){(int32_t)in,     (int32_t)out,     (int32_t)settings->taps[i],
                      (int32_t)stride, (int32_t)padding, (int32_t)settings->dilation[i]};
    return DP_OK;
}

dp_status dp_fit_window(dp_shape images, const dp_window_settings *settings, dp_window *window) {
    DP_TRY(dp_check_images(images));
    DP_TRY(dp_within("along the height", fit_axis(images.dims[2], settings, 0, &window->down)));
    DP_TRY(dp_within("along the width", fit_axis(images.dims[3], settings, 1, &window->across)));
    DP_REQUIRE(dp_input_pixels(*window) <= INT32_MAX / 2 &&
                   dp_output_pixels(*window) <= INT32_MAX / 2,
               "an image of the input %s, or of its result, has 2^30 pixels or more",
               dp_shape_label(images).text);
    return DP_OK;
}

dp_shape dp_shape_after_window(dp_shape images, int64_t channels, dp_window window) {
    return DP_SHAPE(images.dims[0], channels, window.down.out, window.across.out);
}
