/* The activation functions, for the kernels that apply them. */
#ifndef DP_BACKEND_KERNELS_ACTIVATION_H
#define DP_BACKEND_KERNELS_ACTIVATION_H

#include "runtime/backend/queue.h"

#include <math.h>

typedef enum dp_activation {
    DP_IDENTITY,
    DP_RELU,
    DP_GELU,
    DP_TANH,
    DP_SIGMOID,
    DP_SILU,
    DP_GELU_TANH
} dp_activation;

static inline const char *dp_activation_name(dp_activation function) {
    switch (function) {
    case DP_IDENTITY:
        return "identity";
    case DP_RELU:
        return "relu";
    case DP_GELU:
        return "gelu";
    case DP_TANH:
        return "tanh";
    case DP_SILU:
        return "silu";
    case DP_GELU_TANH:
        return "gelu_tanh";
    case DP_SIGMOID:
        break;
    }
    return "sigmoid";
}

DP_SHARED_MATH float dp_sigmoid_of(float x) {
    return 1 / (1 + expf(-x));
}

DP_SHARED_MATH float dp_normal_cdf(float x) {
    const float root_half = 0.70710678F;
    return 0.5F * erfcf(-x * root_half);
}

/* GELU's form with tanh is x·sigmoid(u), where u is this cubic. */
#define DP_GELU_LINEAR 1.5957691F
#define DP_GELU_CUBIC 0.071354816F

DP_SHARED_MATH float dp_gelu_cubic(float x) {
    return x * (DP_GELU_LINEAR + DP_GELU_CUBIC * x * x);
}

DP_SHARED_MATH float dp_gelu_cubic_slope(float x) {
    return DP_GELU_LINEAR + 3 * DP_GELU_CUBIC * x * x;
}

/* The derivative of x·sigmoid(u), given that sigmoid and du/dx. */
DP_SHARED_MATH float dp_gated_slope(float x, float sigmoid, float inner_slope) {
    return sigmoid + sigmoid * (1 - sigmoid) * x * inner_slope;
}

/* The switches here have no default, so the compiler names each one that a new function needs. */
DP_SHARED_MATH float dp_activate(dp_activation function, float x) {
    switch (function) {
    case DP_IDENTITY:
        return x;
    case DP_RELU:
        return x < 0 ? 0 : x;
    case DP_GELU:
        return x * dp_normal_cdf(x);
    case DP_TANH:
        return tanhf(x);
    case DP_SILU:
        return x * dp_sigmoid_of(x);
    case DP_GELU_TANH:
        return x * dp_sigmoid_of(dp_gelu_cubic(x));
    case DP_SIGMOID:
        break;
    }
    return dp_sigmoid_of(x);
}

/* Whether the gradient is a function of x. The others are found from y, so x need not be kept. */
static inline bool dp_gradient_reads_input(dp_activation function) {
    switch (function) {
    case DP_GELU:
    case DP_SILU:
    case DP_GELU_TANH:
        return true;
    case DP_IDENTITY:
    case DP_RELU:
    case DP_TANH:
    case DP_SIGMOID:
        break;
    }
    return false;
}

/* `at` is x if dp_gradient_reads_input, and otherwise y. */
DP_SHARED_MATH float dp_activation_gradient(dp_activation function, float at, float dy) {
    const float normal_peak = 0.39894228F;
    switch (function) {
    case DP_IDENTITY:
        return dy;
    case DP_RELU:
        return at <= 0 ? 0 : dy;
    case DP_GELU:
        return dy * (dp_normal_cdf(at) + at * normal_peak * expf(-0.5F * at * at));
    case DP_TANH:
        return dy * (1 - at * at);
    case DP_SILU:
        return dy * dp_gated_slope(at, dp_sigmoid_of(at), 1);
    case DP_GELU_TANH:
        return dy * dp_gated_slope(at, dp_sigmoid_of(dp_gelu_cubic(at)), dp_gelu_cubic_slope(at));
    case DP_SIGMOID:
        break;
    }
    return dy * at * (1 - at);
}

#endif
