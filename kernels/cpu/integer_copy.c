#include "runtime/backend/kernels/integer_copy.h"

#include "kernels/cpu/loops.h"

static void copy_range(const void *context, int64_t begin, int64_t end) {
    const dp_elementwise_args *args = context;
    const dp_strided_array *from = &args->inputs[0];
    const dp_strided_array *to = &args->outputs[0];
    for (int64_t i = begin; i < end; i++) {
        int64_t source = dp_element_offset(args, from, i);
        int64_t target = dp_element_offset(args, to, i);
        int64_t value = from->type == DP_I64 ? ((const int64_t *)from->data)[source]
                                             : dp_truncate(dp_load(from->data, from->type, source));
        if (to->type == DP_I64) {
            ((int64_t *)to->data)[target] = value;
        } else {
            dp_store(to->data, to->type, target, (float)value);
        }
    }
}

dp_status dp_cpu_integer_copy(const dp_queue *queue, const dp_elementwise_args *args) {
    dp_share_loop(queue, args->count, DP_GRAIN, copy_range, args);
    return DP_OK;
}
