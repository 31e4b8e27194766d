/* The optimizers' element-wise update. */
#ifndef DP_BACKEND_KERNELS_UPDATE_H
#define DP_BACKEND_KERNELS_UPDATE_H

#include "runtime/backend/kernels/bf16.h"
#include "runtime/backend/kernels/progress.h"

#include <math.h>

typedef enum dp_update_kind {
    DP_UPDATE_ADAMW,    /* two moments */
    DP_UPDATE_MOMENTUM, /* SGD with one moment */
    DP_UPDATE_PLAIN     /* SGD with none */
} dp_update_kind;

/* What stays the same from step to step, so that a captured graph may hold it by value. */
typedef struct dp_update_rule {
    dp_update_kind kind;
    float beta1; /* SGD's momentum */
    float one_minus_beta1;
    float beta2;
    float one_minus_beta2;
    float epsilon;
    bool nesterov;
} dp_update_rule;

/* One parameter's factors for this step. The gate writes them, in device memory. */
typedef struct dp_update_factors {
    int32_t apply;        /* 0: the parameter and its moments must keep their bits */
    float gradient_scale; /* the clipping factor over the loss's denominator */
    float decay;          /* AdamW: 1 - rate * weight_decay. SGD: weight_decay */
    float step_size;      /* AdamW: rate / (1 - beta1^t). SGD: rate */
    float correction;     /* AdamW: 1 / sqrt(1 - beta2^t). SGD: 1 - dampening, or 1 at first */
} dp_update_factors;

/* One parameter's arrays, for a kernel that updates it as soon as it has computed the gradient. */
typedef struct dp_update_target {
    dp_update_rule rule;
    const dp_update_factors *factors;
    float *weights;
    float *first;           /* NULL for DP_UPDATE_PLAIN */
    float *second;          /* NULL but for DP_UPDATE_ADAMW */
    uint16_t *bf16_weights; /* the weights' bf16 copy, or NULL */
} dp_update_target;

/* Returns the new weight. Each operation is correctly rounded and the build never contracts them,
 * so CPU and GPU replicas reach the same bits. */
DP_SHARED_MATH float dp_update_element(dp_update_kind kind, const dp_update_rule *rule,
                                       const dp_update_factors *factors, float weight,
                                       float gradient_sum, float *first, float *second) {
    float gradient = gradient_sum * factors->gradient_scale;
    if (kind == DP_UPDATE_ADAMW) {
        *first = *first * rule->beta1 + gradient * rule->one_minus_beta1;
        *second = *second * rule->beta2 + gradient * gradient * rule->one_minus_beta2;
        float spread = sqrtf(*second) * factors->correction + rule->epsilon;
        return weight * factors->decay - factors->step_size * (*first / spread);
    }
    gradient += factors->decay * weight;
    if (kind == DP_UPDATE_MOMENTUM) {
        *first = *first * rule->beta1 + gradient * factors->correction;
        gradient = rule->nesterov ? gradient + rule->beta1 * *first : *first;
    }
    return weight - factors->step_size * gradient;
}

DP_SHARED_MATH float dp_weight_of_master(float master) {
    return dp_widen(dp_round(master));
}

/* A weight that its master copy does not round to has been set since, or has had no update yet. */
DP_SHARED_MATH float dp_current_master(float master, float weight) {
    return dp_weight_of_master(master) == weight ? master : weight;
}

#define DP_UPDATE_ITEMS 48
#define DP_UPDATE_COPIES 8

/* Part or all of one parameter. Both ends of a part are multiples of 4 or the parameter's end. */
typedef struct dp_update_item {
    int64_t offset; /* in the weights, in elements */
    int64_t count;
    int64_t gradient_offset; /* from dp_update_arenas.gradients */
    int64_t moment_offset;
    int64_t parameter; /* index into the factors */
} dp_update_item;

typedef struct dp_update_arenas {
    const float *gradients;
    float *weights;
    float *first;
    float *second;
    uint16_t *bf16_weights;
    float *masters; /* NULL, or laid out as the moments are; only with one copy */
} dp_update_arenas;

/* Updates several parameters in one launch. With more than one copy, which replicas that share a
 * device use, the gradient is the copies' sum in order and the result goes to all of them.
 */
typedef struct dp_update_args {
    dp_update_rule rule;
    const dp_update_factors *factors;
    /* If set, it gets the one copy's new weights, at their gradients' offsets. With master copies
     * it is in bf16, and also gets the weights that are not updated, since a forward may read it.
     */
    void *staged;
    int32_t copy_count;
    int32_t item_count;
    dp_update_arenas copies[DP_UPDATE_COPIES];
    dp_update_item items[DP_UPDATE_ITEMS];
} dp_update_args;

DP_DECLARE_KERNEL(dp_status, update, dp_update_args)

/* `wide` takes the staged bf16 weights. A parameter that was not updated may hold values that bf16
 * lacks, so it takes those from the weights themselves. */
typedef struct dp_widen_gather_args {
    float *wide; /* laid out as they are */
    dp_update_args update;
} dp_widen_gather_args;

DP_DECLARE_KERNEL(dp_status, widen_gather, dp_widen_gather_args)

/* Whether the gather of a sharded update's new weights was whole. If not, the gate closes again. */
typedef struct dp_judge_gather_args {
    dp_progress *progress;
    const volatile int32_t *halt;        /* in host memory; set before any collective is aborted */
    const volatile int32_t *unconfirmed; /* likewise; see confirm.h */
} dp_judge_gather_args;

DP_DECLARE_KERNEL(dp_status, judge_gather, dp_judge_gather_args)

DP_SHARED_MATH void dp_judge_gather(const dp_judge_gather_args *args, bool halted) {
    dp_progress *progress = args->progress;
    if (halted || *args->unconfirmed != 0) {
        progress->open = 0;
    }
    if (progress->open) {
        progress->stats.adopted = progress->stats.updates;
    }
}

/* If the gate is open, the updated parameters take the weights that `staged` has for them. */
typedef struct dp_adopt_args {
    const dp_progress *progress;
    dp_dtype staged_type;
    dp_update_args update;
} dp_adopt_args;

DP_DECLARE_KERNEL(dp_status, adopt, dp_adopt_args)

/* The launch that updates `target` alone from a gradient in memory. */
static inline void dp_update_of_target(const dp_update_target *target, const float *gradient,
                                       int64_t count, dp_update_args *args) {
    const dp_update_arenas arenas = {gradient,       target->weights,      target->first,
                                     target->second, target->bf16_weights, NULL};
    const dp_update_item item = {0, count, 0, 0, 0};
    args->rule = target->rule;
    args->factors = target->factors;
    args->staged = NULL;
    args->copy_count = 1;
    args->item_count = 1;
    args->copies[0] = arenas;
    args->items[0] = item;
}

#endif
