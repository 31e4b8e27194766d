/* Convolution and pooling, over one or two axes. A sequence is taken as an image of height 1. */
#include "runtime/base/memory.h"
#include "runtime/onnx/operator.h"

#include <math.h>

enum { X, WEIGHT, BIAS };
enum { MAXIMUM, AVERAGE };
enum { LARGEST_ATTRIBUTE = 1 << 20 };

/* Each pair is {height, width}. */
typedef struct window {
    int32_t rank; /* of the spatial axes in the model */
    int64_t taps[2];
    int64_t strides[2];
    int64_t dilations[2];
    int64_t before[2];
    int64_t after[2];
} window;

/* Reads `rank` numbers from place `first` of a list that has `lists` times as many. */
static void read_pair(dp_visit *visit, const char *name, int32_t rank, int32_t first, int32_t lists,
                      int64_t pair[2]) {
    const dp_integers list = dp_list_attribute(visit, name);
    int64_t smallest = pair[0];
    for (int32_t i = 0; list.count > 0 && i < rank; i++) {
        int64_t value = list.at[first + i];
        if (DP_NEED(visit,
                    list.count == lists * rank && value >= smallest && value <= LARGEST_ATTRIBUTE,
                    "`%s` of the wrong length, or out of range", name)) {
            pair[2 - rank + i] = value;
        }
    }
}

static void pad_to_same(dp_visit *visit, window *sliding, bool more_before) {
    for (int32_t i = 2 - sliding->rank; i < 2; i++) {
        const dp_size size = visit->inputs[X]->dims.sizes[sliding->rank + i];
        int64_t stride = sliding->strides[i];
        (void)DP_NEED(visit, stride == 1 || dp_is_fixed(size),
                      "`auto_pad` with a stride and a size that varies");
        int64_t last = (size.factor - 1) % stride + 1;
        int64_t total = dp_max((sliding->taps[i] - 1) * sliding->dilations[i] + 1 - last, 0);
        sliding->before[i] = (total + more_before) / 2;
        sliding->after[i] = total - sliding->before[i];
    }
}

static window window_of(dp_visit *visit, const dp_term *weight) {
    window sliding = {visit->inputs[X]->dims.rank - 2, {1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}};
    int32_t rank = sliding.rank;
    if (!DP_NEED(visit, rank == 1 || rank == 2, "other than one or two spatial axes") ||
        !DP_NEED(visit,
                 weight == NULL ||
                     (weight->dims.rank == rank + 2 && dp_fixed_count(&weight->dims) > 0),
                 "a weight of shape %s", dp_dims_label(&weight->dims).text)) {
        return sliding;
    }
    for (int32_t i = 0; weight != NULL && i < rank; i++) {
        sliding.taps[2 - rank + i] = dp_min(weight->dims.sizes[2 + i].factor, INT32_MAX);
    }
    if (weight == NULL) {
        read_pair(visit, "kernel_shape", rank, 0, 1, sliding.taps);
    }
    read_pair(visit, "strides", rank, 0, 1, sliding.strides);
    read_pair(visit, "dilations", rank, 0, 1, sliding.dilations);
    read_pair(visit, "pads", rank, 0, 2, sliding.before);
    read_pair(visit, "pads", rank, rank, 2, sliding.after);
    bool is_lower = dp_attribute_is(visit->node, "auto_pad", "SAME_LOWER");
    if (is_lower || dp_attribute_is(visit->node, "auto_pad", "SAME_UPPER")) {
        pad_to_same(visit, &sliding, is_lower);
    }
    return sliding;
}

static bool is_even(const window *sliding) {
    return sliding->before[0] == sliding->after[0] && sliding->before[1] == sliding->after[1];
}

/* Pads or, with a sign of -1, crops by the window's padding. A sequence has none in its height. */
static dp_value pad_by(dp_module *module, dp_value x, const window *sliding, int64_t sign,
                       double value) {
    const int64_t amounts[] = {sign * sliding->before[1], sign * sliding->after[1],
                               sign * sliding->before[0], sign * sliding->after[0]};
    return dp_pad(module, x, amounts, 2 * sliding->rank, DP_PAD_OPTIONS(.value = value));
}

/* Between [..., length] and [..., 1, length], for a sequence. */
static dp_value with_height(dp_module *module, dp_value x, const window *sliding, bool adds) {
    const dp_shape shape = dp_value_shape(module, x);
    if (sliding->rank == 2 || shape.rank < 3) {
        return x;
    }
    int64_t first = dp_shape_has_rows(shape);
    dp_shape row = dp_make_shape(2 - first, shape.dims + first);
    if (adds) {
        row.dims[row.rank++] = 1;
    }
    row.dims[row.rank++] = dp_shape_last(shape);
    return dp_reshape(module, x, row);
}

/* PyTorch writes out zeros for a layer that has no bias. */
static dp_value bias_of(dp_visit *visit) {
    dp_term *bias = dp_optional_input(visit, BIAS);
    return bias != NULL && !bias->is_zero ? dp_value_of(visit, bias) : dp_no_value();
}

static int64_t groups_of(dp_visit *visit) {
    int64_t groups = dp_integer_attribute(visit->node, "group", 1);
    return DP_NEED(visit, groups > 0, "a `group` below 1") ? groups : 1;
}

static dp_term *convolve(dp_visit *visit) {
    dp_module *module = visit->module;
    const window sliding = window_of(visit, visit->inputs[WEIGHT]);
    dp_value x = dp_images_of(visit, visit->inputs[X], true);
    dp_value weight = dp_value_of(visit, visit->inputs[WEIGHT]);
    dp_value bias = bias_of(visit);
    dp_conv2d_options options = DP_INIT(dp_conv2d_options, .groups = groups_of(visit));
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    x = is_even(&sliding) ? x : pad_by(module, x, &sliding, 1, 0);
    for (int32_t i = 0; i < 2; i++) {
        options.stride[i] = sliding.strides[i];
        options.dilation[i] = sliding.dilations[i];
        options.padding[i] = is_even(&sliding) ? sliding.before[i] : 0;
    }
    x = sliding.rank == 2
            ? dp_conv2d_using(module, x, weight, bias, &options)
            : dp_conv1d_using(
                  module, x, weight, bias,
                  DP_CONV1D_OPTIONS(.stride = options.stride[1], .padding = options.padding[1],
                                    .dilation = options.dilation[1], .groups = options.groups));
    return dp_images_result(visit, x, visit->inputs[X]);
}

static dp_term *convolve_transposed(dp_visit *visit) {
    dp_module *module = visit->module;
    const window sliding = window_of(visit, visit->inputs[WEIGHT]);
    dp_value x = dp_images_of(visit, visit->inputs[X], true);
    dp_value weight = dp_value_of(visit, visit->inputs[WEIGHT]);
    dp_value bias = bias_of(visit);
    dp_conv_transpose2d_options options =
        DP_INIT(dp_conv_transpose2d_options, .groups = groups_of(visit));
    if (!dp_visit_ok(visit)) {
        return NULL;
    }
    read_pair(visit, "output_padding", sliding.rank, 0, 1, options.output_padding);
    for (int32_t i = 0; i < 2; i++) {
        options.stride[i] = sliding.strides[i];
        options.dilation[i] = sliding.dilations[i];
        options.padding[i] = is_even(&sliding) ? sliding.before[i] : 0;
    }
    x = with_height(module, x, &sliding, true);
    weight = with_height(module, weight, &sliding, true);
    x = dp_conv_transpose2d_using(module, x, weight, bias, &options);
    x = is_even(&sliding) ? x : pad_by(module, x, &sliding, -1, 0);
    return dp_images_result(visit, with_height(module, x, &sliding, false), visit->inputs[X]);
}

/* For a padding that dpar's pooling does not take. */
static dp_value pool_padded(dp_visit *visit, dp_value x, const window *sliding,
                            const dp_pool2d_options *options) {
    dp_module *module = visit->module;
    const int64_t *taps = sliding->taps;
    if (visit->variant == MAXIMUM) {
        return dp_max_pool2d(module, pad_by(module, x, sliding, 1, -INFINITY), taps[0], taps[1],
                             options);
    }
    dp_value mean =
        dp_avg_pool2d(module, pad_by(module, x, sliding, 1, 0), taps[0], taps[1], options);
    if (!options->exclude_padding) {
        return mean;
    }
    dp_shape plane = dp_value_shape(module, x);
    plane.dims[1] = 1;
    dp_value ones = pad_by(module, dp_expand(module, dp_scalar(module, 1), plane), sliding, 1, 0);
    return dp_divide(module, mean, dp_avg_pool2d(module, ones, taps[0], taps[1], options));
}

static dp_term *pool(dp_visit *visit) {
    const window sliding = window_of(visit, NULL);
    dp_value x = dp_images_of(visit, visit->inputs[X], true);
    bool fits = is_even(&sliding) && 2 * sliding.before[0] <= sliding.taps[0] &&
                2 * sliding.before[1] <= sliding.taps[1];
    bool pads_itself = dp_attribute(visit->node, "auto_pad") != NULL &&
                       !dp_attribute_is(visit->node, "auto_pad", "NOTSET");
    dp_pool2d_options options =
        DP_INIT(dp_pool2d_options, .stride = {sliding.strides[0], sliding.strides[1]},
                .padding = {fits ? sliding.before[0] : 0, fits ? sliding.before[1] : 0},
                .ceil_mode = !pads_itself && dp_integer_attribute(visit->node, "ceil_mode", 0) != 0,
                .exclude_padding = visit->variant == AVERAGE &&
                                   dp_integer_attribute(visit->node, "count_include_pad", 0) == 0);
    if (!DP_NEED(visit, fits || !options.ceil_mode, "`ceil_mode` with uneven or wide `pads`")) {
        return NULL;
    }
    x = with_height(visit->module, x, &sliding, true);
    x = fits ? (visit->variant == MAXIMUM ? dp_max_pool2d : dp_avg_pool2d)(
                   visit->module, x, sliding.taps[0], sliding.taps[1], &options)
             : pool_padded(visit, x, &sliding, &options);
    return dp_images_result(visit, with_height(visit->module, x, &sliding, false),
                            visit->inputs[X]);
}

#define WINDOW "kernel_shape pads strides auto_pad=NOTSET|VALID"
#define SAME "|SAME_UPPER|SAME_LOWER"

const dp_operator dp_window_operators[] = {
    {"AveragePool", pool, 1, 1, WINDOW SAME " ceil_mode count_include_pad dilations=1", AVERAGE},
    {"Conv", convolve, 2, 3, WINDOW SAME " dilations group", 0},
    {"ConvTranspose", convolve_transposed, 2, 3, WINDOW " dilations group output_padding", 0},
    {"MaxPool", pool, 1, 1, WINDOW SAME " ceil_mode storage_order dilations=1", MAXIMUM},
    {0}};
