#include "runtime/backend/kernels/rotary.h"

#include "kernels/cpu/loops.h"

#include <math.h>

static void turn_pair(const dp_rotary_args *args, int64_t token, int64_t pair) {
    float angle = dp_rotary_angle(args, token, pair);
    float cosine = cosf(angle);
    float sine = sinf(angle);
    for (int64_t head = 0; head < args->turned_heads; head++) {
        int64_t start = (token * args->heads + head) * args->head_size;
        int64_t first = start + dp_rotary_element(args, pair, 0);
        int64_t second = start + dp_rotary_element(args, pair, 1);
        float x = dp_load(args->from, args->type, first);
        float y = dp_load(args->from, args->type, second);
        dp_store(args->to, args->type, first, x * cosine - y * sine);
        dp_store(args->to, args->type, second, y * cosine + x * sine);
    }
}

static void turn_tokens(const void *context, int64_t begin, int64_t end) {
    const dp_rotary_args *args = context;
    size_t bytes = (size_t)(args->heads * args->head_size) * dp_dtype_size(args->type);
    for (int64_t token = begin; token < end; token++) {
        size_t start = (size_t)token * bytes;
        memcpy((char *)args->to + start, (const char *)args->from + start, bytes);
        for (int64_t pair = 0; pair < args->pairs; pair++) {
            turn_pair(args, token, pair);
        }
    }
}

dp_status dp_cpu_rotary(const dp_queue *queue, const dp_rotary_args *args) {
    dp_share_loop(queue, args->tokens, dp_row_grain(args->heads * args->head_size), turn_tokens,
                  args);
    return DP_OK;
}
