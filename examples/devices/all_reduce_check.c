#include "examples/common/program.h"
#include "examples/devices/checks.h"
#include "examples/devices/deadline.h"
#include "examples/devices/pattern.h"

#include <stdio.h>

/* Each round multiplies the values by the device count, and they must stay finite. */
#define TIMED_ROUNDS 8

typedef struct trial {
    const dp_device_list *list;
    dp_parallel *parallel;
    dp_tensor *tensors[DP_MAX_DEVICES];
} trial;

static const char *advice_for(dp_status status) {
    switch (status) {
    case DP_ERROR_OUT_OF_MEMORY:
        return "see with nvidia-smi whether another program holds the GPUs' memory.";
    case DP_ERROR_COLLECTIVE:
        return "run again with NCCL_DEBUG=INFO. In a container, /dev/shm is often too small:\n"
               "  try docker run --shm-size=1g.";
    case DP_ERROR_TIMEOUT:
    case DP_ERROR_CALLBACK:
        return "run again with NCCL_P2P_DISABLE=1. If that passes, the IOMMU or PCIe ACS breaks\n"
               "  the traffic between the GPUs: turn it off.";
    default:
        return "check that nvidia-smi lists the GPUs, and look for Xid errors in dmesg.";
    }
}

/* Device i holds the pattern times i + 1, so a part that is lost or counted twice shows. */
static dp_status verify_sum(trial *run) {
    int64_t count = run->list->count;
    dp_status status = DP_OK;
    for (int64_t i = 0; status == DP_OK && i < count; i++) {
        status = create_pattern(run->list->devices[i], i + 1, &run->tensors[i]);
    }
    if (status == DP_OK) {
        status = dp_all_reduce(run->parallel, run->tensors);
    }
    for (int64_t i = 0; status == DP_OK && i < count; i++) {
        status = verify_pattern(run->tensors[i], count * (count + 1) / 2);
    }
    return status;
}

static dp_status time_sums(trial *run, double *seconds) {
    dp_status status = DP_OK;
    double start = seconds_now();
    for (int round = 0; status == DP_OK && round < TIMED_ROUNDS; round++) {
        status = dp_all_reduce(run->parallel, run->tensors);
    }
    *seconds = (seconds_now() - start) / TIMED_ROUNDS;
    return status;
}

static void print_success(const dp_parallel_info *info, double seconds) {
    if (info->device_count == 1) {
        printf("ok, but one device has nothing to exchange\n");
        return;
    }
    double bytes_per_link = 2.0 * PATTERN_BYTES * (info->device_count - 1) / info->device_count;
    printf("ok through %s, %.3f ms, bus bandwidth %.1f GB/s\n", collective_names[info->collective],
           1e3 * seconds, 1e-9 * bytes_per_link / seconds);
}

static bool run_trial(trial *run, const dp_parallel_options *options) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    double seconds = 0;
    enter_stage("starting the devices and their collective");
    dp_status status = dp_parallel_create(NULL, options, &run->parallel);
    if (status == DP_OK) {
        enter_stage("summing across the devices");
        status = verify_sum(run);
    }
    if (status == DP_OK) {
        status = time_sums(run, &seconds);
    }
    if (status == DP_OK) {
        status = dp_get_parallel_info(run->parallel, &info);
    }
    if (status != DP_OK) {
        printf("FAILED: %s\n  Advice: %s\n", dp_last_error(), advice_for(status));
        return false;
    }
    print_success(&info, seconds);
    if (info.notice[0] != '\0') {
        printf("  Worked around: %s\n", info.notice);
    }
    return true;
}

bool check_all_reduce(const char *devices, const dp_device_list *list, int64_t timeout_ms) {
    printf("\nAll-reduce of %zu MiB: ", PATTERN_BYTES >> 20);
    trial run = {.list = list};
    bool sound = run_trial(&run, DP_PARALLEL_OPTIONS(.devices = devices, .timeout_ms = timeout_ms,
                                                     .setup_timeout_ms = timeout_ms));
    enter_stage("releasing the devices");
    dp_parallel_destroy(run.parallel);
    for (int64_t i = 0; i < list->count; i++) {
        dp_tensor_destroy(run.tensors[i]);
    }
    return sound;
}
