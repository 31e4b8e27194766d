/* A batch size that has been seen costs no planning and no memory, and the cache is bounded. */
#include "tests/support/support.h"

static rig start_with_cache(int replicas, int32_t plans, int32_t eager) {
    rig run = start_with(mlp(), DP_PARALLEL_OPTIONS(.devices = devices(replicas),
                                                    .plan_cache = plans, .eager = eager));
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, NULL);
    return run;
}

static void train_on_sizes(rig run, floats sizes) {
    for (int64_t i = 0; i < sizes.count; i++) {
        train_on(run, mlp_batch((uint64_t)i, (int64_t)sizes.at[i]));
    }
    ASSERT_OK(dp_synchronize(run.parallel));
}

TEST_IF(the_steady_state_plans_and_allocates_nothing, !on_multi_gpu()) {
    rig run = start_with_cache(several(), 0, 0);
    uint64_t plans = 0;
    dp_device_usage usage = {0};
    for (int round = 0; round < 10; round++) {
        train_on_sizes(run, FLOATS(8, 1, 300));
        forward(run, mlp_batch(1, 20).x);
        if (round == 0) {
            plans = info_of(run).plans_built;
            usage = usage_of(run, 0);
        }
    }
    ASSERT_EQUAL(plans, 4);
    ASSERT_EQUAL(info_of(run).plans_built, plans);
    ASSERT(usage.memory_bytes > 0 && usage.peak_memory_bytes >= usage.memory_bytes);
    ASSERT_EQUAL(usage_of(run, 0).memory_bytes, usage.memory_bytes);
    ASSERT_EQUAL(usage_of(run, 0).peak_memory_bytes, usage.peak_memory_bytes);
}

TEST_IF(the_plan_unused_for_longest_goes_first, !on_multi_gpu()) {
    rig run = start_with_cache(2, 2, 0);
    train_on_sizes(run, FLOATS(9, 4, 9, 5, 9, 6, 9));
    ASSERT_EQUAL(info_of(run).plans_built, 4);
    train_on_sizes(run, FLOATS(4));
    ASSERT_EQUAL(info_of(run).plans_built, 5);
}

TEST(a_thrashing_cache_gives_the_same_answer_in_the_same_memory) {
    floats sizes = FLOATS(3, 40, 1, 17, 3, 3, 40);
    rig run = start_with_cache(several(), 2, 0);
    rig single = start_with_cache(1, 0, 1);
    uint64_t memory[3];
    for (int round = 0; round < COUNT_OF(memory); round++) {
        train_on_sizes(run, sizes);
        train_on_sizes(single, sizes);
        memory[round] = usage_of(run, 0).memory_bytes;
    }
    ASSERT_EQUAL(memory[2], memory[0]);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(single.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
    for (int32_t i = 0; i < several(); i++) {
        ASSERT_EQUAL(usage_of(run, i).graph_launches > 0, on_gpus());
    }
    ASSERT_EQUAL(usage_of(single, 0).graph_launches, 0);
}

TEST_IF(one_replicas_step_is_one_graph, on_gpus() && !on_multi_gpu()) {
    rig run = start_with_cache(1, 0, 0);
    train_on_sizes(run, filled(4, 8));
    uint64_t launches = usage_of(run, 0).graph_launches;
    train_on_sizes(run, filled(10, 8));
    ASSERT_EQUAL(usage_of(run, 0).graph_launches - launches, 10);
}

enum { TABLE = 4096 };

/* It has a large constant, which each plan needs. */
static rig start_with_a_length(int replicas) {
    dp_module *net = empty_module(1);
    int64_t length = dp_variable_length(net, 256);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(length, 1));
    dp_value table =
        dp_constant(net, DP_SHAPE(TABLE, 1), random_floats(&(rng){1}, TABLE).at, TABLE);
    x = dp_add(net, x, dp_slice(net, table, 0, 0, length, 1));
    x = dp_linear(net, "fc2", dp_tanh(net, dp_linear(net, "fc1", x, 8)), 3);
    dp_output(net, "logits", dp_reduce_mean(net, x, (int32_t[]){1}, 1, DP_DROP_DIMENSIONS));
    return start_training(net, replicas);
}

static void train_at_length(rig run, int64_t length) {
    rng random = {(uint64_t)length};
    train(run, random_tensor(&random, DP_SHAPE(4, length, 1)), random_labels(&random, 4, 3));
}

/* Rising lengths outgrow the arena again and again; the other handle's never moves. */
TEST_IF(each_length_is_planned_once_and_the_arena_seldom_moves, !on_multi_gpu()) {
    enum { LENGTHS = 225 };
    int64_t step = by_placement(1, 16, 16);
    rig run = start_with_a_length(2);
    rig settled = start_with_a_length(1);
    forward(settled, zeros_on(dp_cpu(), DP_F32, DP_SHAPE(16, 256, 1)));
    uint64_t memory = 0;
    int changes = 0;
    for (int round = 0; round < 2; round++) {
        for (int64_t length = 32; length < 32 + LENGTHS; length += step) {
            train_at_length(run, length);
            train_at_length(settled, length);
            uint64_t before = memory;
            memory = usage_of(run, 0).memory_bytes;
            ASSERT(round == 0 || memory == before);
            changes += memory != before;
        }
        ASSERT_EQUAL(info_of(run).plans_built, (LENGTHS + step - 1) / step);
    }
    /* On a GPU the buffer that inputs are uploaded through grows too. */
    ASSERT(on_gpus() || changes <= 7);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(settled.module), 10 * ROUNDING);
}
