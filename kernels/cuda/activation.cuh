// Activations whose result is rounded to bf16. The library's erf and tanh would cost more than the
// memory traffic around them. These are within a fifth of bf16's last place.
#ifndef DP_KERNELS_CUDA_ACTIVATION_CUH
#define DP_KERNELS_CUDA_ACTIVATION_CUH

#include "runtime/backend/kernels/activation.h"

#include <type_traits>

__device__ __forceinline__ float dp_quick_exp2(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

// The polynomial is a fit to the logarithm of the tail's area, and falls without end. The relative
// error is below 3e-4 up to 3 deviations, and the absolute error below 7e-5 everywhere.
__device__ __forceinline__ float dp_quick_normal_cdf(float x) {
    const float t = fabsf(x);
    float exponent = fmaf(-2.6430061e-4F, t, 5.3086972e-3F);
    exponent = fmaf(exponent, t, -4.6708750e-2F);
    exponent = fmaf(exponent, t, -0.46563969F);
    exponent = fmaf(exponent, t, -1.1489746F);
    const float tail = dp_quick_exp2(fmaf(exponent, t, -1.0F));
    return x < 0 ? tail : 1 - tail;
}

// At -t it is exp(-t² / 2) times a slowly changing function, which the polynomial fits. The
// absolute error is below 2e-4.
__device__ __forceinline__ float dp_quick_gelu_slope(float x) {
    const float t = fminf(fabsf(x), 16);
    float factor = fmaf(-2.0856617e-3F, t, 2.1644141e-2F);
    factor = fmaf(factor, t, -9.3200625e-2F);
    factor = fmaf(factor, t, 0.23142234F);
    factor = fmaf(factor, t, -0.79499156F);
    const float slope = fmaf(factor, t, 0.5F) * dp_quick_exp2(-0.72134752F * x * x);
    return x < 0 ? slope : 1 - slope;
}

__device__ __forceinline__ float dp_quick_sigmoid(float x) {
    return __fdividef(1, 1 + __expf(-x));
}

__device__ __forceinline__ float dp_quick_activate(dp_activation function, float x) {
    if (function == DP_GELU) {
        return x * dp_quick_normal_cdf(x);
    }
    if (function == DP_TANH) {
        asm("tanh.approx.f32 %0, %0;" : "+f"(x));
        return x;
    }
    if (function == DP_SILU || function == DP_GELU_TANH) {
        return x * dp_quick_sigmoid(function == DP_SILU ? x : dp_gelu_cubic(x));
    }
    return function == DP_SIGMOID ? dp_quick_sigmoid(x) : dp_activate(function, x);
}

__device__ __forceinline__ float dp_quick_activation_gradient(dp_activation function, float at,
                                                              float dy) {
    if (function == DP_GELU) {
        return dy * dp_quick_gelu_slope(at);
    }
    if (function == DP_SILU) {
        return dy * dp_gated_slope(at, dp_quick_sigmoid(at), 1);
    }
    if (function == DP_GELU_TANH) {
        return dy *
               dp_gated_slope(at, dp_quick_sigmoid(dp_gelu_cubic(at)), dp_gelu_cubic_slope(at));
    }
    return dp_activation_gradient(function, at, dy);
}

// Calls `work` with the function as a constant, so that its loops have no branches.
template <typename Work>
__device__ __forceinline__ void dp_with_activation(dp_activation function, Work work) {
    switch (function) {
    case DP_IDENTITY:
        return work(std::integral_constant<dp_activation, DP_IDENTITY>{});
    case DP_RELU:
        return work(std::integral_constant<dp_activation, DP_RELU>{});
    case DP_GELU:
        return work(std::integral_constant<dp_activation, DP_GELU>{});
    case DP_TANH:
        return work(std::integral_constant<dp_activation, DP_TANH>{});
    case DP_SIGMOID:
        return work(std::integral_constant<dp_activation, DP_SIGMOID>{});
    case DP_SILU:
        return work(std::integral_constant<dp_activation, DP_SILU>{});
    case DP_GELU_TANH:
        return work(std::integral_constant<dp_activation, DP_GELU_TANH>{});
    }
}

// In place, with the quick forms if `Quick`.
template <bool Quick, int Count>
__device__ __forceinline__ void dp_activate_all(dp_activation function, float (&values)[Count]) {
    dp_with_activation(function, [&](auto chosen) {
#pragma unroll
        for (float &value : values) {
            value =
                Quick ? dp_quick_activate(chosen.value, value) : dp_activate(chosen.value, value);
        }
    });
}

template <bool Quick, int Count>
__device__ __forceinline__ void dp_differentiate_all(dp_activation function,
                                                     const float (&at)[Count], float (&dy)[Count]) {
    dp_with_activation(function, [&](auto chosen) {
#pragma unroll
        for (int i = 0; i < Count; i++) {
            dy[i] = Quick ? dp_quick_activation_gradient(chosen.value, at[i], dy[i])
                          : dp_activation_gradient(chosen.value, at[i], dy[i]);
        }
    });
}

#endif
