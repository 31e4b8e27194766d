#include "runtime/replica/bind.h"

#include "runtime/replica/fast_forward.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/overlapped_gather.h"
#include "runtime/replica/tasks.h"

static dp_status capture(dp_replica *replica, const dp_program *program, const dp_task *tasks,
                         dp_segment *segment) {
    DP_TRY(replica->backend->begin_capture(replica->queue.stream));
    return dp_end_capture(replica->backend, replica->queue.stream,
                          dp_queue_segment(replica, program, tasks, segment), &segment->graph);
}

static dp_segment segment_from(const dp_plan *plan, const dp_section *section, int32_t first) {
    const bool capturable = dp_task_is_capturable(plan, &section->tasks[first]);
    dp_segment segment = {.first_task = first, .end_task = first};
    for (bool goes_on = true; goes_on;) {
        const dp_communication *communication = &section->tasks[segment.end_task++].communication;
        segment.gradient_bytes += communication->is_bucket ? communication->bytes : 0;
        goes_on = capturable ? segment.end_task < section->task_count &&
                                   dp_task_is_capturable(plan, &section->tasks[segment.end_task])
                             : communication->batched;
    }
    return segment;
}

static dp_status cut_segments(dp_replica *replica, dp_program *program, dp_section_kind kind) {
    const dp_section *section = &program->plan->sections[kind];
    /* In eager mode graphs are never launched, but recording one loads its kernels. */
    bool records =
        replica->backend->asynchronous && !(replica->eager && program->plan->has_callbacks);
    DP_NEW(program->segments[kind], section->task_count);
    for (int32_t first = 0; first < section->task_count;) {
        dp_segment *segment = &program->segments[kind][program->segment_counts[kind]++];
        *segment = segment_from(program->plan, section, first);
        if (records && dp_task_is_capturable(program->plan, &section->tasks[first])) {
            DP_TRY(capture(replica, program, section->tasks, segment));
        }
        first = segment->end_task;
    }
    return DP_OK;
}

static dp_status record_gather_kernels(dp_replica *replica, const dp_program *program) {
    const dp_plan *plan = program->plan;
    const dp_task *tasks = plan->sections[DP_SECTION_MAIN].tasks;
    for (int32_t i = 0; i < program->segment_counts[DP_SECTION_MAIN]; i++) {
        const dp_segment *segment = &program->segments[DP_SECTION_MAIN][i];
        const dp_task *first = &tasks[segment->first_task];
        if (dp_task_outlasts_step(plan, first)) {
            DP_TRY(first->kind == DP_TASK_ADOPT
                       ? dp_queue_task(replica, program, first)
                       : dp_widen_gathered(replica, plan, first, &tasks[segment->end_task - 1]));
        }
    }
    return DP_OK;
}

/* These are first launched right behind a collective, when loading them could hang. */
static dp_status load_gather_kernels(dp_replica *replica, const dp_program *program) {
    if (!replica->backend->asynchronous || !dp_overlaps_gather(&program->plan->request)) {
        return DP_OK;
    }
    void *graph = NULL;
    DP_TRY(replica->backend->begin_capture(replica->collective_stream));
    dp_status status = dp_end_capture(replica->backend, replica->collective_stream,
                                      record_gather_kernels(replica, program), &graph);
    if (graph != NULL) {
        replica->backend->destroy_graph(graph);
    }
    return status;
}

static void unbind(dp_replica *replica, dp_program *program) {
    dp_captured_step_release(replica, &program->captured);
    for (int32_t slot = 0; slot < DP_MAX_IO_SLOTS; slot++) {
        if (program->fast_forward[slot] != NULL) {
            replica->backend->destroy_graph(program->fast_forward[slot]);
            program->fast_forward[slot] = NULL;
        }
    }
    for (int32_t kind = 0; kind < DP_SECTIONS; kind++) {
        dp_destroy_graphs(replica->backend, program->segments[kind], program->segment_counts[kind]);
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
    DP_TRY(load_gather_kernels(replica, program));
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
