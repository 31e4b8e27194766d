/* Processes that see the same GPUs divide them. The listing is a stand-in, so no GPU is needed. */
#include "runtime/parallel/processes.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <string.h>

static const struct {
    int32_t gpus;
    int32_t processes;
    const char *lists[3];
} divisions[] = {{4, 2, {"0,1", "2,3"}},
                 {8, 3, {"0,1", "2,3,4", "5,6,7"}},
                 {3, 3, {"0", "1", "2"}},
                 {2, 3, {"0", "0", "1"}}};
static int current;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker picks the
// names.
dp_status __wrap_dp_parse_devices(const char *wish, dp_device_list *list);
dp_status __wrap_dp_describe_device(dp_device device, dp_device_info *info);

dp_status __wrap_dp_parse_devices(const char *wish, dp_device_list *list) {
    ASSERT_CONTAINS(wish, "auto");
    for (list->count = 0; list->count < divisions[current].gpus; list->count++) {
        list->devices[list->count] = dp_cuda((int32_t)list->count);
    }
    return DP_OK;
}

dp_status __wrap_dp_describe_device(dp_device device, dp_device_info *info) {
    (void)snprintf(info->uuid, sizeof info->uuid, "GPU-%d", device.index);
    return DP_OK;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Every other process says what this one does. */
static dp_status echo(void *user, const void *own, void *all, size_t bytes, int64_t timeout_ms) {
    (void)user;
    (void)timeout_ms;
    for (size_t rank = 0; rank < (size_t)divisions[current].processes; rank++) {
        memcpy((char *)all + rank * bytes, own, bytes);
    }
    return DP_OK;
}

TEST_EACH(each_process_gets_its_part, COUNT_OF(divisions)) {
    static const dp_config config;
    static dp_topology topology;
    static dp_workers workers = {.config = &config, .topology = &topology};
    dp_agreement agreement = {.workers = &workers};
    current = iteration;
    const int32_t processes = divisions[current].processes;
    for (int32_t rank = 0; rank < processes; rank++) {
        char list[64];
        const char *chosen = NULL;
        const char *named = "cuda:1";
        ASSERT_OK(dp_cluster_create(
            DP_CLUSTER_OPTIONS(.rank = rank, .process_count = processes, .all_gather = echo),
            &topology.cluster));
        ASSERT_OK(dp_divide_gpus(&topology, &agreement, &chosen, list, sizeof list));
        ASSERT(chosen != NULL && strcmp(chosen, divisions[current].lists[rank]) == 0);
        ASSERT_EQUAL(topology.neighbours, processes);
        ASSERT_OK(dp_divide_gpus(&topology, &agreement, &named, list, sizeof list));
        ASSERT_EQUAL(strcmp(named, "cuda:1"), 0);
        dp_cluster_destroy(topology.cluster);
    }
}
