#include "runtime/parallel/processes.h"

#include "runtime/base/hash.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

typedef struct process_info {
    uint64_t host;
    int32_t device_count;
    int32_t replica_count;
    int32_t has_cpu;
    int32_t has_gpu;
    int32_t can_use_nccl;
    int16_t registers_graphs;
    int16_t mixes_graphs;
    uint64_t gpus[DP_MAX_DEVICES];  /* hashes of their UUIDs; 0 for the CPU */
    uint64_t cards[DP_MAX_DEVICES]; /* and of their PCI addresses, which MIG slices share */
} process_info;

/* NCCL_HOSTID tells NCCL which processes share a host, so it tells us too. */
static uint64_t host_identity(void) {
    char name[256] = "";
    const char *stated = secure_getenv("NCCL_HOSTID");
    (void)gethostname(name, sizeof name - 1);
    return dp_hash_text(DP_HASH_START, stated != NULL ? stated : name);
}

static dp_status gather_process_info(dp_agreement *agreement, const dp_device_list *list,
                                     process_info own, const process_info **all) {
    own.host = host_identity();
    own.device_count = (int32_t)list->count;
    for (int32_t i = 0; i < list->count; i++) {
        dp_device_info info;
        if (dp_is_gpu(list->devices[i])) {
            DP_TRY(dp_describe_device(list->devices[i], &info));
            own.gpus[i] = dp_hash_text(own.host, info.uuid);
            own.cards[i] = dp_hash_text(own.host, info.pci_address);
        }
    }
    const void *gathered = NULL;
    DP_TRY(dp_agree_on(agreement, dp_hash_text(DP_HASH_START, dp_version()),
                       "their version of dpar", false));
    DP_TRY(dp_agreement_gather(agreement, &own, sizeof own, &gathered));
    *all = gathered;
    return DP_OK;
}

dp_status dp_divide_gpus(dp_topology *topology, dp_agreement *agreement, const char **devices,
                         char *text, size_t size) {
    topology->neighbours = 1;
    if (topology->cluster == NULL) {
        return DP_OK;
    }
    dp_device_list visible = {0};
    const process_info *all = NULL;
    if (*devices == NULL || strcasecmp(*devices, "auto") == 0) {
        DP_TRY(dp_parse_devices("auto", &visible));
    }
    DP_TRY(gather_process_info(agreement, &visible, (process_info){0}, &all));

    /* A launcher that gives each process its own GPUs has divided them already. */
    const process_info *own = &all[dp_cluster_rank(topology->cluster)];
    int64_t sharers = 1; /* this process included */
    int64_t place = 0;
    for (const process_info *other = all; other < all + dp_cluster_process_count(topology->cluster);
         other++) {
        bool shares_gpus = memcmp(other->gpus, own->gpus, sizeof own->gpus) == 0;
        topology->neighbours += other != own && other->host == own->host;
        sharers += shares_gpus && other != own;
        place += shares_gpus && other < own;
    }
    if (own->gpus[0] == 0) {
        return DP_OK;
    }
    int64_t first = visible.count * place / sharers;
    int64_t end = dp_max(first + 1, visible.count * (place + 1) / sharers);
    size_t used = 0;
    for (int64_t i = first; i < end && used < size; i++) {
        used += (size_t)snprintf(text + used, size - used, "%s%d", i > first ? "," : "",
                                 visible.devices[i].index);
    }
    *devices = text;
    return DP_OK;
}

static bool share_a_card(const process_info *a, const process_info *b) {
    bool shared = false;
    for (int32_t i = 0; a->host == b->host && i < a->device_count; i++) {
        for (int32_t j = 0; j < b->device_count; j++) {
            shared |= a->cards[i] != 0 && a->cards[i] == b->cards[j];
        }
    }
    return shared;
}

static bool is_left_on(const char *variable) {
    const char *value = secure_getenv(variable);
    return value == NULL || strtol(value, NULL, 0) != 0;
}

/* Captured collectives can deadlock in a process that has several GPUs, and hang if NCCL registers
 * their memory with the network: https://github.com/NVIDIA/nccl/issues/2389. Other calls must be
 * able to follow them. Lengths that vary would seldom bring the same plans together twice. */
static bool may_capture(const dp_config *config, const process_info *all, int32_t processes) {
    bool one_host = true;
    bool registers = false;
    bool all_suit = true;
    for (const process_info *each = all; each < all + processes; each++) {
        one_host &= each->host == all->host;
        registers |= each->registers_graphs != 0;
        all_suit &= each->device_count == 1 && each->mixes_graphs;
    }
    return all_suit && (one_host || !registers) && !config->options.eager &&
           config->module->length_count == 0;
}

dp_status dp_number_replicas(dp_topology *topology, dp_agreement *agreement, bool can_use_nccl) {
    const dp_config *config = agreement->workers->config;
    topology->replica_count = config->replica_count;
    topology->mixed_devices = config->has_cpu && config->has_gpu;
    if (topology->cluster == NULL) {
        return DP_OK;
    }
    const dp_parallel_options *options = &config->options;
    int32_t processes = dp_cluster_process_count(topology->cluster);
    DP_NEW(topology->first_ranks, processes + 1);
    DP_TRY(dp_agree_on(
        agreement, dp_module_fingerprint(config->module),
        "their modules: the layers, their settings, or the parameters' names or shapes", false));
    DP_TRY(
        dp_agree_on(agreement,
                    DP_HASH_NUMBERS(DP_HASH_START, options->precision, options->collective,
                                    (double)options->bucket_bytes, options->allow_nvls != 0,
                                    options->bf16_gradients != 0, options->local_batch_norm != 0),
                    "`precision`, `collective`, `bucket_bytes`, `allow_nvls`, `bf16_gradients` or "
                    "`local_batch_norm`",
                    false));
    const process_info own = {.replica_count = config->replica_count,
                              .has_cpu = config->has_cpu,
                              .has_gpu = config->has_gpu,
                              .can_use_nccl = can_use_nccl,
                              .registers_graphs = is_left_on("NCCL_GRAPH_REGISTER"),
                              .mixes_graphs = is_left_on("NCCL_GRAPH_MIXING_SUPPORT")};
    const process_info *all = NULL;
    DP_TRY(gather_process_info(agreement, &config->devices, own, &all));
    bool has_cpu = false;
    bool has_gpu = false;
    for (int32_t rank = 0; rank < processes; rank++) {
        topology->first_ranks[rank + 1] = topology->first_ranks[rank] + all[rank].replica_count;
        has_cpu |= all[rank].has_cpu != 0;
        has_gpu |= all[rank].has_gpu != 0;
        if (!all[rank].can_use_nccl) {
            topology->nccl_obstacle = "another process cannot use it";
        }
        for (int32_t other = 0; other < rank; other++) {
            if (share_a_card(&all[rank], &all[other])) {
                topology->nccl_obstacle = "two processes share a GPU, and NCCL needs distinct ones";
            }
        }
    }
    topology->first_replica = topology->first_ranks[dp_cluster_rank(topology->cluster)];
    topology->replica_count = topology->first_ranks[processes];
    topology->mixed_devices = has_cpu && has_gpu;
    topology->may_capture = may_capture(config, all, processes);
    return DP_OK;
}
