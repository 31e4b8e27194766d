/* What a new handle learns about the other processes: who shares its host, and their replicas. */
#include "runtime/base/hash.h"
#include "runtime/parallel/handle.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

typedef struct census {
    uint64_t host;
    int32_t device_count;
    int32_t replica_count;
    int32_t has_cpu;
    int32_t has_gpu;
    int64_t can_use_nccl;
    uint64_t gpus[DP_MAX_DEVICES]; /* hashes of their UUIDs; 0 for the CPU */
} census;

/* NCCL_HOSTID tells NCCL which processes share a host, so it tells us too. */
static uint64_t host_identity(void) {
    char name[256] = "";
    const char *stated = secure_getenv("NCCL_HOSTID");
    (void)gethostname(name, sizeof name - 1);
    return dp_hash_text(DP_HASH_START, stated != NULL ? stated : name);
}

static dp_status take_census(dp_parallel *parallel, const dp_device_list *list, census own,
                             const census **all) {
    own.host = host_identity();
    own.device_count = (int32_t)list->count;
    for (int32_t i = 0; i < list->count; i++) {
        dp_device_info info;
        if (dp_is_gpu(list->devices[i])) {
            DP_TRY(dp_describe_device(list->devices[i], &info));
            own.gpus[i] = dp_hash_text(own.host, info.uuid);
        }
    }
    const void *gathered = NULL;
    DP_TRY(dp_vote_on(parallel, dp_hash_text(DP_HASH_START, dp_version()), "their version of dpar",
                      false));
    DP_TRY(dp_world_gather(parallel, &own, sizeof own, &gathered));
    *all = gathered;
    return DP_OK;
}

dp_status dp_world_divide_gpus(dp_parallel *parallel, const char **devices, char *text,
                               size_t size) {
    dp_world *world = &parallel->world;
    world->neighbours = 1;
    if (world->cluster == NULL) {
        return DP_OK;
    }
    dp_device_list visible = {0};
    const census *all = NULL;
    if (*devices == NULL || strcasecmp(*devices, "auto") == 0) {
        DP_TRY(dp_parse_devices("auto", &visible));
    }
    DP_TRY(take_census(parallel, &visible, (census){0}, &all));

    /* A launcher that gives each process its own GPUs has divided them already. */
    const census *own = &all[dp_cluster_rank(world->cluster)];
    int64_t rivals = 1; /* this process included */
    int64_t place = 0;
    for (const census *other = all; other < all + dp_cluster_process_count(world->cluster);
         other++) {
        bool rival = memcmp(other->gpus, own->gpus, sizeof own->gpus) == 0;
        world->neighbours += other != own && other->host == own->host;
        rivals += rival && other != own;
        place += rival && other < own;
    }
    if (own->gpus[0] == 0) {
        return DP_OK;
    }
    int64_t first = visible.count * place / rivals;
    int64_t end = dp_max(first + 1, visible.count * (place + 1) / rivals);
    size_t used = 0;
    for (int64_t i = first; i < end && used < size; i++) {
        used += (size_t)snprintf(text + used, size - used, "%s%d", i > first ? "," : "",
                                 visible.devices[i].index);
    }
    *devices = text;
    return DP_OK;
}

static bool share_a_gpu(const census *a, const census *b) {
    bool shared = false;
    for (int32_t i = 0; a->host == b->host && i < a->device_count; i++) {
        for (int32_t j = 0; j < b->device_count; j++) {
            shared |= a->gpus[i] != 0 && a->gpus[i] == b->gpus[j];
        }
    }
    return shared;
}

dp_status dp_world_count(dp_parallel *parallel, bool can_use_nccl) {
    dp_world *world = &parallel->world;
    world->replica_count = parallel->replica_count;
    world->mixed_devices = parallel->has_cpu && parallel->has_gpu;
    if (world->cluster == NULL) {
        return DP_OK;
    }
    const dp_parallel_options *options = &parallel->options;
    int32_t processes = dp_cluster_process_count(world->cluster);
    DP_NEW(world->first_ranks, processes + 1);
    DP_TRY(dp_vote_on(
        parallel, dp_module_fingerprint(parallel->module),
        "their modules: the layers, their settings, or the parameters' names or shapes", false));
    DP_TRY(dp_vote_on(parallel,
                      DP_HASH_NUMBERS(DP_HASH_START, options->precision, options->collective,
                                      (double)options->bucket_bytes),
                      "`precision`, `collective` or `bucket_bytes`", false));
    const census own = {.replica_count = parallel->replica_count,
                        .has_cpu = parallel->has_cpu,
                        .has_gpu = parallel->has_gpu,
                        .can_use_nccl = can_use_nccl};
    const census *all = NULL;
    DP_TRY(take_census(parallel, &parallel->devices, own, &all));
    bool has_cpu = false;
    bool has_gpu = false;
    for (int32_t rank = 0; rank < processes; rank++) {
        world->first_ranks[rank + 1] = world->first_ranks[rank] + all[rank].replica_count;
        has_cpu |= all[rank].has_cpu != 0;
        has_gpu |= all[rank].has_gpu != 0;
        if (!all[rank].can_use_nccl) {
            world->nccl_obstacle = "another process cannot use it";
        }
        for (int32_t other = 0; other < rank; other++) {
            if (share_a_gpu(&all[rank], &all[other])) {
                world->nccl_obstacle = "two processes share a GPU, and NCCL needs distinct ones";
            }
        }
    }
    world->first_replica = world->first_ranks[dp_cluster_rank(world->cluster)];
    world->replica_count = world->first_ranks[processes];
    world->mixed_devices = has_cpu && has_gpu;
    return DP_OK;
}
