#include "runtime/backend/kernels/count_up.h"

dp_status dp_cpu_count_up(const dp_queue *queue, const dp_count_up_args *args) {
    (void)queue;
    for (int64_t i = 0; i < args->count; i++) {
        args->numbers[i] = args->first + i;
    }
    return DP_OK;
}
