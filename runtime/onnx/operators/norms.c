/* Normalisation. */
#include "runtime/onnx/layers.h"
#include "runtime/onnx/operator.h"

#include <stdio.h>
#include <string.h>

enum { X, SCALE, BIAS, MEAN, VARIANCE };

static double epsilon_of(const dp_visit *visit) {
    return dp_real_attribute(visit->node, "epsilon", 1e-5);
}

static bool has_channels(dp_visit *visit, int32_t last_input, dp_size channels) {
    for (int32_t i = SCALE; i <= last_input; i++) {
        (void)DP_NEED(visit,
                      visit->inputs[i]->element == DP_REAL &&
                          dp_dims_equal(&visit->inputs[i]->dims, DP_DIMS(channels)),
                      "input %d needs one floating-point number for each channel", i);
    }
    return dp_visit_ok(visit);
}

/* So that it broadcasts over [batch, channels, ...]. */
static dp_term *by_channel(dp_visit *visit, dp_term *list) {
    return dp_add_axes(visit, list, 0, visit->inputs[X]->dims.rank - 2);
}

static dp_term *apply_affine(dp_visit *visit, dp_value normalised) {
    dp_term *y = dp_images_result(visit, normalised, visit->inputs[X]);
    dp_term *scale = by_channel(visit, visit->inputs[SCALE]);
    return dp_scale_and_shift(visit, y, scale, by_channel(visit, visit->inputs[BIAS]));
}

static bool is_weight(const dp_term *term) {
    return term->is_parameter && !term->is_buffer;
}

static bool can_be_buffer(const dp_term *term) {
    return term->is_parameter && (term->is_buffer || term->value.id == 0);
}

/* ONNX has no such counter. It gets the name that it has in PyTorch, where the mean has. */
static dp_value batch_counter(dp_visit *visit, dp_term *mean) {
    static const char suffix[] = "running_mean";
    const char *name = mean->stored->name;
    size_t length = strlen(name);
    size_t stem = length - (length >= strlen(suffix) ? strlen(suffix) : 0);
    bool is_pytorchs = strcmp(name + stem, suffix) == 0;
    char counter[512];
    (void)snprintf(counter, sizeof counter, "%.*s%snum_batches_tracked",
                   (int)(is_pytorchs ? stem : length), name, is_pytorchs ? "" : ".");
    return mean->is_buffer ? dp_find_parameter(visit->module, counter)
                           : dp_parameter(visit->module, counter, DP_SCALAR,
                                          DP_PARAMETER_OPTIONS(.kind = DP_PARAMETER_COUNTER));
}

/* Statistics that are no initializers of their own cannot be updated, so they always apply. */
static dp_term *normalise_by_constants(dp_visit *visit) {
    dp_term *const *inputs = visit->inputs;
    dp_term *spread =
        dp_combine(visit, DP_ADD, inputs[VARIANCE], dp_known_real(visit, epsilon_of(visit)));
    spread = dp_combine(visit, DP_POWER, spread, dp_known_real(visit, 0.5));
    dp_term *scale = by_channel(visit, dp_combine(visit, DP_DIVIDE, inputs[SCALE], spread));
    dp_term *centred = dp_combine(visit, DP_SUBTRACT, inputs[X], by_channel(visit, inputs[MEAN]));
    return dp_scale_and_shift(visit, centred, scale, by_channel(visit, inputs[BIAS]));
}

/* The handle's mode takes the place of `training_mode`. */
static dp_term *batch_norm(dp_visit *visit) {
    dp_term *const *inputs = visit->inputs;
    dp_module *module = visit->module;
    dp_value x = dp_images_of(visit, inputs[X], false);
    if (!has_channels(visit, VARIANCE, inputs[X]->dims.sizes[1])) {
        return NULL;
    }

    bool takes_affine =
        is_weight(inputs[SCALE]) && is_weight(inputs[BIAS]) && inputs[SCALE] != inputs[BIAS];
    dp_value weight = takes_affine ? dp_value_of(visit, inputs[SCALE]) : dp_no_value();
    dp_value bias = takes_affine ? dp_value_of(visit, inputs[BIAS]) : dp_no_value();
    if (!can_be_buffer(inputs[MEAN]) || !can_be_buffer(inputs[VARIANCE]) ||
        inputs[MEAN] == inputs[VARIANCE]) {
        return normalise_by_constants(visit);
    }
    dp_value counter = batch_counter(visit, inputs[MEAN]);
    dp_value mean = dp_buffer_of(visit, inputs[MEAN]);
    dp_value variance = dp_buffer_of(visit, inputs[VARIANCE]);
    /* ONNX's momentum is the share of the old statistics. */
    double momentum = 1 - dp_real_attribute(visit->node, "momentum", 0.9);
    x = dp_batch_norm_using(module, x, weight, bias, mean, variance, counter,
                            DP_BATCH_NORM_OPTIONS(.epsilon = dp_exactly(epsilon_of(visit)),
                                                  .momentum = dp_exactly(momentum)));
    return takes_affine ? dp_images_result(visit, x, inputs[X]) : apply_affine(visit, x);
}

static dp_term *group_norm(dp_visit *visit) {
    const dp_size channels = visit->inputs[X]->dims.sizes[1];
    dp_value x = dp_images_of(visit, visit->inputs[X], true);
    if (!has_channels(visit, BIAS, channels)) {
        return NULL;
    }
    int64_t groups = dp_integer_attribute(visit->node, "num_groups", channels.factor);
    return apply_affine(
        visit, dp_group_norm(visit->module, "group norm", x, groups,
                             DP_GROUP_NORM_OPTIONS(.epsilon = dp_exactly(epsilon_of(visit)),
                                                   .no_affine = 1)));
}

static int32_t first_axis(dp_visit *visit) {
    return dp_axis(visit, dp_integer_attribute(visit->node, "axis", -1),
                   visit->inputs[X]->dims.rank);
}

static dp_term *mean_from(dp_visit *visit, dp_term *x, int32_t axis) {
    if (x == NULL) {
        return NULL;
    }
    const dp_frame frame = dp_frame_of(visit, x, dp_axes_from(axis, x->dims.rank));
    dp_dims dims = x->dims;
    int32_t over[DP_MAX_RANK] = {0};
    for (int32_t i = axis; i < dims.rank; i++) {
        over[i - axis] = i + frame.shift;
        dims.sizes[i] = dp_fixed(1);
    }
    return dp_result(
        visit, DP_REAL, &dims,
        dp_reduce_mean(visit->module, frame.value, over, dims.rank - axis, DP_KEEP_DIMENSIONS), x);
}

static dp_term *layer_norm(dp_visit *visit) {
    if (visit->output_count > 1) {
        dp_term *mean = visit->outputs[1] = mean_from(visit, visit->inputs[X], first_axis(visit));
        dp_term *centred = dp_combine(visit, DP_SUBTRACT, visit->inputs[X], mean);
        dp_term *spread =
            mean_from(visit, dp_combine(visit, DP_MULTIPLY, centred, centred), first_axis(visit));
        spread = dp_combine(visit, DP_ADD, spread, dp_known_real(visit, epsilon_of(visit)));
        dp_set_output(visit, 2, dp_combine(visit, DP_POWER, spread, dp_known_real(visit, -0.5)));
    }
    return dp_layer_norm_term(visit, visit->inputs[X], first_axis(visit), epsilon_of(visit),
                              visit->inputs[SCALE], dp_optional_input(visit, BIAS));
}

static dp_term *rms_norm(dp_visit *visit) {
    dp_term *y = dp_rms_norm_term(visit, visit->inputs[X], first_axis(visit), epsilon_of(visit));
    return dp_scale_and_shift(visit, y, visit->inputs[SCALE], NULL);
}

const dp_operator dp_norm_operators[] = {
    {"BatchNormalization", batch_norm, 5, 5, "epsilon momentum training_mode", 0},
    {"GroupNormalization", group_norm, 3, 3, "epsilon num_groups stash_type", 0},
    {"InstanceNormalization", group_norm, 3, 3, "epsilon", 0},
    {"LayerNormalization", layer_norm, 2, 3, "axis epsilon stash_type", 0},
    {"RMSNormalization", rms_norm, 2, 2, "axis epsilon stash_type", 0},
    {0}};
