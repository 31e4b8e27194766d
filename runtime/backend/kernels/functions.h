/* The functions of one and two numbers that only element-wise formulas apply. Those that products
 * can apply too are in activation.h. The switches have no default, so the compiler names each one
 * that a new function needs. */
#ifndef DP_BACKEND_KERNELS_FUNCTIONS_H
#define DP_BACKEND_KERNELS_FUNCTIONS_H

#include "runtime/backend/queue.h"

#include <math.h>

typedef enum dp_unary_function {
    DP_UNARY_NEGATE,
    DP_UNARY_EXP,
    DP_UNARY_LOG,
    DP_UNARY_SQRT,
    DP_UNARY_ABS,
    DP_UNARY_SOFTPLUS,
    DP_UNARY_HARD_SWISH,
    DP_UNARY_SIN,
    DP_UNARY_COS,
    /* Only backward has these. */
    DP_UNARY_SIGN,
    DP_UNARY_HARD_SWISH_SLOPE
} dp_unary_function;

typedef enum dp_binary_function {
    DP_BINARY_SUBTRACT,
    DP_BINARY_DIVIDE,
    DP_BINARY_POWER,
    DP_BINARY_MAXIMUM,
    DP_BINARY_MINIMUM,
    DP_BINARY_AT_LEAST, /* as the two above, but in a tie `a` gets the whole gradient */
    DP_BINARY_AT_MOST,
    DP_BINARY_LEAKY_RELU, /* b is the slope */
    DP_BINARY_LESS,
    DP_BINARY_LESS_EQUAL,
    DP_BINARY_EQUAL,
    DP_BINARY_NOT_EQUAL,
    DP_BINARY_KEEP_IF, /* a or 0, as b says; unlike a product, it drops a NaN or an infinity */
    DP_BINARY_KEEP_UNLESS,
    /* Only backward has these. */
    DP_BINARY_SHARE,       /* a's share in the gradient of their maximum */
    DP_BINARY_LEAKY_SLOPE, /* the derivatives of a function above by a, and of the power by b */
    DP_BINARY_POWER_SLOPE,
    DP_BINARY_EXPONENT_SLOPE
} dp_binary_function;

DP_SHARED_MATH float dp_hard_swish_slope(float x) {
    if (x <= -3) {
        return 0;
    }
    return x >= 3 ? 1 : x / 3 + 0.5F;
}

DP_SHARED_MATH float dp_unary(dp_unary_function function, float x) {
    switch (function) {
    case DP_UNARY_NEGATE:
        return -x;
    case DP_UNARY_EXP:
        return expf(x);
    case DP_UNARY_LOG:
        return logf(x);
    case DP_UNARY_SQRT:
        return sqrtf(x);
    case DP_UNARY_ABS:
        return fabsf(x);
    case DP_UNARY_SOFTPLUS:
        return (x < 0 ? 0 : x) + log1pf(expf(-fabsf(x)));
    case DP_UNARY_HARD_SWISH:
        return x * fminf(fmaxf(x + 3, 0), 6) / 6;
    case DP_UNARY_SIN:
        return sinf(x);
    case DP_UNARY_COS:
        return cosf(x);
    case DP_UNARY_SIGN:
        return (float)((x > 0) - (x < 0));
    case DP_UNARY_HARD_SWISH_SLOPE:
        break;
    }
    return dp_hard_swish_slope(x);
}

/* Squares are common, and powf is slow. */
DP_SHARED_MATH float dp_raise(float base, float exponent) {
    if (exponent == 2) {
        return base * base;
    }
    return exponent == 1 ? base : powf(base, exponent);
}

/* Unlike fmaxf and fminf, these pass a NaN on. */
DP_SHARED_MATH float dp_larger(float a, float b) {
    return a > b || isnan(a) ? a : b;
}

DP_SHARED_MATH float dp_smaller(float a, float b) {
    return a < b || isnan(a) ? a : b;
}

DP_SHARED_MATH float dp_or_zero(bool kept, float value) {
    return kept ? value : 0;
}

DP_SHARED_MATH float dp_binary(dp_binary_function function, float a, float b) {
    switch (function) {
    case DP_BINARY_SUBTRACT:
        return a - b;
    case DP_BINARY_DIVIDE:
        return a / b;
    case DP_BINARY_POWER:
        return dp_raise(a, b);
    case DP_BINARY_MAXIMUM:
    case DP_BINARY_AT_LEAST:
        return dp_larger(a, b);
    case DP_BINARY_MINIMUM:
    case DP_BINARY_AT_MOST:
        return dp_smaller(a, b);
    case DP_BINARY_LEAKY_RELU:
        return a > 0 ? a : a * b;
    case DP_BINARY_LESS:
        return dp_or_zero(a < b, 1);
    case DP_BINARY_LESS_EQUAL:
        return dp_or_zero(a <= b, 1);
    case DP_BINARY_EQUAL:
        return dp_or_zero(a == b, 1);
    case DP_BINARY_NOT_EQUAL:
        return dp_or_zero(a != b, 1);
    case DP_BINARY_KEEP_IF:
        return dp_or_zero(b != 0, a);
    case DP_BINARY_KEEP_UNLESS:
        return dp_or_zero(b == 0, a);
    case DP_BINARY_SHARE:
        return a == b ? 0.5F : dp_or_zero(!(a < b), 1);
    case DP_BINARY_LEAKY_SLOPE:
        return a > 0 ? 1 : b;
    case DP_BINARY_POWER_SLOPE:
        return dp_or_zero(b != 0, b * dp_raise(a, b - 1));
    case DP_BINARY_EXPONENT_SLOPE:
        break;
    }
    return dp_or_zero(a != 0 || b < 0, dp_raise(a, b) * logf(a));
}

#endif
