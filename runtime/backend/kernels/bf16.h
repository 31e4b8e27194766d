/* bf16 as the upper half of a float's bits. */
#ifndef DP_BACKEND_KERNELS_BF16_H
#define DP_BACKEND_KERNELS_BF16_H

#include "runtime/backend/queue.h"

#include <string.h>

DP_SHARED_MATH float dp_widen(uint16_t rounded) {
    uint32_t bits = (uint32_t)rounded << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* To the nearest bf16, ties to even, as GPUs round. */
DP_SHARED_MATH uint16_t dp_round(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bool nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    return nan ? 0x7FFF : (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

#endif
