#include "runtime/parallel/host_state.h"

#include "runtime/base/hash.h"
#include "runtime/device/device_call.h"
#include "runtime/replica/memory.h"

dp_status dp_training_state_create(const dp_module *module, dp_training_state **state) {
    DP_NEW(*state, 1);
    DP_NEW((*state)->steps, module->parameter_count);
    DP_NEW((*state)->parameters, module->parameter_count);
    (*state)->parameter_count = module->parameter_count;
    return DP_OK;
}

void dp_training_state_destroy(dp_training_state *state) {
    if (state == NULL || state->abandoned) {
        return;
    }
    for (int32_t i = 0; i < state->parameter_count; i++) {
        for (int32_t array = 0; array < DP_STATE_ARENAS; array++) {
            free(state->parameters[i].arrays[array]);
        }
    }
    free(state->parameters);
    free(state->steps);
    free(state);
}

dp_status dp_training_state_reorder(const dp_module *module, const dp_training_state *state,
                                    dp_status (*reorder)(const dp_module *, int32_t, float *)) {
    for (int32_t i = 0; i < module->parameter_count; i++) {
        for (int32_t array = 0; array < DP_STATE_ARENAS; array++) {
            float *values = state->parameters[i].arrays[array];
            DP_TRY(values != NULL ? reorder(module, i, values) : DP_OK);
        }
    }
    return DP_OK;
}

typedef struct mover {
    dp_training_state *state;
    bool uploads;
    bool only_shards; /* and nothing that every replica has */
    const dp_replica *replica;
    void *stream;
} mover;

/* An upload from NULL clears. */
static dp_status move(const mover *job, void *device, void *host, size_t bytes) {
    const dp_backend *backend = job->replica->backend;
    const dp_device own = dp_replica_device(job->replica);
    if (bytes == 0 || (host == NULL && !job->uploads)) {
        return DP_OK;
    }
    if (host == NULL) {
        return backend->clear(device, bytes, job->stream);
    }
    return job->uploads ? backend->copy(device, own, host, dp_cpu(), bytes, job->stream)
                        : backend->copy(host, dp_cpu(), device, own, bytes, job->stream);
}

static dp_status move_array(const mover *job, int32_t parameter, int32_t array) {
    const dp_replica *replica = job->replica;
    const dp_arena arena = dp_state_arena(array);
    int64_t offset = dp_mapped_offset(&replica->maps[arena], parameter);
    const dp_sharding sharding = array != DP_AVERAGE_STATE ? replica->sharding : (dp_sharding){0};
    if (offset == DP_ABSENT || (job->only_shards && !dp_is_sharded(&sharding))) {
        return DP_OK;
    }
    float *host = job->state->parameters[parameter].arrays[array];
    for (dp_owned_piece piece = {0};
         dp_next_piece(&sharding, replica->maps[arena].elements, offset,
                       replica->module->parameters[parameter].count, &piece);) {
        DP_TRY(move(job, dp_replica_floats(replica, arena) + piece.kept_at,
                    host != NULL ? host + piece.first : NULL, (size_t)piece.count * sizeof(float)));
    }
    return DP_OK;
}

/* Every stage's gate keeps all the counts. */
static dp_status move_all(const mover *job) {
    const dp_replica *replica = job->replica;
    dp_training_state *state = job->state;
    for (int32_t i = 0; i < state->parameter_count; i++) {
        for (int32_t array = 0; array < DP_STATE_ARENAS; array++) {
            DP_TRY(move_array(job, i, array));
        }
    }
    if (job->only_shards || (!job->uploads && replica->stage > 0)) {
        return DP_OK;
    }
    DP_TRY(
        move(job, replica->steps, state->steps, (size_t)state->parameter_count * sizeof(int64_t)));
    return move(job, &replica->progress->stats, &state->stats, sizeof(dp_update_stats));
}

/* What every replica has is read from the first. */
static dp_status move_state(dp_worker *worker, const void *arguments) {
    mover job = *(const mover *)arguments;
    job.replica = &worker->replica;
    job.stream = worker->replica.queue.stream;
    job.only_shards |= !job.uploads && dp_replica_of(worker) > 0;
    DP_TRY(dp_replica_drain(&worker->replica));
    DP_TRY(move_all(&job));
    return dp_replica_read_progress(&worker->replica);
}

static dp_status dispatch_move(dp_workers *workers, mover job) {
    dp_status status = dp_dispatch(workers, DP_JOB_WITH(move_state, DP_JOB_STEP, job));
    job.state->abandoned |= status != DP_OK && !dp_await_stragglers(workers);
    return status;
}

/* Each process has zeros where the others own the moments. */
static dp_status join_shards(dp_agreement *agreement, const dp_training_state *state) {
    const dp_module *module = agreement->workers->config->module;
    uint64_t hash = DP_HASH_START;
    for (int32_t i = 0; i < state->parameter_count; i++) {
        hash = DP_HASH_NUMBERS(hash, state->parameters[i].arrays[0] != NULL,
                               state->parameters[i].arrays[1] != NULL,
                               state->parameters[i].arrays[DP_MASTER_STATE] != NULL);
    }
    DP_TRY(dp_agree_on(agreement, hash, "their frozen parameters", false));
    for (int32_t i = 0; i < state->parameter_count; i++) {
        for (int32_t moment = 0; moment < DP_AVERAGE_STATE; moment++) {
            float *values = state->parameters[i].arrays[moment];
            DP_TRY(dp_agreement_sum(agreement, values,
                                    values != NULL ? module->parameters[i].count : 0));
        }
    }
    return DP_OK;
}

dp_status dp_download_state(dp_agreement *agreement, dp_training_state *state) {
    DP_TRY(dispatch_move(agreement->workers, (mover){.state = state}));
    return dp_state_spans_processes(agreement->workers) ? join_shards(agreement, state) : DP_OK;
}

dp_status dp_upload_state(dp_workers *workers, dp_training_state *state) {
    return dispatch_move(workers, (mover){.state = state, .uploads = true});
}

dp_status dp_upload_moments(dp_workers *workers, dp_training_state *state) {
    return dispatch_move(workers, (mover){.state = state, .uploads = true, .only_shards = true});
}

typedef struct probe {
    const dp_worker *worker;
    dp_update_stats *stats;
} probe;

/* A stalled worker may still write the rest of its progress, but not these behind a halted gate. */
static dp_status read_stats_from_outside(const dp_device_call *device_call, void *context) {
    const probe *wanted = context;
    const dp_replica *replica = &wanted->worker->replica;
    dp_deadline deadline = device_call->deadline;
    dp_deadline_restart(&deadline, dp_step_timeout(wanted->worker->all->config));
    DP_TRY(dp_await_weights(replica, &deadline));
    const mover job = {.replica = replica, .stream = device_call->stream};
    return move(&job, &replica->progress->stats, wanted->stats, sizeof(dp_update_stats));
}

dp_status dp_salvage_stats(const dp_worker *worker, dp_update_stats *stats) {
    probe wanted = {worker, stats};
    return dp_call_on_device(dp_replica_device(&worker->replica), read_stats_from_outside, &wanted);
}

static dp_status read_state_from_outside(const dp_device_call *device_call, void *context) {
    mover *job = context;
    job->stream = device_call->stream;
    return move_all(job);
}

dp_status dp_salvage_state(const dp_worker *worker, bool speaks_for_all, dp_training_state *state) {
    mover job = {.state = state, .only_shards = !speaks_for_all, .replica = &worker->replica};
    return dp_call_on_device(dp_replica_device(&worker->replica), read_state_from_outside, &job);
}
