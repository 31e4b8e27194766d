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
    DP_TRY(dp_check_image_size("the image's height", shape->dims[2]));
    return dp_check_image_size("the image's width", shape->dims[3]);
}

static dp_status scaled_size(int64_t in, double factor, int64_t *out) {
    if (dp_size_varies(in)) {
        int exponent = 0;
        bool halves = frexp(factor, &exponent) == 0.5 && exponent < 1 && exponent > -24;
        bool is_whole =
            factor >= 1 && factor <= (double)DP_MAX_WINDOW_SIZE && factor == floor(factor);
        DP_REQUIRE(halves ? dp_divide_size(in, (int64_t)(1 / factor), out)
                          : is_whole && dp_multiply_sizes(in, (int64_t)factor, out),
                   "the size %s varies, so its `scale_factor` must be a whole number or a power of "
                   "two, not %g; `output_size` may be any size",
                   dp_size_label(in).text, factor);
        return DP_OK;
    }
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

static dp_status stretch_axis(int64_t in, const dp_upsample_options *options, int i,
                              dp_resampled_dimension *axis) {
    *axis = (dp_resampled_dimension){
        options->output_size[i], options->scale_factor[i],
        .kind = options->mode == DP_UPSAMPLE_BILINEAR ? DP_RESAMPLE_LINEAR : DP_RESAMPLE_NEAREST};
    return has_factors(options) ? scaled_size(in, axis->factor, &axis->out)
                                : dp_check_image_size("`output_size`", axis->out);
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
    dp_resample_settings settings = {.dimensions = 2,
                                     .align_corners = (int16_t)(given.align_corners != 0)};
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
    DP_TRY(dp_check_image_size("`height`", height));
    DP_TRY(dp_check_image_size("`width`", width));
    const dp_resample_settings settings = {{height, .kind = DP_RESAMPLE_AVERAGE},
                                           {width, .kind = DP_RESAMPLE_AVERAGE},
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
