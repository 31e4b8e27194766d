/* Losses as values of the graph. These are builder functions: see module.h for how they report
 * errors. A trainer's option `metric` chooses the one to minimise.
 *
 * Targets, gathered rows and row numbers are for metrics only: no output may depend on them, so
 * dp_forward and pools do without them. */
#ifndef DPAR_LOSSES_H
#define DPAR_LOSSES_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

/* Declares the next entry of the `targets` that dp_train_step and dp_evaluate take. `shape` is that
 * of one row. A floating-point target accepts DP_F32 and DP_BF16, and an integer one any integers.
 * Unlike an input, a DP_U8 target stays an integer. A module has up to 16 targets. */
DP_API dp_value dp_target(dp_module *module, const char *name, dp_dtype dtype, dp_shape shape);

/* Declares a metric: the mean of all the elements of `value`, which is floating-point and has rows,
 * over the whole batch. Unless `weights` is dp_no_value(), it is the weighted mean. The weights
 * broadcast to the value and get no gradient, and an element of weight 0 counts for nothing, even
 * if it is not finite. A module has up to 16 metrics.
 *
 * dp_get_step_metric and dp_get_evaluation read it. dp_get_metrics has only the one minimised. */
DP_API void dp_metric(dp_module *module, const char *name, dp_value value, dp_value weights);

/* Stands for the number of rows on all replicas together, in the shape of a value. */
#define DP_WHOLE_BATCH (-2)

/* Every replica's rows of `x`, in the batch's order, with their gradient. The result's shape starts
 * with DP_WHOLE_BATCH, and it is floating-point even if `x` is not. The losses below and math.h
 * take such a value, as do the activations, the softmaxes and the views that leave that dimension
 * whole. It has no rows, so dp_metric takes it only once it is combined with a value that has. */
DP_API dp_value dp_whole_batch(dp_module *module, dp_value x);

/* Each row's place in the whole batch, as integers of shape [batch]. */
DP_API dp_value dp_row_numbers(dp_module *module);

/* The losses below are not reduced, as with PyTorch's reduction="none". */

typedef struct dp_cross_entropy_options {
    uint64_t size;
    double label_smoothing; /* 0 to 1 */
    int64_t ignored_label;  /* its loss is 0; give the metric weights to leave it out of a mean */
    int64_t has_ignored_label; /* set to use `ignored_label`; otherwise it is -100 */
    int64_t classes_second;    /* the logits and any probabilities are [rows, classes, ...] */
} dp_cross_entropy_options;
#define DP_CROSS_ENTROPY_OPTIONS(...) DP_OPTIONS(dp_cross_entropy_options, __VA_ARGS__)

/* Logits [..., classes] give losses [...]. The targets are integer labels [...], or floating-point
 * probabilities of the logits' shape. A label out of range is an error, reported as for labels on a
 * GPU: see dp_synchronize. */
DP_API dp_value dp_cross_entropy(dp_module *module, dp_value logits, dp_value targets,
                                 const dp_cross_entropy_options *options);

/* For these four, the targets have the shape of the first value, and so has the result. */

/* On logits. `positive_weight`, PyTorch's pos_weight, broadcasts; it may be dp_no_value(). */
DP_API dp_value dp_binary_cross_entropy(dp_module *module, dp_value logits, dp_value targets,
                                        dp_value positive_weight);

DP_API dp_value dp_l1_loss(dp_module *module, dp_value predictions, dp_value targets);

/* `delta` must be positive; PyTorch's default is 1. */
DP_API dp_value dp_huber_loss(dp_module *module, dp_value predictions, dp_value targets,
                              double delta);

/* targets · (log(targets) - log_probabilities), and 0 where the target is 0. */
DP_API dp_value dp_kl_divergence(dp_module *module, dp_value log_probabilities, dp_value targets);

DP_END_DECLARATIONS

#endif
