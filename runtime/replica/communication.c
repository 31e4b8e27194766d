#include "runtime/replica/communication.h"

#include "runtime/replica/collectives.h"
#include "runtime/replica/confirm.h"
#include "runtime/replica/overlapped_gather.h"
#include "runtime/replica/tasks.h"
#include "runtime/replica/trace.h"

static const dp_section *section_of(const dp_communication_job *job) {
    return &job->program->plan->sections[job->section];
}

static const dp_task *first_of(const dp_communication_job *job) {
    return &section_of(job)->tasks[job->segment->first_task];
}

static const dp_task *last_of(const dp_communication_job *job) {
    return &section_of(job)->tasks[job->segment->end_task - 1];
}

static bool is_among_peers(const dp_task *task) {
    return dp_task_communicates(task) && task->communication.channel == DP_CHANNEL_PEERS;
}

/* Behind a sharded update's gate, only buffers change before the gather is confirmed too. Its
 * moments may take a spoiled sum, since no cluster keeps those through a failure. */
static bool gate_needs_confirmation(const dp_plan *plan) {
    return !dp_scatters_gradients(&plan->request) || plan->commits;
}

/* The last collective among the peers is confirmed: before the gate decides, before gathered
 * weights are adopted, and before the section ends. An urgent one is never the last. */
static dp_status confirm_if_last(const dp_communication_job *job, const dp_task *task) {
    const dp_plan *plan = job->program->plan;
    const dp_section *section = section_of(job);
    dp_step_summary *summary = NULL;
    if (!is_among_peers(task) || task->communication.urgent ||
        (!job->replica->confirms && task->communication.kind != DP_ALL_GATHER)) {
        return DP_OK;
    }
    for (const dp_task *later = task + 1; later < section->tasks + section->task_count &&
                                          later->kind != DP_TASK_ADOPT && summary == NULL;
         later++) {
        if (is_among_peers(later)) {
            return DP_OK;
        }
        if (later->kind == DP_TASK_GATE && later->gate.decides && gate_needs_confirmation(plan)) {
            summary =
                dp_program_address(job->replica, job->program, dp_task_output(plan, later, 0));
        }
    }
    return dp_replica_exchange_stamps(job->replica, summary);
}

static dp_status call_each(const dp_communication_job *job) {
    for (const dp_task *task = first_of(job); task <= last_of(job); task++) {
        DP_TRY(dp_call_collective(job->replica, job->program, task));
    }
    return DP_OK;
}

static dp_status call_batch(const dp_communication_job *job) {
    const dp_member *peers = &job->replica->peers;
    if (first_of(job) == last_of(job) || peers->group->methods->start_batch == NULL) {
        return call_each(job);
    }
    DP_TRY(peers->group->methods->start_batch(peers));
    return peers->group->methods->end_batch(peers, call_each(job));
}

dp_status dp_call_communication(const dp_communication_job *job) {
    const dp_plan *plan = job->program->plan;
    const dp_task *first = first_of(job);
    /* The next step need not wait for this confirmation, so it comes only now. */
    if (first->kind == DP_TASK_ADOPT) {
        DP_TRY(dp_replica_exchange_stamps(job->replica, NULL));
        return dp_queue_task(job->replica, job->program, first);
    }
    DP_TRY(call_batch(job));
    return dp_task_outlasts_step(plan, first)
               ? dp_widen_gathered(job->replica, plan, first, last_of(job))
               : confirm_if_last(job, last_of(job));
}

static const char *span_name(const dp_task *task) {
    if (task->kind != DP_TASK_COLLECTIVE) {
        return task->kind == DP_TASK_MOVE ? "move" : "adopt";
    }
    if (task->communication.kind == DP_REDUCE_SCATTER) {
        return "reduce-scatter";
    }
    return task->communication.kind == DP_ALL_GATHER ? "all-gather" : "all-reduce";
}

static dp_status queue_in_span(const dp_communication_job *job, dp_track track, int64_t step) {
    dp_replica *replica = job->replica;
    size_t bytes = 0;
    for (const dp_task *task = first_of(job); task <= last_of(job); task++) {
        bytes += task->communication.bytes;
    }
    dp_span_begin(replica, track, span_name(first_of(job)), step, bytes);
    if (job->segment->graph == NULL) {
        return dp_span_end(replica, dp_call_communication(job));
    }
    replica->usage.graph_launches++;
    return dp_span_end(
        replica, replica->backend->launch_graph(job->segment->graph, replica->collective_stream));
}

dp_status dp_queue_communication(const dp_communication_job *job, int64_t step) {
    dp_replica *replica = job->replica;
    const dp_backend *backend = replica->backend;
    const dp_plan *plan = job->program->plan;
    const dp_task *first = first_of(job);
    DP_TRY(dp_alarm_check(replica->alarm));
    if (first->communication.urgent) {
        return queue_in_span(job, DP_TRACK_COMPUTE, step);
    }
    const bool outlasts = dp_task_outlasts_step(plan, first);
    if (!outlasts || !dp_task_outlasts_step(plan, first - 1)) {
        DP_TRY(dp_follow(backend, replica->collective_stream, replica->queue.stream,
                         replica->handover));
    }
    DP_TRY(queue_in_span(job, DP_TRACK_COLLECTIVE, step));
    if (outlasts) {
        return dp_note_gathered(replica, plan, first, last_of(job));
    }
    return last_of(job)->communication.overlapped
               ? DP_OK
               : dp_follow(backend, replica->queue.stream, replica->collective_stream,
                           replica->handover);
}
