#include "runtime/replica/captured_step.h"

dp_status dp_captured_step_open(dp_replica *replica, dp_captured_step *step, int32_t capacity) {
    dp_captured_step_release(replica, step);
    DP_NEW(step->segments, capacity);
    step->captures++;
    step->next = replica->captured_steps;
    replica->captured_steps = step;
    return DP_OK;
}

void dp_captured_step_release(dp_replica *replica, dp_captured_step *step) {
    if (step->segments == NULL) {
        return;
    }
    dp_captured_step **link = &replica->captured_steps;
    while (*link != step) {
        link = &(*link)->next;
    }
    *link = step->next;
    dp_destroy_graphs(replica->backend, step->segments, step->segment_count);
    free(step->segments);
    *step = (dp_captured_step){.captures = step->captures};
}

void dp_forget_captured_steps(dp_replica *replica) {
    while (replica->captured_steps != NULL) {
        dp_captured_step_release(replica, replica->captured_steps);
    }
}

void dp_destroy_captured_graphs(dp_replica *replica) {
    for (const dp_captured_step *step = replica->captured_steps; step != NULL; step = step->next) {
        dp_destroy_graphs(replica->backend, step->segments, step->segment_count);
    }
}
