#include "runtime/pool/worker.h"

#include "runtime/base/process.h"
#include "runtime/pool/batch.h"
#include "runtime/pool/dispatch.h"
#include "runtime/pool/queue.h"
#include "runtime/pool/wait.h"
#include "runtime/replica/bind.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/setup.h"

#include <string.h>

static int32_t field_count(const dp_pool_worker *worker) {
    const dp_signature_counts *counts = &worker->pool->signature.counts;
    return counts->input_count + counts->output_count;
}

static size_t view_bytes(const dp_pool_worker *worker, int32_t field) {
    return dp_field_bytes(&worker->pool->signature.fields[field],
                          worker->pool->options.max_batch_rows);
}

/* A fast forward reads the first input in its I/O slot, so gathering there saves a copy. */
static bool lies_in_slot(const dp_pool_worker *worker, int32_t field) {
    return field == 0 && view_bytes(worker, field) <= DP_SLOT_INPUT_BYTES;
}

static dp_status allocate_views(dp_pool_worker *worker) {
    for (int32_t slot = 0; slot < DP_MAX_IO_SLOTS; slot++) {
        DP_NEW(worker->views[slot], field_count(worker));
    }
    for (int32_t i = 0; i < field_count(worker); i++) {
        void *own = NULL;
        if (!lies_in_slot(worker, i)) {
            DP_TRY(worker->replica.backend->allocate_pinned(view_bytes(worker, i), &own));
            memset(own, 0, view_bytes(worker, i));
        }
        for (int32_t slot = 0; slot < DP_MAX_IO_SLOTS; slot++) {
            worker->views[slot][i] =
                (dp_view){own != NULL ? own : worker->slots.at[slot].inputs, dp_cpu(),
                          (dp_dtype)worker->pool->signature.fields[i].dtype};
        }
    }
    return DP_OK;
}

static void release_views(dp_pool_worker *worker) {
    for (int32_t i = 0; worker->views[0] != NULL && i < field_count(worker); i++) {
        if (!lies_in_slot(worker, i)) {
            worker->replica.backend->release_pinned(worker->views[0][i].data);
        }
    }
    for (int32_t slot = 0; slot < DP_MAX_IO_SLOTS; slot++) {
        free(worker->views[slot]);
    }
}

static dp_status add_program(dp_pool_worker *worker, int64_t rows) {
    dp_replica *replica = &worker->replica;
    dp_program *program = &worker->programs[worker->program_count++];
    const dp_plan_request request = {
        .options.purpose = DP_PLAN_FORWARD,
        .shard = {.rows = rows, .total_rows = rows, .replica_count = 1}};
    DP_TRY(dp_program_plan(replica, program, request));
    DP_TRY(dp_program_reserve(replica, program));
    return dp_replica_reserve(replica, &replica->arenas[DP_ARENA_STAGING],
                              dp_pool_staging_bytes(worker, program));
}

/* A first launch may wait for the whole GPU, so each plan has it now. An operation is free to
 * refuse these rows of zeros. */
static dp_status warm_up(dp_pool_worker *worker, const dp_program *program) {
    for (int32_t slot = 0; worker->replica.backend->asynchronous && slot < DP_MAX_IO_SLOTS;
         slot++) {
        if (slot == 0 || program->fast_forward[slot] != NULL) {
            dp_status status = dp_run_plan(worker, program, slot);
            DP_TRY(status == DP_ERROR_CALLBACK ? DP_OK : status);
        }
    }
    return DP_OK;
}

static dp_status open_worker(dp_pool_worker *worker) {
    int64_t max_batch_rows = worker->pool->options.max_batch_rows;
    DP_TRY(dp_replica_open(&worker->replica));
    DP_TRY(dp_io_slots_open(&worker->slots, worker->replica.backend, DP_MAX_IO_SLOTS));
    DP_TRY(allocate_views(worker));
    for (int64_t rows = 1; rows < 2 * max_batch_rows; rows *= 2) {
        DP_TRY(add_program(worker, dp_min(rows, max_batch_rows)));
    }
    DP_TRY(dp_snapshots_load(&worker->pool->snapshots, &worker->replica, &worker->version));
    for (int32_t i = 0; i < worker->program_count; i++) {
        DP_TRY(dp_program_bind(&worker->replica, &worker->programs[i], worker->slots));
        DP_TRY(warm_up(worker, &worker->programs[i]));
    }
    return DP_OK;
}

static dp_status close_worker(dp_pool_worker *worker) {
    dp_replica *replica = &worker->replica;
    if (replica->backend == NULL) {
        return DP_OK;
    }
    /* Memory cannot be freed while a kernel may use it. */
    if (dp_replica_drain(replica) == DP_ERROR_TIMEOUT) {
        return DP_ERROR_TIMEOUT;
    }
    for (int32_t i = 0; i < worker->program_count; i++) {
        dp_program_release(replica, &worker->programs[i]);
    }
    release_views(worker);
    dp_io_slots_close(&worker->slots, replica->backend);
    dp_replica_close(replica);
    return DP_OK;
}

static dp_status in_gpu_order(dp_pool_worker *worker, dp_status (*work)(dp_pool_worker *worker)) {
    bool ordered = dp_is_gpu(dp_replica_device(&worker->replica));
    if (ordered) {
        dp_gpu_order_acquire();
    }
    dp_restart_worker_deadline(worker);
    dp_status status = work(worker);
    if (ordered) {
        dp_gpu_order_release();
    }
    return status;
}

static void serve(dp_pool_worker *worker) {
    for (;;) {
        bool closing = false;
        uint32_t seen = dp_signal_count(&worker->work);
        dp_request *batch = dp_take_batch(worker, &closing);
        if (batch != NULL) {
            dp_serve_requests(worker, batch);
        } else if (closing) {
            return;
        } else {
            dp_await_signal(&worker->work, seen, worker->pool->workers_awake, DP_NEVER);
        }
    }
}

void *dp_run_pool_worker(void *worker) {
    dp_pool_worker *self = worker;
    dp_set_runs_callbacks(true);
    dp_status status = dp_pool_worker_error(self, in_gpu_order(self, open_worker));
    if (status != DP_OK) {
        dp_retire_pool_worker(self, status);
    }
    dp_signal_raise(&self->phase);
    serve(self);
    self->stuck = in_gpu_order(self, close_worker) != DP_OK;
    dp_signal_raise(&self->phase);
    return NULL;
}
