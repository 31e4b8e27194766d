/* How rows are dealt out. The split that is reported is the split that runs. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

static floats split_of(rig run, int64_t rows) {
    int64_t shards[DP_MAX_DEVICES];
    ASSERT_OK(dp_get_split(run.parallel, rows, shards));
    floats result = filled(info_of(run).replica_count, 0);
    for (int64_t i = 0; i < result.count; i++) {
        result.at[i] = (float)shards[i];
    }
    return result;
}

static void check_split(const char *list, dp_split_rule rule, int64_t rows, floats expected) {
    rig run = start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = list, .split = (int32_t)rule));
    ASSERT_SAME_BITS(split_of(run, rows), expected);
    ASSERT_EQUAL(info_of(run).plans_built, 0);

    dp_tensor *x = mlp_batch(1, rows).x;
    ASSERT_CLOSE(forward(run, x), forward(start(mlp(), 1), x), ROUNDING);
    for (int32_t i = 0; i < expected.count; i++) {
        ASSERT_EQUAL(usage_of(run, i).rows, expected.at[i]);
    }
}

static const char *with_shares(floats shares) {
    const char *list = "";
    for (int i = 0; i < shares.count; i++) {
        list = text("%s%s%s=%.9g", list, i > 0 ? "," : "", label_of(device_at(i)), shares.at[i]);
    }
    return list;
}

TEST(balanced_shards_differ_by_at_most_one_row) {
    check_split(devices(4), DP_SPLIT_BALANCED, 5, FLOATS(2, 1, 1, 1));
    check_split(devices(7), DP_SPLIT_BALANCED, 36, FLOATS(6, 5, 5, 5, 5, 5, 5));
}

TEST(pytorchs_rule_rounds_chunks_up) {
    check_split(devices(4), DP_SPLIT_PYTORCH, 5, FLOATS(2, 2, 1, 0));
    check_split(devices(7), DP_SPLIT_PYTORCH, 36, FLOATS(6, 6, 6, 6, 6, 6, 0));
}

TEST(shares_weight_the_split) {
    check_split(with_shares(FLOATS(3, 1)), DP_SPLIT_BALANCED, 8, FLOATS(6, 2));
    check_split(with_shares(FLOATS(0.25, 0.5, 0.25)), DP_SPLIT_BALANCED, 8, FLOATS(2, 4, 2));
}

TEST(few_rows_go_to_the_first_devices_whatever_their_shares) {
    check_split(with_shares(FLOATS(1, 10, 100)), DP_SPLIT_BALANCED, 1, FLOATS(1, 0, 0));
    check_split(with_shares(FLOATS(1, 10, 100)), DP_SPLIT_BALANCED, 2, FLOATS(1, 1, 0));
}

TEST_EACH(random_shares_lose_no_row, by_placement(20, 0, 0)) {
    rng random = {(uint64_t)iteration};
    floats shares = filled(random_between(&random, 1, 8), 0);
    for (int64_t i = 0; i < shares.count; i++) {
        shares.at[i] = 0.1F * (float)random_between(&random, 1, 50);
    }
    floats ones = filled(shares.count, 1);
    rig run = start_with(NULL, DP_PARALLEL_OPTIONS(.devices = with_shares(shares)));
    for (int64_t rows = 1; rows < 5000; rows += 1 + rows / 8) {
        set_context("%s, %d rows", with_shares(shares), (int)rows);
        floats split = split_of(run, rows);
        ASSERT_EQUAL(dot(split, ones), rows);
        if (rows < shares.count) {
            ASSERT_ALL(part_of(split, 0, rows), 1);
        } else {
            ASSERT_WITHIN(split, scaled(shares, (double)rows / dot(shares, ones)), 1);
        }
    }
}

TEST_IF(the_largest_batch_is_split_exactly, on_cpu()) {
    const int64_t rows = INT64_C(1) << 44U;
    dp_parallel *parallel = start(NULL, 3).parallel;
    int64_t shards[3];
    ASSERT_OK(dp_get_split(parallel, rows, shards));
    ASSERT_EQUAL(shards[0], rows / 3 + 1);
    ASSERT_EQUAL(shards[1], rows / 3);
    ASSERT_EQUAL(shards[2], rows / 3);
    ASSERT_REFUSED(dp_get_split(parallel, rows + 1, shards), "too large");
}

TEST(the_first_replica_can_be_the_idle_one) {
    rig run = start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = with_shares(FLOATS(1, 100))));
    rig single = start(mlp(), 1);
    ASSERT_SAME_BITS(split_of(run, 3), FLOATS(0, 3));
    dp_tensor *gradient = tensor_of(DP_SHAPE(3, MLP_CLASSES), filled(3 * MLP_CLASSES, 1));
    for (uint64_t seed = 0; seed < 2; seed++) {
        dp_tensor *x = mlp_batch(seed, 3).x;
        ASSERT_CLOSE(forward(run, x), forward(single, x), ROUNDING);
        backward(run, gradient);
        backward(single, gradient);
    }
    ASSERT_CLOSE(all_gradients(run), all_gradients(single), ROUNDING);
}
