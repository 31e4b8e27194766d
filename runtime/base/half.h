/* IEEE binary16: a sign, five bits of exponent biased by 15, and ten of fraction. */
#ifndef DP_BASE_HALF_H
#define DP_BASE_HALF_H

#include <math.h>
#include <stdint.h>

static inline float dp_widen_half(uint16_t half) {
    int exponent = half >> 10 & 0x1F;
    int fraction = half & 0x3FF;
    float magnitude = (float)fraction * 0x1p-24F;
    if (exponent == 0x1F) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    } else if (exponent > 0) {
        magnitude = (float)(fraction + 0x400) * 0x1p-25F * (float)(1 << exponent);
    }
    return half >> 15 ? -magnitude : magnitude;
}

/* To the nearest, and in a tie to the even one. */
static inline uint16_t dp_narrow_to_half(float value) {
    int sign = signbit(value) ? 0x8000 : 0;
    float magnitude = fabsf(value);
    if (!(magnitude < 0x1p16F)) {
        return (uint16_t)(sign | (isnan(value) ? 0x7E00 : 0x7C00));
    }
    /* The leading bit, and any carry out of the fraction, add to the exponent. */
    int exponent = magnitude < 0x1p-14F ? -14 : ilogbf(magnitude);
    int units = (int)nearbyintf(ldexpf(magnitude, 10 - exponent));
    return (uint16_t)(sign | (((exponent + 14) << 10) + units));
}

#endif
