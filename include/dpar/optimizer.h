/* Optimizers, by PyTorch's formulas. Their state lives on the devices. */
#ifndef DPAR_OPTIMIZER_H
#define DPAR_OPTIMIZER_H

#include <dpar/parallel.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_optimizer dp_optimizer;

typedef enum dp_optimizer_kind { DP_OPTIMIZER_ADAMW = 0, DP_OPTIMIZER_SGD = 1 } dp_optimizer_kind;

/* Use DP_ZERO for a zero where the default is something else. */
typedef struct dp_optimizer_options {
    uint64_t size;
    int32_t kind;           /* a dp_optimizer_kind */
    int32_t skip_nonfinite; /* skip, and count, an update whose gradients are not finite */
    double learning_rate;   /* default 0.001; a warm-up from zero starts at DP_ZERO */
    double weight_decay;    /* default 0, also for AdamW, where PyTorch's is 0.01 */
    double clip_norm;       /* scale the gradients down to this global norm; 0: no clipping */
    double beta1;           /* AdamW; default 0.9 */
    double beta2;           /* AdamW; default 0.999 */
    double epsilon;         /* AdamW; default 1e-8 */
    double momentum;        /* SGD */
    double dampening;       /* SGD */
    int64_t nesterov;       /* SGD */

    /* Keeps an exponential moving average of the weights, as PyTorch's AveragedModel does. The
     * first update copies them, and each later one keeps this share of the average: below 1, such
     * as 0.999. With 0 there is no average. */
    double average_decay;
    int64_t average_buffers; /* average the buffers too; by default each update copies them */

    /* Each replica keeps the moments of only its own part of the weights, updates that part, and
     * sends it to the others. A replica that is lost then takes its moments with it. In a cluster,
     * all the processes must save a checkpoint with this optimizer together. */
    int64_t sharded;

    /* Each update rounds the new weights to bf16, and the optimizer keeps their fp32 master copy
     * for the next. A sharded optimizer then gathers half the bytes, under the next forward. */
    int64_t bf16_weights;
} dp_optimizer_options;
#define DP_OPTIMIZER_OPTIONS(...) DP_OPTIONS(dp_optimizer_options, __VA_ARGS__)

/* A module has one optimizer at a time. The optimizer keeps its parallel handle alive. */
DP_API dp_status dp_optimizer_create(dp_parallel *parallel, const dp_optimizer_options *options,
                                     dp_optimizer **optimizer);
DP_API void dp_optimizer_destroy(dp_optimizer *optimizer);

/* Queues an update from the gradients that dp_backward and dp_set_gradient have gathered, and
 * starts a new gathering. Parameters that are frozen or have no gradient keep their bits. */
DP_API dp_status dp_optimizer_step(dp_optimizer *optimizer);

/* Applies to the updates queued from now on. It costs nothing, so it may be called at every step.
 */
DP_API dp_status dp_set_learning_rate(dp_optimizer *optimizer, double learning_rate);

/* For the parameters that `pattern` selects; see module.h. `scale` multiplies the optimizer's
 * learning rate. */
DP_API dp_status dp_set_learning_rate_scale(dp_optimizer *optimizer, const char *pattern,
                                            double scale);
DP_API dp_status dp_set_weight_decay(dp_optimizer *optimizer, const char *pattern,
                                     double weight_decay);

/* Waits for queued steps, and puts the moving average in the place of the module's weights or, with
 * 0, the weights back. Meanwhile whatever reads or sets the module has the average, and training
 * steps, updates, and checkpoints with the optimizer are refused. If the optimizer is destroyed
 * meanwhile, the module keeps the average. It needs `average_decay`, and in a cluster every process
 * calls it. */
DP_API dp_status dp_use_average(dp_optimizer *optimizer, int32_t use);

typedef struct dp_metrics {
    uint64_t size;
    double loss;          /* of the last update's rows; 0 after dp_optimizer_step */
    double mean_loss;     /* over the rows of all updates applied since dp_reset_mean_loss */
    double gradient_norm; /* of the last update, before clipping; measured only with clip_norm or
                             skip_nonfinite, and otherwise 0 */
    int64_t updates;      /* applied */
    int64_t skipped_updates;
    int64_t last_skipped;   /* whether the last update was skipped */
    int64_t gathered_steps; /* accumulated steps, or calls of dp_backward, that await an update */
} dp_metrics;

/* Waits for queued steps and fills `metrics`, which the caller initialised with DP_SIZED. */
DP_API dp_status dp_get_metrics(dp_optimizer *optimizer, dp_metrics *metrics);

/* Waits for queued steps and starts a new mean, as at the start of an epoch. */
DP_API dp_status dp_reset_mean_loss(dp_optimizer *optimizer);

DP_END_DECLARATIONS

#endif
