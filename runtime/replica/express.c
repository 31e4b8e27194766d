/* For a few rows, launches and asking the stream cost more than the maths. An express run makes one
 * launch and then watches a flag. A graph's addresses are fixed, so the tensors pass through fixed
 * places in the mailbox, packed in the order of their ports. */
#include "runtime/replica/program.h"

#include <string.h>

/* A device that has failed never raises the flag, so a longer wait asks the stream too. */
#define FLAG_ONLY (200 * DP_MICROSECOND)

/* What a caller's tensor holds, even where the plan keeps bf16. */
static dp_dtype outer_type(const dp_port *port) {
    return dp_dtype_is_float(port->dtype) ? DP_F32 : DP_I64;
}

static size_t outer_bytes(const dp_port *port) {
    return (size_t)port->count * dp_dtype_size(outer_type(port));
}

/* Whether the results are few enough, and all floats, to come as dp_stamped. */
static bool is_stamped(const dp_pass *pass) {
    int64_t count = 0;
    for (int32_t i = 0; i < pass->exit_count; i++) {
        count +=
            outer_type(&pass->exits[i]) == DP_F32 ? pass->exits[i].count : DP_STAMPED_FLOATS + 1;
    }
    return count <= DP_STAMPED_FLOATS;
}

static bool ports_fit(const dp_port *ports, int32_t count, size_t room) {
    size_t bytes = 0;
    for (int32_t i = 0; i < count; i++) {
        if (ports[i].buffer == 0) {
            return false;
        }
        bytes += dp_align(outer_bytes(&ports[i]));
    }
    return count < DP_CONVERT_ITEMS && bytes <= room;
}

static bool suits(const dp_replica *replica, const dp_program *program) {
    const dp_plan *plan = program->plan;
    const dp_pass *pass = &plan->passes[DP_PASS_MAIN];
    return plan->request.purpose == DP_PLAN_FORWARD && !plan->has_callbacks && !replica->eager &&
           program->segment_counts[DP_PASS_MAIN] == 1 &&
           program->segments[DP_PASS_MAIN][0].graph != NULL &&
           ports_fit(pass->entries, pass->entry_count, DP_EXPRESS_BYTES) &&
           ports_fit(pass->exits, pass->exit_count, DP_MAIL_BYTES);
}

static void add_ports(const dp_replica *replica, const dp_program *program, bool leaving,
                      dp_convert_args *args) {
    const dp_pass *pass = &program->plan->passes[DP_PASS_MAIN];
    const dp_port *ports = leaving ? pass->exits : pass->entries;
    char *outside = leaving ? replica->mailbox->leaving : replica->mailbox->express;
    outside = args->stamps ? (char *)replica->mailbox->stamped : outside;
    for (int32_t i = 0; i < (leaving ? pass->exit_count : pass->entry_count); i++) {
        const dp_port *port = &ports[i];
        void *inside = dp_program_address(replica, program, port->buffer);
        dp_dtype outer = outer_type(port);
        args->items[args->item_count++] =
            leaving ? (dp_conversion){inside, outside, port->count, port->dtype, outer, false}
                    : (dp_conversion){outside, inside, port->count, outer, port->dtype, false};
        outside +=
            args->stamps ? (size_t)port->count * sizeof(dp_stamped) : dp_align(outer_bytes(port));
    }
}

static dp_status queue_everything(dp_replica *replica, const dp_program *program) {
    const dp_pass *pass = &program->plan->passes[DP_PASS_MAIN];
    dp_convert_args arriving = {
        .item_count = 1,
        .items = {{&replica->mailbox->control, &replica->progress->control,
                   sizeof(dp_control) / sizeof(int64_t), DP_I64, DP_I64, .add = false}}};
    add_ports(replica, program, false, &arriving);
    DP_TRY(DP_KERNEL(convert, &replica->queue, &arriving));
    for (int32_t i = 0; i < pass->step_count; i++) {
        DP_TRY(dp_queue_step(replica, program, &pass->steps[i]));
    }
    dp_convert_args leaving = {.stamps = is_stamped(pass)};
    if (!leaving.stamps) {
        leaving.receipt = dp_replica_receipt(replica, &replica->mailbox->receipt);
    }
    add_ports(replica, program, true, &leaving);
    return DP_KERNEL(convert, &replica->queue, &leaving);
}

dp_status dp_express_record(dp_replica *replica, dp_program *program) {
    if (!suits(replica, program)) {
        return DP_OK;
    }
    const dp_backend *backend = replica->backend;
    DP_TRY(backend->begin_capture(replica->queue.stream));
    dp_error failure;
    dp_error_keep(&failure, queue_everything(replica, program));
    if (failure.status == DP_OK) {
        return backend->end_capture(replica->queue.stream, &program->express);
    }
    (void)backend->end_capture(replica->queue.stream, NULL);
    return dp_error_raise(&failure);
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

bool dp_express_takes(const dp_program *program, const dp_run *run) {
    const dp_pass *pass = &program->plan->passes[DP_PASS_MAIN];
    return program->express != NULL && run->pass == DP_PASS_MAIN && run->exits != NULL &&
           views_fit(pass->entries, run->entries, pass->entry_count) &&
           views_fit(pass->exits, run->exits, pass->exit_count);
}

static void post_entries(dp_mailbox *mailbox, const dp_pass *pass, const dp_run *run) {
    char *place = mailbox->express;
    for (int32_t i = 0; i < pass->entry_count; i++) {
        size_t bytes = outer_bytes(&pass->entries[i]);
        const char *source = dp_shard_address(run, &pass->entries[i], &run->entries[i]);
        if (source != place) {
            memcpy(place, source, bytes);
        }
        place += dp_align(bytes);
    }
    mailbox->control = run->control;
    mailbox->receipt = DP_RECEIPT_PENDING;
}

/* Leaves the stamps cleared for the next run. */
static void collect_stamped(dp_stamped *stamped, const dp_pass *pass, const dp_run *run) {
    for (int32_t i = 0; i < pass->exit_count; i++) {
        float *values = (float *)dp_shard_address(run, &pass->exits[i], &run->exits[i]);
        for (int64_t k = 0; k < pass->exits[i].count; k++, stamped++) {
            values[k] = stamped->value;
            stamped->stamp = 0;
        }
    }
}

static void collect_exits(const dp_mailbox *mailbox, const dp_pass *pass, const dp_run *run) {
    const char *place = mailbox->leaving;
    for (int32_t i = 0; i < pass->exit_count; i++) {
        size_t bytes = outer_bytes(&pass->exits[i]);
        memcpy(dp_shard_address(run, &pass->exits[i], &run->exits[i]), place, bytes);
        place += dp_align(bytes);
    }
}

static bool has_arrived(const dp_mailbox *mailbox, const dp_pass *pass) {
    if (!is_stamped(pass)) {
        return dp_read_receipt(&mailbox->receipt) != DP_RECEIPT_PENDING;
    }
    const dp_stamped *stamped = mailbox->stamped;
    for (int32_t i = 0; i < pass->exit_count; i++) {
        for (int64_t k = 0; k < pass->exits[i].count; k++, stamped++) {
            if (__atomic_load_n(&stamped->stamp, __ATOMIC_ACQUIRE) == 0) {
                return false;
            }
        }
    }
    return true;
}

static dp_status await_exits(const dp_replica *replica, const dp_pass *pass, const dp_run *run) {
    dp_time patience = dp_now() + dp_min(FLAG_ONLY, replica->watch.spin);
    while (!has_arrived(replica->mailbox, pass)) {
        if (dp_now() > patience) {
            return dp_wait_for_stream(replica->backend, replica->queue.stream, &replica->watch);
        }
        if (run->meanwhile != NULL) {
            run->meanwhile(run->meanwhile_context);
        }
    }
    return DP_OK;
}

dp_status dp_express_run(dp_replica *replica, const dp_program *program, const dp_run *run) {
    const dp_pass *pass = &program->plan->passes[DP_PASS_MAIN];
    post_entries(replica->mailbox, pass, run);
    DP_TRY(replica->backend->launch_graph(program->express, replica->queue.stream));
    DP_TRY(await_exits(replica, pass, run));
    /* After a timeout the caller may have gone, and its tensors with it. */
    DP_TRY(dp_alarm_check(replica->alarm));
    if (is_stamped(pass)) {
        collect_stamped(replica->mailbox->stamped, pass, run);
    } else {
        collect_exits(replica->mailbox, pass, run);
    }
    replica->usage.graph_launches++;
    replica->usage.rows += (uint64_t)program->plan->request.shard.rows;
    replica->fence->lanes[replica->index].finished = run->ticket;
    replica->queued = run->ticket;
    return run->reads_progress ? dp_replica_read_progress(replica) : DP_OK;
}
