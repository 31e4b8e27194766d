#include "runtime/backend/kernels/swiglu.h"

#include "kernels/cpu/loops.h"
#include "runtime/backend/kernels/activation.h"

static void gate_rows(const void *context, int64_t begin, int64_t end) {
    const dp_swiglu_args *args = context;
    for (int64_t row = begin; row < end; row++) {
        for (int64_t i = row * args->columns; i < (row + 1) * args->columns; i++) {
            int64_t first = i + row * args->columns;
            float gate = dp_load(args->x, args->type, first);
            float value = dp_load(args->x, args->type, first + args->columns);
            float sigmoid = dp_sigmoid_of(gate);
            if (args->dy == NULL) {
                dp_store(args->y, args->type, i, gate * sigmoid * value);
                continue;
            }
            float dy = dp_load(args->dy, args->type, i);
            dp_store(args->dx, args->type, first, dy * value * dp_gated_slope(gate, sigmoid, 1));
            dp_store(args->dx, args->type, first + args->columns, dy * (gate * sigmoid));
        }
    }
}

dp_status dp_cpu_swiglu(const dp_queue *queue, const dp_swiglu_args *args) {
    dp_share_loop(queue, args->rows, dp_row_grain(args->columns), gate_rows, args);
    return DP_OK;
}
