/* FNV-1a, for telling whether two things are the same. It is no defence against an adversary. */
#ifndef DP_BASE_HASH_H
#define DP_BASE_HASH_H

#include <stdint.h>
#include <string.h>

#define DP_HASH_START UINT64_C(0xCBF29CE484222325)

static inline uint64_t dp_hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
    }
    return hash;
}

static inline uint64_t dp_hash_text(uint64_t hash, const char *text) {
    return dp_hash_bytes(hash, text, strlen(text));
}

static inline uint64_t dp_hash_doubles(uint64_t hash, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        unsigned char bytes[sizeof(double)];
        memcpy(bytes, &numbers[i], sizeof bytes);
        hash = dp_hash_bytes(hash, bytes, sizeof bytes);
    }
    return hash;
}

/* DP_HASH_NUMBERS(hash, 1, 2.5, ...) takes each as a double. */
#define DP_HASH_NUMBERS(hash, ...)                                                                 \
    dp_hash_doubles((hash), (const double[]){__VA_ARGS__},                                         \
                    sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

#endif
