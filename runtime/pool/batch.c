/* Running requests together: their rows are gathered, padded with zeros up to the next plan's, run
 * and handed back. */
#include "runtime/pool/batch.h"

#include "runtime/replica/express.h"

#include <string.h>

static dp_run run_of(dp_lane *lane, const dp_program *program, int32_t desk) {
    return (dp_run){.pass = DP_PASS_MAIN,
                    .control = {.step = 1},
                    .ticket = lane->replica.queued + 1,
                    .entries = lane->views[desk],
                    .exits = lane->views[desk] + lane->pool->signature.counts.input_count,
                    .delivers_unsplit = true,
                    .reads_progress = program->plan->may_fault,
                    .callback_failed = &lane->callback_failed,
                    .desk = desk,
                    .meanwhile = dp_preview_queue,
                    .meanwhile_context = lane};
}

size_t dp_lane_staging_bytes(dp_lane *lane, const dp_program *program) {
    const dp_run run = run_of(lane, program, 0);
    return dp_staging_bytes(&lane->replica, program, &run);
}

dp_status dp_run_plan(dp_lane *lane, const dp_program *program, int32_t desk) {
    dp_replica *replica = &lane->replica;
    const dp_run run = run_of(lane, program, desk);
    atomic_store(&lane->callback_failed, false);
    dp_status status = dp_program_run(replica, program, &run);
    const dp_fault *fault = &replica->mailbox->progress.trouble.fault;
    if (status == DP_OK && fault->kind == DP_FAULT_INDEX) {
        status = dp_index_error(replica->module, fault);
    }
    if (status != DP_OK && !dp_status_is_fatal(status)) {
        DP_TRY(dp_replica_clear_trouble(replica));
    }
    return status;
}

static const dp_program *program_of(const dp_lane_batch *batch) {
    return &batch->lane->programs[batch->plan];
}

static int64_t padded_rows(const dp_lane_batch *batch) {
    return program_of(batch)->plan->request.shard.rows;
}

dp_lane_batch dp_form_batch(dp_lane *lane, dp_request *requests, int32_t desk) {
    dp_lane_batch batch = {.lane = lane, .requests = requests, .desk = desk};
    for (const dp_request *request = requests; request != NULL; request = request->next) {
        batch.rows += request->rows;
    }
    while (padded_rows(&batch) < batch.rows) {
        batch.plan++;
    }
    return batch;
}

/* Copies a request's rows to or from the batch, where they start at `first_row`. */
static void move_rows(const dp_lane_batch *batch, dp_request *request, int64_t first_row,
                      bool leaving) {
    const dp_signature *signature = &batch->lane->pool->signature;
    const dp_fields fields = leaving ? dp_outputs_of(signature) : dp_inputs_of(signature);
    const dp_view *views = batch->lane->views[batch->desk] + (fields.at - signature->fields);
    char *packed = leaving ? request->outputs.data : request->inputs.data;
    for (int32_t i = 0; i < fields.count; i++) {
        char *batched = (char *)views[i].data + dp_field_bytes(&fields.at[i], first_row);
        memcpy(leaving ? packed : batched, leaving ? batched : packed,
               dp_field_bytes(&fields.at[i], request->rows));
        packed += dp_padded_bytes(&fields.at[i], request->rows);
    }
}

/* An earlier request's rows could make this batch fail. */
static void clear_padding(const dp_lane_batch *batch) {
    const dp_fields fields = dp_inputs_of(&batch->lane->pool->signature);
    const dp_view *views = batch->lane->views[batch->desk];
    for (int32_t i = 0; i < fields.count; i++) {
        memset((char *)views[i].data + dp_field_bytes(&fields.at[i], batch->rows), 0,
               dp_field_bytes(&fields.at[i], padded_rows(batch) - batch->rows));
    }
}

static void gather(const dp_lane_batch *batch) {
    int32_t first_row = 0;
    for (dp_request *request = batch->requests; request != NULL; request = request->next) {
        if (!request->in_place) {
            move_rows(batch, request, first_row, false);
        }
        first_row += request->rows;
    }
    clear_padding(batch);
}

static void hand_back(const dp_lane_batch *batch) {
    int32_t first_row = 0;
    for (dp_request *request = batch->requests; request != NULL; request = request->next) {
        move_rows(batch, request, first_row, true);
        first_row += request->rows;
        request->reply = (dp_reply)DP_INIT(dp_reply, .version = batch->lane->version,
                                           .device_index = batch->lane->replica.index,
                                           .batch_rows = batch->rows);
    }
}

dp_status dp_compute_batch(const dp_lane_batch *batch) {
    gather(batch);
    DP_TRY(dp_run_plan(batch->lane, program_of(batch), batch->desk));
    hand_back(batch);
    return DP_OK;
}

/* A fault is kept in one place for the whole device, so it could not be traced to its batch. */
bool dp_batch_can_overlap(const dp_lane_batch *batch) {
    const dp_run run = run_of(batch->lane, program_of(batch), batch->desk);
    return dp_express_takes(program_of(batch), &run) && !program_of(batch)->plan->may_fault;
}

dp_status dp_launch_batch(const dp_lane_batch *batch) {
    const dp_run run = run_of(batch->lane, program_of(batch), batch->desk);
    gather(batch);
    return dp_express_start(&batch->lane->replica, program_of(batch), &run);
}

bool dp_batch_has_arrived(const dp_lane_batch *batch) {
    return dp_express_has_arrived(&batch->lane->replica, program_of(batch), batch->desk);
}

dp_status dp_land_batch(const dp_lane_batch *batch) {
    const dp_run run = run_of(batch->lane, program_of(batch), batch->desk);
    DP_TRY(dp_express_finish(&batch->lane->replica, program_of(batch), &run));
    hand_back(batch);
    return DP_OK;
}
