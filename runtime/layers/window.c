#include "runtime/layers/window.h"

#include "runtime/base/memory.h"

#include <inttypes.h>

dp_status dp_check_window_size(const char *noun, int64_t value, int64_t smallest) {
    DP_REQUIRE(!dp_size_varies(value), "%s is %s, which varies, but must be fixed", noun,
               dp_size_label(value).text);
    DP_REQUIRE(value >= smallest && value <= DP_MAX_WINDOW_SIZE,
               "%s is %" PRId64 ", but must be %" PRId64 " to %" PRId64, noun, value, smallest,
               DP_MAX_WINDOW_SIZE);
    return DP_OK;
}

dp_status dp_check_image_size(const char *noun, int64_t value) {
    return dp_size_varies(value) ? DP_OK : dp_check_window_size(noun, value, 1);
}

dp_status dp_check_images(dp_shape shape) {
    DP_REQUIRE(shape.rank == 4,
               "the input's shape is %s, but must be [batch, channels, height, width]",
               dp_shape_label(shape).text);
    return dp_check_window_size("the input's count of channels", shape.dims[1], 1);
}

/* `in` may vary, and then so does `out`. */
static dp_status count_windows(int64_t in, const dp_window_settings *settings, int i,
                               int64_t *out) {
    int64_t stride = settings->stride[i];
    int64_t padding = settings->padding[i];
    DP_TRY(dp_check_image_size("the image's size", in));
    DP_TRY(dp_check_window_size("the window's size", settings->taps[i], 1));
    DP_TRY(dp_check_window_size("`stride`", stride, 1));
    DP_TRY(dp_check_window_size("`padding`", padding, 0));
    DP_TRY(dp_check_window_size("`dilation`", settings->dilation[i], 1));
    int64_t span = (settings->taps[i] - 1) * settings->dilation[i] + 1;
    int64_t margin = 2 * padding - span;
    if (settings->ceil_mode) {
        /* An overhanging window must still start before the image ends. */
        margin = dp_min(margin + stride - 1, padding - 1);
    }
    DP_REQUIRE(dp_size_varies(in) || in + margin >= 0,
               "the window spans %" PRId64 ", but the image with its padding only %" PRId64, span,
               in + 2 * padding);
    DP_REQUIRE(dp_add_sizes(in, margin + stride, out) && dp_divide_size(*out, stride, out),
               "the size %s cannot take a stride of %" PRId64 ": the strides over a length may "
               "multiply to 1024 at most, and must suit any factor that it has",
               dp_size_label(in).text, stride);
    return DP_OK;
}

static dp_axis axis_of(int64_t in, int64_t out, const dp_window_settings *settings, int i) {
    return (dp_axis){(int32_t)in,
                     (int32_t)out,
                     (int32_t)settings->taps[i],
                     (int32_t)settings->stride[i],
                     (int32_t)settings->padding[i],
                     (int32_t)settings->dilation[i]};
}

dp_status dp_shape_after_window(dp_shape images, const dp_window_settings *settings,
                                dp_shape *result) {
    DP_TRY(dp_check_images(images));
    *result = images;
    int64_t *out = result->dims;
    DP_TRY(dp_within("along the height", count_windows(images.dims[2], settings, 0, &out[2])));
    DP_TRY(dp_within("along the width", count_windows(images.dims[3], settings, 1, &out[3])));
    DP_REQUIRE(dp_size_varies(out[2]) || dp_size_varies(out[3]) ||
                   dp_max(images.dims[2] * images.dims[3], out[2] * out[3]) <= INT32_MAX / 2,
               "an image of the input %s, or of its result, has 2^30 pixels or more",
               dp_shape_label(images).text);
    return DP_OK;
}

dp_status dp_fit_window(dp_shape images, const dp_window_settings *settings, dp_window *window) {
    dp_shape result;
    DP_TRY(dp_shape_after_window(images, settings, &result));
    window->down = axis_of(images.dims[2], result.dims[2], settings, 0);
    window->across = axis_of(images.dims[3], result.dims[3], settings, 1);
    return DP_OK;
}
