/* Scatter and gather, as one replica sees them: its rows of the caller's tensors enter the plan's
 * buffers through one conversion kernel, and leave the same way. */
#include "runtime/backend/kernels/convert.h"
#include "runtime/replica/program.h"

#include <string.h>

typedef enum route {
    ROUTE_NONE,
    ROUTE_DIRECT,  /* the kernel reaches the tensor itself */
    ROUTE_MAILBOX, /* the host copies it, and the kernel reaches the mailbox */
    ROUTE_STAGING  /* a copy engine copies it, and the kernel reaches the staging arena */
} route;

/* Walks a pass's entries or exits, choosing each one's route. */
typedef struct itinerary {
    const dp_replica *replica;
    const dp_run *run;
    const dp_port *ports;
    const dp_view *views;
    int32_t count;
    bool leaving;
    size_t mailed;
    size_t staged;
} itinerary;

typedef struct leg {
    route route;
    const dp_port *port;
    dp_view view; /* moved to the shard's first row */
    size_t bytes;
    size_t offset; /* in the mailbox or the staging slot */
} leg;

static itinerary itinerary_of(const dp_replica *replica, const dp_program *program,
                              const dp_run *run, bool leaving) {
    const dp_pass *pass = &program->plan->passes[run->pass];
    if (leaving) {
        return (itinerary){
            replica, run, pass->exits, run->exits, run->exits != NULL ? pass->exit_count : 0, true,
            0,       0};
    }
    return (itinerary){replica, run, pass->entries, run->entries, pass->entry_count, false, 0, 0};
}

static leg next_leg(itinerary *walk, int32_t index) {
    leg next = {ROUTE_NONE, &walk->ports[index], walk->views[index], 0, 0};
    bool unwanted =
        next.view.data == NULL || (next.port->row_elements == 0 && !walk->run->delivers_unsplit);
    if (next.port->buffer == 0 || (walk->leaving && unwanted)) {
        return next;
    }
    next.route = ROUTE_DIRECT;
    if (next.view.data == NULL) {
        return next;
    }
    next.view.data = dp_shard_address(walk->run, next.port, &next.view);
    next.bytes = (size_t)next.port->count * dp_dtype_size(next.view.dtype);
    if (dp_same_device(next.view.device, dp_replica_device(walk->replica))) {
        return next;
    }
    bool mailed = !dp_is_gpu(next.view.device) && walk->mailed + next.bytes <= DP_MAIL_BYTES;
    size_t *used = mailed ? &walk->mailed : &walk->staged;
    next.route = mailed ? ROUTE_MAILBOX : ROUTE_STAGING;
    next.offset = *used;
    *used += dp_align(next.bytes);
    return next;
}

static size_t staged_bytes(itinerary walk) {
    for (int32_t i = 0; i < walk.count; i++) {
        next_leg(&walk, i);
    }
    return walk.staged;
}

size_t dp_staging_bytes(const dp_replica *replica, const dp_program *program, const dp_run *run) {
    size_t arriving = staged_bytes(itinerary_of(replica, program, run, false)) * DP_STEPS_IN_FLIGHT;
    size_t leaving = staged_bytes(itinerary_of(replica, program, run, true));
    return arriving > leaving ? arriving : leaving;
}

/* Where the kernel reads or writes. Results may take the whole arena: their run is the last queued.
 */
static void *stop_of(const itinerary *walk, const leg *next) {
    const dp_replica *replica = walk->replica;
    const dp_block *staging = &replica->arenas[DP_ARENA_STAGING];
    size_t slot = walk->leaving ? 0 : (size_t)(walk->run->ticket % DP_STEPS_IN_FLIGHT);
    if (next->route == ROUTE_MAILBOX) {
        return (walk->leaving ? replica->mailbox->leaving : replica->mailbox->arriving[slot]) +
               next->offset;
    }
    if (next->route == ROUTE_STAGING) {
        size_t slot_bytes = staging->bytes / DP_STEPS_IN_FLIGHT / DP_ALIGNMENT * DP_ALIGNMENT;
        return staging->data + slot * slot_bytes + next->offset;
    }
    return next->view.data;
}

static dp_status convert_all(dp_replica *replica, const dp_program *program, itinerary walk) {
    dp_convert_args args = {.progress = walk.leaving ? NULL : replica->progress,
                            .control = walk.run->control};
    for (int32_t i = 0; i < walk.count; i++) {
        const leg next = next_leg(&walk, i);
        if (next.route == ROUTE_NONE) {
            continue;
        }
        if (args.item_count == DP_CONVERT_ITEMS) {
            DP_TRY(DP_KERNEL(convert, &replica->queue, &args));
            args.item_count = 0;
        }
        const dp_port *port = next.port;
        void *inside = dp_program_address(replica, program, port->buffer);
        void *outside = stop_of(&walk, &next);
        args.items[args.item_count++] =
            walk.leaving
                ? (dp_conversion){inside, outside, port->count, port->dtype, next.view.dtype, false}
                : (dp_conversion){outside,         inside,      port->count,
                                  next.view.dtype, port->dtype, false};
    }
    return args.item_count > 0 || !walk.leaving ? DP_KERNEL(convert, &replica->queue, &args)
                                                : DP_OK;
}

/* Copies between the tensors and their stops. `reaches_host` says whether a copy engine has to. */
static dp_status copy_all(dp_replica *replica, itinerary *walk, bool *reaches_host) {
    dp_device own = dp_replica_device(replica);
    for (int32_t i = 0; i < walk->count; i++) {
        const leg next = next_leg(walk, i);
        const dp_view stop = {stop_of(walk, &next), own, next.view.dtype};
        const dp_view *to = walk->leaving ? &next.view : &stop;
        const dp_view *from = walk->leaving ? &stop : &next.view;
        if (next.route == ROUTE_MAILBOX) {
            memcpy(to->data, from->data, next.bytes);
        } else if (next.route == ROUTE_STAGING) {
            *reaches_host |= !dp_is_gpu(next.view.device);
            DP_TRY(replica->backend->copy(to->data, to->device, from->data, from->device,
                                          next.bytes, replica->transfer_stream));
        }
    }
    return DP_OK;
}

dp_status dp_queue_entries(dp_replica *replica, const dp_program *program, const dp_run *run,
                           bool *reads_host) {
    itinerary walk = itinerary_of(replica, program, run, false);
    DP_TRY(copy_all(replica, &walk, reads_host));
    if (walk.staged > 0) {
        DP_TRY(dp_follow(replica->backend, replica->queue.stream, replica->transfer_stream,
                         replica->handover));
    }
    return convert_all(replica, program, itinerary_of(replica, program, run, false));
}

dp_status dp_deliver_exits(dp_replica *replica, const dp_program *program, const dp_run *run) {
    itinerary walk = itinerary_of(replica, program, run, true);
    bool writes_host = false;
    DP_TRY(convert_all(replica, program, walk));
    DP_TRY(dp_wait_for_stream(replica->backend, replica->queue.stream, &replica->watch));
    DP_TRY(copy_all(replica, &walk, &writes_host));
    if (walk.staged > 0) {
        DP_TRY(dp_wait_for_stream(replica->backend, replica->transfer_stream, &replica->watch));
    }
    return DP_OK;
}
