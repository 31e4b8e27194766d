#include "examples/common/device_text.h"
#include "examples/common/program.h"
#include "examples/devices/checks.h"
#include "examples/devices/deadline.h"
#include "examples/devices/pattern.h"

#include <stdio.h>

static const char advice[] =
    "  Advice: copies between GPUs that hang or arrive wrong usually come from the IOMMU or from\n"
    "  PCIe ACS. On bare metal, turn the IOMMU off or boot with iommu=pt, and turn ACS off in the\n"
    "  firmware. Until then dpar goes through the host, which is slower.\n";

typedef struct gpu_set {
    int count;
    dp_device gpus[DP_MAX_DEVICES];
    int32_t has_access[DP_MAX_DEVICES][DP_MAX_DEVICES];
} gpu_set;

static void add_if_new(gpu_set *set, dp_device gpu) {
    for (int i = 0; i < set->count; i++) {
        if (set->gpus[i].index == gpu.index) {
            return;
        }
    }
    set->gpus[set->count++] = gpu;
}

static bool ask_for_access(gpu_set *set) {
    for (int from = 0; from < set->count; from++) {
        for (int to = 0; to < set->count; to++) {
            if (from != to && !succeeded(dp_can_access_peer(set->gpus[from], set->gpus[to],
                                                            &set->has_access[from][to]))) {
                return false;
            }
        }
    }
    return true;
}

static void print_access(const gpu_set *set) {
    printf("\nPeer access, from row to column:\n%10s", "");
    for (int to = 0; to < set->count; to++) {
        printf("%8s", label_of(set->gpus[to]).text);
    }
    for (int from = 0; from < set->count; from++) {
        printf("\n  %-8s", label_of(set->gpus[from]).text);
        for (int to = 0; to < set->count; to++) {
            const char *answer = set->has_access[from][to] ? "yes" : "no";
            printf("%8s", from == to ? "-" : answer);
        }
    }
    printf("\n");
}

static dp_status check_indirect_copy(dp_device from, dp_device to) {
    dp_tensor *source = NULL;
    dp_tensor *destination = NULL;
    dp_status status = create_pattern(from, 1, &source);
    if (status == DP_OK) {
        status = create_pattern(to, 0, &destination);
    }
    if (status == DP_OK) {
        status = dp_tensor_copy(destination, source);
    }
    if (status == DP_OK) {
        status = verify_pattern(destination, 1);
    }
    dp_tensor_destroy(source);
    dp_tensor_destroy(destination);
    return status;
}

static bool check_pair(dp_device from, dp_device to, bool direct) {
    printf("  %s to %s, %s: ", label_of(from).text, label_of(to).text,
           direct ? "direct" : "through the host");
    dp_status status = direct ? dp_verify_peer_copy(from, to) : check_indirect_copy(from, to);
    if (status == DP_OK) {
        printf("ok\n");
    } else {
        printf("FAILED: %s\n", dp_last_error());
    }
    return status == DP_OK;
}

static bool check_pairs(const gpu_set *set) {
    bool sound = true;
    printf("\nCopies:\n");
    for (int from = 0; from < set->count; from++) {
        for (int to = 0; to < set->count; to++) {
            if (from != to &&
                !check_pair(set->gpus[from], set->gpus[to], set->has_access[from][to])) {
                sound = false;
            }
        }
    }
    if (!sound) {
        fputs(advice, stdout);
    }
    return sound;
}

bool check_copies(const dp_device_list *list) {
    enter_stage("copying between GPUs");
    gpu_set set = {0};
    for (int64_t i = 0; i < list->count; i++) {
        if (list->devices[i].kind == DP_DEVICE_CUDA) {
            add_if_new(&set, list->devices[i]);
        }
    }
    if (set.count < 2) {
        printf("\nPeer access and copies: not checked, as the list has fewer than two GPUs\n");
        return true;
    }
    if (!ask_for_access(&set)) {
        return false;
    }
    print_access(&set);
    return check_pairs(&set);
}
