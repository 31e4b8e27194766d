/* Padding and resizing. */
#include "runtime/onnx/operator.h"

#include <math.h>

enum { X, PADS, FILL, PADDED_AXES };
enum { SCALES = 2, SIZES };

/* `amounts` are dp_pad's, for the last `count` axes. */
static dp_term *pad_last(dp_visit *visit, dp_term *x, const int64_t *amounts, int32_t count,
                         const dp_pad_options *options) {
    if (x == NULL) {
        return NULL;
    }
    dp_dims dims = x->dims;
    const dp_frame frame = dp_frame_of(visit, x, dp_axes_from(dims.rank - count, dims.rank));
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    dp_value value = dp_pad(visit->module, frame.value, amounts, 2 * count, options);
    for (int32_t i = dims.rank - count; i < dims.rank && dp_visit_ok(visit); i++) {
        dims.sizes[i] =
            dp_size_of(visit, dp_value_shape(visit->module, value).dims[i + frame.shift]);
    }
    return dp_result(visit, x->element, &dims, value, x);
}

static dp_pad_options pad_options(dp_visit *visit) {
    dp_pad_options options = DP_SIZED(dp_pad_options);
    if (dp_attribute_is(visit->node, "mode", "reflect")) {
        options.mode = DP_PAD_REFLECT;
    } else if (dp_attribute_is(visit->node, "mode", "edge")) {
        options.mode = DP_PAD_REPLICATE;
    } else {
        options.value = dp_real_input(visit, FILL, 0);
    }
    return options;
}

static dp_term *pad(dp_visit *visit) {
    dp_term *x = visit->inputs[X];
    int32_t rank = x->dims.rank;
    const dp_integers pads = dp_list_input(visit, PADS);
    const dp_integers axes = dp_list_input(visit, PADDED_AXES);
    int32_t count = axes.count > 0 ? axes.count : rank;
    if (!DP_NEED(visit, x->element == DP_REAL, "the input is not floating-point") ||
        !DP_NEED(visit, pads.count == 2 * count, "`pads` of the wrong length")) {
        return NULL;
    }
    const dp_pad_options options = pad_options(visit);
    int64_t amounts[2 * DP_MAX_RANK] = {0}; /* from the last axis back */
    uint32_t padded = 0;
    for (int32_t i = 0; i < count && rank > 0; i++) {
        int32_t back = rank - 1 - dp_axis(visit, axes.count > 0 ? axes.at[i] : i, rank);
        amounts[2 * back] = pads.at[i];
        amounts[2 * back + 1] = pads.at[count + i];
        padded |= (uint32_t)(pads.at[i] != 0 || pads.at[count + i] != 0) << back;
    }
    if ((padded & 3) == 3) {
        x = pad_last(visit, x, amounts, 2, &options);
        padded -= 3;
    }
    for (int32_t back = 0; back < rank; back++) {
        if (padded >> back & 1) {
            x = dp_swap_axes(visit, x, rank - 1 - back, rank - 1);
            x = pad_last(visit, x, &amounts[2 * back], 1, &options);
            x = dp_swap_axes(visit, x, rank - 1 - back, rank - 1);
        }
    }
    return x;
}

static bool has_entries(const dp_term *list) {
    return list != NULL && dp_fixed_count(&list->dims) != 0;
}

/* Sets the height and the width, and returns whether the other axes stay as they are. */
static bool read_target(dp_visit *visit, dp_upsample_options *options) {
    const dp_size *from = visit->inputs[X]->dims.sizes;
    const dp_integers axes = dp_list_attribute(visit, "axes");
    bool by_size = has_entries(dp_optional_input(visit, SIZES));
    int32_t count = 0;
    const dp_number *given =
        dp_numbers_input(visit, by_size ? SIZES : SCALES, by_size ? DP_WHOLE : DP_REAL, &count);
    bool keeps = count == (axes.count > 0 ? axes.count : 4);
    for (int32_t i = 0; i < 2; i++) {
        options->output_size[i] = by_size ? dp_length_of(visit, from[2 + i]) : 0;
        options->scale_factor[i] = !by_size;
    }
    for (int32_t i = 0; keeps && i < count; i++) {
        int32_t axis = dp_axis(visit, axes.count > 0 ? axes.at[i] : i, 4);
        if (axis < 2) {
            keeps = by_size ? dp_sizes_equal(given[i].whole, from[axis]) : given[i].real == 1;
        } else if (by_size) {
            options->output_size[axis - 2] = dp_length_of(visit, given[i].whole);
        } else {
            options->scale_factor[axis - 2] = given[i].real;
        }
    }
    return keeps;
}

/* dp_upsample is PyTorch's, which has fewer ways to place a pixel than ONNX has. */
static bool places_as_pytorch(const dp_visit *visit, const dp_upsample_options *options,
                              int32_t i) {
    const Onnx__NodeProto *node = visit->node;
    const char *way = "coordinate_transformation_mode";
    double in = (double)visit->inputs[X]->dims.sizes[2 + i].factor;
    double out = options->scale_factor[i] * in + (double)options->output_size[i];
    bool is_asymmetric = dp_attribute_is(node, way, "asymmetric");
    if (options->mode == DP_UPSAMPLE_BILINEAR) {
        return !is_asymmetric && (!options->align_corners || out == floor(out)) &&
               (out >= 2 || !dp_attribute_is(node, way, "pytorch_half_pixel"));
    }
    bool rounds_down = dp_attribute_is(node, "nearest_mode", "floor");
    return !options->align_corners &&
           (is_asymmetric ? rounds_down : !rounds_down && fmod(out, in) == 0);
}

static dp_term *resize(dp_visit *visit) {
    dp_value x = dp_images_of(visit, visit->inputs[X], true);
    dp_upsample_options options =
        DP_INIT(dp_upsample_options,
                .mode = dp_attribute_is(visit->node, "mode", "linear") ? DP_UPSAMPLE_BILINEAR
                                                                       : DP_UPSAMPLE_NEAREST,
                .align_corners = dp_attribute_is(visit->node, "coordinate_transformation_mode",
                                                 "align_corners"));
    if (!DP_NEED(visit, visit->inputs[X]->dims.rank == 4 && read_target(visit, &options),
                 "resizing other than the height and the width of images") ||
        !DP_NEED(visit,
                 places_as_pytorch(visit, &options, 0) && places_as_pytorch(visit, &options, 1),
                 "a `coordinate_transformation_mode` and rounding that PyTorch does not have")) {
        return NULL;
    }
    return dp_images_result(visit, dp_upsample(visit->module, x, &options), visit->inputs[X]);
}

const dp_operator dp_image_operators[] = {
    {"Pad", pad, 2, 4, "mode=constant|reflect|edge", 0},
    {"Resize", resize, 1, 4,
     "axes cubic_coeff_a extrapolation_value exclude_outside=0 antialias=0 mode=nearest|linear "
     "keep_aspect_ratio_policy=stretch nearest_mode=floor|round_prefer_floor|round_prefer_ceil "
     "coordinate_transformation_mode=half_pixel|pytorch_half_pixel|align_corners|asymmetric",
     0},
    {0}};
