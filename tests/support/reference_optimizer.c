#include "tests/support/reference.h"

#include "tests/support/owned.h"

#include <math.h>

static double or_default(double value, double fallback) {
    return value != 0 ? value : fallback;
}

static reference_parameter copy_parameter(dp_module *module, int32_t index, double weight_decay) {
    const char *name = parameter_info(module, index).name;
    floats values = parameter_of(module, name);
    size_t bytes = (size_t)values.count * sizeof(double);
    reference_parameter copy = {.name = name,
                                .count = values.count,
                                .weights = allocate(bytes),
                                .first_moment = allocate(bytes),
                                .second_moment = allocate(bytes),
                                .learning_rate_scale = 1,
                                .weight_decay = weight_decay};
    for (int64_t i = 0; i < values.count; i++) {
        copy.weights[i] = values.at[i];
    }
    return copy;
}

reference_optimizer optimizer_by_formula(dp_module *module, const dp_optimizer_options *options) {
    reference_optimizer made = {*options, dp_parameter_count(module), NULL};
    made.options.learning_rate = or_default(options->learning_rate, 1e-3);
    made.options.beta1 = or_default(options->beta1, 0.9);
    made.options.beta2 = or_default(options->beta2, 0.999);
    made.options.epsilon = or_default(options->epsilon, 1e-8);
    made.parameters = allocate((size_t)made.count * sizeof *made.parameters);
    for (int32_t i = 0; i < made.count; i++) {
        made.parameters[i] = copy_parameter(module, i, options->weight_decay);
    }
    return made;
}

static void adamw(const dp_optimizer_options *options, reference_parameter *p, int64_t i,
                  double gradient) {
    double rate = options->learning_rate * p->learning_rate_scale;
    p->weights[i] -= rate * p->weight_decay * p->weights[i];
    p->first_moment[i] += (1 - options->beta1) * (gradient - p->first_moment[i]);
    p->second_moment[i] += (1 - options->beta2) * (gradient * gradient - p->second_moment[i]);
    double mean = p->first_moment[i] / (1 - pow(options->beta1, (double)p->steps));
    double square = p->second_moment[i] / (1 - pow(options->beta2, (double)p->steps));
    p->weights[i] -= rate * mean / (sqrt(square) + options->epsilon);
}

static void sgd(const dp_optimizer_options *options, reference_parameter *p, int64_t i,
                double gradient) {
    double direction = gradient + p->weight_decay * p->weights[i];
    if (options->momentum != 0) {
        double *buffer = &p->first_moment[i];
        *buffer = p->steps == 1
                      ? direction
                      : options->momentum * *buffer + (1 - options->dampening) * direction;
        direction = options->nesterov ? direction + options->momentum * *buffer : *buffer;
    }
    p->weights[i] -= options->learning_rate * p->learning_rate_scale * direction;
}

double step_by_formula(reference_optimizer *optimizer) {
    const dp_optimizer_options *options = &optimizer->options;
    double squares = 0;
    for (int32_t i = 0; i < optimizer->count; i++) {
        squares += dot(optimizer->parameters[i].gradient, optimizer->parameters[i].gradient);
    }
    double norm = sqrt(squares);
    double clipping = options->clip_norm > 0 ? fmin(1, options->clip_norm / (norm + 1e-6)) : 1;
    for (int32_t index = 0; index < optimizer->count; index++) {
        reference_parameter *p = &optimizer->parameters[index];
        p->steps += p->gradient.count > 0;
        for (int64_t i = 0; i < p->gradient.count; i++) {
            (options->kind == DP_OPTIMIZER_SGD ? sgd : adamw)(options, p, i,
                                                              clipping * p->gradient.at[i]);
        }
        p->gradient = (floats){0, NULL};
    }
    return norm;
}

void assert_weights_follow(site where, dp_module *module, const reference_optimizer *optimizer) {
    for (int32_t i = 0; i < optimizer->count; i++) {
        const reference_parameter *p = &optimizer->parameters[i];
        where.code = p->name;
        /* Weights are of order 1, and each step rounds them once or twice. */
        assert_within(where, parameter_of(module, p->name), from_doubles(p->weights, p->count),
                      5e-6);
    }
}
