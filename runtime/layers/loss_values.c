/* The losses that are values of the graph, made of maths. Each starts with a cast, so that it is
 * computed in fp32 at every precision. */
#include "runtime/base/sized.h"
#include "runtime/layers/arithmetic.h"
#include "runtime/layers/reduce.h"
#include "runtime/layers/softmax.h"
#include "runtime/layers/strided.h"
#include "runtime/layers/take_along.h"

#include <dpar/losses.h>

enum { PYTORCH_IGNORED_LABEL = -100 };

static dp_value scaled(dp_composer *with, double factor, dp_value x) {
    return dp_compose_multiply(with, x, dp_compose_scalar(with, factor));
}

static dp_value compared(dp_composer *with, dp_binary_function function, dp_value x, double bound) {
    return dp_compose_binary(with, function, x, dp_compose_scalar(with, bound));
}

/* Broadcasting is not wanted here: [batch] against [batch, 1] is a mistake. */
static dp_value checked_predictions(dp_composer *with, dp_value predictions, dp_value targets) {
    const dp_shape shape = dp_typed_shape(with, predictions, DP_F32);
    const dp_shape given = dp_typed_shape(with, targets, DP_F32);
    (void)DP_ENSURE(with, dp_shapes_equal(shape, given), "the targets' shape is %s, but must be %s",
                    dp_shape_label(given).text, dp_shape_label(shape).text);
    return dp_compose_cast(with, predictions, DP_F32);
}

static dp_value distance(dp_composer *with, dp_value predictions, dp_value targets) {
    predictions = checked_predictions(with, predictions, targets);
    return dp_compose_unary(with, DP_UNARY_ABS,
                            dp_compose_binary(with, DP_BINARY_SUBTRACT, predictions, targets));
}

dp_value dp_l1_loss(dp_module *module, dp_value predictions, dp_value targets) {
    dp_composer with = dp_compose(module, __func__);
    return dp_composed(&with, distance(&with, predictions, targets));
}

dp_value dp_huber_loss(dp_module *module, dp_value predictions, dp_value targets, double delta) {
    dp_composer with = dp_compose(module, __func__);
    (void)DP_ENSURE(&with, delta > 0, "`delta` is %g, but must be positive", delta);
    dp_value far = distance(&with, predictions, targets);
    dp_value near = compared(&with, DP_BINARY_AT_MOST, far, delta);
    dp_value rest = dp_compose_add(&with, far, scaled(&with, -0.5, near));
    return dp_composed(&with, dp_compose_multiply(&with, near, rest));
}

/* share · cost, where no share of an infinite cost is 0. */
static dp_value share_of(dp_composer *with, dp_value share, dp_value cost) {
    dp_value finite = compared(with, DP_BINARY_LESS, cost, INFINITY);
    dp_value counts = dp_compose_add(with, finite, compared(with, DP_BINARY_NOT_EQUAL, share, 0));
    return dp_compose_multiply(with, share,
                               dp_compose_binary(with, DP_BINARY_KEEP_IF, cost, counts));
}

dp_value dp_binary_cross_entropy(dp_module *module, dp_value logits, dp_value targets,
                                 dp_value positive_weight) {
    dp_composer with = dp_compose(module, __func__);
    logits = checked_predictions(&with, logits, targets);
    const dp_shape shape = dp_entry_of(&with, logits).shape;
    dp_value yes = dp_compose_cast(&with, targets, DP_F32);
    dp_value no = dp_compose_binary(&with, DP_BINARY_SUBTRACT, dp_compose_scalar(&with, 1), yes);
    if (positive_weight.id != 0) {
        yes = dp_compose_multiply(&with, yes, dp_compose_expand(&with, positive_weight, shape));
    }
    no = share_of(&with, no, dp_compose_unary(&with, DP_UNARY_SOFTPLUS, logits));
    logits = dp_compose_unary(&with, DP_UNARY_NEGATE, logits);
    yes = share_of(&with, yes, dp_compose_unary(&with, DP_UNARY_SOFTPLUS, logits));
    return dp_composed(&with, dp_compose_add(&with, no, yes));
}

dp_value dp_kl_divergence(dp_module *module, dp_value log_probabilities, dp_value targets) {
    dp_composer with = dp_compose(module, __func__);
    dp_value cost = checked_predictions(&with, log_probabilities, targets);
    targets = dp_compose_cast(&with, targets, DP_F32);
    dp_value zeros = compared(&with, DP_BINARY_EQUAL, targets, 0);
    dp_value logarithm =
        dp_compose_unary(&with, DP_UNARY_LOG, dp_compose_add(&with, targets, zeros));
    cost = dp_compose_binary(&with, DP_BINARY_SUBTRACT, logarithm, cost);
    return dp_composed(&with, share_of(&with, targets, cost));
}

/* These two give the targets' log-likelihood, with a last dimension of size 1. */
static dp_value of_probabilities(dp_composer *with, dp_value logarithms, dp_value targets) {
    int64_t last = dp_entry_of(with, logarithms).shape.rank - 1;
    logarithms = checked_predictions(with, logarithms, targets);
    return dp_compose_reduction(with, DP_REDUCE_SUM, dp_compose_multiply(with, logarithms, targets),
                                1U << dp_max(last, 0));
}

static dp_value of_labels(dp_composer *with, dp_value logarithms, dp_value labels, int64_t ignored,
                          dp_value *counts) {
    const dp_shape shape = dp_entry_of(with, logarithms).shape;
    const dp_shape given = dp_entry_of(with, labels).shape;
    (void)DP_ENSURE(with, dp_shapes_equal(given, dp_make_shape(shape.rank - 1, shape.dims)),
                    "the labels' shape is %s, but logits of shape %s need %s",
                    dp_shape_label(given).text, dp_shape_label(shape).text,
                    dp_shape_label(dp_make_shape(shape.rank - 1, shape.dims)).text);
    labels = dp_compose_floats(with, dp_compose_unsqueeze(with, labels));
    *counts = compared(with, DP_BINARY_NOT_EQUAL, labels, (double)ignored);
    labels = dp_compose_binary(with, DP_BINARY_KEEP_IF, labels, *counts);
    return dp_compose_take_along(with, logarithms, dp_compose_cast(with, labels, DP_I64), -1);
}

static dp_status read_options(const dp_cross_entropy_options *options,
                              dp_cross_entropy_options *settings) {
    DP_TRY(DP_READ_OPTIONS(options, *settings));
    DP_REQUIRE(settings->label_smoothing >= 0 && settings->label_smoothing <= 1,
               "`label_smoothing` is %g, but must be 0 to 1", settings->label_smoothing);
    DP_REQUIRE(settings->has_ignored_label || settings->ignored_label == 0 ||
                   settings->ignored_label == PYTORCH_IGNORED_LABEL,
               "`ignored_label` is set, but `has_ignored_label` is not");
    settings->ignored_label =
        settings->has_ignored_label ? settings->ignored_label : PYTORCH_IGNORED_LABEL;
    return DP_OK;
}

/* For a channels-last image this view is dense. */
static dp_value second_to_last(dp_composer *with, dp_value x) {
    int64_t rank = dp_entry_of(with, x).shape.rank;
    for (int32_t i = 1; i + 1 < rank; i++) {
        x = dp_compose_transpose(with, x, i, i + 1);
    }
    return x;
}

dp_value dp_cross_entropy(dp_module *module, dp_value logits, dp_value targets,
                          const dp_cross_entropy_options *options) {
    dp_composer with = dp_compose(module, __func__);
    dp_cross_entropy_options settings = {0};
    if (with.status == DP_OK) {
        dp_compose_keep(&with, read_options(options, &settings));
    }
    if (settings.classes_second) {
        logits = second_to_last(&with, logits);
        bool are_labels = dp_entry_of(&with, targets).dtype != DP_F32;
        targets = are_labels ? targets : second_to_last(&with, targets);
    }
    dp_value logarithms = dp_compose_softmax(&with, logits, true);
    uint32_t last = 1U << dp_max(dp_entry_of(&with, logarithms).shape.rank - 1, 0);
    dp_value counts = dp_no_value();
    dp_value loss = dp_entry_of(&with, targets).dtype == DP_F32
                        ? of_probabilities(&with, logarithms, targets)
                        : of_labels(&with, logarithms, targets, settings.ignored_label, &counts);
    loss = scaled(&with, settings.label_smoothing - 1, loss);
    if (settings.label_smoothing > 0) {
        dp_value mean = dp_compose_reduction(&with, DP_REDUCE_MEAN, logarithms, last);
        loss = dp_compose_add(&with, loss, scaled(&with, -settings.label_smoothing, mean));
    }
    if (counts.id != 0) {
        loss = dp_compose_binary(&with, DP_BINARY_KEEP_IF, loss, counts);
    }
    return dp_composed(&with, dp_compose_squeeze(&with, loss, last));
}
