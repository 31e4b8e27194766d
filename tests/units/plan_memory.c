/* Tensors share memory, but none is overwritten while a later task still needs it. The tasks are
 * replayed here, so the planner's own record of lifetimes is not trusted. */
#include "runtime/plan/pack.h"
#include "tests/support/random_graph.h"
#include "tests/units/plans.h"

/* `holders` has the base that last wrote each aligned block. */
static void visit(const dp_plan *plan, int32_t *holders, int32_t tensor, bool writes) {
    const dp_ir_tensor *base = dp_base_of(plan, tensor);
    if (base->space != DP_SPACE_ACTIVATIONS) {
        return;
    }
    ASSERT_EQUAL(base->offset % DP_ALIGNMENT, 0);
    ASSERT(base->offset + dp_ir_bytes(base) <= plan->activation_bytes);
    for (size_t at = base->offset; at < base->offset + dp_ir_bytes(base); at += DP_ALIGNMENT) {
        if (writes) {
            holders[at / DP_ALIGNMENT] = base->base;
        }
        ASSERT_EQUAL(holders[at / DP_ALIGNMENT], base->base);
    }
}

/* The writes come first, so that an overlap among one task's operands shows too. Only a
 * loss may write over its logits, which it reads first. */
static void replay(const dp_plan *plan, int32_t *holders, const dp_task *task) {
    const dp_operand *operands = dp_operands(plan, task);
    int32_t logits = dp_task_is_loss(plan, task) ? dp_task_input(plan, task, 0) : 0;
    visit(plan, holders, logits, false);
    for (int32_t i = 0; i < task->operand_count; i++) {
        if (operands[i].access == DP_WRITES) {
            visit(plan, holders, operands[i].tensor, true);
        }
    }
    for (int32_t i = 0; i < task->operand_count; i++) {
        if (operands[i].tensor != logits) {
            visit(plan, holders, operands[i].tensor, false);
        }
    }
}

TEST(no_live_tensor_is_overwritten) {
    for (uint64_t seed = 0; seed < 500; seed++) {
        set_context("seed %d", (int)seed);
        rng random = {seed};
        dp_plan_request request = random_request(random_graph(seed), &random);
        request.shard.replica_count = random_between(&random, 1, 2);
        dp_plan *plan = plan_for(request);
        int32_t *holders = allocate((plan->activation_bytes / DP_ALIGNMENT + 1) * sizeof(int32_t));
        for (int32_t i = 0; i < plan->task_count; i++) {
            replay(plan, holders, &plan->tasks[i]);
        }
        dp_plan_destroy(plan);
        release_owned();
    }
}

TEST_EACH(packed_buffers_stay_apart_and_waste_little, 40) {
    enum { COUNT = 300 };
    rng random = {(uint64_t)iteration};
    dp_buffer *buffers = allocate(COUNT * sizeof *buffers);
    size_t alive[2 * COUNT + 1] = {0};
    size_t least = 0;
    for (int32_t i = 0; i < COUNT; i++) {
        int32_t life = random_between(&random, 1, random_between(&random, 0, 3) == 0 ? COUNT : 4);
        buffers[i] = (dp_buffer){(size_t)random_between(&random, 1, 50000), i, i + life, 0};
        for (int32_t time = i; time < i + life; time++) {
            alive[time] += dp_align(buffers[i].bytes);
            least = alive[time] > least ? alive[time] : least;
        }
    }
    size_t bytes = 0;
    ASSERT_OK(dp_pack_buffers(buffers, COUNT, &bytes));
    ASSERT(bytes >= least && bytes < least + least / 4);
    for (const dp_buffer *a = buffers; a < buffers + COUNT; a++) {
        ASSERT(a->offset + a->bytes <= bytes);
        for (const dp_buffer *b = a + 1; b < buffers + COUNT && b->begin < a->end; b++) {
            ASSERT(a->offset + a->bytes <= b->offset || b->offset + b->bytes <= a->offset);
        }
    }
}

TEST(inference_through_a_chain_needs_two_buffers) {
    enum { WIDTH = 64, LAYERS = 20 };
    dp_module *net = empty_module(1);
    dp_value value = dp_input(net, "x", DP_F32, DP_SHAPE(WIDTH));
    for (int layer = 0; layer < LAYERS; layer++) {
        value = dp_tanh(net, value);
    }
    dp_output(net, "y", value);
    dp_plan_request request = forward_request(net);
    request.options.with_backward = false;
    request.skipped_rules = UINT32_MAX;
    dp_plan *plan = plan_for(request);
    ASSERT_EQUAL(plan->activation_bytes, 2 * (size_t)request.shard.rows * WIDTH * sizeof(float));
    dp_plan_destroy(plan);
}
