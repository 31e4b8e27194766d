/* The activation functions, for the kernels that apply them. */
#ifndef DP_BACKEND_KERNELS_ACTIVATION_H
#define DP_BACKEND_KERNELS_ACTIVATION_H

#include "runtime/backend/queue.h"

#include <math.h>

typedef enum dp_activation { DP_IDENTITY, DP_RELU, DP_GELU, DP_TANH, DP_SIGMOID } dp_activation;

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
    case DP_SIGMOID:
        break;
    }
    return dp_sigmoid_of(x);
}

/* Whether the gradient is a function of x. The others are found from y, so x need not be kept. */
static inline bool dp_gradient_reads_input(dp_activation function) {
    switch (function) {
    case DP_GELU:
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
    case DP_SIGMOID:
        break;
    }
    return dy * at * (1 - at);
}

#endif
