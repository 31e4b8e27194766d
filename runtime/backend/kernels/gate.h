/* The gate: the one place that decides whether a step may change any state, and by how much. */
#ifndef DP_BACKEND_KERNELS_GATE_H
#define DP_BACKEND_KERNELS_GATE_H

#include "runtime/backend/kernels/progress.h"
#include "runtime/backend/kernels/update.h"

#define DP_MAX_STAGES 32

/* Summed over the replicas together with the gradients, and then over the stages. */
typedef struct dp_step_summary {
    float loss;
    float weight; /* the loss's denominator */
    float faults;
    float device_count; /* each device adds 1, which exposes a collective that was cut short */
    float norms[DP_MAX_STAGES]; /* of each stage's gradient sums */
} dp_step_summary;

#define DP_SUMMARY_FLOATS ((int64_t)(sizeof(dp_step_summary) / sizeof(float)))

typedef struct dp_parameter_settings {
    double rate_scale;
    double weight_decay;
    int64_t active; /* it has a gradient and is not frozen */
} dp_parameter_settings;

/* An optimizer's options, with the defaults filled in. */
typedef struct dp_update_policy {
    dp_update_rule rule;
    double beta1;
    double beta2;
    double dampening;
    double clip_norm;
    double average_decay; /* 0: no moving average is kept */
    bool skip_nonfinite;
    bool averages_buffers;
    bool sharded; /* if there are several replicas */
    bool keeps_masters;
} dp_update_policy;

/* The kernel seals the step summary, decides from it, or, with no collective between them, does
 * both. */
typedef struct dp_gate_args {
    dp_progress *progress;
    dp_step_summary *summary;
    bool seals;
    bool decides;
    bool updates;     /* an update follows; otherwise the losses only accumulate */
    bool accumulates; /* the losses are added to those of earlier steps */
    bool follows;     /* and to those of this step's earlier micro-batches */
    bool draws;       /* the step has a forward of its own */
    bool averages;    /* the gradients are sums that the loss's denominator divides */

    const float *losses;
    const float *loss_weights; /* NULL: each loss counts once */
    int64_t loss_count;

    int32_t device_count;
    int32_t stage_count;
    const volatile int32_t *halt; /* in host memory; set before any collective is aborted */
    dp_update_policy policy;
    int32_t parameter_count;
    const dp_parameter_settings *settings;
    int64_t *steps; /* each parameter's own count of updates */
    dp_update_factors *factors;
} dp_gate_args;

DP_DECLARE_KERNEL(dp_status, gate, dp_gate_args)

typedef struct dp_fault_args {
    dp_progress *progress;
} dp_fault_args;

/* Closes the gate for a failure that the host found in the middle of a step. */
DP_DECLARE_KERNEL(dp_status, report_callback_fault, dp_fault_args)

/* Takes the sums of this step's losses and of their weights. */
DP_SHARED_MATH void dp_gate_seal(const dp_gate_args *args, double loss, double weight,
                                 bool halted) {
    dp_fault_state *faults = &args->progress->faults;
    if (args->accumulates) {
        dp_progress *progress = args->progress;
        bool starts = progress->control.starts_gathering && !args->follows;
        loss += starts ? 0 : progress->pending_loss;
        weight += starts ? 0 : progress->pending_weight;
        progress->pending_loss = loss;
        progress->pending_weight = weight;
    }
    args->summary->loss = (float)loss;
    args->summary->weight = (float)weight;
    bool faulted = faults->fault.kind != DP_FAULT_NONE || faults->held.step != 0;
    args->summary->faults = faulted || halted ? 1 : 0;
    args->summary->device_count = 1;
    for (int32_t stage = 0; stage < args->stage_count; stage++) {
        args->summary->norms[stage] = 0;
    }
}

/* Returns whether the update is to be applied. */
DP_SHARED_MATH bool dp_gate_measure(const dp_gate_args *args) {
    const dp_step_summary *summary = args->summary;
    dp_update_stats *stats = &args->progress->stats;
    double scale = 1;
    if (args->averages) {
        scale = summary->weight != 0 ? 1 / (double)summary->weight : 0;
    }
    double squares = 0;
    for (int32_t stage = 0; stage < args->stage_count; stage++) {
        squares += (double)summary->norms[stage] * summary->norms[stage];
    }
    double norm = squares == 0 ? 0 : sqrt(squares) * fabs(scale);
    bool skipped = args->policy.skip_nonfinite && !isfinite(norm);
    stats->loss = summary->loss * scale;
    stats->gradient_norm = norm;
    stats->last_skipped = skipped;
    stats->draws = args->progress->control.draw + (args->draws ? 1 : 0);
    stats->skipped_updates += skipped;
    stats->updates += !skipped;
    if (!skipped) {
        stats->total_loss += summary->loss;
        stats->total_weight += summary->weight;
    }
    if (args->policy.clip_norm > 0) {
        /* The small term is PyTorch's. A NaN norm spreads to the gradients, as it does there. */
        double clip = args->policy.clip_norm / (norm + 1e-6);
        scale *= clip > 1 ? 1 : clip;
    }
    args->progress->gradient_scale = (float)scale;
    return !skipped;
}

DP_SHARED_MATH void dp_gate_decide(const dp_gate_args *args, bool halted) {
    dp_progress *progress = args->progress;
    bool whole = args->summary->device_count == (float)args->device_count;
    bool open = !halted && whole && args->summary->faults == 0;
    if (!open && progress->faults.held.step == 0) {
        progress->faults.held = progress->control;
    }
    progress->open = open && (!args->updates || dp_gate_measure(args));
}

/* 1 - beta^step for Adam's two betas. By multiplication alone, which gives the same bits on every
 * device. */
typedef struct dp_bias_corrections {
    double first;
    double second;
} dp_bias_corrections;

DP_SHARED_MATH dp_bias_corrections dp_correct_bias(double beta1, double beta2, uint64_t step) {
    double first = 1;
    double second = 1;
    for (; step > 0; step /= 2) {
        first *= step % 2 == 1 ? beta1 : 1;
        second *= step % 2 == 1 ? beta2 : 1;
        beta1 *= beta1;
        beta2 *= beta2;
    }
    const dp_bias_corrections corrections = {1 - first, 1 - second};
    return corrections;
}

/* A parameter's update if the gate opens. It does not depend on the decision, so a GPU works it out
 * meanwhile. */
typedef struct dp_next_update {
    dp_update_factors factors; /* all but gradient_scale */
    int64_t step;
} dp_next_update;

DP_SHARED_MATH dp_next_update dp_gate_next_update(const dp_gate_args *args, int32_t parameter) {
    const dp_update_policy *policy = &args->policy;
    const dp_parameter_settings settings = args->settings[parameter];
    double rate = args->progress->control.learning_rate * settings.rate_scale;
    dp_next_update next = {{settings.active != 0, 0, 0, 0, 0}, args->steps[parameter] + 1};
    if (policy->rule.kind == DP_UPDATE_ADAMW) {
        const dp_bias_corrections corrections =
            dp_correct_bias(policy->beta1, policy->beta2, (uint64_t)next.step);
        next.factors.decay = (float)(1 - rate * settings.weight_decay);
        next.factors.step_size = (float)(rate / corrections.first);
        next.factors.correction = (float)(1 / sqrt(corrections.second));
    } else {
        next.factors.decay = (float)settings.weight_decay;
        next.factors.step_size = (float)rate;
        next.factors.correction = (float)(next.step == 1 ? 1 : 1 - policy->dampening);
    }
    return next;
}

DP_SHARED_MATH void dp_gate_set_factors(const dp_gate_args *args, int32_t parameter,
                                        dp_next_update next) {
    next.factors.apply = next.factors.apply && args->progress->open;
    next.factors.gradient_scale = args->progress->gradient_scale;
    args->factors[parameter] = next.factors;
    if (next.factors.apply) {
        args->steps[parameter] = next.step;
    }
}

#endif
