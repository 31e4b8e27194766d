#include "runtime/replica/bind.h"

#include "runtime/replica/fast_forward.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/steps.h"

static void *slice_of(const dp_replica *replica, dp_arena arena, size_t offset) {
    return replica->arenas[arena].data != NULL ? replica->arenas[arena].data + offset : NULL;
}

static void bind_slot(const dp_replica *replica, const dp_program *program, dp_slot *slot) {
    slot->data = dp_program_address(replica, program, slot->buffer);
    slot->gradient = dp_program_address(replica, program, slot->gradient_buffer);
    if (slot->updated) {
        size_t offset = (size_t)replica->module->parameters[slot->parameter].offset;
        slot->update =
            (dp_update_target){replica->policy.rule,
                               &replica->factors[slot->parameter],
                               slice_of(replica, DP_ARENA_WEIGHTS, offset * sizeof(float)),
                               slice_of(replica, DP_ARENA_FIRST_MOMENTS, offset * sizeof(float)),
                               slice_of(replica, DP_ARENA_SECOND_MOMENTS, offset * sizeof(float)),
                               slice_of(replica, DP_ARENA_BF16_WEIGHTS, offset * sizeof(uint16_t))};
    }
}

static void bind_op(const dp_replica *replica, const dp_program *program, dp_op *op) {
    for (int32_t i = 0; i < op->node->input_count; i++) {
        bind_slot(replica, program, &op->inputs[i]);
    }
    for (int32_t i = 0; i < op->output_count; i++) {
        bind_slot(replica, program, &op->outputs[i]);
    }
    op->progress = replica->progress;
    op->saved = dp_program_address(replica, program, op->saved_buffer);
    op->exchange = dp_program_address(replica, program, op->exchange_buffer);
    op->gradient_exchange = dp_program_address(replica, program, op->gradient_exchange_buffer);
}

static dp_status capture(dp_replica *replica, const dp_program *program, const dp_step *steps,
                         dp_segment *segment) {
    const dp_backend *backend = replica->backend;
    DP_TRY(backend->begin_capture(replica->queue.stream));
    dp_status status = DP_OK;
    for (int32_t i = segment->first_step; i < segment->end_step && status == DP_OK; i++) {
        status = dp_queue_step(replica, program, &steps[i]);
    }
    dp_error failure;
    dp_error_keep(&failure, status);
    status = backend->end_capture(replica->queue.stream, status == DP_OK ? &segment->graph : NULL);
    /* An operation that spoils the capture makes the launches after it fail, through no fault of
     * theirs. */
    bool spoiled = status == DP_ERROR_CALLBACK && failure.status != DP_ERROR_CALLBACK;
    return failure.status != DP_OK && !spoiled ? dp_error_raise(&failure) : status;
}

static dp_status cut_segments(dp_replica *replica, dp_program *program, dp_pass_kind kind) {
    const dp_pass *pass = &program->plan->passes[kind];
    /* In eager mode graphs are never launched, but recording one loads its kernels. */
    bool records =
        replica->backend->asynchronous && !(replica->eager && program->plan->has_callbacks);
    DP_NEW(program->segments[kind], pass->step_count);
    for (int32_t first = 0; first < pass->step_count;) {
        bool capturable = dp_step_is_capturable(&pass->steps[first]);
        int32_t end = first + 1;
        while (capturable && end < pass->step_count && dp_step_is_capturable(&pass->steps[end])) {
            end++;
        }
        dp_segment *segment = &program->segments[kind][program->segment_counts[kind]++];
        *segment = (dp_segment){first, end, NULL};
        if (capturable && records) {
            DP_TRY(capture(replica, program, pass->steps, segment));
        }
        first = end;
    }
    return DP_OK;
}

static void unbind(const dp_replica *replica, dp_program *program) {
    for (int32_t slot = 0; slot < DP_MAX_IO_SLOTS; slot++) {
        if (program->fast_forward[slot] != NULL) {
            replica->backend->destroy_graph(program->fast_forward[slot]);
            program->fast_forward[slot] = NULL;
        }
    }
    for (int32_t kind = 0; kind < DP_PASS_KINDS; kind++) {
        for (int32_t i = 0; i < program->segment_counts[kind]; i++) {
            if (program->segments[kind][i].graph != NULL) {
                replica->backend->destroy_graph(program->segments[kind][i].graph);
            }
        }
        free(program->segments[kind]);
        program->segments[kind] = NULL;
        program->segment_counts[kind] = 0;
    }
}

dp_status dp_program_bind(dp_replica *replica, dp_program *program, dp_io_slots slots) {
    const dp_plan *plan = program->plan;
    unbind(replica, program);
    for (dp_op *op = plan->ops; op < plan->ops + plan->op_count; op++) {
        if (op->node != NULL) {
            bind_op(replica, program, op);
        }
    }
    DP_TRY(cut_segments(replica, program, DP_PASS_MAIN));
    DP_TRY(cut_segments(replica, program, DP_PASS_BACKWARD));
    DP_TRY(dp_fast_forward_record(replica, program, slots));
    return dp_replica_drain(replica);
}

void dp_program_release(dp_replica *replica, dp_program *program) {
    if (program->plan == NULL) {
        return;
    }
    unbind(replica, program);
    dp_replica_release(replica, &program->constants);
    dp_plan_destroy(program->plan);
    *program = (dp_program){0};
}
