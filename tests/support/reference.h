/* PyTorch's losses and optimizers in float64, written apart from the library's own. */
#ifndef DPAR_TESTS_REFERENCE_H
#define DPAR_TESTS_REFERENCE_H

#include "tests/support/rig.h"

typedef struct reference_loss {
    double mean;
    floats gradient; /* of the mean, by the outputs */
} reference_loss;

reference_loss loss_by_formula(const dp_trainer_options *options, floats outputs, floats targets);

/* Forward, the formula's gradient, and backward, for one input and output. Returns the loss. */
double backward_by_formula(rig run, const dp_trainer_options *options, dp_tensor *input,
                           dp_tensor *target);

typedef struct reference_parameter {
    const char *name;
    int64_t count;
    double *weights;
    double *first_moment;
    double *second_moment;
    int64_t steps;
    double learning_rate_scale;
    double weight_decay;
    floats gradient; /* for the next step; with none, the parameter is passed over */
} reference_parameter;

typedef struct reference_optimizer {
    dp_optimizer_options options; /* with the defaults filled in */
    int32_t count;
    reference_parameter *parameters; /* in the module's order */
} reference_optimizer;

reference_optimizer optimizer_by_formula(dp_module *module, const dp_optimizer_options *options);

/* Consumes the gradients, and returns their norm before clipping. */
double step_by_formula(reference_optimizer *optimizer);

#define ASSERT_WEIGHTS_FOLLOW(module, optimizer)                                                   \
    assert_weights_follow(SITE(#module), module, optimizer)
void assert_weights_follow(site where, dp_module *module, const reference_optimizer *optimizer);

#endif
