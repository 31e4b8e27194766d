#include "runtime/backend/kernels/confirm.h"

dp_status dp_cpu_confirm(const dp_queue *queue, const dp_confirm_args *args) {
    (void)queue;
    dp_confirm(args);
    return DP_OK;
}
