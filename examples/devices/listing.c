#include "examples/devices/listing.h"

#include "examples/common/program.h"

#include <stdio.h>
#include <string.h>

static void print_cuda_version(const char *name, int32_t version, const char *if_absent) {
    if (version == 0) {
        printf("%-8s%s\n", name, if_absent);
    } else {
        printf("%-8sCUDA %d.%d\n", name, version / 1000, version % 1000 / 10);
    }
}

bool print_versions(void) {
    dp_system_info system = DP_SIZED(dp_system_info);
    if (!succeeded(dp_get_system_info(&system))) {
        return false;
    }
    printf("dpar    %s\n", dp_version());
    print_cuda_version("driver", system.driver_version, "none found");
    print_cuda_version("runtime", system.cuda_version, "built without CUDA");
    if (system.nccl_version == 0) {
        printf("NCCL    built without NCCL\n\n");
    } else {
        printf("NCCL    %d.%d.%d\n\n", system.nccl_version / 10000, system.nccl_version / 100 % 100,
               system.nccl_version % 100);
    }
    return true;
}

/* The GPUs come first and the CPU last. */
static bool describe_row(int32_t row, int32_t gpu_count, dp_device_info *info) {
    *info = (dp_device_info){.size = sizeof *info};
    return succeeded(dp_get_device_info(row < gpu_count ? dp_cuda(row) : dp_cpu(), info));
}

static const char *or_dash(const char *text) {
    return text[0] != '\0' ? text : "-";
}

bool print_device_table(void) {
    dp_system_info system = DP_SIZED(dp_system_info);
    if (!succeeded(dp_get_system_info(&system))) {
        return false;
    }
    dp_device_info info;
    int name_width = (int)strlen("name");
    for (int32_t row = 0; row <= system.gpu_count; row++) {
        if (!describe_row(row, system.gpu_count, &info)) {
            return false;
        }
        name_width = (int)strlen(info.name) > name_width ? (int)strlen(info.name) : name_width;
    }
    int uuid_width = system.gpu_count > 0 ? 40 : 4;
    printf("%-8s %-*s  %10s  %-*s  %s\n", "index", name_width, "name", "memory", uuid_width, "UUID",
           "PCI address");
    for (int32_t row = 0; row <= system.gpu_count; row++) {
        if (!describe_row(row, system.gpu_count, &info)) {
            return false;
        }
        printf("%-8s %-*s  %6.1f GiB  %-*s  %s\n", info.label, name_width, info.name,
               (double)info.memory_bytes / (1 << 30), uuid_width, or_dash(info.uuid),
               or_dash(info.pci_address));
        if (info.unusable[0] != '\0') {
            printf("%-8s not usable: %s\n", "", info.unusable);
        }
    }
    if (system.gpu_count == 0) {
        printf("No GPU: %s\n", system.no_gpu_reason);
    }
    return true;
}
