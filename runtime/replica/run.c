/* After a timeout the caller's tensors may have gone, so the alarm is checked before each use. */
#include "runtime/replica/run.h"

#include "runtime/replica/communication.h"
#include "runtime/replica/fast_forward.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/overlapped_gather.h"
#include "runtime/replica/tasks.h"
#include "runtime/replica/trace.h"
#include "runtime/replica/transfer.h"

typedef struct runner {
    dp_replica *replica;
    const dp_program *program; /* the run's, or the micro-batch's that is being queued */
    const dp_run *run;
    dp_upload upload;
    dp_warm_up warm_up; /* all NULL in an ordinary run */
    dp_error callback_failure;
} runner;

static dp_status communicate(const runner *state, const dp_segment *segment) {
    const dp_communication_job job = {state->replica, state->program, state->run->section, segment};
    return dp_queue_communication(&job, state->run->control.step);
}

static dp_status queue_between_barriers(const runner *state, const dp_segment *segment) {
    dp_replica *replica = state->replica;
    DP_TRY(dp_barrier_wait(state->warm_up.barrier, &replica->deadline));
    DP_TRY(communicate(state, segment));
    DP_TRY(dp_replica_drain(replica));
    return dp_barrier_wait(state->warm_up.barrier, &replica->deadline);
}

/* The stage's first replica holds the launch lock for all, so that no other stage loads a kernel
 * meanwhile. */
static dp_status warm_up_collective(const runner *state, const dp_task *task,
                                    const dp_segment *segment) {
    dp_replica *replica = state->replica;
    dp_lock *launch_lock = state->warm_up.order != NULL ? state->warm_up.launch_lock : NULL;
    DP_TRY(dp_replica_drain(replica));
    DP_TRY(dp_barrier_wait(state->warm_up.barrier, &replica->deadline));
    if (launch_lock != NULL) {
        DP_TRY(dp_await_earlier_stages(state->warm_up.order, replica->stage,
                                       replica->module->stage_count, task->communication.meetings,
                                       &replica->deadline));
        dp_lock_acquire(launch_lock);
    }
    dp_status status = queue_between_barriers(state, segment);
    if (launch_lock != NULL) {
        dp_lock_release(launch_lock);
    }
    return status;
}

static dp_status run_task(runner *state, const dp_task *task) {
    dp_replica *replica = state->replica;
    bool is_callback =
        task->kind == DP_TASK_CALL && !dp_task_node(state->program->plan, task)->built_in;
    if (is_callback &&
        (atomic_load(state->run->callback_failed) || dp_alarm_raised(replica->alarm))) {
        return DP_OK;
    }
    dp_status status = dp_queue_task(replica, state->program, task);
    if (status == DP_OK || !is_callback) {
        return status;
    }
    dp_error_keep(&state->callback_failure, status);
    atomic_store(state->run->callback_failed, true);
    const dp_fault_args fault = {replica->progress};
    return DP_KERNEL(report_callback_fault, &replica->queue, &fault);
}

static dp_status compute(runner *state, const dp_task *tasks, const dp_segment *segment) {
    dp_replica *replica = state->replica;
    if (segment->graph != NULL && !replica->eager) {
        replica->usage.graph_launches++;
        return replica->backend->launch_graph(segment->graph, replica->queue.stream);
    }
    for (int32_t i = segment->first_task; i < segment->end_task; i++) {
        DP_TRY(run_task(state, &tasks[i]));
    }
    return DP_OK;
}

static const char *name_of(const runner *state, const dp_task *tasks, const dp_segment *segment) {
    bool calls = false;
    for (int32_t i = segment->first_task; i < segment->end_task; i++) {
        calls |= tasks[i].node >= 0;
    }
    if (!calls) {
        return "gate and update";
    }
    if (state->program->plan->request.options.purpose == DP_PLAN_TRAIN) {
        return "forward and backward";
    }
    return state->run->section == DP_SECTION_MAIN ? "forward" : "backward";
}

static dp_status run_segment(runner *state, const dp_task *tasks, const dp_segment *segment) {
    const dp_task *first = &tasks[segment->first_task];
    state->replica->usage.gradient_bytes_reduced += segment->gradient_bytes;
    if (first->kind == DP_TASK_AWAIT) {
        return dp_await_gather_part(state->replica, first->gather_part);
    }
    if ((dp_task_communicates(first) && segment->graph == NULL) ||
        dp_task_outlasts_step(state->program->plan, first)) {
        /* A micro-batch's meetings all come before the collectives of the plan that ends the step.
         */
        if (state->warm_up.order != NULL && first->communication.channel == DP_CHANNEL_STAGES &&
            state->program->plan->request.part != DP_MICRO_BATCH) {
            dp_note_meeting(state->warm_up.order, state->replica->stage,
                            first->communication.meetings);
        }
        bool warming_up = state->warm_up.barrier != NULL &&
                          first->communication.channel == DP_CHANNEL_PEERS &&
                          first->communication.kind != DP_BROADCAST;
        return warming_up ? warm_up_collective(state, first, segment) : communicate(state, segment);
    }
    dp_lock *launch_lock = state->warm_up.launch_lock;
    if (launch_lock != NULL) {
        dp_lock_acquire(launch_lock);
    }
    dp_span_begin(state->replica, DP_TRACK_COMPUTE, name_of(state, tasks, segment),
                  state->run->control.step, 0);
    dp_status status = dp_span_end(state->replica, compute(state, tasks, segment));
    if (launch_lock != NULL) {
        dp_lock_release(launch_lock);
    }
    return status;
}

static dp_status upload(runner *state) {
    dp_replica *replica = state->replica;
    DP_TRY(dp_alarm_check(replica->alarm));
    dp_span_begin(replica, DP_TRACK_UPLOAD, "upload", state->run->control.step, 0);
    return dp_span_end(replica,
                       dp_queue_entries(replica, state->program, state->run, &state->upload));
}

/* A micro-batch's work in one turn, or the moves that end the turn. `*next` is its next segment. */
static dp_status take_turn(runner *state, int32_t turn, bool moves, int32_t *next) {
    const dp_program *program = state->program;
    const dp_task *tasks = program->plan->sections[DP_SECTION_MAIN].tasks;
    if (turn == 0 && !moves) {
        DP_TRY(upload(state));
    }
    for (; *next < program->segment_counts[DP_SECTION_MAIN]; ++*next) {
        const dp_segment *segment = &program->segments[DP_SECTION_MAIN][*next];
        const dp_task *first = &tasks[segment->first_task];
        if ((first->kind == DP_TASK_MOVE) != moves || (moves && first->turn != turn)) {
            break;
        }
        DP_TRY(run_segment(state, tasks, segment));
    }
    return DP_OK;
}

/* In each round every micro-batch under way takes a turn, the oldest first. A move holds up both
 * its stages, so the round's come together, after its work. */
static dp_status queue_micro_batches(runner *state) {
    const dp_program *whole = state->program;
    int32_t next[DP_MAX_MICRO_BATCHES] = {0};
    for (int32_t round = 0; round < whole->micro_batch_count + whole->turn_count - 1; round++) {
        for (int32_t moves = 0; moves < 2; moves++) {
            for (int32_t i = (int32_t)dp_max(0, round - whole->turn_count + 1);
                 i <= round && i < whole->micro_batch_count; i++) {
                state->program = &whole->micro_batches[i];
                DP_TRY(take_turn(state, round - i, moves != 0, &next[i]));
            }
        }
    }
    state->program = whole;
    return DP_OK;
}

static dp_status queue_section(runner *state) {
    dp_replica *replica = state->replica;
    const dp_program *program = state->program;
    const dp_run *run = state->run;
    const dp_backend *backend = replica->backend;
    DP_TRY(dp_replica_await(replica, run->ticket - DP_STEPS_IN_FLIGHT));
    DP_TRY(dp_meet_gather(replica, program->plan));
    DP_TRY(upload(state));
    if (run->control.starts_gathering && program->plan->request.options.accumulates) {
        const dp_block *gradients = &replica->arenas[DP_ARENA_GRADIENTS];
        DP_TRY(backend->clear(gradients->data, gradients->bytes, replica->queue.stream));
    }
    if (program->micro_batch_count > 0) {
        DP_TRY(queue_micro_batches(state));
    }
    const dp_segment *segments =
        run->replays ? program->captured.segments : program->segments[run->section];
    const int32_t count =
        run->replays ? program->captured.segment_count : program->segment_counts[run->section];
    for (int32_t i = 0; i < count; i++) {
        DP_TRY(run_segment(state, program->plan->sections[run->section].tasks, &segments[i]));
    }
    return DP_OK;
}

dp_status dp_program_run(dp_replica *replica, const dp_program *program, const dp_run *run) {
    if (dp_fast_forward_takes(program, run)) {
        DP_TRY(dp_alarm_check(replica->alarm));
        DP_TRY(dp_join_gather(replica));
        DP_TRY(dp_fast_forward_start(replica, program, run));
        return dp_fast_forward_finish(replica, program, run);
    }
    runner state;
    state.replica = replica;
    state.program = program;
    state.run = run;
    state.warm_up = run->warms_up ? replica->warm_up : (dp_warm_up){0};
    state.callback_failure.status = DP_OK;
    state.upload = (dp_upload){0};
    DP_TRY(queue_section(&state));
    if (state.warm_up.order != NULL) {
        dp_note_warmed_up(state.warm_up.order, replica->stage);
    }
    replica->usage.rows += run->section == DP_SECTION_MAIN ? (uint64_t)state.upload.rows : 0;

    dp_timeline *timeline = dp_replica_timeline(replica);
    bool delivers = run->exits != NULL && !atomic_load(run->callback_failed);
    if (delivers) {
        DP_TRY(dp_alarm_check(replica->alarm));
        DP_TRY(dp_deliver_exits(replica, program, run));
    }
    if (delivers || !replica->backend->asynchronous) {
        timeline->finished = run->ticket;
    } else {
        void *last =
            replica->gathering_for != NULL ? replica->collective_stream : replica->queue.stream;
        DP_TRY(replica->backend->record(timeline->events[run->ticket % DP_STEPS_IN_FLIGHT], last));
    }
    replica->queued = run->ticket;
    if (run->reads_progress) {
        DP_TRY(dp_replica_read_progress(replica));
    } else if (state.upload.reads_host) {
        DP_TRY(dp_wait_for_stream(replica->backend, replica->transfer_stream, &replica->deadline));
    }
    return dp_error_raise(&state.callback_failure);
}
