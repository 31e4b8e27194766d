/* Host memory and checked sizes. */
#ifndef DP_BASE_MEMORY_H
#define DP_BASE_MEMORY_H

#include "runtime/base/error.h"

#include <stdlib.h>

/* Every tensor and arena slice starts on this boundary, which cuBLASLt's heuristics assume. */
#define DP_ALIGNMENT 256

/* No tensor is larger, so sums of a few sizes cannot overflow. */
#define DP_MAX_ELEMENTS (INT64_C(1) << 44)

#define DP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t dp_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t dp_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t dp_divide_up(int64_t count, int64_t unit) {
    return (count + unit - 1) / unit;
}

static inline size_t dp_align(size_t bytes) {
    return (bytes + DP_ALIGNMENT - 1) / DP_ALIGNMENT * DP_ALIGNMENT;
}

/* Zeroed memory for free(), or NULL with the message set. */
void *dp_allocate(size_t count, size_t size);

/* Sets `pointer` to `count` zeroed objects, or returns from the calling function. */
#define DP_NEW(pointer, count)                                                                     \
    do {                                                                                           \
        (pointer) = dp_allocate((size_t)(count), sizeof(__typeof__(*(pointer))));                  \
        if ((pointer) == NULL) {                                                                   \
            return DP_ERROR_OUT_OF_MEMORY;                                                         \
        }                                                                                          \
    } while (0)

/* Uninitialised memory for free(), aligned to DP_ALIGNMENT. */
dp_status dp_allocate_aligned(size_t bytes, void **memory);

dp_status dp_copy_bytes(const void *bytes, size_t count, void **copy);
dp_status dp_copy_text(const char *text, char **copy);

/* Returns an array with room for a zeroed item at `count`, or NULL with the old array intact. The
 * array must have grown only through this function, one item at a time. */
void *dp_grow(void *items, int32_t count, size_t size);

/* Makes room for array[count], or returns from the calling function. */
#define DP_GROW(array, count)                                                                      \
    do {                                                                                           \
        void *grown = dp_grow((array), (count), sizeof(__typeof__(*(array))));                     \
        if (grown == NULL) {                                                                       \
            return DP_ERROR_OUT_OF_MEMORY;                                                         \
        }                                                                                          \
        (array) = grown;                                                                           \
    } while (0)

#endif
