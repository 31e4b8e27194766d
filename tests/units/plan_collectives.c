/* Buckets are ranges of the gradient arena, and every replica plans the same collectives. */
#include "tests/support/random_graph.h"
#include "tests/units/plans.h"

enum { ROUNDS = 300 };

static const dp_pass *reducing_pass(const dp_plan *plan) {
    return &plan->passes[plan->request.options.purpose == DP_PLAN_TRAIN ? DP_PASS_MAIN
                                                                        : DP_PASS_BACKWARD];
}

static const char *collectives_of(dp_plan_request request, dp_shard shard) {
    request.shard = shard;
    dp_plan *plan = plan_for(request);
    const char *all = "";
    for (const dp_pass *pass = plan->passes; pass < plan->passes + DP_PASS_KINDS; pass++) {
        for (int32_t i = 0; i < pass->step_count; i++) {
            const dp_step *step = &pass->steps[i];
            const dp_buffer *buffer = &plan->buffers[step->to];
            if (dp_step_is_collective(step)) {
                all = text("%s %d:%d@%zu%s", all, step->kind, (int)step->count,
                           buffer->space == DP_SPACE_GRADIENTS ? buffer->offset : 0,
                           step->overlapped ? "&" : "");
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
        ASSERT(strcmp(collectives_of(request, (dp_shard){1, 7, 8, 1, 3}), first) == 0);
        ASSERT(strcmp(collectives_of(request, (dp_shard){0, 8, 8, 2, 3}), first) == 0);
        ASSERT_EQUAL(strcmp(first, ";;") == 0,
                     request.options.purpose == DP_PLAN_TRAIN && !request.options.updates);
        request.mixed_devices = false;
        ASSERT(strcmp(collectives_of(request, (dp_shard){8, 0, 8, 0, 1}), ";;") == 0);
        release_owned();
    }
}

static bool covers(const dp_plan *plan, int32_t outer, int32_t inner) {
    const dp_buffer *whole = &plan->buffers[outer];
    const dp_buffer *part = &plan->buffers[inner];
    return part->space == DP_SPACE_GRADIENTS && whole->offset <= part->offset &&
           part->offset + part->bytes <= whole->offset + whole->bytes;
}

/* A gradient that step `written_at` writes must be in one bucket, which is reduced later. */
static void check_gradient(const dp_plan *plan, int32_t gradient, int32_t written_at) {
    const dp_pass *pass = reducing_pass(plan);
    int buckets = 0;
    for (int32_t i = 0; i < pass->step_count; i++) {
        if (pass->steps[i].sums_gradients && covers(plan, pass->steps[i].to, gradient)) {
            ASSERT(i > written_at);
            buckets++;
        }
    }
    ASSERT_EQUAL(buckets, plan->buffers[gradient].space == DP_SPACE_GRADIENTS);
}

static void check_buckets(const dp_plan *plan) {
    const dp_pass *pass = reducing_pass(plan);
    size_t end = 0;
    bool overlapping = false;
    for (int32_t i = 0; i < pass->step_count; i++) {
        const dp_step *step = &pass->steps[i];
        const dp_buffer *buffer = &plan->buffers[step->to];
        if (step->sums_gradients) {
            ASSERT(buffer->space == DP_SPACE_GRADIENTS && buffer->offset >= end);
            ASSERT_EQUAL(buffer->bytes, (size_t)step->count * sizeof(float));
            end = buffer->offset + buffer->bytes;
        } else if (step->kind == DP_STEP_CONVERT) {
            check_gradient(plan, step->to, i);
        } else if (step->kind == DP_STEP_CALL &&
                   step->callback == step->op->node->operation.backward) {
            for (int32_t input = 0; input < step->op->node->input_count; input++) {
                check_gradient(plan, step->op->inputs[input].gradient_buffer, i);
            }
        }
        overlapping = dp_step_is_collective(step) ? step->overlapped : overlapping;
        ASSERT(!overlapping || (step->kind != DP_STEP_NORM && step->kind != DP_STEP_UPDATE));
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

/* The steps as letters: c for a call, R for a reduction that later steps overlap, r for another. */
static const char *outline(dp_plan_request request) {
    dp_plan *plan = plan_for(request);
    const dp_pass *pass = reducing_pass(plan);
    const char *letters = "";
    for (const dp_step *step = pass->steps; step < pass->steps + pass->step_count; step++) {
        if (step->kind == DP_STEP_CALL) {
            letters = text("%sc", letters);
        } else if (dp_step_is_collective(step)) {
            letters = text("%s%c", letters, step->overlapped ? 'R' : 'r');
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
    ck_assert_str_eq(outline(request), "cRccr");
}
