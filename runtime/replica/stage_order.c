#include "runtime/replica/stage_order.h"

/* A meeting comes after every stage's collectives that follow as many. */
static uint64_t place_of(const dp_stage_order *order, int32_t stage, int32_t meetings,
                         int32_t rank) {
    return ((uint64_t)order->warm_ups[stage] << 40) + (uint64_t)meetings * (DP_MAX_STAGES + 1) +
           (uint64_t)rank;
}

typedef struct waiter {
    const dp_stage_order *order;
    int32_t stage_count;
    uint64_t place;
} waiter;

static dp_status poll_stages(void *subject, bool *done) {
    const waiter *own = subject;
    *done = true;
    for (int32_t stage = 0; stage < own->stage_count; stage++) {
        *done &= own->order->reached[stage] >= own->place;
    }
    return DP_OK;
}

dp_status dp_await_earlier_stages(dp_stage_order *order, int32_t stage, int32_t stage_count,
                                  int32_t meetings, const dp_deadline *deadline) {
    waiter own = {order, stage_count, place_of(order, stage, meetings, stage)};
    order->reached[stage] = own.place;
    return dp_poll_until(deadline, "another stage's collective", poll_stages, &own);
}

void dp_note_meeting(dp_stage_order *order, int32_t stage, int32_t meetings) {
    order->reached[stage] = place_of(order, stage, meetings, DP_MAX_STAGES);
}

void dp_note_warmed_up(dp_stage_order *order, int32_t stage) {
    order->warm_ups[stage]++;
    order->reached[stage] = place_of(order, stage, 0, 0);
}
