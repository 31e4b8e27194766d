#include "runtime/base/memory.h"
#include "runtime/base/sized.h"
#include "runtime/layers/resample.h"
#include "runtime/layers/window.h"

#include <dpar/resampling.h>
#include <inttypes.h>

static dp_status pad_axis(int64_t in, const int64_t padding[2], dp_resampling kind,
                          dp_resampled_dimension *axis) {
    int64_t before = padding[0];
    int64_t after = padding[1];
    DP_TRY(dp_check_image_size("the input's size", in));
    DP_TRY(dp_check_window_size("`padding`", before, -DP_MAX_WINDOW_SIZE));
    DP_TRY(dp_check_window_size("`padding`", after, -DP_MAX_WINDOW_SIZE));
    DP_TRY(dp_size_varies(in) ? DP_OK : dp_check_padding(in, before, after, kind));
    *axis = (dp_resampled_dimension){.kind = (int32_t)kind, .before = (int32_t)before};
    DP_REQUIRE(dp_add_sizes(in, before + after, &axis->out),
               "a size that varies takes a padding below 2^20");
    return dp_check_image_size("the padded size", axis->out);
}

static dp_status add_pad(dp_module *module, dp_value x, const int64_t *padding, int32_t count,
                         const dp_pad_options *options, dp_value *result) {
    static const dp_resampling kinds[] = {[DP_PAD_CONSTANT] = DP_RESAMPLE_FILL,
                                          [DP_PAD_REFLECT] = DP_RESAMPLE_REFLECT,
                                          [DP_PAD_REPLICATE] = DP_RESAMPLE_REPLICATE};
    dp_pad_options given;
    const dp_graph_value *input = NULL;
    DP_TRY(DP_READ_OPTIONS(options, given));
    DP_TRY(dp_build_look_up(module, x, &input));
    DP_REQUIRE_POINTER(padding);
    DP_REQUIRE(count == 2 || count == 4,
               "`count` is %d, but must be 2 for the last dimension or 4 for the last two", count);
    DP_REQUIRE(given.mode >= DP_PAD_CONSTANT && given.mode <= DP_PAD_REPLICATE,
               "`mode` is %" PRId64 ", which is no dp_pad_mode", given.mode);
    DP_REQUIRE(given.mode == DP_PAD_CONSTANT || given.value == 0,
               "`value` is only for DP_PAD_CONSTANT");
    const dp_shape shape = input->shape;
    dp_resample_settings settings = {.dimensions = (int16_t)(count / 2),
                                     .fill = (float)given.value};
    DP_REQUIRE(
        settings.dimensions <= shape.rank - dp_shape_has_rows(shape),
        "the shape %s has too few dimensions for %d amounts of padding; the batch takes none",
        dp_shape_label(shape).text, count);
    DP_TRY(dp_within("left and right",
                     pad_axis(dp_shape_last(shape), padding, kinds[given.mode], &settings.across)));
    if (settings.dimensions == 2) {
        DP_TRY(dp_within("top and bottom", pad_axis(shape.dims[shape.rank - 2], padding + 2,
                                                    kinds[given.mode], &settings.down)));
    }
    return dp_add_resampling(module, "pad", x, settings, result);
}

dp_value dp_pad(dp_module *module, dp_value x, const int64_t *padding, int32_t count,
                const dp_pad_options *options) {
    dp_value result = dp_no_value();
    if (dp_build_begin(module, __func__)) {
        dp_build_end(module, __func__, add_pad(module, x, padding, count, options, &result));
    }
    return result;
}
