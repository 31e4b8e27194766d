#include "runtime/backend/kernels/dropout.h"

#include "kernels/cpu/loops.h"

static void drop_range(const void *context, int64_t begin, int64_t end) {
    const dp_dropout_args *args = context;
    dp_random_words words = {{0}};
    for (int64_t i = begin; i < end; i++) {
        int64_t element = args->first_element + i;
        if (i == begin || element % 4 == 0) {
            words = dp_dropout_words(args, element / 4);
        }
        float factor = dp_dropout_factor(args, words.word[element % 4]);
        dp_store(args->to, args->type, i, dp_load(args->from, args->type, i) * factor);
    }
}

dp_status dp_cpu_dropout(const dp_queue *queue, const dp_dropout_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN, drop_range, args);
    return DP_OK;
}
