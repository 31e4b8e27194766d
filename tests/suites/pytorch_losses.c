/* Losses as values, and evaluation, against PyTorch. tests/fixtures/loss_cases.py has the other
 * side. */
#include "tests/support/fixture.h"
#include "tests/support/support.h"

static dp_value times(dp_module *net, double factor, dp_value x) {
    return dp_multiply(net, dp_scalar(net, factor), x);
}

static const dp_cross_entropy_options smoothed =
    DP_INIT(dp_cross_entropy_options, .label_smoothing = 0.2);

BUILDER(labels, dp_cross_entropy(net, x[0], x[1], &smoothed))
BUILDER(soft_targets, dp_cross_entropy(net, x[0], dp_softmax(net, x[1]), &smoothed))
BUILDER(binary, dp_binary_cross_entropy(net, times(net, 9, x[0]), dp_abs(net, x[1]),
                                        dp_constant(net, DP_SHAPE(3), (float[]){0.5F, 2, 3}, 3)))
BUILDER(l1, dp_l1_loss(net, x[0], x[1]))
BUILDER(huber, dp_huber_loss(net, x[0], x[1], 0.6))
BUILDER(kl, dp_kl_divergence(net, dp_log_softmax(net, x[0]), dp_softmax(net, x[1])))
BUILDER(normalised, dp_linear(net, "layer", dp_batch_norm(net, "norm", x[0], NULL), 3))

static dp_value build_argmax(dp_module *net, const dp_value *x) {
    dp_value tied = dp_cast(net, dp_cast(net, times(net, 2, x[0]), DP_I64), DP_F32);
    dp_value places = dp_reshape(net, dp_argmax(net, tied, -1), DP_SHAPE(1));
    return dp_multiply(net, x[0], dp_cast(net, places, DP_F32));
}

/* Each row of `a` picks its own among all the rows of `b`. */
static dp_value matching(dp_module *net, dp_value a, dp_value b) {
    dp_value scores = dp_matmul(net, a, dp_transpose(net, dp_whole_batch(net, b), 0, 1));
    return dp_cross_entropy(net, times(net, 5, scores), dp_row_numbers(net), NULL);
}

static dp_value build_contrastive(dp_module *net, const dp_value *x) {
    dp_value output = dp_linear(net, "layer", x[0], 6);
    dp_value halves[2];
    dp_split(net, output, 1, (int64_t[]){3, 3}, 2, halves);
    dp_value a = dp_l2_normalize(net, halves[0], 1);
    dp_value b = dp_l2_normalize(net, halves[1], 1);
    dp_value both = dp_add(net, matching(net, a, b), matching(net, b, a));
    dp_value distances = dp_l1_loss(net, output, dp_target(net, "y", DP_F32, DP_SHAPE(6)));
    dp_value l1 = dp_reduce_mean(net, distances, (int32_t[]){1}, 1, DP_DROP_DIMENSIONS);
    dp_metric(net, "total", dp_add(net, times(net, 0.5, both), times(net, 0.1, l1)), dp_no_value());
    return output;
}

static dp_value build_masked(dp_module *net, const dp_value *x) {
    dp_value logits = build_normalised(net, x);
    dp_value labels = dp_target(net, "y", DP_I64, DP_SHAPE(2));
    dp_value losses =
        dp_cross_entropy(net, logits, labels,
                         DP_CROSS_ENTROPY_OPTIONS(.label_smoothing = 0.1, .has_ignored_label = 1));
    dp_metric(net, "total", losses, dp_not_equal(net, labels, dp_scalar(net, 0)));
    return logits;
}

static const fixture_case cases[] = {
    {"labels", .build = build_labels},
    {"soft_targets", .build = build_soft_targets},
    {"binary", .build = build_binary},
    {"l1", .build = build_l1},
    {"huber", .build = build_huber},
    {"kl", .build = build_kl},
    {"argmax", .build = build_argmax},
    {"contrastive", build_contrastive, DP_TRAINER_OPTIONS(.metric = "total")},
    {"masked", build_masked, DP_TRAINER_OPTIONS(.metric = "total")},
    {"built_in", build_normalised, DP_TRAINER_OPTIONS(.loss = DP_LOSS_CROSS_ENTROPY)},
};

TEST_EACH(one_replica_agrees_with_pytorch, COUNT_OF(cases)) {
    check_fixture("losses", &cases[iteration], 1);
}

TEST_EACH(several_replicas_agree_with_pytorch, COUNT_OF(cases)) {
    check_fixture("losses", &cases[iteration], several());
}
