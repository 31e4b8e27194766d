/* Rotary positions. The gradient is the same turn the other way. */
#ifndef DP_BACKEND_KERNELS_ROTARY_H
#define DP_BACKEND_KERNELS_ROTARY_H

#include "runtime/backend/queue.h"

/* `from` and `to` are dense [tokens, heads, head_size]. What is not turned is copied. */
typedef struct dp_rotary_args {
    dp_dtype type;
    bool interleaved;
    bool backward;
    int64_t tokens;
    int64_t length;
    int64_t heads;
    int64_t turned_heads;
    int64_t head_size;
    int64_t pairs; /* that are turned */
    const float *frequencies;
    const int64_t *positions; /* repeated every position_count tokens; or NULL */
    int64_t position_count;
    const void *from;
    void *to;
} dp_rotary_args;

DP_DECLARE_KERNEL(dp_status, rotary, dp_rotary_args)

DP_SHARED_MATH float dp_rotary_angle(const dp_rotary_args *args, int64_t token, int64_t pair) {
    int64_t position =
        args->positions ? args->positions[token % args->position_count] : token % args->length;
    return (float)(args->backward ? -position : position) * args->frequencies[pair];
}

/* Where a pair's elements lie in a head. Those from `pairs` on cover the rest of it. */
DP_SHARED_MATH int64_t dp_rotary_element(const dp_rotary_args *args, int64_t pair, int64_t side) {
    return args->interleaved || pair >= args->pairs ? 2 * pair + side : pair + side * args->pairs;
}

#endif
