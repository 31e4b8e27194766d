/* Functions with no call and no branch, so that a loop of them can be vectorised. They are within a
 * few units of the last place, and give the same bits at every vector width. */
#ifndef DP_KERNELS_CPU_SIMD_MATHS_H
#define DP_KERNELS_CPU_SIMD_MATHS_H

#include "runtime/backend/queue.h"

#include <string.h>

/* exp(x) - 1, with x held to ±87. That is 2^n · (exp(r) - 1) + 2^n - 1, where |r| < ln 2 / 2. */
DP_SHARED_MATH float dp_simd_expm1(float x) {
    const float rounder = 0x1.8p23F; /* a sum with it has a whole number in its lowest bits */
    x = x > 87 ? 87 : x;
    x = x < -87 ? -87 : x;
    const float rounded = x * 1.442695F + rounder;
    const float n = rounded - rounder;
    const float r = (x - n * 0.693359375F) + n * 2.12194440e-4F;
    float series = 1.0F / 720 + r * (1.0F / 5040);
    series = 1.0F / 120 + r * series;
    series = 1.0F / 24 + r * series;
    series = 1.0F / 6 + r * series;
    series = 1.0F / 2 + r * series;
    uint32_t bits;
    float power;
    memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 127) << 23;
    memcpy(&power, &bits, sizeof power);
    return power * (r + r * r * series) + (power - 1);
}

DP_SHARED_MATH float dp_simd_sigmoid(float x) {
    return 1 / (2 + dp_simd_expm1(-x));
}

DP_SHARED_MATH float dp_simd_tanh(float x) {
    const float growth = dp_simd_expm1(2 * x);
    return growth / (growth + 2);
}

#endif
