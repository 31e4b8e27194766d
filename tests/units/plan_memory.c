/* Buffers share memory, but none is overwritten while a later step still needs it. The steps are
 * replayed here, so the planner's own record of lifetimes is not trusted. */
#include "runtime/base/memory.h"
#include "tests/support/random_graph.h"
#include "tests/units/plans.h"

typedef struct replay {
    const dp_plan *plan;
    int32_t *holders; /* the buffer that last used each aligned block */
    bool *used;
    int32_t touched[4 * (DP_MAX_OP_INPUTS + DP_MAX_OP_OUTPUTS)];
    int touched_count;
} replay;

static void visit(replay *state, int32_t index, bool must_hold) {
    const dp_buffer *buffer = &state->plan->buffers[index];
    if (buffer->space != DP_SPACE_ACTIVATIONS) {
        return;
    }
    ASSERT_EQUAL(buffer->offset % DP_ALIGNMENT, 0);
    ASSERT(buffer->offset + buffer->bytes <= state->plan->activation_bytes);
    for (size_t at = buffer->offset; at < buffer->offset + buffer->bytes; at += DP_ALIGNMENT) {
        if (must_hold) {
            ASSERT_EQUAL(state->holders[at / DP_ALIGNMENT], index);
        }
        state->holders[at / DP_ALIGNMENT] = index;
    }
    state->used[index] = true;
}

static void touch(replay *state, int32_t index) {
    ASSERT(state->touched_count < COUNT_OF(state->touched));
    state->touched[state->touched_count++] = index;
    visit(state, index, state->used[index]);
}

/* The buffers of one step must not overlap each other either. */
static void end_step(replay *state) {
    for (; state->touched_count > 0; state->touched_count--) {
        visit(state, state->touched[state->touched_count - 1], true);
    }
}

static void touch_slots(replay *state, const dp_slot *slots, int32_t count, bool data,
                        bool gradients) {
    for (int32_t i = 0; i < count; i++) {
        touch(state, data ? slots[i].buffer : 0);
        touch(state, gradients ? slots[i].gradient_buffer : 0);
    }
}

static void touch_operation(replay *state, const dp_step *step) {
    const dp_op *op = step->op;
    bool backward = step->callback == op->node->operation.backward;
    bool gradients = backward || op->node_index == state->plan->op_count - 1;
    uint64_t ignored = backward ? op->node->operation.flags : 0;
    touch_slots(state, op->inputs, op->node->input_count,
                !(ignored & DP_OP_BACKWARD_IGNORES_INPUTS), gradients);
    touch_slots(state, op->outputs, op->output_count, !(ignored & DP_OP_BACKWARD_IGNORES_OUTPUTS),
                gradients);
    touch(state, op->saved_buffer);
}

static void replay_step(replay *state, const dp_step *step) {
    touch(state, step->from);
    touch(state, step->to);
    touch(state, step->scratch);
    touch(state, step->seals ? state->plan->losses : 0);
    touch(state, step->seals ? state->plan->loss_weights : 0);
    if (step->kind == DP_STEP_CALL) {
        touch_operation(state, step);
    }
    for (int32_t i = 0; step->kind == DP_STEP_UPDATE && i < state->plan->update_count; i++) {
        visit(state, state->plan->updates[i].gradient, true);
    }
    end_step(state);
}

static void touch_ports(replay *state, const dp_port *ports, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        touch(state, ports[i].buffer);
    }
    end_step(state);
}

TEST(no_live_buffer_is_overwritten) {
    for (uint64_t seed = 0; seed < 500; seed++) {
        set_context("seed %d", (int)seed);
        rng random = {seed};
        dp_plan_request request = random_request(random_graph(seed), &random);
        request.shard.replica_count = random_between(&random, 1, 2);
        dp_plan *plan = plan_for(request);
        replay state = {.plan = plan,
                        .holders =
                            allocate((plan->activation_bytes / DP_ALIGNMENT + 1) * sizeof(int32_t)),
                        .used = allocate((size_t)plan->buffer_count * sizeof(bool))};
        for (const dp_pass *pass = plan->passes; pass < plan->passes + DP_PASS_KINDS; pass++) {
            touch_ports(&state, pass->entries, pass->entry_count);
            for (int32_t i = 0; i < pass->step_count; i++) {
                replay_step(&state, &pass->steps[i]);
            }
            touch_ports(&state, pass->exits, pass->exit_count);
        }
        dp_plan_destroy(plan);
        release_owned();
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
    dp_plan *plan = plan_for(request);
    ASSERT_EQUAL(plan->activation_bytes, 2 * (size_t)request.shard.rows * WIDTH * sizeof(float));
    dp_plan_destroy(plan);
}
