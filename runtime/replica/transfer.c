#include "runtime/replica/transfer.h"

#include "runtime/backend/kernels/convert.h"

#include <string.h>

typedef enum route {
    ROUTE_NONE,
    ROUTE_DIRECT, /* the kernel reaches the tensor itself */
    ROUTE_PINNED, /* the host copies it, and the kernel reaches the pinned state */
    ROUTE_STAGING /* a copy engine copies it, and the kernel reaches the staging arena */
} route;

/* Walks a pass's entries or exits, choosing each one's route. */
typedef struct port_walk {
    const dp_replica *replica;
    const dp_run *run;
    const dp_port *ports;
    const dp_view *views;
    int32_t count;
    bool is_output;
    size_t pinned_bytes;
    size_t staged;
    int64_t rows; /* of the run's, before the program's */
} port_walk;

typedef struct transfer {
    route route;
    const dp_port *port;
    dp_view view; /* moved to the shard's first row */
    size_t bytes;
    size_t offset; /* in the pinned state or the staging slot */
} transfer;

static port_walk walk_ports(const dp_replica *replica, const dp_program *program, const dp_run *run,
                            bool is_output) {
    const dp_section *section = &program->plan->sections[run->section];
    if (is_output) {
        return (port_walk){replica,
                           run,
                           section->exits,
                           run->exits,
                           run->exits != NULL ? section->exit_count : 0,
                           .is_output = true};
    }
    return (port_walk){replica,           run, section->entries, run->entries, section->entry_count,
                       .is_output = false};
}

static port_walk walk_entries(const dp_replica *replica, const dp_program *program,
                              const dp_run *run, const dp_upload *before) {
    port_walk walk = walk_ports(replica, program, run, false);
    walk.pinned_bytes = before->pinned_bytes;
    walk.staged = before->staged;
    walk.rows = before->rows;
    return walk;
}

static void note_walked(dp_upload *upload, const port_walk *walk, const dp_program *program) {
    upload->rows += program->plan->request.shard.rows;
    upload->pinned_bytes = walk->pinned_bytes;
    upload->staged = walk->staged;
}

static transfer next_transfer(port_walk *walk, int32_t index) {
    transfer next = {ROUTE_NONE, &walk->ports[index], walk->views[index], 0, 0};
    bool unwanted =
        next.view.data == NULL || (next.port->row_elements == 0 && !walk->run->delivers_unsplit);
    if (next.port->tensor == 0 || (walk->is_output && unwanted)) {
        return next;
    }
    next.route = ROUTE_DIRECT;
    if (next.view.data == NULL) {
        return next;
    }
    next.view.data =
        dp_shard_address(walk->run, next.port, &next.view) +
        (size_t)(walk->rows * next.port->row_elements) * dp_dtype_size(next.view.dtype);
    next.bytes = (size_t)next.port->count * dp_dtype_size(next.view.dtype);
    if (dp_same_device(next.view.device, dp_replica_device(walk->replica))) {
        return next;
    }
    bool small =
        !dp_is_gpu(next.view.device) && walk->pinned_bytes + next.bytes <= DP_PINNED_IO_BYTES;
    size_t *used = small ? &walk->pinned_bytes : &walk->staged;
    next.route = small ? ROUTE_PINNED : ROUTE_STAGING;
    next.offset = *used;
    *used += dp_align(next.bytes);
    return next;
}

static port_walk walked(port_walk walk) {
    for (int32_t i = 0; i < walk.count; i++) {
        next_transfer(&walk, i);
    }
    return walk;
}

size_t dp_staging_bytes(const dp_replica *replica, const dp_program *program, const dp_run *run) {
    dp_upload upload = {0};
    for (int32_t i = -1; i < program->micro_batch_count; i++) {
        const dp_program *next = i < 0 ? program : &program->micro_batches[i];
        const port_walk walk = walked(walk_entries(replica, next, run, &upload));
        note_walked(&upload, &walk, next);
    }
    size_t input_bytes = upload.staged * DP_STEPS_IN_FLIGHT;
    size_t output_bytes = walked(walk_ports(replica, program, run, true)).staged;
    return input_bytes > output_bytes ? input_bytes : output_bytes;
}

/* Where the kernel reads or writes. Results may take the whole arena: their run is the last queued.
 */
static void *kernel_address(const port_walk *walk, const transfer *next) {
    const dp_replica *replica = walk->replica;
    const dp_block *staging = &replica->arenas[DP_ARENA_STAGING];
    size_t slot = walk->is_output ? 0 : (size_t)(walk->run->ticket % DP_STEPS_IN_FLIGHT);
    if (next->route == ROUTE_PINNED) {
        return (walk->is_output ? replica->pinned->outputs : replica->pinned->inputs[slot]) +
               next->offset;
    }
    if (next->route == ROUTE_STAGING) {
        size_t slot_bytes = staging->bytes / DP_STEPS_IN_FLIGHT / DP_ALIGNMENT * DP_ALIGNMENT;
        return staging->data + slot * slot_bytes + next->offset;
    }
    return next->view.data;
}

static dp_status convert_all(dp_replica *replica, const dp_program *program, port_walk walk) {
    dp_convert_args args = {.progress = walk.is_output ? NULL : replica->progress,
                            .control = walk.run->control};
    for (int32_t i = 0; i < walk.count; i++) {
        const transfer next = next_transfer(&walk, i);
        if (next.route == ROUTE_NONE) {
            continue;
        }
        if (args.item_count == DP_CONVERT_ITEMS) {
            DP_TRY(DP_KERNEL(convert, &replica->queue, &args));
            args.item_count = 0;
        }
        const dp_port *port = next.port;
        void *inside = dp_program_address(replica, program, port->tensor);
        void *outside = kernel_address(&walk, &next);
        args.items[args.item_count++] =
            walk.is_output
                ? (dp_conversion){inside, outside, port->count, port->dtype, next.view.dtype, false}
                : (dp_conversion){outside,         inside,      port->count,
                                  next.view.dtype, port->dtype, false};
    }
    return args.item_count > 0 || !walk.is_output ? DP_KERNEL(convert, &replica->queue, &args)
                                                  : DP_OK;
}

/* Copies between the tensors and where the kernel reaches them. `reaches_host` says whether a copy
 * engine has to. */
static dp_status copy_all(dp_replica *replica, port_walk *walk, bool *reaches_host) {
    dp_device own = dp_replica_device(replica);
    for (int32_t i = 0; i < walk->count; i++) {
        const transfer next = next_transfer(walk, i);
        const dp_view near_end = {kernel_address(walk, &next), own, next.view.dtype};
        const dp_view *to = walk->is_output ? &next.view : &near_end;
        const dp_view *from = walk->is_output ? &near_end : &next.view;
        if (next.route == ROUTE_PINNED) {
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
                           dp_upload *upload) {
    const port_walk start = walk_entries(replica, program, run, upload);
    port_walk walk = start;
    DP_TRY(copy_all(replica, &walk, &upload->reads_host));
    note_walked(upload, &walk, program);
    if (walk.staged > start.staged) {
        DP_TRY(dp_follow(replica->backend, replica->queue.stream, replica->transfer_stream,
                         replica->handover));
    }
    return convert_all(replica, program, start);
}

dp_status dp_deliver_exits(dp_replica *replica, const dp_program *program, const dp_run *run) {
    port_walk walk = walk_ports(replica, program, run, true);
    bool writes_host = false;
    DP_TRY(convert_all(replica, program, walk));
    DP_TRY(dp_wait_for_stream(replica->backend, replica->queue.stream, &replica->deadline));
    DP_TRY(copy_all(replica, &walk, &writes_host));
    if (walk.staged > 0) {
        DP_TRY(dp_wait_for_stream(replica->backend, replica->transfer_stream, &replica->deadline));
    }
    return DP_OK;
}
