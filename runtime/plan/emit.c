/* Adding buffers and steps to a plan, and noting when each buffer is in use. */
#include "runtime/base/memory.h"
#include "runtime/plan/planner.h"

static dp_status append_buffer(dp_plan *plan, dp_buffer buffer) {
    DP_REQUIRE(buffer.bytes <= (size_t)DP_MAX_ELEMENTS * sizeof(int64_t),
               "a buffer of %zu bytes is too large", buffer.bytes);
    DP_GROW(plan->buffers, plan->buffer_count);
    plan->buffers[plan->buffer_count++] = buffer;
    return DP_OK;
}

int32_t dp_add_buffer(dp_planner *planner, dp_space space, size_t offset, size_t bytes) {
    if (planner->status == DP_OK) {
        planner->status = append_buffer(planner->plan, (dp_buffer){space, offset, bytes, -1, -1});
    }
    return planner->status == DP_OK ? planner->plan->buffer_count - 1 : 0;
}

int32_t dp_add_array(dp_planner *planner, int64_t count, dp_dtype dtype) {
    return dp_add_buffer(planner, DP_SPACE_ACTIVATIONS, 0, (size_t)count * dp_dtype_size(dtype));
}

void dp_touch(dp_planner *planner, int32_t buffer) {
    if (buffer != 0) {
        dp_buffer *touched = &planner->plan->buffers[buffer];
        touched->first_use = touched->first_use < 0 ? planner->clock : touched->first_use;
        touched->last_use = planner->clock;
    }
}

static dp_status append_step(dp_pass *pass, const dp_step *step) {
    DP_GROW(pass->steps, pass->step_count);
    pass->steps[pass->step_count++] = *step;
    return DP_OK;
}

void dp_emit(dp_planner *planner, dp_step step) {
    dp_touch(planner, step.from);
    dp_touch(planner, step.to);
    dp_touch(planner, step.scratch);
    planner->clock++;
    if (planner->status == DP_OK) {
        planner->status = append_step(planner->pass, &step);
    }
}

void dp_emit_clear(dp_planner *planner, int32_t buffer, int64_t count, dp_dtype dtype) {
    dp_emit(planner, (dp_step){DP_STEP_CONVERT, .to = buffer, .to_type = dtype, .count = count});
}

void dp_emit_move(dp_planner *planner, int32_t from_stage, int32_t from, int32_t to_stage,
                  int32_t to, size_t bytes) {
    int32_t stage = planner->request->stage;
    int32_t own = stage == to_stage ? to : 0;
    if (!dp_planner_is_idle(planner)) {
        dp_emit(planner, (dp_step){DP_STEP_MOVE, .to = stage == from_stage ? from : own,
                                   .count = (int64_t)bytes, .root = from_stage});
    }
}

static void touch_slots(dp_planner *planner, const dp_slot *slots, int32_t count, bool data) {
    for (int32_t i = 0; i < count; i++) {
        dp_touch(planner, data ? slots[i].buffer : 0);
        dp_touch(planner, slots[i].gradient_buffer);
    }
}

void dp_emit_call(dp_planner *planner, dp_op *op, dp_op_callback callback, bool backward) {
    uint64_t ignored = backward ? op->node->operation.flags : 0;
    touch_slots(planner, op->inputs, op->node->input_count,
                !(ignored & DP_OP_BACKWARD_IGNORES_INPUTS));
    touch_slots(planner, op->outputs, op->output_count,
                !(ignored & DP_OP_BACKWARD_IGNORES_OUTPUTS));
    dp_touch(planner, op->saved_buffer);
    dp_touch(planner, op->exchange_buffer);
    dp_touch(planner, op->gradient_exchange_buffer);
    int32_t scratch = op->scratch_bytes > 0
                          ? dp_add_buffer(planner, DP_SPACE_ACTIVATIONS, 0, op->scratch_bytes)
                          : 0;
    dp_emit(planner, (dp_step){DP_STEP_CALL, .op = op, .callback = callback, .scratch = scratch});
}

void dp_emit_exchange(dp_planner *planner, dp_op *op, bool backward) {
    const dp_traits *traits = op->node->traits;
    int64_t floats = backward ? op->gradient_exchange_floats : op->exchange_floats;
    if (floats == 0) {
        return;
    }
    int32_t buffer = dp_add_array(planner, floats, DP_F32);
    *(backward ? &op->gradient_exchange_buffer : &op->exchange_buffer) = buffer;
    if (dp_planner_has_peers(planner)) {
        dp_emit_clear(planner, buffer, floats, DP_F32);
    }
    if (!dp_planner_is_idle(planner)) {
        dp_emit_call(planner, op, backward ? traits->summarize_backward : traits->summarize_forward,
                     backward);
    }
    if (dp_planner_has_peers(planner)) {
        dp_emit(planner, (dp_step){DP_STEP_REDUCE, .to = buffer, .count = floats});
    }
}

dp_port dp_port_of(dp_planner *planner, const dp_flow_tensor *tensor, int32_t buffer,
                   dp_dtype dtype) {
    if (!dp_planner_works_on(planner, tensor->stage)) {
        return (dp_port){0};
    }
    dp_touch(planner, buffer);
    bool split = dp_shape_has_rows(tensor->value->shape);
    return (dp_port){buffer, dtype, tensor->count,
                     split ? tensor->count / planner->request->shard.rows : 0};
}
