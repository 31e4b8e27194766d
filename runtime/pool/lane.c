/* A lane's thread: it readies its device, serves its queue until the pool closes, and tidies up. */
#include "runtime/base/process.h"
#include "runtime/pool/batch.h"

#include <string.h>

dp_status dp_lane_error(const dp_lane *lane, dp_status status) {
    if (status != DP_OK) {
        dp_prefix_message("device %d (%s)", lane->replica.index,
                          dp_device_label(dp_replica_device(&lane->replica)).text);
    }
    return status;
}

static int32_t field_count(const dp_lane *lane) {
    const dp_signature_counts *counts = &lane->pool->signature.counts;
    return counts->input_count + counts->output_count;
}

static size_t view_bytes(const dp_lane *lane, int32_t field) {
    return dp_field_bytes(&lane->pool->signature.fields[field], lane->pool->options.max_batch_rows);
}

/* An express run reads the first input at its desk, so gathering there saves a copy. */
static bool lies_on_desk(const dp_lane *lane, int32_t field) {
    return field == 0 && view_bytes(lane, field) <= DP_DESK_INPUT_BYTES;
}

static dp_status allocate_views(dp_lane *lane) {
    for (int32_t desk = 0; desk < DP_DESKS; desk++) {
        DP_NEW(lane->views[desk], field_count(lane));
    }
    for (int32_t i = 0; i < field_count(lane); i++) {
        void *own = NULL;
        if (!lies_on_desk(lane, i)) {
            DP_TRY(lane->replica.backend->allocate_pinned(view_bytes(lane, i), &own));
            memset(own, 0, view_bytes(lane, i));
        }
        for (int32_t desk = 0; desk < DP_DESKS; desk++) {
            lane->views[desk][i] =
                (dp_view){own != NULL ? own : lane->replica.mailbox->desks[desk].inputs, dp_cpu(),
                          (dp_dtype)lane->pool->signature.fields[i].dtype};
        }
    }
    return DP_OK;
}

static void release_views(dp_lane *lane) {
    for (int32_t i = 0; lane->views[0] != NULL && i < field_count(lane); i++) {
        if (!lies_on_desk(lane, i)) {
            lane->replica.backend->release_pinned(lane->views[0][i].data);
        }
    }
    for (int32_t desk = 0; desk < DP_DESKS; desk++) {
        free(lane->views[desk]);
    }
}

static dp_status add_program(dp_lane *lane, int64_t rows) {
    dp_replica *replica = &lane->replica;
    dp_program *program = &lane->programs[lane->program_count++];
    const dp_plan_request request = {
        .purpose = DP_PLAN_FORWARD,
        .shard = {.rows = rows, .total_rows = rows, .replica_count = 1}};
    DP_TRY(dp_program_plan(replica, program, request));
    DP_TRY(dp_program_reserve(replica, program));
    return dp_replica_reserve(replica, &replica->arenas[DP_ARENA_STAGING],
                              dp_lane_staging_bytes(lane, program));
}

/* A first launch may wait for the whole GPU, so each plan has it now. An operation is free to
 * refuse these rows of zeros. */
static dp_status warm_up(dp_lane *lane, const dp_program *program) {
    for (int32_t desk = 0; lane->replica.backend->asynchronous && desk < DP_DESKS; desk++) {
        if (desk == 0 || program->express[desk] != NULL) {
            dp_status status = dp_run_plan(lane, program, desk);
            DP_TRY(status == DP_ERROR_CALLBACK ? DP_OK : status);
        }
    }
    return DP_OK;
}

static dp_status open_lane(dp_lane *lane) {
    int64_t max_batch_rows = lane->pool->options.max_batch_rows;
    DP_TRY(dp_replica_open(&lane->replica));
    DP_TRY(allocate_views(lane));
    for (int64_t rows = 1; rows < 2 * max_batch_rows; rows *= 2) {
        DP_TRY(add_program(lane, dp_min(rows, max_batch_rows)));
    }
    DP_TRY(dp_feed_load(&lane->pool->feed, &lane->replica, &lane->version));
    for (int32_t i = 0; i < lane->program_count; i++) {
        DP_TRY(dp_program_bind(&lane->replica, &lane->programs[i]));
        DP_TRY(warm_up(lane, &lane->programs[i]));
    }
    return DP_OK;
}

static dp_status close_lane(dp_lane *lane) {
    dp_replica *replica = &lane->replica;
    if (replica->backend == NULL) {
        return DP_OK;
    }
    /* Memory cannot be freed while a kernel may use it. */
    if (dp_replica_drain(replica) == DP_ERROR_TIMEOUT) {
        return DP_ERROR_TIMEOUT;
    }
    for (int32_t i = 0; i < lane->program_count; i++) {
        dp_program_release(replica, &lane->programs[i]);
    }
    release_views(lane);
    dp_replica_close(replica);
    return DP_OK;
}

static dp_status in_gpu_order(dp_lane *lane, dp_status (*work)(dp_lane *lane)) {
    bool ordered = dp_is_gpu(dp_replica_device(&lane->replica));
    if (ordered) {
        dp_gpu_order_acquire();
    }
    dp_restart_lane_watch(lane);
    dp_status status = work(lane);
    if (ordered) {
        dp_gpu_order_release();
    }
    return status;
}

static void serve(dp_lane *lane) {
    for (;;) {
        bool closing = false;
        uint32_t seen = dp_signal_count(&lane->work);
        dp_request *batch = dp_take_batch(lane, &closing);
        if (batch != NULL) {
            dp_serve_requests(lane, batch);
        } else if (closing) {
            return;
        } else {
            dp_await_signal(&lane->work, seen, lane->pool->lanes_awake, DP_NEVER);
        }
    }
}

void *dp_run_lane(void *lane) {
    dp_lane *self = lane;
    dp_set_runs_callbacks(true);
    dp_status status = dp_lane_error(self, in_gpu_order(self, open_lane));
    if (status != DP_OK) {
        dp_retire_lane(self, status);
    }
    dp_signal_raise(&self->phase);
    serve(self);
    self->stuck = in_gpu_order(self, close_lane) != DP_OK;
    dp_signal_raise(&self->phase);
    return NULL;
}
