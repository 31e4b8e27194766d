#include "runtime/backend/kernels/norm.h"

#include "kernels/cpu/loops.h"

enum { RUN = 4096, LANES = 8 };

DP_SHARED_MATH double sum_of_squares(const float *values, int64_t count) {
    double lanes[LANES] = {0};
    int64_t whole = count / LANES * LANES;
    for (int64_t i = 0; i < whole; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] += (double)values[i + lane] * values[i + lane];
        }
    }
    double sum = 0;
    for (int64_t i = whole; i < count; i++) {
        sum += (double)values[i] * values[i];
    }
    for (int lane = 0; lane < LANES; lane++) {
        sum += lanes[lane];
    }
    return sum;
}

/* A part always takes the same runs, so the sum does not depend on the number of threads. */
DP_VECTORISED static void sum_parts(const void *context, int64_t begin, int64_t end) {
    const dp_norm_args *args = context;
    for (int64_t part = begin; part < end; part++) {
        double sum = args->first ? 0 : args->parts[part];
        for (int32_t i = 0; i < args->item_count; i++) {
            const dp_update_item *item = &args->items[i];
            bool active = args->settings == NULL || args->settings[item->parameter].active;
            int64_t count = active ? item->count : 0;
            for (int64_t start = part * RUN; start < count; start += (int64_t)RUN * DP_NORM_PARTS) {
                sum += sum_of_squares(args->gradients + item->gradient_offset + start,
                                      dp_min(RUN, count - start));
            }
        }
        args->parts[part] = sum;
    }
}

dp_status dp_cpu_gradient_norm(const dp_queue *queue, const dp_norm_args *args) {
    dp_share_loop(queue, DP_NORM_PARTS, 1, sum_parts, args);
    if (args->norm != NULL) {
        double sum = 0;
        for (int part = 0; part < DP_NORM_PARTS; part++) {
            sum += args->parts[part];
        }
        *args->norm = (float)sqrt(sum);
    }
    return DP_OK;
}
