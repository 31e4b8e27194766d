#include "runtime/backend/kernels/accuracy.h"

#include "kernels/cpu/loops.h"

static void judge_rows(const void *context, int64_t begin, int64_t end) {
    const dp_accuracy_args *args = context;
    for (int64_t row = begin; row < end; row++) {
        int64_t label = args->labels[row];
        int64_t first = row * (args->classes + args->padding);
        bool counted = dp_is_counted(args, label);
        bool hit = counted;
        for (int64_t i = 0; hit && i < args->classes; i++) {
            hit = dp_holds_against(dp_load(args->logits, args->type, first + label), label,
                                   dp_load(args->logits, args->type, first + i), i);
        }
        args->hits[row] = hit ? 1 : 0;
        args->counted[row] = counted ? 1 : 0;
    }
}

dp_status dp_cpu_accuracy(const dp_queue *queue, const dp_accuracy_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->classes), judge_rows, args);
    return DP_OK;
}
