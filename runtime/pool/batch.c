/* Running requests together: their rows are gathered, padded with zeros up to the next plan's, run
 * and handed back. */
#include "runtime/pool/batch.h"

#include "runtime/pool/queue.h"
#include "runtime/replica/fast_forward.h"
#include "runtime/replica/memory.h"
#include "runtime/replica/run.h"
#include "runtime/replica/transfer.h"

#include <string.h>

static dp_run run_of(dp_pool_worker *worker, const dp_program *program, int32_t slot) {
    return (dp_run){.section = DP_SECTION_MAIN,
                    .control = {.step = 1},
                    .ticket = worker->replica.queued + 1,
                    .entries = worker->views[slot],
                    .exits = worker->views[slot] + worker->pool->signature.counts.input_count,
                    .delivers_unsplit = true,
                    .reads_progress = program->plan->may_fault,
                    .callback_failed = &worker->callback_failed,
                    .slot = slot,
                    .meanwhile = dp_preview_queue,
                    .meanwhile_context = worker};
}

size_t dp_pool_staging_bytes(dp_pool_worker *worker, const dp_program *program) {
    const dp_run run = run_of(worker, program, 0);
    return dp_staging_bytes(&worker->replica, program, &run);
}

dp_status dp_run_plan(dp_pool_worker *worker, const dp_program *program, int32_t slot) {
    dp_replica *replica = &worker->replica;
    const dp_run run = run_of(worker, program, slot);
    atomic_store(&worker->callback_failed, false);
    dp_status status = dp_program_run(replica, program, &run);
    const dp_fault *fault = &replica->pinned->progress.faults.fault;
    if (status == DP_OK && fault->kind == DP_FAULT_INDEX) {
        status = dp_index_error(replica->module, fault);
    }
    if (status != DP_OK && !dp_status_is_fatal(status)) {
        DP_TRY(dp_replica_clear_faults(replica));
    }
    return status;
}

static const dp_program *program_of(const dp_pool_batch *batch) {
    return &batch->plan->program;
}

dp_pool_plan *dp_find_pool_plan(const dp_pool_worker *worker, const dp_extent *extent) {
    for (dp_pool_plan *plan = worker->plans; plan < worker->plans + worker->plan_count; plan++) {
        if (plan->extent.rows == extent->rows &&
            dp_lengths_equal(&plan->extent.lengths, &extent->lengths)) {
            return plan;
        }
    }
    return NULL;
}

dp_pool_batch dp_form_batch(dp_pool_worker *worker, dp_request *requests, int32_t slot) {
    dp_pool_batch batch = {.worker = worker, .requests = requests, .slot = slot};
    if (requests == NULL) {
        return batch;
    }
    for (const dp_request *request = requests; request != NULL; request = request->next) {
        batch.rows += request->extent.rows;
    }
    int32_t rows = 1;
    while (rows < batch.rows) {
        rows *= 2;
    }
    batch.padded =
        dp_with_rows(requests->extent, (int32_t)dp_min(rows, worker->pool->options.max_batch_rows));
    dp_pool_plan *plan = dp_find_pool_plan(worker, &batch.padded);
    if (plan != NULL && plan->bound) {
        plan->last_used = ++worker->clock;
        batch.plan = plan;
    }
    return batch;
}

static size_t rows_bytes(const dp_pool_batch *batch, const dp_field *field, int32_t rows) {
    return dp_field_bytes(field, dp_with_rows(batch->padded, rows));
}

/* Copies a request's rows to or from the batch, where they start at `first_row`. */
static void move_rows(const dp_pool_batch *batch, dp_request *request, int32_t first_row,
                      bool is_output) {
    const dp_signature *signature = &batch->worker->pool->signature;
    const dp_fields fields = is_output ? dp_outputs_of(signature) : dp_inputs_of(signature);
    const dp_view *views = batch->worker->views[batch->slot] + (fields.at - signature->fields);
    char *packed = is_output ? request->outputs.data : request->inputs.data;
    for (int32_t i = 0; i < fields.count; i++) {
        char *batched = (char *)views[i].data + rows_bytes(batch, &fields.at[i], first_row);
        memcpy(is_output ? packed : batched, is_output ? batched : packed,
               dp_field_bytes(&fields.at[i], request->extent));
        packed += dp_padded_bytes(&fields.at[i], request->extent);
    }
}

/* An earlier request's rows could make this batch fail. */
static void clear_padding(const dp_pool_batch *batch) {
    const dp_fields fields = dp_inputs_of(&batch->worker->pool->signature);
    const dp_view *views = batch->worker->views[batch->slot];
    for (int32_t i = 0; i < fields.count; i++) {
        memset((char *)views[i].data + rows_bytes(batch, &fields.at[i], batch->rows), 0,
               rows_bytes(batch, &fields.at[i], batch->padded.rows - batch->rows));
    }
}

void dp_gather_batch(const dp_pool_batch *batch) {
    int32_t first_row = 0;
    for (dp_request *request = batch->requests; request != NULL; request = request->next) {
        if (!request->in_place) {
            move_rows(batch, request, first_row, false);
        }
        first_row += request->extent.rows;
    }
    clear_padding(batch);
}

static void hand_back(const dp_pool_batch *batch) {
    int32_t first_row = 0;
    for (dp_request *request = batch->requests; request != NULL; request = request->next) {
        move_rows(batch, request, first_row, true);
        first_row += request->extent.rows;
        request->reply = (dp_reply)DP_INIT(dp_reply, .version = batch->worker->version,
                                           .device_index = batch->worker->replica.index,
                                           .batch_rows = batch->rows);
    }
}

dp_status dp_compute_batch(const dp_pool_batch *batch) {
    dp_gather_batch(batch);
    DP_TRY(dp_run_plan(batch->worker, program_of(batch), batch->slot));
    hand_back(batch);
    return DP_OK;
}

/* A fault is kept in one place for the whole device, so it could not be traced to its batch. */
bool dp_batch_can_overlap(const dp_pool_batch *batch) {
    if (batch->plan == NULL) {
        return false;
    }
    const dp_run run = run_of(batch->worker, program_of(batch), batch->slot);
    return dp_fast_forward_takes(program_of(batch), &run) && !program_of(batch)->plan->may_fault;
}

dp_status dp_launch_batch(const dp_pool_batch *batch) {
    const dp_run run = run_of(batch->worker, program_of(batch), batch->slot);
    dp_gather_batch(batch);
    return dp_fast_forward_start(&batch->worker->replica, program_of(batch), &run);
}

bool dp_batch_is_done(const dp_pool_batch *batch) {
    return dp_fast_forward_is_done(program_of(batch), batch->slot);
}

dp_status dp_finish_batch(const dp_pool_batch *batch) {
    const dp_run run = run_of(batch->worker, program_of(batch), batch->slot);
    DP_TRY(dp_fast_forward_finish(&batch->worker->replica, program_of(batch), &run));
    hand_back(batch);
    return DP_OK;
}
