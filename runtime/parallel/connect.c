/* Choosing how a handle's devices exchange data, and joining them in groups. */
#include "runtime/collective/copy_group.h"
#include "runtime/cuda/backend.h"
#include "runtime/device/peer.h"
#include "runtime/parallel/handle.h"

#include <stdio.h>

dp_status dp_check_peers(dp_parallel *parallel) {
    const dp_device *devices = parallel->devices.devices;
    dp_time timeout = parallel->options.setup_timeout_ms * DP_MILLISECOND;
    parallel->peers_sound = true;
    for (const dp_device *from = devices; from < devices + parallel->worker_count; from++) {
        for (const dp_device *to = devices; to < devices + parallel->worker_count; to++) {
            if (!dp_is_gpu(*from) || !dp_is_gpu(*to) || from->index == to->index) {
                continue;
            }
            DP_TRY(dp_peer_copy_is_sound(*from, *to, timeout, &parallel->peers_sound));
            if (!parallel->peers_sound) {
                (void)snprintf(parallel->notice, sizeof parallel->notice,
                               "peer copies from cuda:%d to cuda:%d deliver wrong data, so all "
                               "transfers go through the host; " DP_PEER_ADVICE,
                               from->index, to->index);
                return DP_OK;
            }
        }
    }
    return DP_OK;
}

/* Some of the list's entries, evenly spaced. */
typedef struct selection {
    int32_t first;
    int32_t stride;
    int32_t count;
} selection;

static selection stage_of(const dp_parallel *parallel, int32_t stage) {
    return (selection){stage, parallel->module->stage_count, parallel->replica_count};
}

static dp_device device_at(const dp_parallel *parallel, selection chosen, int32_t index) {
    return parallel->devices.devices[chosen.first + index * chosen.stride];
}

static dp_copy_path path_among(const dp_parallel *parallel, selection chosen) {
    bool same = true;
    bool gpus = true;
    for (int32_t i = 0; i < chosen.count; i++) {
        same &= dp_same_device(device_at(parallel, chosen, i), device_at(parallel, chosen, 0));
        gpus &= dp_is_gpu(device_at(parallel, chosen, i));
    }
    if (same) {
        return DP_PATH_DIRECT;
    }
    return gpus && parallel->peers_sound ? DP_PATH_PEER : DP_PATH_HOST;
}

/* Why NCCL cannot join each stage's replicas, or NULL if it can. */
static const char *obstacle_to_nccl(const dp_parallel *parallel) {
    if (parallel->has_cpu) {
        return "the list has a CPU replica";
    }
    for (int32_t stage = 0; stage < parallel->module->stage_count; stage++) {
        selection chosen = stage_of(parallel, stage);
        for (int32_t i = 0; i < chosen.count; i++) {
            for (int32_t j = 0; j < i; j++) {
                if (dp_same_device(device_at(parallel, chosen, i),
                                   device_at(parallel, chosen, j))) {
                    return "the list repeats a GPU, and NCCL needs distinct ones";
                }
            }
        }
    }
    if (!DP_WITH_NCCL) {
        return "dpar was built without NCCL";
    }
    return parallel->peers_sound ? NULL : parallel->notice;
}

static dp_status choose_collective(dp_parallel *parallel) {
    const char *obstacle = obstacle_to_nccl(parallel);
    dp_collective wanted = (dp_collective)parallel->options.collective;
    if (wanted == DP_COLLECTIVE_NCCL && obstacle != NULL) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "NCCL was demanded, but %s", obstacle);
    }
    if (parallel->replica_count == 1) {
        parallel->collective = DP_COLLECTIVE_NONE;
    } else {
        bool nccl = wanted != DP_COLLECTIVE_COPIES && obstacle == NULL;
        parallel->collective = nccl ? DP_COLLECTIVE_NCCL : DP_COLLECTIVE_COPIES;
    }
    return DP_OK;
}

static dp_status create_stage_group(dp_worker *worker) {
    dp_parallel *parallel = worker->parallel;
    int32_t stage = worker->replica.stage;
    if (dp_replica_of(worker) > 0 || parallel->collective == DP_COLLECTIVE_NONE) {
        return DP_OK;
    }
#if DP_WITH_NCCL
    if (parallel->collective == DP_COLLECTIVE_NCCL) {
        dp_nccl_id id;
        DP_TRY(dp_nccl_make_id(&id));
        return dp_nccl_group_create(&id, parallel->replica_count, 0,
                                    &parallel->stage_groups[stage]);
    }
#endif
    return dp_copy_group_create(parallel->replica_count,
                                path_among(parallel, stage_of(parallel, stage)),
                                &parallel->stage_groups[stage]);
}

static dp_status create_groups(dp_worker *worker) {
    dp_parallel *parallel = worker->parallel;
    int32_t stages = parallel->module->stage_count;
    if (stages > 1 && worker->replica.stage == 0) {
        dp_copy_path path = path_among(parallel, (selection){worker->replica.index, 1, stages});
        DP_TRY(
            dp_copy_group_create(stages, path, &parallel->replica_groups[dp_replica_of(worker)]));
    }
    return create_stage_group(worker);
}

static void seat_worker(dp_parallel *parallel, dp_worker *worker) {
    dp_replica *replica = &worker->replica;
    int32_t stage = replica->stage;
    replica->peers =
        (dp_member){.group = parallel->stage_groups[stage], .index = dp_replica_of(worker)};
    replica->stages =
        (dp_member){.group = parallel->replica_groups[dp_replica_of(worker)], .index = stage};
    if (parallel->collective == DP_COLLECTIVE_NCCL) {
        replica->rehearsal.meeting = &parallel->meetings[stage];
        replica->rehearsal.floor = parallel->module->stage_count > 1 ? &parallel->floor : NULL;
    }
    bool shares_memory = parallel->collective == DP_COLLECTIVE_COPIES &&
                         parallel->replica_count <= DP_UPDATE_COPIES &&
                         path_among(parallel, stage_of(parallel, stage)) == DP_PATH_DIRECT;
    for (int32_t i = 0; shares_memory && i < parallel->replica_count; i++) {
        replica->siblings[i] = &dp_worker_at(parallel, i, stage)->replica;
    }
}

static dp_status join_groups(dp_worker *worker) {
    seat_worker(worker->parallel, worker);
    dp_status status = dp_replica_join(&worker->replica);
    /* The other ranks would wait for this one until their deadline. */
    if (status != DP_OK && worker->parallel->collective == DP_COLLECTIVE_NCCL) {
        dp_set_message("%s: %s", dp_worker_label(worker).text, dp_last_error());
        dp_alarm_raise(&worker->parallel->alarm, status);
    }
    return status;
}

static dp_status test_replica_group(dp_worker *worker) {
    return dp_replica_test_group(&worker->replica, &worker->replica.stages);
}

static dp_status test_stage_group(dp_worker *worker) {
    return dp_replica_test_group(&worker->replica, &worker->replica.peers);
}

dp_status dp_connect(dp_parallel *parallel) {
    DP_TRY(choose_collective(parallel));
    for (int32_t stage = 0; stage < parallel->module->stage_count; stage++) {
        parallel->meetings[stage].parties = parallel->replica_count;
    }
    DP_TRY(dp_dispatch(parallel, create_groups, DP_JOB_SETUP));
    DP_TRY(dp_dispatch(parallel, join_groups, DP_JOB_SETUP));
    DP_TRY(dp_dispatch(parallel, test_replica_group, DP_JOB_SETUP));
    return dp_dispatch(parallel, test_stage_group, DP_JOB_SETUP);
}
