/* Functions of floating-point numbers, and dropout. */
#include "runtime/base/memory.h"
#include "runtime/onnx/operator.h"

#include <math.h>

typedef enum function {
    CELU,
    COS,
    ELU,
    ERF,
    EXP,
    GELU,
    HARD_SIGMOID,
    HARD_SWISH,
    LEAKY_RELU,
    LOG,
    MISH,
    RELU,
    SELU,
    SIGMOID,
    SIN,
    SOFTPLUS,
    SOFTSIGN,
    TANH,
    THRESHOLDED_RELU
} function;

static dp_value times(dp_module *module, dp_value x, double factor) {
    return factor == 1 ? x : dp_multiply(module, x, dp_scalar(module, factor));
}

static dp_value plus(dp_module *module, dp_value x, double addend) {
    return dp_add(module, x, dp_scalar(module, addend));
}

static dp_value above(dp_module *module, dp_value x, double bound) {
    return dp_greater(module, x, dp_scalar(module, bound));
}

/* x above 0, and otherwise alpha · (exp(rate · x) - 1). The clamp keeps the gradient finite. */
static dp_value exponential_unit(dp_module *module, dp_value x, double alpha, double rate) {
    dp_value grown = dp_exp(module, times(module, dp_clamp(module, x, -INFINITY, 0), rate));
    dp_value below = times(module, plus(module, grown, -1), alpha);
    return dp_where(module, above(module, x, 0), x, below);
}

/* Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7. Nearly every Erf is a piece of a
 * GELU, and is replaced with it. */
static dp_value error_function(dp_module *module, dp_value x) {
    static const double coefficients[] = {1.061405429, -1.453152027, 1.421413741, -0.284496736,
                                          0.254829592};
    x = dp_cast(module, x, DP_F32);
    dp_value sign = plus(module, times(module, above(module, x, 0), 2), -1);
    dp_value size = dp_multiply(module, x, sign);
    dp_value divisor = plus(module, times(module, size, 0.3275911), 1);
    dp_value sum = dp_scalar(module, 0);
    for (size_t i = 0; i < DP_LENGTH(coefficients); i++) {
        sum = dp_divide(module, plus(module, sum, coefficients[i]), divisor);
    }
    dp_value bell = dp_exp(module, dp_negate(module, dp_multiply(module, x, x)));
    dp_value tail = dp_negate(module, dp_multiply(module, sum, bell));
    return dp_multiply(module, sign, plus(module, tail, 1));
}

static dp_value apply(const dp_visit *visit, dp_value x) {
    dp_module *module = visit->module;
    const Onnx__NodeProto *node = visit->node;
    double alpha = dp_real_attribute(node, "alpha", 1);
    switch ((function)visit->variant) {
    case CELU:
        return exponential_unit(module, x, alpha, 1 / alpha);
    case COS:
        return dp_cos(module, x);
    case ELU:
        return exponential_unit(module, x, alpha, 1);
    case ERF:
        return error_function(module, x);
    case EXP:
        return dp_exp(module, x);
    case GELU:
        return (dp_attribute_is(node, "approximate", "tanh") ? dp_gelu_tanh : dp_gelu)(module, x);
    case HARD_SIGMOID:
        x = times(module, x, dp_real_attribute(node, "alpha", 0.2));
        return dp_clamp(module, plus(module, x, dp_real_attribute(node, "beta", 0.5)), 0, 1);
    case HARD_SWISH:
        return dp_hard_swish(module, x);
    case LEAKY_RELU:
        return dp_leaky_relu(module, x, dp_real_attribute(node, "alpha", 0.01));
    case LOG:
        return dp_log(module, x);
    case MISH:
        return dp_multiply(module, x, dp_tanh(module, dp_softplus(module, x)));
    case RELU:
        return dp_relu(module, x);
    case SELU:
        x = exponential_unit(module, x, dp_real_attribute(node, "alpha", 1.6732632423543772), 1);
        return times(module, x, dp_real_attribute(node, "gamma", 1.0507009873554805));
    case SIGMOID:
        return dp_sigmoid(module, x);
    case SIN:
        return dp_sin(module, x);
    case SOFTPLUS:
        return dp_softplus(module, x);
    case SOFTSIGN:
        return dp_divide(module, x, plus(module, dp_abs(module, x), 1));
    case TANH:
        return dp_tanh(module, x);
    case THRESHOLDED_RELU:
        break;
    }
    return dp_where(module, above(module, x, alpha), x, dp_scalar(module, 0));
}

static dp_value real_input(dp_visit *visit) {
    return DP_NEED(visit, visit->inputs[0]->element == DP_REAL, "the input is not floating-point")
               ? dp_value_of(visit, visit->inputs[0])
               : dp_no_value();
}

static dp_term *activate(dp_visit *visit) {
    const dp_term *x = visit->inputs[0];
    dp_value value = real_input(visit);
    return dp_visit_ok(visit) ? dp_result(visit, DP_REAL, &x->dims, apply(visit, value), x) : NULL;
}

static dp_term *parametric_relu(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    dp_term *is_positive = dp_combine_with(visit, DP_GREATER, x, 0);
    return dp_choose(visit, is_positive, x, dp_combine(visit, DP_MULTIPLY, x, visit->inputs[1]));
}

/* The handle's mode takes the place of the input `training_mode`. */
static dp_term *dropout(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    double ratio = dp_real_input(visit, 1, 0.5);
    if (ratio == 0) {
        return x;
    }
    dp_value value = real_input(visit);
    return dp_visit_ok(visit)
               ? dp_result(visit, DP_REAL, &x->dims, dp_dropout(visit->module, value, ratio), x)
               : NULL;
}

static dp_term *softmax(dp_visit *visit) {
    int32_t last = visit->inputs[0]->dims.rank - 1;
    int32_t axis = dp_axis(visit, dp_integer_attribute(visit->node, "axis", -1), last + 1);
    if (!dp_keeps_rows_apart(visit, visit->inputs[0], 1U << axis)) {
        return NULL;
    }
    dp_term *x = dp_swap_axes(visit, visit->inputs[0], axis, last);
    if (x == NULL) {
        return NULL;
    }
    dp_value value = dp_frame_of(visit, x, 1U << last).value;
    value = (visit->variant == LOG ? dp_log_softmax : dp_softmax)(visit->module, value);
    return dp_swap_axes(visit, dp_result(visit, DP_REAL, &x->dims, value, x), axis, last);
}

const dp_operator dp_activation_operators[] = {
    {"Celu", activate, 1, 1, "alpha", CELU},
    {"Cos", activate, 1, 1, "", COS},
    {"Dropout", dropout, 1, 3, "seed", 0},
    {"Elu", activate, 1, 1, "alpha", ELU},
    {"Erf", activate, 1, 1, "", ERF},
    {"Exp", activate, 1, 1, "", EXP},
    {"Gelu", activate, 1, 1, "approximate=none|tanh", GELU},
    {"HardSigmoid", activate, 1, 1, "alpha beta", HARD_SIGMOID},
    {"HardSwish", activate, 1, 1, "", HARD_SWISH},
    {"LeakyRelu", activate, 1, 1, "alpha", LEAKY_RELU},
    {"Log", activate, 1, 1, "", LOG},
    {"LogSoftmax", softmax, 1, 1, "axis", LOG},
    {"Mish", activate, 1, 1, "", MISH},
    {"PRelu", parametric_relu, 2, 2, "", 0},
    {"Relu", activate, 1, 1, "", RELU},
    {"Selu", activate, 1, 1, "alpha gamma", SELU},
    {"Sigmoid", activate, 1, 1, "", SIGMOID},
    {"Sin", activate, 1, 1, "", SIN},
    {"Softmax", softmax, 1, 1, "axis", EXP},
    {"Softplus", activate, 1, 1, "", SOFTPLUS},
    {"Softsign", activate, 1, 1, "", SOFTSIGN},
    {"Tanh", activate, 1, 1, "", TANH},
    {"ThresholdedRelu", activate, 1, 1, "alpha", THRESHOLDED_RELU},
    {0}};
