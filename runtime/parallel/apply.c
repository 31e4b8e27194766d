/* Calling a function of the caller's on every worker. */
#include "runtime/module/names.h"
#include "runtime/module/stored_order.h"
#include "runtime/parallel/handle.h"
#include "runtime/replica/memory.h"

typedef struct apply_job {
    dp_worker_function function;
    void *user;
} apply_job;

static dp_status call_function(dp_worker *worker, const void *arguments) {
    const apply_job *job = arguments;
    dp_error outcome;
    dp_begin_callback();
    dp_error_keep(&outcome, dp_callback_status(job->function(worker, job->user)));
    /* The function may have made another device current. */
    DP_TRY(worker->replica.backend->bind(dp_replica_device(&worker->replica)));
    DP_TRY(dp_replica_drain(&worker->replica));
    return dp_error_raise(&outcome);
}

static dp_status copy_row_major(dp_replica *replica, int32_t index, float *room) {
    const dp_graph_parameter *parameter = &replica->module->parameters[index];
    size_t bytes = (size_t)parameter->count * sizeof(float);
    DP_TRY(dp_replica_reserve(replica, &replica->arenas[DP_ARENA_ROW_MAJOR_WEIGHTS],
                              replica->arenas[DP_ARENA_WEIGHTS].bytes));
    DP_TRY(dp_replica_read(
        replica, room, dp_replica_floats(replica, DP_ARENA_WEIGHTS) + parameter->offset, bytes));
    DP_TRY(dp_reorder_from_stored(replica->module, index, room));
    return dp_replica_write(
        replica, dp_replica_floats(replica, DP_ARENA_ROW_MAJOR_WEIGHTS) + parameter->offset, room,
        bytes);
}

/* The caller's function must see every parameter row-major. */
static dp_status copy_reordered_weights(dp_worker *worker, const void *arguments) {
    (void)arguments;
    const dp_module *module = worker->replica.module;
    dp_status status = DP_OK;
    for (int32_t i = 0; i < module->parameter_count && status == DP_OK; i++) {
        const dp_graph_parameter *parameter = &module->parameters[i];
        if (parameter->order != DP_STORED_ROW_MAJOR && parameter->stage == worker->replica.stage) {
            float *room = NULL;
            DP_NEW(room, parameter->count);
            status = copy_row_major(&worker->replica, i, room);
            free(room);
        }
    }
    return status;
}

static bool has_reordered_weights(const dp_module *module) {
    bool found = false;
    for (int32_t i = 0; i < module->parameter_count; i++) {
        found |= module->parameters[i].order != DP_STORED_ROW_MAJOR;
    }
    return found;
}

static dp_status apply(dp_parallel *parallel, dp_worker_function function, void *user) {
    DP_REQUIRE_POINTER(function);
    DP_TRY(dp_sync_and_report(&parallel->sync));
    DP_TRY(dp_replicate_weights(&parallel->weights));
    if (has_reordered_weights(parallel->module)) {
        DP_TRY(dp_dispatch(&parallel->workers, DP_JOB(copy_reordered_weights, DP_JOB_SETUP)));
    }
    const apply_job job = {function, user};
    return dp_dispatch(&parallel->workers, DP_JOB_WITH(call_function, DP_JOB_STEP, job));
}

dp_status dp_parallel_apply(dp_parallel *parallel, dp_worker_function function, void *user) {
    DP_TRY(DP_PUBLIC(dp_parallel_enter(parallel)));
    return DP_PUBLIC(dp_parallel_leave(parallel, apply(parallel, function, user)));
}

int32_t dp_worker_index(const dp_worker *worker) {
    return worker->replica.index;
}

dp_device dp_worker_device(const dp_worker *worker) {
    return dp_replica_device(&worker->replica);
}

void *dp_worker_stream(const dp_worker *worker) {
    return worker->replica.queue.stream;
}

const float *dp_worker_parameter(const dp_worker *worker, const char *name) {
    const dp_module *module = worker->replica.module;
    int32_t index = name != NULL ? dp_parameter_index(module, name) : -1;
    if (index < 0 || module->parameters[index].stage != worker->replica.stage) {
        return NULL;
    }
    const dp_graph_parameter *parameter = &module->parameters[index];
    dp_arena arena =
        parameter->order != DP_STORED_ROW_MAJOR ? DP_ARENA_ROW_MAJOR_WEIGHTS : DP_ARENA_WEIGHTS;
    return dp_replica_floats(&worker->replica, arena) + parameter->offset;
}
