/* Running requests together: their rows are gathered, padded with zeros up to the next plan's, run
 * and handed back. */
#include "runtime/pool/pool.h"

#include <inttypes.h>
#include <string.h>

static dp_run run_of(dp_lane *lane, const dp_program *program) {
    return (dp_run){.pass = DP_PASS_MAIN,
                    .control = {.step = 1},
                    .ticket = lane->replica.queued + 1,
                    .entries = lane->views,
                    .exits = lane->views + lane->pool->signature.counts.input_count,
                    .delivers_unsplit = true,
                    .reads_progress = program->plan->may_fault,
                    .callback_failed = &lane->callback_failed,
                    .meanwhile = dp_preview_queue,
                    .meanwhile_context = lane};
}

size_t dp_lane_staging_bytes(dp_lane *lane, const dp_program *program) {
    const dp_run run = run_of(lane, program);
    return dp_staging_bytes(&lane->replica, program, &run);
}

dp_status dp_run_plan(dp_lane *lane, const dp_program *program) {
    dp_replica *replica = &lane->replica;
    const dp_run run = run_of(lane, program);
    atomic_store(&lane->callback_failed, false);
    dp_status status = dp_program_run(replica, program, &run);
    const dp_fault *fault = &replica->mailbox->progress.trouble.fault;
    if (status == DP_OK && fault->kind == DP_FAULT_INDEX) {
        const dp_node *node = &replica->module->nodes[fault->node];
        status =
            DP_FAIL(DP_ERROR_ARGUMENT, "\"%s\": %s %" PRId64 " is out of range: there are %" PRId64,
                    node->name, node->limit.noun, fault->value, fault->limit);
    }
    if (status != DP_OK && !dp_status_is_fatal(status)) {
        DP_TRY(dp_replica_clear_trouble(replica));
    }
    return status;
}

static const dp_program *program_for(const dp_lane *lane, int64_t rows) {
    const dp_program *program = lane->programs;
    while (program->plan->request.shard.rows < rows) {
        program++;
    }
    return program;
}

/* Copies a request's rows to or from the batch, where they start at `first_row`. */
static void move_rows(const dp_lane *lane, dp_request *request, int64_t first_row, bool leaving) {
    const dp_signature *signature = &lane->pool->signature;
    const dp_fields fields = leaving ? dp_outputs_of(signature) : dp_inputs_of(signature);
    const dp_view *views = lane->views + (fields.at - signature->fields);
    char *packed = leaving ? request->outputs.data : request->inputs.data;
    for (int32_t i = 0; i < fields.count; i++) {
        char *batched = (char *)views[i].data + dp_field_bytes(&fields.at[i], first_row);
        memcpy(leaving ? packed : batched, leaving ? batched : packed,
               dp_field_bytes(&fields.at[i], request->rows));
        packed += dp_padded_bytes(&fields.at[i], request->rows);
    }
}

/* An earlier request's rows could make this batch fail. */
static void clear_rows(const dp_lane *lane, int64_t first_row, int64_t rows) {
    const dp_fields fields = dp_inputs_of(&lane->pool->signature);
    for (int32_t i = 0; i < fields.count; i++) {
        memset((char *)lane->views[i].data + dp_field_bytes(&fields.at[i], first_row), 0,
               dp_field_bytes(&fields.at[i], rows));
    }
}

static dp_status update_weights(dp_lane *lane) {
    dp_pool *pool = lane->pool;
    uint64_t before = lane->version;
    DP_TRY(dp_feed_load(&pool->feed, &lane->replica, &lane->version));
    if (lane->version != before) {
        dp_latch_acquire(&pool->latch);
        lane->counts.weight_loads++;
        dp_latch_release(&pool->latch);
    }
    return DP_OK;
}

static dp_status compute(dp_lane *lane, dp_request *requests) {
    dp_watch_restart(&lane->replica.watch, lane->pool->options.setup_timeout_ms * DP_MILLISECOND);
    DP_TRY(update_weights(lane));
    int32_t rows = 0;
    for (dp_request *request = requests; request != NULL; request = request->next) {
        if (!request->in_place) {
            move_rows(lane, request, rows, false);
        }
        rows += request->rows;
    }
    const dp_program *program = program_for(lane, rows);
    clear_rows(lane, rows, program->plan->request.shard.rows - rows);
    DP_TRY(dp_run_plan(lane, program));
    int32_t first_row = 0;
    for (dp_request *request = requests; request != NULL; request = request->next) {
        move_rows(lane, request, first_row, true);
        first_row += request->rows;
        request->reply = (dp_reply)DP_INIT(dp_reply, .version = lane->version,
                                           .device_index = lane->replica.index, .batch_rows = rows);
    }
    return DP_OK;
}

static void conclude(dp_lane *lane, dp_request *requests, dp_status status) {
    for (dp_request *request = requests; request != NULL; request = request->next) {
        dp_error_keep(&request->error, status);
    }
    /* First, so that a caller who tries again is sent elsewhere. */
    if (dp_status_is_fatal(status) && lane->queue.failure.status == DP_OK) {
        dp_retire_lane(lane, status);
    }
    dp_finish_requests(lane, requests);
}

static dp_request *drop_expired(dp_lane *lane, dp_request *requests) {
    dp_time now = dp_now();
    for (dp_request **link = &requests; *link != NULL;) {
        dp_request *request = *link;
        if (request->deadline > now) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        request->next = NULL;
        conclude(lane, request, dp_lane_error(lane, dp_deadline_error(request, false)));
    }
    return requests;
}

/* So that only the request at fault fails. One whose rows are in place is the first. */
static void serve_singly(dp_lane *lane, dp_request *requests) {
    while (requests != NULL) {
        dp_request *request = requests;
        requests = request->next;
        request->next = NULL;
        dp_status status = dp_error_raise(&lane->queue.failure);
        conclude(lane, request,
                 status != DP_OK ? status : dp_lane_error(lane, compute(lane, request)));
    }
}

void dp_serve_batch(dp_lane *lane, dp_request *requests) {
    requests = drop_expired(lane, requests);
    if (requests == NULL) {
        return;
    }
    dp_status status = dp_lane_error(lane, compute(lane, requests));
    if (status != DP_OK && !dp_status_is_fatal(status) && requests->next != NULL) {
        serve_singly(lane, requests);
    } else {
        conclude(lane, requests, status);
    }
}
