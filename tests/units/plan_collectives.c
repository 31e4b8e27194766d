/* Buckets are ranges of the gradient arena, and every replica plans the same collectives. */
#include "tests/support/random_graph.h"
#include "tests/units/plans.h"

enum { ROUNDS = 300 };

static const char *collectives_of(dp_plan_request request, dp_shard shard) {
    request.shard = shard;
    dp_plan *plan = plan_for(request);
    const char *all = "";
    for (const dp_section *section = plan->sections; section < plan->sections + DP_SECTIONS;
         section++) {
        for (int32_t i = 0; i < section->task_count; i++) {
            const dp_task *task = &section->tasks[i];
            const dp_ir_tensor *base = dp_base_of(plan, dp_task_output(plan, task, 0));
            ASSERT(!task->communication.batched || task[1].kind == DP_TASK_COLLECTIVE);
            if (dp_task_communicates(task)) {
                all = text("%s %d:%zu@%zu%s%s", all, task->communication.kind,
                           task->communication.bytes,
                           base->space == DP_SPACE_GRADIENTS ? base->offset : 0,
                           task->communication.overlapped ? "&"
                           : task->communication.urgent   ? "!"
                                                          : "",
                           task->communication.batched ? "+" : "");
            }
        }
        all = text("%s;", all);
    }
    dp_plan_destroy(plan);
    return all;
}

TEST(busy_and_idle_replicas_meet_in_the_same_collectives) {
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        rng random = {seed};
        dp_plan_request request = random_request(random_graph(seed), &random);
        request.shares_memory = seed % 3 == 0;
        request.mixed_devices = seed % 3 == 1;
        const char *first = collectives_of(request, (dp_shard){7, 0, 8, 0, 3});
        set_context("seed %d, where the first replica has%s", (int)seed, first);
        /* Another kind of device may fuse otherwise. */
        request.skipped_rules = ~request.skipped_rules;
        ASSERT(strcmp(collectives_of(request, (dp_shard){1, 7, 8, 1, 3}), first) == 0);
        ASSERT(strcmp(collectives_of(request, (dp_shard){0, 8, 8, 2, 3}), first) == 0);
        ASSERT_EQUAL(strcmp(first, ";;") == 0,
                     request.options.purpose == DP_PLAN_TRAIN && !request.options.updates);
        request.mixed_devices = false;
        ASSERT(strcmp(collectives_of(request, (dp_shard){8, 0, 8, 0, 1}), ";;") == 0);
        release_owned();
    }
}

/* NCCL shares out a batch as a whole, so ranks that batched differently would hang. */
TEST(and_in_the_same_batches_if_the_optimizer_is_sharded) {
    int batched = 0;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        dp_plan_request request = training_request(random_graph(seed));
        request.keeps_masters = seed % 2 == 0;
        request.bf16_gradients = seed % 3 == 0;
        request.sharding = dp_make_sharding(0, 2, 512);
        const char *first = collectives_of(request, (dp_shard){8, 0, 8, 0, 2});
        set_context("seed %d, where the first replica has%s", (int)seed, first);
        request.sharding.rank = 1;
        ASSERT(strcmp(collectives_of(request, (dp_shard){0, 8, 8, 1, 2}), first) == 0);
        batched += strchr(first, '+') != NULL;
        release_owned();
    }
    ASSERT(batched > ROUNDS / 2);
}

static bool covers(const dp_ir_tensor *whole, const dp_ir_tensor *part) {
    return whole->offset <= part->offset &&
           part->offset + dp_ir_bytes(part) <= whole->offset + dp_ir_bytes(whole);
}

/* A gradient that `writer` writes must be in one bucket, which is reduced later. */
static void check_gradient(const dp_plan *plan, const dp_ir_tensor *gradient,
                           const dp_task *writer) {
    int buckets = 0;
    for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        if (task->communication.is_bucket &&
            covers(dp_base_of(plan, dp_task_output(plan, task, 0)), gradient)) {
            ASSERT(task > writer);
            buckets++;
        }
    }
    ASSERT_EQUAL(buckets, 1);
}

static void check_buckets(const dp_plan *plan) {
    size_t end = 0;
    bool overlapping = false;
    for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        for (int32_t i = 0; i < task->operand_count; i++) {
            const dp_operand *operand = &dp_operands(plan, task)[i];
            const dp_ir_tensor *base = dp_base_of(plan, operand->tensor);
            if (task->communication.is_bucket) {
                ASSERT(base->space == DP_SPACE_GRADIENTS && base->offset >= end);
                ASSERT_EQUAL(dp_ir_bytes(base), task->communication.bytes);
                end = base->offset + dp_ir_bytes(base);
            } else if (base->parameter >= 0 && (operand->access & DP_WRITES) != 0) {
                check_gradient(plan, base, task);
            }
        }
        overlapping = dp_task_communicates(task) ? task->communication.overlapped : overlapping;
        ASSERT(!overlapping || (task->kind != DP_TASK_NORM && task->kind != DP_TASK_UPDATE));
    }
    ASSERT(!overlapping);
}

TEST(each_gradient_is_reduced_once_after_its_last_write) {
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        set_context("seed %d", (int)seed);
        rng random = {seed};
        dp_plan_request request = random_request(random_graph(seed), &random);
        request.shard.replica_count = 2;
        request.options.updates = request.options.purpose == DP_PLAN_TRAIN;
        dp_plan *plan = plan_for(request);
        check_buckets(plan);
        dp_plan_destroy(plan);
        release_owned();
    }
}

/* Backward as letters: c for a call, R for a reduction that later tasks overlap, r for another. */
static const char *outline(dp_plan_request request) {
    dp_plan *plan = plan_for(request);
    const dp_section *section = &plan->sections[DP_SECTION_BACKWARD];
    const char *letters = "";
    for (const dp_task *task = section->tasks; task < section->tasks + section->task_count;
         task++) {
        if (task->kind == DP_TASK_CALL) {
            letters = text("%sc", letters);
        } else if (dp_task_communicates(task)) {
            letters = text("%s%c", letters, task->communication.overlapped ? 'R' : 'r');
        }
    }
    dp_plan_destroy(plan);
    return letters;
}

TEST(a_full_bucket_leaves_while_backward_goes_on) {
    dp_plan_request request = forward_request(mlp());
    ck_assert_str_eq(outline(request), "ccc");
    request.shard.replica_count = 2;
    ck_assert_str_eq(outline(request), "cccr");
    request.bucket_bytes = 1;
    ck_assert_str_eq(outline(request), "ccRcr");
}

static dp_module *chain(const int64_t *widths, int count, bool normalizes) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(widths[0]));
    for (int i = 1; i < count; i++) {
        x = dp_linear(net, text("fc%d", i), x, widths[i]);
        x = normalizes ? dp_batch_norm(net, text("bn%d", i), x, NULL) : x;
    }
    dp_output(net, "logits", x);
    return net;
}

/* The layers have 1/16, 1/8, 1, 2 and 2 MiB of weights. */
TEST(buckets_shrink_towards_the_end) {
    static const int64_t widths[] = {64, 256, 128, 2048, 256, 2048};
    dp_plan_request request = forward_request(chain(widths, COUNT_OF(widths), false));
    request.shard.replica_count = 2;
    ck_assert_str_eq(outline(request), "ccccRccRcccr");
}

typedef struct traffic {
    int urgent;
    int others;
    size_t largest; /* of those that hold no gradients */
} traffic;

static traffic traffic_of(dp_plan_request request, int32_t replicas) {
    request.shard = (dp_shard){8, 0, 8 * (int64_t)replicas, 0, replicas};
    dp_plan *plan = plan_for(request);
    traffic seen = {0};
    for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        const dp_communication *sent = &task->communication;
        if (dp_task_communicates(task) && !sent->is_bucket) {
            *(sent->urgent ? &seen.urgent : &seen.others) += 1;
            seen.largest = sent->bytes > seen.largest ? sent->bytes : seen.largest;
        }
    }
    dp_plan_destroy(plan);
    return seen;
}

TEST(batch_norm_s_exchanges_pass_the_buckets_and_stay_small) {
    static const int64_t widths[] = {4, 512, 512, 512};
    dp_plan_request request = training_request(chain(widths, COUNT_OF(widths), true));
    ASSERT_EQUAL(traffic_of(request, 8).urgent, 3 * 2);
    ASSERT_EQUAL(traffic_of(request, 8).others, 0);
    for (int32_t replicas = 64; replicas <= 4096; replicas *= 8) {
        ASSERT_EQUAL(traffic_of(request, replicas).urgent, 3 * 3);
        ASSERT_EQUAL(traffic_of(request, replicas).largest, 512 * 16);
    }
    request.local_batch_norm = true;
    ASSERT_EQUAL(traffic_of(request, 64).urgent, 0);
    ASSERT_EQUAL(traffic_of(request, 64).others, 1);
    ASSERT_EQUAL(traffic_of(request, 64).largest, 3 * 512 * 16);
}

TEST(a_stage_has_only_its_own_moves) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(4));
    for (int32_t stage = 0; stage < 4; stage++) {
        dp_set_stage(net, stage);
        x = dp_linear(net, text("fc%d", stage), x, 4);
    }
    dp_output(net, "logits", x);
    dp_plan_request request = training_request(net);
    for (request.stage = 0; request.stage < 4; request.stage++) {
        dp_plan *plan = plan_for(request);
        int moves = 0;
        for (const dp_task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
            moves += task->kind == DP_TASK_MOVE;
        }
        ASSERT_EQUAL(moves, request.stage % 3 == 0 ? 2 : 4);
        dp_plan_destroy(plan);
    }
}
