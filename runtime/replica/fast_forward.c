/* For a few rows, launches, trips over the bus and asking the stream cost more than the maths. A
 * fast forward makes one launch and then polls memory for its results. A graph's addresses are
 * fixed, so the tensors pass through an I/O slot. */
#include "runtime/replica/fast_forward.h"

#include "runtime/plan/operation.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/tasks.h"

#include <string.h>

/* What a caller's tensor holds, even where the plan keeps bf16. */
static dp_dtype outer_type(const dp_port *port) {
    return dp_dtype_is_float(port->dtype) ? DP_F32 : DP_I64;
}

static size_t outer_bytes(const dp_port *port) {
    return (size_t)port->count * dp_dtype_size(outer_type(port));
}

static size_t packed_bytes(const dp_port *ports, int32_t count) {
    size_t bytes = 0;
    for (int32_t i = 0; i < count; i++) {
        bytes += dp_align(outer_bytes(&ports[i]));
    }
    return bytes;
}

static const dp_section *section_of(const dp_program *program) {
    return &program->plan->sections[DP_SECTION_MAIN];
}

/* A few floats are polled one by one, as they reach the host a microsecond before a done flag
 * would, which has to wait for them. */
static bool needs_done_flag(const dp_section *section) {
    enum { MOST_POLLED = 256 };
    int64_t count = 0;
    for (int32_t i = 0; i < section->exit_count; i++) {
        if (outer_type(&section->exits[i]) != DP_F32) {
            return true;
        }
        count += section->exits[i].count;
    }
    return count == 0 || count > MOST_POLLED;
}

static bool ports_fit(const dp_port *ports, int32_t count, size_t room) {
    for (int32_t i = 0; i < count; i++) {
        if (ports[i].tensor == 0) {
            return false;
        }
    }
    return count < DP_CONVERT_ITEMS && packed_bytes(ports, count) <= room;
}

static bool suits(const dp_replica *replica, const dp_program *program) {
    const dp_plan *plan = program->plan;
    const dp_section *section = section_of(program);
    return plan->request.options.purpose == DP_PLAN_FORWARD && !plan->has_callbacks &&
           !replica->eager && program->segment_counts[DP_SECTION_MAIN] == 1 &&
           program->segments[DP_SECTION_MAIN][0].graph != NULL &&
           ports_fit(section->entries, section->entry_count, DP_SLOT_INPUT_BYTES) &&
           ports_fit(section->exits, section->exit_count, DP_SLOT_OUTPUT_BYTES);
}

static void add_ports(const dp_replica *replica, const dp_program *program, dp_io_slot *slot,
                      bool is_output, dp_convert_args *args) {
    const dp_section *section = section_of(program);
    const dp_port *ports = is_output ? section->exits : section->entries;
    char *outside = is_output ? slot->outputs : slot->inputs;
    for (int32_t i = 0; i < (is_output ? section->exit_count : section->entry_count); i++) {
        const dp_port *port = &ports[i];
        void *inside = dp_program_address(replica, program, port->tensor);
        dp_dtype outer = outer_type(port);
        args->items[args->item_count++] =
            is_output ? (dp_conversion){inside, outside, port->count, port->dtype, outer, false}
                      : (dp_conversion){outside, inside, port->count, outer, port->dtype, false};
        outside += dp_align(outer_bytes(port));
    }
}

static dp_status queue_inputs(dp_replica *replica, const dp_program *program, dp_io_slot *slot) {
    dp_convert_args args = {.recorded = true};
    /* Only dropout and the report of a fault read the control. */
    if (program->plan->request.options.training || program->plan->may_fault) {
        args.items[args.item_count++] = (dp_conversion){&slot->control,
                                                        &replica->progress->control,
                                                        sizeof(dp_control) / sizeof(int64_t),
                                                        DP_I64,
                                                        DP_I64,
                                                        .add = false};
    }
    add_ports(replica, program, slot, false, &args);
    return DP_KERNEL(convert, &replica->queue, &args);
}

/* Whether the last task can write to the slot, which saves a kernel. */
static bool delivers_itself(const dp_program *program) {
    const dp_plan *plan = program->plan;
    const dp_section *section = section_of(program);
    const dp_task *last = &section->tasks[section->task_count - 1];
    if (plan->request.options.with_backward || section->exit_count != 1 ||
        section->exits[0].dtype != DP_F32 || needs_done_flag(section) ||
        dp_task_output(plan, last, 0) != plan->tensors[section->exits[0].tensor].base ||
        dp_ir_elements(dp_base_of(plan, section->exits[0].tensor)) != section->exits[0].count) {
        return false;
    }
    if (last->kind != DP_TASK_CALL) {
        return last->kind == DP_TASK_ELEMENTWISE;
    }
    dp_op op;
    dp_task_op(plan, last, &op);
    return op.node->traits->writes_once != NULL && op.node->traits->writes_once(&op);
}

static dp_status queue_last_task(dp_replica *replica, const dp_program *program, dp_io_slot *slot) {
    const dp_section *section = section_of(program);
    const dp_task *last = &section->tasks[section->task_count - 1];
    if (delivers_itself(program)) {
        return dp_queue_task_into(replica, program, last, slot->outputs);
    }
    DP_TRY(dp_queue_task(replica, program, last));
    dp_convert_args args = {.recorded = true};
    if (needs_done_flag(section)) {
        args.done_flag = dp_replica_done_flag(replica, &slot->done_flag);
    }
    add_ports(replica, program, slot, true, &args);
    return DP_KERNEL(convert, &replica->queue, &args);
}

static dp_status queue_everything(dp_replica *replica, const dp_program *program,
                                  dp_io_slot *slot) {
    const dp_section *section = section_of(program);
    DP_TRY(queue_inputs(replica, program, slot));
    for (int32_t i = 0; i < section->task_count - 1; i++) {
        DP_TRY(dp_queue_task(replica, program, &section->tasks[i]));
    }
    return queue_last_task(replica, program, slot);
}

static dp_status record(dp_replica *replica, dp_program *program, int32_t slot) {
    const dp_backend *backend = replica->backend;
    DP_TRY(backend->begin_capture(replica->queue.stream));
    return dp_end_capture(backend, replica->queue.stream,
                          queue_everything(replica, program, &program->slots[slot]),
                          &program->fast_forward[slot]);
}

dp_status dp_fast_forward_record(dp_replica *replica, dp_program *program, dp_io_slots slots) {
    program->slots = slots.at;
    if (!suits(replica, program)) {
        return DP_OK;
    }
    for (int32_t slot = 0; slot < slots.count; slot++) {
        DP_TRY(record(replica, program, slot));
    }
    return DP_OK;
}

static bool views_fit(const dp_port *ports, const dp_view *views, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        if (views[i].data == NULL || dp_is_gpu(views[i].device) ||
            views[i].dtype != outer_type(&ports[i])) {
            return false;
        }
    }
    return true;
}

bool dp_fast_forward_takes(const dp_program *program, const dp_run *run) {
    const dp_section *section = section_of(program);
    return program->fast_forward[run->slot] != NULL && run->section == DP_SECTION_MAIN &&
           run->exits != NULL && views_fit(section->entries, run->entries, section->entry_count) &&
           views_fit(section->exits, run->exits, section->exit_count);
}

static void post_entries(dp_io_slot *slot, const dp_section *section, const dp_run *run) {
    char *place = slot->inputs;
    for (int32_t i = 0; i < section->entry_count; i++) {
        size_t bytes = outer_bytes(&section->entries[i]);
        const char *source = dp_shard_address(run, &section->entries[i], &run->entries[i]);
        if (source != place) {
            memcpy(place, source, bytes);
        }
        place += dp_align(bytes);
    }
    slot->control = run->control;
}

static void expect_exits(dp_io_slot *slot, const dp_section *section) {
    if (needs_done_flag(section)) {
        slot->done_flag = DP_DONE_PENDING;
        return;
    }
    uint32_t *words = (uint32_t *)slot->outputs;
    size_t count = packed_bytes(section->exits, section->exit_count) / sizeof *words;
    for (size_t i = 0; i < count; i++) {
        words[i] = DP_UNWRITTEN;
    }
}

dp_status dp_fast_forward_start(dp_replica *replica, const dp_program *program, const dp_run *run) {
    const dp_section *section = section_of(program);
    dp_io_slot *slot = &program->slots[run->slot];
    post_entries(slot, section, run);
    expect_exits(slot, section);
    return replica->backend->launch_graph(program->fast_forward[run->slot], replica->queue.stream);
}

bool dp_fast_forward_is_done(const dp_program *program, int32_t slot) {
    const dp_section *section = section_of(program);
    if (needs_done_flag(section)) {
        return dp_read_done_flag(&program->slots[slot].done_flag) != DP_DONE_PENDING;
    }
    const char *place = program->slots[slot].outputs;
    for (int32_t i = 0; i < section->exit_count; i++) {
        for (int64_t k = 0; k < section->exits[i].count; k++) {
            if (__atomic_load_n((const uint32_t *)place + k, __ATOMIC_ACQUIRE) == DP_UNWRITTEN) {
                return false;
            }
        }
        place += dp_align(outer_bytes(&section->exits[i]));
    }
    return true;
}

typedef struct delivery {
    const dp_replica *replica;
    const dp_program *program;
    int32_t slot;
} delivery;

/* The stream alone would also wait for a later run. */
static dp_status poll_delivery(void *subject, bool *done) {
    const delivery *awaited = subject;
    const dp_replica *replica = awaited->replica;
    *done = dp_fast_forward_is_done(awaited->program, awaited->slot);
    return *done ? DP_OK : replica->backend->poll_stream(replica->queue.stream, done);
}

static dp_status await_exits(const dp_replica *replica, const dp_program *program,
                             const dp_run *run) {
    dp_time spin_until = dp_now() + dp_min(DP_FAST_FORWARD_SPIN, replica->deadline.spin);
    while (!dp_fast_forward_is_done(program, run->slot)) {
        if (dp_now() > spin_until) {
            return dp_poll_until(&replica->deadline, "the device's queued work", poll_delivery,
                                 &(delivery){replica, program, run->slot});
        }
        if (run->meanwhile != NULL) {
            run->meanwhile(run->meanwhile_context);
        }
    }
    return DP_OK;
}

static void collect_exits(const dp_io_slot *slot, const dp_section *section, const dp_run *run) {
    const char *place = slot->outputs;
    for (int32_t i = 0; i < section->exit_count; i++) {
        size_t bytes = outer_bytes(&section->exits[i]);
        memcpy(dp_shard_address(run, &section->exits[i], &run->exits[i]), place, bytes);
        place += dp_align(bytes);
    }
}

dp_status dp_fast_forward_finish(dp_replica *replica, const dp_program *program,
                                 const dp_run *run) {
    /* Its copy is queued while the graph still runs. */
    DP_TRY(run->reads_progress ? dp_replica_read_progress(replica) : DP_OK);
    DP_TRY(await_exits(replica, program, run));
    /* After a timeout the caller may have gone, and its tensors with it. */
    DP_TRY(dp_alarm_check(replica->alarm));
    collect_exits(&program->slots[run->slot], section_of(program), run);
    replica->usage.graph_launches++;
    replica->usage.rows += (uint64_t)program->plan->request.shard.rows;
    dp_replica_timeline(replica)->finished = run->ticket;
    replica->queued = run->ticket;
    return DP_OK;
}
