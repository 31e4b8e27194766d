#include "runtime/optim/policy.h"

dp_status dp_check_not_negative(const char *name, double value) {
    DP_REQUIRE(value >= 0 && isfinite(value), "`%s` is %g, but must be finite and not negative",
               name, value);
    return DP_OK;
}

static dp_status choose_beta(const char *name, double given, double usual, double *beta) {
    *beta = given != 0 ? given : usual;
    DP_REQUIRE(*beta >= 0 && *beta < 1, "`%s` is %g, but must be at least 0 and below 1", name,
               given);
    return DP_OK;
}

static dp_status make_adamw(const dp_optimizer_options *options, dp_update_policy *policy) {
    DP_REQUIRE(options->momentum == 0 && options->dampening == 0 && !options->nesterov,
               "`momentum`, `dampening` and `nesterov` are for SGD, but the optimizer is AdamW");
    DP_TRY(choose_beta("beta1", options->beta1, 0.9, &policy->beta1));
    DP_TRY(choose_beta("beta2", options->beta2, 0.999, &policy->beta2));
    DP_TRY(dp_check_not_negative("epsilon", options->epsilon));
    policy->rule =
        (dp_update_rule){.kind = DP_UPDATE_ADAMW,
                         .beta1 = (float)policy->beta1,
                         .one_minus_beta1 = (float)(1 - policy->beta1),
                         .beta2 = (float)policy->beta2,
                         .one_minus_beta2 = (float)(1 - policy->beta2),
                         .epsilon = (float)(options->epsilon != 0 ? options->epsilon : 1e-8)};
    return DP_OK;
}

static dp_status make_sgd(const dp_optimizer_options *options, dp_update_policy *policy) {
    DP_REQUIRE(options->beta1 == 0 && options->beta2 == 0 && options->epsilon == 0,
               "`beta1`, `beta2` and `epsilon` are for AdamW, but the optimizer is SGD");
    DP_TRY(dp_check_not_negative("momentum", options->momentum));
    DP_TRY(dp_check_not_negative("dampening", options->dampening));
    float momentum = (float)options->momentum;
    DP_REQUIRE(!options->nesterov || (momentum > 0 && options->dampening == 0),
               "`nesterov` needs a `momentum` and no `dampening`");
    policy->dampening = options->dampening;
    policy->rule = (dp_update_rule){.kind = momentum > 0 ? DP_UPDATE_MOMENTUM : DP_UPDATE_PLAIN,
                                    .beta1 = momentum,
                                    .nesterov = options->nesterov != 0};
    return DP_OK;
}

dp_status dp_make_policy(const dp_optimizer_options *options, dp_update_policy *policy) {
    DP_TRY(dp_check_not_negative("learning_rate", options->learning_rate));
    DP_TRY(dp_check_not_negative("weight_decay", options->weight_decay));
    DP_TRY(dp_check_not_negative("clip_norm", options->clip_norm));
    DP_REQUIRE(options->average_decay >= 0 && options->average_decay < 1,
               "`average_decay` is %g, but must be at least 0 and below 1", options->average_decay);
    DP_REQUIRE(!options->average_buffers || options->average_decay > 0,
               "`average_buffers` needs an `average_decay`");
    *policy = (dp_update_policy){.clip_norm = options->clip_norm,
                                 .average_decay = options->average_decay,
                                 .averages_buffers = options->average_buffers != 0,
                                 .sharded = options->sharded != 0,
                                 .keeps_masters = options->bf16_weights != 0,
                                 .skip_nonfinite = options->skip_nonfinite != 0};
    if (options->kind == DP_OPTIMIZER_ADAMW) {
        return make_adamw(options, policy);
    }
    DP_REQUIRE(options->kind == DP_OPTIMIZER_SGD, "`kind` is %d, which is no dp_optimizer_kind",
               options->kind);
    return make_sgd(options, policy);
}
