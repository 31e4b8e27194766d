/* The fused training step: forward, loss, backward, all-reduce and update in one queued call. */
#ifndef DPAR_TRAINER_H
#define DPAR_TRAINER_H

#include <dpar/operation.h>
#include <dpar/optimizer.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_trainer dp_trainer;

/* Each is a mean over the whole batch, as in PyTorch. */
typedef enum dp_loss_kind {
    /* Logits [rows, ..., classes] and integer labels [rows, ...]; see `classes_second`. */
    DP_LOSS_CROSS_ENTROPY = 0,
    /* For these two, floating-point targets have the output's shape; a last 1 may be left out. */
    DP_LOSS_MEAN_SQUARED_ERROR = 1,
    DP_LOSS_BINARY_CROSS_ENTROPY = 2 /* on logits */
} dp_loss_kind;

typedef struct dp_trainer_options {
    uint64_t size;
    int32_t loss;       /* a dp_loss_kind */
    int32_t accumulate; /* update once in this many steps, from all their rows; default 1 */
    const char *output; /* what the loss reads; needed if the module has several outputs */

    const float *class_weights; /* cross-entropy: one for each class, copied */
    int64_t class_weight_count;
    int64_t ignored_label;     /* cross-entropy: rows with this label count for nothing */
    int32_t has_ignored_label; /* set to use `ignored_label`; otherwise it is -100 */

    /* Keeps each update's gradients for dp_get_gradient. Without it they may be consumed as they
     * are computed, which is faster and takes less memory. */
    int32_t keep_gradients;

    /* Replaces `loss`; see dp_operation. It reads `output` or, without that, all the outputs. */
    const dp_operation *custom_loss;
    void *custom_loss_user;
    int64_t custom_loss_target_count; /* how many target tensors it takes; may be 0 */

    /* Replaces `loss` and `output`: the name of the module's metric to minimise; see losses.h.
     * Steps then take the module's targets, and measure all its metrics. */
    const char *metric;

    /* Cross-entropy: the logits are [rows, classes, ...], as PyTorch and segmentation have them. */
    int64_t classes_second;

    /* Cuts each replica's rows into this many parts, at most 256, so that its stages work at once
     * and fewer activations are kept. The results are those of the whole batch, so a step is
     * refused if a layer needs all of that at once: BatchNorm, unless it is frozen, or
     * dp_whole_batch. */
    int64_t micro_batches;
} dp_trainer_options;
#define DP_TRAINER_OPTIONS(...) DP_OPTIONS(dp_trainer_options, __VA_ARGS__)

/* The trainer keeps its optimizer alive. Read the loss with dp_get_metrics. */
DP_API dp_status dp_trainer_create(dp_optimizer *optimizer, const dp_trainer_options *options,
                                   dp_trainer **trainer);

/* Drops accumulated steps that have had no update; see dp_trainer_flush. */
DP_API void dp_trainer_destroy(dp_trainer *trainer);

/* Queues one step. `inputs` has an entry for each of the module's inputs, and `targets` one for a
 * built-in loss or, with the option `metric`, one for each dp_target. At most three steps are in
 * flight; the call waits for room.
 *
 * Host tensors may be reused as soon as it returns. GPU tensors are read later: the functions in
 * tensor.h wait for that, but call dp_synchronize before changing their memory by other means.
 * Host labels are checked at once; for labels on a GPU, see dp_synchronize. */
DP_API dp_status dp_train_step(dp_trainer *trainer, dp_tensor *const *inputs,
                               dp_tensor *const *targets);

/* Queues an update from the steps accumulated so far, if there are any, as at an epoch's end. */
DP_API dp_status dp_trainer_flush(dp_trainer *trainer);

/* Measures a batch as dp_train_step would, but in eval mode, whatever the handle's mode is, and
 * adds it to the trainer's evaluation. It waits for the result, so all the tensors may be reused
 * on return. No output is gathered, and no weight, buffer, gradient or random state changes. Every
 * process of a cluster calls it. A dp_forward before it cannot be followed by dp_backward after it.
 */
DP_API dp_status dp_evaluate(dp_trainer *trainer, dp_tensor *const *inputs,
                             dp_tensor *const *targets);

/* A mean over all the batches evaluated since dp_reset_evaluation, or 0 if nothing counted. `name`
 * is "loss"; "accuracy", with DP_LOSS_CROSS_ENTROPY; or, with the option `metric`, any metric's.
 * "loss" is then the one minimised, unless another has that name. */
DP_API dp_status dp_get_evaluation(dp_trainer *trainer, const char *name, double *mean);
DP_API dp_status dp_reset_evaluation(dp_trainer *trainer);

/* With the option `metric`: waits for queued steps, and gives any metric of the last one's batch.
 * It is DP_ERROR_STATE unless this trainer made the handle's last step. */
DP_API dp_status dp_get_step_metric(dp_trainer *trainer, const char *name, double *mean);

DP_END_DECLARATIONS

#endif
