#include "runtime/replica/bind.h"

#include "runtime/replica/fast_forward.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/tasks.h"

static dp_status capture(dp_replica *replica, const dp_program *program, const dp_task *tasks,
                         dp_segment *segment) {
    const dp_backend *backend = replica->backend;
    DP_TRY(backend->begin_capture(replica->queue.stream));
    dp_status status = DP_OK;
    for (int32_t i = segment->first_task; i < segment->end_task && status == DP_OK; i++) {
        status = dp_queue_task(replica, program, &tasks[i]);
    }
    dp_error failure;
    dp_error_keep(&failure, status);
    status = backend->end_capture(replica->queue.stream, status == DP_OK ? &segment->graph : NULL);
    /* An operation that spoils the capture makes the launches after it fail, through no fault of
     * theirs. */
    bool spoiled = status == DP_ERROR_CALLBACK && failure.status != DP_ERROR_CALLBACK;
    return failure.status != DP_OK && !spoiled ? dp_error_raise(&failure) : status;
}

static dp_status cut_segments(dp_replica *replica, dp_program *program, dp_section_kind kind) {
    const dp_section *section = &program->plan->sections[kind];
    /* In eager mode graphs are never launched, but recording one loads its kernels. */
    bool records =
        replica->backend->asynchronous && !(replica->eager && program->plan->has_callbacks);
    DP_NEW(program->segments[kind], section->task_count);
    for (int32_t first = 0; first < section->task_count;) {
        bool capturable = dp_task_is_capturable(program->plan, &section->tasks[first]);
        int32_t end = first + 1;
        while (capturable && end < section->task_count &&
               dp_task_is_capturable(program->plan, &section->tasks[end])) {
            end++;
        }
        dp_segment *segment = &program->segments[kind][program->segment_counts[kind]++];
        *segment = (dp_segment){first, end, NULL};
        if (capturable && records) {
            DP_TRY(capture(replica, program, section->tasks, segment));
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
    for (int32_t kind = 0; kind < DP_SECTIONS; kind++) {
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
    for (int32_t i = 0; i < program->micro_batch_count; i++) {
        unbind(replica, &program->micro_batches[i]);
        DP_TRY(cut_segments(replica, &program->micro_batches[i], DP_SECTION_MAIN));
    }
    unbind(replica, program);
    DP_TRY(cut_segments(replica, program, DP_SECTION_MAIN));
    DP_TRY(cut_segments(replica, program, DP_SECTION_BACKWARD));
    DP_TRY(dp_fast_forward_record(replica, program, slots));
    return dp_replica_drain(replica);
}

static void release_own(dp_replica *replica, dp_program *program) {
    if (program->plan == NULL) {
        return;
    }
    unbind(replica, program);
    dp_program_release_constants(replica, program);
    dp_plan_destroy(program->plan);
    *program = (dp_program){0};
}

void dp_program_release(dp_replica *replica, dp_program *program) {
    for (int32_t i = 0; i < program->micro_batch_count; i++) {
        release_own(replica, &program->micro_batches[i]);
    }
    free(program->micro_batches);
    release_own(replica, program);
}
