/* When the arena grows, which of a handle's other plans are bound again, and when. */
#include "runtime/parallel/handle.h"
#include "tests/support/support.h"

static int stale_plans(rig run) {
    const dp_plan_cache *cache = &run.parallel->cache;
    int count = 0;
    for (int32_t i = 0; i < cache->slot_count; i++) {
        count += cache->plans[i].ready && cache->plans[i].stale;
    }
    return count;
}

static void run_at(rig run, int64_t length) {
    ASSERT_ALL(forward(run, tensor_of(DP_SHAPE(1, length), filled(length, -1))), 1);
}

TEST(with_lengths_each_waits_for_its_next_use) {
    dp_module *net = empty_module(1);
    dp_output(net, "y",
              dp_abs(net, dp_input(net, "x", DP_F32, DP_SHAPE(dp_variable_length(net, 9000)))));
    rig run = start(net, 1);
    run_at(run, 1000);
    run_at(run, 900);
    ASSERT_EQUAL(stale_plans(run), 0);
    run_at(run, 1100);
    ASSERT_EQUAL(stale_plans(run), 2);
    run_at(run, 1400);
    ASSERT_EQUAL(stale_plans(run), 2);
    run_at(run, 900);
    ASSERT_EQUAL(stale_plans(run), 1);
    ASSERT_EQUAL(info_of(run).plans_built, 4);
}

TEST(without_them_none_is_left_stale) {
    rig run = start(mlp(), 1);
    forward(run, mlp_batch(1, 2).x);
    forward(run, mlp_batch(1, 500).x);
    ASSERT_EQUAL(stale_plans(run), 0);
}
