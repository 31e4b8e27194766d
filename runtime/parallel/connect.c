/* Choosing how a handle's devices exchange data, and joining them in groups. */
#include "runtime/collective/copy_group.h"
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
    const dp_topology *topology = &parallel->topology;
    const char *obstacle = obstacle_to_nccl(parallel);
    DP_TRY(dp_topology_count(parallel, obstacle == NULL));
    obstacle = obstacle != NULL ? obstacle : topology->nccl_obstacle;
    dp_collective wanted = (dp_collective)parallel->options.collective;
    if (wanted == DP_COLLECTIVE_NCCL && obstacle != NULL) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "NCCL was demanded, but %s", obstacle);
    }
    if (topology->replica_count == 1) {
        parallel->collective = DP_COLLECTIVE_NONE;
    } else if (wanted != DP_COLLECTIVE_COPIES && obstacle == NULL) {
        parallel->collective = DP_COLLECTIVE_NCCL;
    } else {
        parallel->collective =
            topology->cluster != NULL ? DP_COLLECTIVE_CLUSTER : DP_COLLECTIVE_COPIES;
    }
    if (parallel->collective == DP_COLLECTIVE_CLUSTER && parallel->module->stage_count > 1) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "across processes, a module with stages needs NCCL");
    }
    return DP_OK;
}

#if DP_WITH_NCCL
static dp_status make_nccl_id(dp_worker *worker) {
    dp_parallel *parallel = worker->parallel;
    bool first = worker->replica.index == 0 && parallel->topology.first_replica == 0;
    return first ? dp_nccl_make_id(&parallel->nccl_id) : DP_OK;
}

static dp_status create_nccl_group(dp_parallel *parallel, dp_group **group) {
    const dp_topology *topology = &parallel->topology;
    const void *id = &parallel->nccl_id;
    DP_TRY(dp_dispatch(parallel, make_nccl_id, DP_JOB_SETUP));
    if (topology->cluster != NULL) {
        DP_TRY(dp_agree_ready(parallel, false));
        DP_TRY(dp_topology_gather(parallel, &parallel->nccl_id, sizeof parallel->nccl_id, &id));
    }
    return dp_nccl_group_create(id, topology->replica_count, topology->first_replica, group);
}
#endif

static dp_status create_stage_group(dp_parallel *parallel, int32_t stage, dp_group **group) {
#if DP_WITH_NCCL
    if (parallel->collective == DP_COLLECTIVE_NCCL) {
        return create_nccl_group(parallel, group);
    }
#endif
    dp_copy_path path = path_among(parallel, stage_of(parallel, stage));
    if (parallel->collective == DP_COLLECTIVE_COPIES) {
        return dp_copy_group_create(parallel->replica_count, path, group);
    }
    dp_group *local = NULL;
    DP_TRY(dp_copy_group_create(parallel->replica_count, path, &local));
    return dp_cluster_group_create(parallel->topology.cluster, parallel->topology.first_ranks,
                                   local, group);
}

static dp_status create_groups(dp_parallel *parallel) {
    int32_t stages = parallel->module->stage_count;
    for (int32_t i = 0; stages > 1 && i < parallel->replica_count; i++) {
        dp_copy_path path = path_among(parallel, (selection){i * stages, 1, stages});
        DP_TRY(dp_copy_group_create(stages, path, &parallel->replica_groups[i]));
    }
    for (int32_t i = 0; parallel->collective != DP_COLLECTIVE_NONE && i < stages; i++) {
        DP_TRY(create_stage_group(parallel, i, &parallel->stage_groups[i]));
    }
    return DP_OK;
}

static void seat_worker(dp_parallel *parallel, dp_worker *worker) {
    dp_replica *replica = &worker->replica;
    int32_t stage = replica->stage;
    replica->peers =
        (dp_member){.group = parallel->stage_groups[stage], .index = dp_replica_of(worker)};
    replica->stages =
        (dp_member){.group = parallel->replica_groups[dp_replica_of(worker)], .index = stage};
    if (parallel->collective == DP_COLLECTIVE_NCCL) {
        replica->warm_up.barrier = &parallel->barriers[stage];
        replica->warm_up.launch_lock =
            parallel->module->stage_count > 1 ? &parallel->launch_lock : NULL;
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
        parallel->barriers[stage].parties = parallel->replica_count;
    }
    DP_TRY(create_groups(parallel));
    DP_TRY(dp_agree_ready(parallel, false));
    DP_TRY(dp_dispatch(parallel, join_groups, DP_JOB_SETUP));
    DP_TRY(dp_dispatch(parallel, test_replica_group, DP_JOB_SETUP));
    DP_TRY(dp_agree_ready(parallel, false));
    return dp_dispatch(parallel, test_stage_group, DP_JOB_SETUP);
}
