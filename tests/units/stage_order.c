/* Whichever stage comes first, their collectives take one order. */
#include "runtime/replica/stage_order.h"
#include "tests/support/support.h"

enum { STAGES = 3 };

static bool may_go(dp_stage_order *order, int32_t stage, int32_t meetings) {
    dp_deadline deadline = {0};
    dp_deadline_restart(&deadline, DP_MILLISECOND);
    dp_status status = dp_await_earlier_stages(order, stage, STAGES, meetings, &deadline);
    ASSERT(status == DP_OK || status == DP_ERROR_TIMEOUT);
    return status == DP_OK;
}

TEST(a_collective_waits_for_those_before_it_in_each_warm_up) {
    dp_stage_order order = {0};
    for (int warm_up = 0; warm_up < 2; warm_up++) {
        ASSERT(!may_go(&order, 0, 4));
        ASSERT(!may_go(&order, 2, 3));
        ASSERT(may_go(&order, 1, 3));
        ASSERT(!may_go(&order, 2, 3));
        dp_note_meeting(&order, 1, 3);
        ASSERT(may_go(&order, 2, 3));
        dp_note_warmed_up(&order, 2);
        ASSERT(!may_go(&order, 0, 4));
        dp_note_warmed_up(&order, 1);
        ASSERT(may_go(&order, 0, 4));
        dp_note_warmed_up(&order, 0);
    }
}
