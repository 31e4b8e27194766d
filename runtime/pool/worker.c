#include "runtime/pool/worker.h"

#include "runtime/base/process.h"
#include "runtime/pool/dispatch.h"
#include "runtime/pool/plans.h"
#include "runtime/pool/queue.h"
#include "runtime/pool/wait.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/setup.h"

#include <string.h>

static int32_t field_count(const dp_pool_worker *worker) {
    const dp_signature_counts *counts = &worker->pool->signature.counts;
    return counts->input_count + counts->output_count;
}

static size_t view_bytes(const dp_pool_worker *worker, int32_t field) {
    const dp_signature *signature = &worker->pool->signature;
    return dp_field_bytes(&signature->fields[field],
                          (dp_extent){worker->pool->options.max_batch_rows, signature->longest});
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

static dp_status open_worker(dp_pool_worker *worker) {
    DP_TRY(dp_replica_open(&worker->replica));
    DP_TRY(dp_io_slots_open(&worker->slots, worker->replica.backend, DP_MAX_IO_SLOTS));
    DP_TRY(allocate_views(worker));
    DP_TRY(dp_open_pool_plans(worker));
    DP_TRY(dp_snapshots_load(&worker->pool->snapshots, &worker->replica, &worker->version));
    return dp_bind_pool_plans(worker);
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
    dp_close_pool_plans(worker);
    release_views(worker);
    dp_io_slots_close(&worker->slots, replica->backend);
    dp_replica_close(replica);
    return DP_OK;
}

static dp_status in_gpu_order(dp_pool_worker *worker, dp_status (*work)(dp_pool_worker *worker)) {
    dp_enter_gpu_order(worker);
    return dp_leave_gpu_order(worker, work(worker));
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
