/* In a warm-up a stage keeps the others from launching anything during its collective. Two
 * processes that let different stages go first would wait for each other, so all take one order: by
 * the number of meetings between stages that the whole plan has before the collective, and then by
 * stage. A collective never needs anything that a later one holds up. */
#ifndef DP_REPLICA_STAGE_ORDER_H
#define DP_REPLICA_STAGE_ORDER_H

#include "runtime/backend/kernels/gate.h"
#include "runtime/base/alarm.h"

/* Starts as zeros. One thread speaks for each stage. */
typedef struct dp_stage_order {
    uint32_t warm_ups[DP_MAX_STAGES]; /* that the stage has finished */
    _Atomic uint64_t reached[DP_MAX_STAGES];
} dp_stage_order;

/* Before a collective that follows `meetings` meetings: waits until no earlier one remains. */
dp_status dp_await_earlier_stages(dp_stage_order *order, int32_t stage, int32_t stage_count,
                                  int32_t meetings, const dp_deadline *deadline);

/* Before the stage waits in a meeting that follows so many others. */
void dp_note_meeting(dp_stage_order *order, int32_t stage, int32_t meetings);

void dp_note_warmed_up(dp_stage_order *order, int32_t stage);

#endif
