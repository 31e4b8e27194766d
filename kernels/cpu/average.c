#include "runtime/backend/kernels/average.h"

#include "kernels/cpu/loops.h"

typedef struct item_job {
    const dp_average_args *args;
    int32_t item;
} item_job;

DP_VECTORISED static void average_range(const void *context, int64_t begin, int64_t end) {
    const item_job *job = context;
    const dp_average_args *args = job->args;
    const dp_average_action action = dp_average_action_of(args, job->item);
    const float decay = args->decay;
    const float rate = args->rate;
    float *weights = args->weights + args->items[job->item].offset;
    float *averages = args->averages + args->items[job->item].average_offset;
    for (int64_t i = begin; i < end; i++) {
        float average = averages[i];
        if (action != DP_AVERAGE_LOAD) {
            averages[i] = dp_next_average(action, decay, rate, average, weights[i]);
        }
        if (dp_average_writes_weights(action)) {
            weights[i] = average;
        }
    }
}

dp_status dp_cpu_average(const dp_queue *queue, const dp_average_args *args) {
    for (int32_t i = 0; i < args->item_count && !dp_average_is_held_back(args); i++) {
        const item_job job = {args, i};
        dp_share_loop(queue, args->items[i].count, DP_GRAIN, average_range, &job);
    }
    return DP_OK;
}
