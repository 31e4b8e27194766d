/* Neighbouring segments merge into one graph, in which the collectives' stream is a branch. What
 * waits for the last step's gather stays between graphs, and this step's gather has graphs of its
 * own, since they run beside the next step's. */
#include "runtime/replica/capture.h"

#include "runtime/replica/communication.h"
#include "runtime/replica/tasks.h"

static const dp_task *first_task_of(const dp_program *program, const dp_segment *segment) {
    return &program->plan->sections[DP_SECTION_MAIN].tasks[segment->first_task];
}

bool dp_program_suits_capture(const dp_program *program) {
    const dp_plan *plan = program->plan;
    if (plan->request.options.purpose != DP_PLAN_TRAIN || plan->request.part != DP_WHOLE_STEP) {
        return false;
    }
    bool communicates = false;
    for (int32_t i = 0; i < program->segment_counts[DP_SECTION_MAIN]; i++) {
        const dp_task *task = first_task_of(program, &program->segments[DP_SECTION_MAIN][i]);
        if (task->kind == DP_TASK_CALL && !dp_task_is_capturable(plan, task)) {
            return false;
        }
        communicates |= task->kind == DP_TASK_COLLECTIVE;
    }
    return communicates;
}

static bool merges(const dp_program *program, const dp_segment *segment) {
    const dp_task *task = first_task_of(program, segment);
    return task->kind != DP_TASK_AWAIT && !dp_task_outlasts_step(program->plan, task);
}

static dp_status record_segments(dp_replica *replica, const dp_program *program,
                                 const dp_segment *first, const dp_segment *end) {
    const dp_task *tasks = program->plan->sections[DP_SECTION_MAIN].tasks;
    bool branched = false;
    bool after_branch = false;
    dp_status status = DP_OK;
    for (const dp_segment *segment = first; segment < end && status == DP_OK; segment++) {
        const dp_task *task = first_task_of(program, segment);
        const dp_communication_job job = {replica, program, DP_SECTION_MAIN, segment};
        if (dp_task_communicates(task)) {
            status = dp_queue_communication(&job, 0);
        } else {
            /* A kernel that started early would take the multiprocessors from the collective. */
            replica->queue.no_early_start = after_branch;
            status = dp_queue_segment(replica, program, tasks, segment);
        }
        after_branch = dp_task_communicates(task) && !task->communication.urgent;
        branched |= after_branch;
    }
    dp_error failure;
    dp_error_keep(&failure, status);
    /* Even after a failure, which a capture with a loose branch would hide behind its own. */
    status = branched ? dp_follow(replica->backend, replica->queue.stream,
                                  replica->collective_stream, replica->handover)
                      : DP_OK;
    return failure.status != DP_OK ? dp_error_raise(&failure) : status;
}

/* Makes `merged` of the segments from `first` to before `end`. */
static dp_status capture(dp_replica *replica, const dp_program *program, const dp_segment *first,
                         const dp_segment *end, dp_segment *merged) {
    *merged = (dp_segment){.first_task = first->first_task, .end_task = end[-1].end_task};
    for (const dp_segment *segment = first; segment < end; segment++) {
        merged->gradient_bytes += segment->gradient_bytes;
    }
    const dp_task *task = first_task_of(program, first);
    if (task->kind == DP_TASK_AWAIT) {
        return DP_OK;
    }
    const bool outlasts = dp_task_outlasts_step(program->plan, task);
    const dp_communication_job job = {replica, program, DP_SECTION_MAIN, first};
    void *stream = outlasts ? replica->collective_stream : replica->queue.stream;
    DP_TRY(replica->backend->begin_capture(stream));
    const dp_status status =
        outlasts ? dp_call_communication(&job) : record_segments(replica, program, first, end);
    return dp_end_capture(replica->backend, stream, status, &merged->graph);
}

dp_status dp_program_capture(dp_replica *replica, dp_program *program, int32_t serial) {
    dp_captured_step *step = &program->captured;
    const int32_t count = program->segment_counts[DP_SECTION_MAIN];
    const dp_segment *segments = program->segments[DP_SECTION_MAIN];
    DP_TRY(dp_captured_step_open(replica, step, count));
    for (const dp_segment *first = segments; first < segments + count;) {
        const dp_segment *end = first + 1;
        while (merges(program, first) && end < segments + count && merges(program, end)) {
            end++;
        }
        DP_TRY(capture(replica, program, first, end, &step->segments[step->segment_count++]));
        first = end;
    }
    step->serial = serial;
    return dp_replica_drain(replica);
}
