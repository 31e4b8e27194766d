#include "runtime/parallel/connect.h"

#include "runtime/collective/copy_group.h"
#include "runtime/device/peer.h"
#include "runtime/parallel/processes.h"
#include "runtime/replica/groups.h"

#include <stdio.h>

static dp_status check_peers(const dp_config *config, dp_topology *topology) {
    const dp_device *devices = config->devices.devices;
    dp_time timeout = dp_setup_timeout(config);
    topology->peers_sound = true;
    for (const dp_device *from = devices; from < devices + config->worker_count; from++) {
        for (const dp_device *to = devices; to < devices + config->worker_count; to++) {
            if (!dp_is_gpu(*from) || !dp_is_gpu(*to) || from->index == to->index) {
                continue;
            }
            DP_TRY(dp_peer_copy_is_sound(*from, *to, timeout, &topology->peers_sound));
            if (!topology->peers_sound) {
                (void)snprintf(topology->notice, sizeof topology->notice,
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

static selection stage_of(const dp_workers *workers, int32_t stage) {
    return (selection){stage, workers->config->module->stage_count, workers->config->replica_count};
}

static dp_device device_at(const dp_workers *workers, selection chosen, int32_t index) {
    return workers->config->devices.devices[chosen.first + index * chosen.stride];
}

static dp_copy_path path_among(const dp_workers *workers, selection chosen) {
    bool same = true;
    bool gpus = true;
    for (int32_t i = 0; i < chosen.count; i++) {
        same &= dp_same_device(device_at(workers, chosen, i), device_at(workers, chosen, 0));
        gpus &= dp_is_gpu(device_at(workers, chosen, i));
    }
    if (same) {
        return DP_PATH_DIRECT;
    }
    return gpus && workers->topology->peers_sound ? DP_PATH_PEER : DP_PATH_HOST;
}

/* Why NCCL cannot join each stage's replicas, or NULL if it can. */
static const char *obstacle_to_nccl(const dp_workers *workers) {
    if (workers->config->has_cpu) {
        return "the list has a CPU replica";
    }
    for (int32_t stage = 0; stage < workers->config->module->stage_count; stage++) {
        selection chosen = stage_of(workers, stage);
        for (int32_t i = 0; i < chosen.count; i++) {
            for (int32_t j = 0; j < i; j++) {
                if (dp_same_device(device_at(workers, chosen, i), device_at(workers, chosen, j))) {
                    return "the list repeats a GPU, and NCCL needs distinct ones";
                }
            }
        }
    }
    if (!DP_WITH_NCCL) {
        return "dpar was built without NCCL";
    }
    return workers->topology->peers_sound ? NULL : workers->topology->notice;
}

static dp_status choose_collective(dp_topology *topology, dp_agreement *agreement) {
    const dp_config *config = agreement->workers->config;
    const char *obstacle = obstacle_to_nccl(agreement->workers);
    DP_TRY(dp_number_replicas(topology, agreement, obstacle == NULL));
    obstacle = obstacle != NULL ? obstacle : topology->nccl_obstacle;
    dp_collective wanted = (dp_collective)config->options.collective;
    if (wanted == DP_COLLECTIVE_NCCL && obstacle != NULL) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "NCCL was demanded, but %s", obstacle);
    }
    if (topology->replica_count == 1) {
        topology->collective = DP_COLLECTIVE_NONE;
    } else if (wanted != DP_COLLECTIVE_COPIES && obstacle == NULL) {
        topology->collective = DP_COLLECTIVE_NCCL;
    } else {
        topology->collective =
            topology->cluster != NULL ? DP_COLLECTIVE_CLUSTER : DP_COLLECTIVE_COPIES;
    }
    if (topology->collective == DP_COLLECTIVE_CLUSTER && config->module->stage_count > 1) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "across processes, a module with stages needs NCCL");
    }
    return DP_OK;
}

/* The argument of this file's jobs. */
typedef struct connect_job {
    dp_groups *groups;
} connect_job;

#if DP_WITH_NCCL
static dp_status make_nccl_id(dp_worker *worker, const void *arguments) {
    const connect_job *job = arguments;
    bool first = worker->replica.index == 0 && worker->all->topology->first_replica == 0;
    return first ? dp_nccl_make_id(&job->groups->nccl_id) : DP_OK;
}

static dp_status create_nccl_group(dp_groups *groups, dp_agreement *agreement, int32_t stage) {
    const dp_topology *topology = agreement->workers->topology;
    const connect_job job = {groups};
    const void *id = &groups->nccl_id;
    DP_TRY(dp_dispatch(agreement->workers, DP_JOB_WITH(make_nccl_id, DP_JOB_SETUP, job)));
    if (topology->cluster != NULL) {
        DP_TRY(dp_agree_ready(agreement, false));
        DP_TRY(dp_agreement_gather(agreement, &groups->nccl_id, sizeof groups->nccl_id, &id));
    }
    return dp_nccl_group_create(id, topology->replica_count, topology->first_replica,
                                &groups->of_stages[stage]);
}
#endif

static dp_status create_stage_group(dp_groups *groups, dp_agreement *agreement, int32_t stage) {
    const dp_workers *workers = agreement->workers;
    const dp_topology *topology = workers->topology;
#if DP_WITH_NCCL
    if (topology->collective == DP_COLLECTIVE_NCCL) {
        return create_nccl_group(groups, agreement, stage);
    }
#endif
    dp_copy_path path = path_among(workers, stage_of(workers, stage));
    if (topology->collective == DP_COLLECTIVE_COPIES) {
        return dp_copy_group_create(workers->config->replica_count, path,
                                    &groups->of_stages[stage]);
    }
    dp_group *local = NULL;
    DP_TRY(dp_copy_group_create(workers->config->replica_count, path, &local));
    return dp_cluster_group_create(topology->cluster, topology->first_ranks, local,
                                   &groups->of_stages[stage]);
}

static dp_status create_groups(dp_groups *groups, dp_agreement *agreement) {
    const dp_workers *workers = agreement->workers;
    int32_t stages = workers->config->module->stage_count;
    for (int32_t i = 0; stages > 1 && i < workers->config->replica_count; i++) {
        dp_copy_path path = path_among(workers, (selection){i * stages, 1, stages});
        DP_TRY(dp_copy_group_create(stages, path, &groups->of_replicas[i]));
    }
    for (int32_t i = 0; workers->topology->collective != DP_COLLECTIVE_NONE && i < stages; i++) {
        DP_TRY(create_stage_group(groups, agreement, i));
    }
    return DP_OK;
}

static void assign_groups(dp_groups *groups, dp_worker *worker) {
    const dp_workers *workers = worker->all;
    dp_collective collective = workers->topology->collective;
    int32_t replica_count = workers->config->replica_count;
    dp_replica *replica = &worker->replica;
    int32_t stage = replica->stage;
    replica->peers = (dp_member){.group = groups->of_stages[stage], .index = dp_replica_of(worker)};
    replica->stages =
        (dp_member){.group = groups->of_replicas[dp_replica_of(worker)], .index = stage};
    if (collective == DP_COLLECTIVE_NCCL) {
        replica->warm_up.barrier = &groups->barriers[stage];
        replica->warm_up.launch_lock =
            replica->module->stage_count > 1 ? &groups->launch_lock : NULL;
    }
    bool shares_memory = collective == DP_COLLECTIVE_COPIES && replica_count <= DP_UPDATE_COPIES &&
                         path_among(workers, stage_of(workers, stage)) == DP_PATH_DIRECT;
    for (int32_t i = 0; shares_memory && i < replica_count; i++) {
        replica->siblings[i] = &dp_worker_at(workers, i, stage)->replica;
    }
}

static dp_status join_groups(dp_worker *worker, const void *arguments) {
    const connect_job *job = arguments;
    assign_groups(job->groups, worker);
    dp_status status = dp_replica_join(&worker->replica);
    /* The other ranks would wait for this one until their deadline. */
    if (status != DP_OK && worker->all->topology->collective == DP_COLLECTIVE_NCCL) {
        dp_set_message("%s: %s", dp_worker_label(worker).text, dp_last_error());
        dp_alarm_raise(&worker->all->alarm, status);
    }
    return status;
}

static dp_status test_replica_group(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return dp_replica_test_group(&worker->replica, &worker->replica.stages);
}

static dp_status test_stage_group(dp_worker *worker, const void *arguments) {
    (void)arguments;
    return dp_replica_test_group(&worker->replica, &worker->replica.peers);
}

dp_status dp_connect(dp_groups *groups, dp_topology *topology, dp_agreement *agreement) {
    dp_workers *workers = agreement->workers;
    const dp_config *config = workers->config;
    const connect_job job = {groups};
    DP_TRY(check_peers(config, topology));
    DP_TRY(choose_collective(topology, agreement));
    for (int32_t stage = 0; stage < config->module->stage_count; stage++) {
        groups->barriers[stage].parties = config->replica_count;
    }
    DP_TRY(create_groups(groups, agreement));
    DP_TRY(dp_agree_ready(agreement, false));
    DP_TRY(dp_dispatch(workers, DP_JOB_WITH(join_groups, DP_JOB_SETUP, job)));
    DP_TRY(dp_dispatch(workers, DP_JOB(test_replica_group, DP_JOB_SETUP)));
    DP_TRY(dp_agree_ready(agreement, false));
    return dp_dispatch(workers, DP_JOB(test_stage_group, DP_JOB_SETUP));
}

static void destroy_each(dp_group **groups, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (groups[i] != NULL) {
            groups[i]->methods->destroy(groups[i]);
        }
    }
}

void dp_groups_destroy(dp_groups *groups) {
    destroy_each(groups->of_stages, DP_LENGTH(groups->of_stages));
    destroy_each(groups->of_replicas, DP_LENGTH(groups->of_replicas));
}
