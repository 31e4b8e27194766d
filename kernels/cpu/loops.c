#include "kernels/cpu/loops.h"

void dp_share_loop(const dp_queue *queue, int64_t count, int64_t grain, dp_range_body body,
                   const void *args) {
    int64_t parts = dp_min(queue->processors, count / grain);
    if (parts <= 1) {
        body(args, 0, count);
        return;
    }
    /* The team keeps its size even for few parts: a team that shrinks ends its spare threads. */
#pragma omp parallel for schedule(static, 1) num_threads(queue->processors)
    for (int64_t part = 0; part < parts; part++) {
        body(args, count * part / parts, count * (part + 1) / parts);
    }
}
