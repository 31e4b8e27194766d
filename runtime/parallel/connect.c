#include "runtime/parallel/connect.h"

#include "runtime/base/hash.h"
#include "runtime/collective/copy_group.h"
#include "runtime/device/peer.h"
#include "runtime/layers/batch_norm.h"
#include "runtime/parallel/processes.h"
#include "runtime/replica/groups.h"

#include <stdio.h>

static void explain_detour(dp_topology *topology, dp_device from, dp_device to) {
    if (!dp_peer_transfers_disabled()) {
        (void)snprintf(topology->notice, sizeof topology->notice,
                       "peer copies from cuda:%d to cuda:%d deliver wrong data, so all transfers "
                       "go through the host; " DP_PEER_ADVICE,
                       from.index, to.index);
    }
}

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
                explain_detour(topology, *from, *to);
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

/* NCCL tells GPUs apart by their PCI addresses, which the MIG slices of a card have in common. */
static dp_status find_shared_card(const dp_workers *workers, selection chosen,
                                  const char **obstacle) {
    uint64_t cards[DP_MAX_DEVICES];
    for (int32_t i = 0; i < chosen.count && *obstacle == NULL; i++) {
        dp_device_info info;
        DP_TRY(dp_describe_device(device_at(workers, chosen, i), &info));
        cards[i] = dp_hash_text(DP_HASH_START, info.pci_address);
        for (int32_t j = 0; j < i; j++) {
            if (dp_same_device(device_at(workers, chosen, i), device_at(workers, chosen, j))) {
                *obstacle = "the list repeats a GPU, and NCCL needs distinct ones";
            } else if (cards[i] == cards[j]) {
                *obstacle = "the list has two MIG slices of one card, which NCCL cannot join";
            }
        }
    }
    return DP_OK;
}

/* Why this process's NCCL cannot be used, or NULL if it can. */
static const char *obstacle_in_library(dp_topology *topology) {
#if DP_WITH_NCCL
    int32_t version = dp_nccl_version();
    if (version >= DP_OLDEST_NCCL) {
        return NULL;
    }
    (void)snprintf(topology->notice, sizeof topology->notice,
                   "NCCL %d.%d is not used, since the oldest that dpar supports is 2.%d",
                   version / 10000, version / 100 % 100, DP_OLDEST_NCCL / 100 % 100);
    return topology->notice;
#else
    (void)topology;
    return "dpar was built without NCCL";
#endif
}

/* Why NCCL cannot join each stage's replicas, or NULL if it can. */
static dp_status find_obstacle_to_nccl(const dp_workers *workers, dp_topology *topology,
                                       const char **obstacle) {
    const dp_config *config = workers->config;
    *obstacle = config->has_cpu ? "the list has a CPU replica" : NULL;
    for (int32_t stage = 0; stage < config->module->stage_count; stage++) {
        DP_TRY(find_shared_card(workers, stage_of(workers, stage), obstacle));
    }
    if (*obstacle == NULL && !topology->peers_sound && !dp_peer_transfers_disabled()) {
        *obstacle = topology->notice;
    }
    bool wanted = config->options.collective == DP_COLLECTIVE_NCCL ||
                  (config->options.collective == DP_COLLECTIVE_AUTO &&
                   (config->replica_count > 1 || topology->cluster != NULL));
    if (*obstacle == NULL && wanted) {
        *obstacle = obstacle_in_library(topology);
    }
    return DP_OK;
}

static dp_status choose_collective(dp_topology *topology, dp_agreement *agreement) {
    const dp_config *config = agreement->workers->config;
    const char *obstacle = NULL;
    DP_TRY(find_obstacle_to_nccl(agreement->workers, topology, &obstacle));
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
    topology->may_capture &= topology->collective == DP_COLLECTIVE_NCCL;
    if (topology->collective == DP_COLLECTIVE_CLUSTER && config->module->stage_count > 1) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "across processes, a module with stages needs NCCL");
    }
    return DP_OK;
}

/* The argument of this file's jobs. */
typedef struct connect_job {
    dp_groups *groups;
    int32_t id_count;
} connect_job;

static bool has_urgent_exchanges(const dp_config *config, int32_t stage) {
    const dp_module *module = config->module;
    bool any = false;
    for (const dp_node *node = module->nodes; node < module->nodes + module->node_count; node++) {
        any |= node->stage == stage && node->traits->summarize_forward != NULL &&
               !(config->options.local_batch_norm && dp_is_batch_norm(node));
    }
    return any;
}

#if DP_WITH_NCCL
static dp_status make_nccl_ids(dp_worker *worker, const void *arguments) {
    const connect_job *job = arguments;
    bool first = worker->replica.index == 0 && worker->all->topology->first_replica == 0;
    for (int32_t i = 0; first && i < job->id_count; i++) {
        DP_TRY(dp_nccl_make_id(&job->groups->nccl_ids[i]));
    }
    return DP_OK;
}

static dp_status create_nccl_group(dp_groups *groups, dp_agreement *agreement, int32_t stage) {
    const dp_topology *topology = agreement->workers->topology;
    const connect_job job = {groups, 1 + has_urgent_exchanges(agreement->workers->config, stage)};
    const void *ids = groups->nccl_ids;
    DP_TRY(dp_dispatch(agreement->workers, DP_JOB_WITH(make_nccl_ids, DP_JOB_SETUP, job)));
    if (topology->cluster != NULL) {
        DP_TRY(dp_agree_ready(agreement, false));
        DP_TRY(dp_agreement_gather(agreement, groups->nccl_ids, sizeof groups->nccl_ids, &ids));
    }
    return dp_nccl_group_create(ids, job.id_count, topology->replica_count, topology->first_replica,
                                agreement->workers->config->options.allow_nvls != 0,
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
        return dp_copy_group_create(workers->config->replica_count, path, false,
                                    &groups->of_stages[stage]);
    }
    dp_group *local = NULL;
    DP_TRY(dp_copy_group_create(workers->config->replica_count, path, false, &local));
    return dp_cluster_group_create(topology->cluster, topology->first_ranks, local,
                                   &groups->of_stages[stage]);
}

static dp_status create_groups(dp_groups *groups, dp_agreement *agreement) {
    const dp_workers *workers = agreement->workers;
    int32_t stages = workers->config->module->stage_count;
    for (int32_t i = 0; stages > 1 && i < workers->config->replica_count; i++) {
        dp_copy_path path = path_among(workers, (selection){i * stages, 1, stages});
        DP_TRY(dp_copy_group_create(stages, path, true, &groups->of_replicas[i]));
    }
    for (int32_t i = 0; workers->topology->collective != DP_COLLECTIVE_NONE && i < stages; i++) {
        DP_TRY(create_stage_group(groups, agreement, i));
    }
    return DP_OK;
}

dp_warm_up dp_warm_up_of(dp_groups *groups, const dp_worker *worker) {
    const bool has_stages = worker->replica.module->stage_count > 1;
    return (dp_warm_up){&groups->barriers[worker->replica.stage],
                        has_stages ? &groups->launch_lock : NULL,
                        has_stages && dp_replica_of(worker) == 0 ? &groups->stage_order : NULL};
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
        replica->confirms = workers->topology->cluster != NULL;
        replica->warm_up = dp_warm_up_of(groups, worker);
        replica->queue.tile_counter = &replica->counters->tiles;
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
    dp_replica *replica = &worker->replica;
    const dp_member urgent = dp_urgent_member(replica);
    DP_TRY(dp_replica_test_group(replica, &replica->peers));
    return has_urgent_exchanges(worker->all->config, replica->stage)
               ? dp_replica_test_group(replica, &urgent)
               : DP_OK;
}

dp_status dp_connect(dp_groups *groups, dp_topology *topology, dp_agreement *agreement) {
    dp_workers *workers = agreement->workers;
    const dp_config *config = workers->config;
    const connect_job job = {.groups = groups};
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
