/* Upsampling and adaptive pooling, which stretch an image over another size. */
#include "runtime/base/sized.h"
#include "runtime/layers/resample.h"
#include "runtime/layers/window.h"

#include <dpar/resampling.h>
#include <inttypes.h>
#include <math.h>

static dp_status look_up_images(const dp_module *module, dp_value x, dp_shape *shape) {
    const dp_graph_value *input = NULL;
    DP_TRY(dp_build_look_up(module, x, &input));
    *shape = input->shape;
    DP_TRY(dp_check_images(*shape));
    DP_TRY(dp_check_window_size("the image's height", shape->dims[2], 1));
    return dp_check_window_size("the image's width", shape->dims[3], 1);
}

static dp_status scaled_size(int64_t in, double factor, int64_t *out) {
    double size = floor((double)in * factor);
    DP_REQUIRE(size >= 1 && size <= (double)DP_MAX_WINDOW_SIZE,
               "a `scale_factor` of %g turns the size %" PRId64
               " into %g, but that must be 1 to %" PRId64,
               factor, in, size, DP_MAX_WINDOW_SIZE);
    *out = (int64_t)size;
    return DP_OK;
}

static bool has_factors(const dp_upsample_options *options) {
    return options->scale_factor[0] != 0 || options->scale_factor[1] != 0;
}

/* As in PyTorch, positions follow the factor that was given, not the ratio of the rounded sizes. */
static dp_status stretch_axis(int64_t in, const dp_upsample_options *options, int i,
                              dp_resampled_axis *axis) {
    int64_t out = options->output_size[i];
    DP_TRY(has_factors(options) ? scaled_size(in, options->scale_factor[i], &out)
                                : dp_check_window_size("`output_size`", out, 1));
    *axis = (dp_resampled_axis){DP_RESAMPLE_NEAREST, (int32_t)in, .out = (int32_t)out};
    /* PyTorch's CPU kernels keep or repeat each pixel at these sizes, whatever the factor. */
    if (out == in || (out == 2 * in && options->mode == DP_UPSAMPLE_NEAREST)) {
        axis->scale = (float)in / (float)out;
        return DP_OK;
    }
    axis->kind = options->mode == DP_UPSAMPLE_BILINEAR ? DP_RESAMPLE_LINEAR : DP_RESAMPLE_NEAREST;
    if (options->align_corners) {
        axis->scale = out > 1 ? (float)(in - 1) / (float)(out - 1) : 0;
    } else {
        axis->scale =
            has_factors(options) ? (float)(1 / options->scale_factor[i]) : (float)in / (float)out;
        axis->centre = 0.5F;
    }
    return DP_OK;
}

static dp_status add_upsample(dp_module *module, dp_value x, const dp_upsample_options *options,
                              dp_value *result) {
    dp_upsample_options given;
    dp_shape shape;
    DP_TRY(DP_READ_OPTIONS(options, given));
    DP_TRY(look_up_images(module, x, &shape));
    DP_REQUIRE(given.mode == DP_UPSAMPLE_NEAREST || given.mode == DP_UPSAMPLE_BILINEAR,
               "`mode` is %d, which is no dp_upsample_mode", given.mode);
    DP_REQUIRE(given.mode == DP_UPSAMPLE_BILINEAR || !given.align_corners,
               "`align_corners` is only for DP_UPSAMPLE_BILINEAR");
    DP_REQUIRE(has_factors(&given) != (given.output_size[0] != 0 || given.output_size[1] != 0),
               "exactly one of `output_size` and `scale_factor` must be set");
    dp_resample_settings settings = {.dimensions = 2};
    DP_TRY(dp_within("along the height", stretch_axis(shape.dims[2], &given, 0, &settings.down)));
    DP_TRY(dp_within("along the width", stretch_axis(shape.dims[3], &given, 1, &settings.across)));
    return dp_add_resampling(module, "upsample", x, settings, result);
}

dp_value dp_upsample(dp_module *module, dp_value x, const dp_upsample_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_upsample(module, x, options, &result));
    }
    return result;
}

static dp_status add_adaptive_pool(dp_module *module, dp_value x, int64_t height, int64_t width,
                                   dp_value *result) {
    dp_shape shape;
    DP_TRY(look_up_images(module, x, &shape));
    DP_TRY(dp_check_window_size("`height`", height, 1));
    DP_TRY(dp_check_window_size("`width`", width, 1));
    const dp_resample_settings settings = {
        {DP_RESAMPLE_AVERAGE, (int32_t)shape.dims[2], .out = (int32_t)height},
        {DP_RESAMPLE_AVERAGE, (int32_t)shape.dims[3], .out = (int32_t)width},
        .dimensions = 2};
    return dp_add_resampling(module, "adaptive_avg_pool2d", x, settings, result);
}

dp_value dp_adaptive_avg_pool2d(dp_module *module, dp_value x, int64_t height, int64_t width) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_adaptive_pool(module, x, height, width, &result));
    }
    return result;
}
