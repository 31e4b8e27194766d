#include "runtime/device/discovery.h"

#include "runtime/base/sized.h"
#include "runtime/cpu/backend.h"
#include "runtime/cuda/backend.h"
#include "runtime/cuda/discovery.h"

#include <stdio.h>
#include <stdlib.h>

const dp_backend *dp_backend_of(dp_device device) {
#if DP_WITH_CUDA
    if (dp_is_gpu(device)) {
        return &dp_cuda_backend;
    }
#endif
    (void)device;
    return &dp_cpu_backend;
}

dp_label dp_device_label(dp_device device) {
    dp_label label = {"cpu"};
    if (dp_is_gpu(device)) {
        (void)snprintf(label.text, sizeof label.text, "cuda:%d", device.index);
    }
    return label;
}

dp_status dp_describe_system(dp_system_info *info) {
    *info = (dp_system_info){0};
#if DP_WITH_CUDA
    return dp_cuda_describe_system(info);
#else
    (void)snprintf(info->no_gpu_reason, sizeof info->no_gpu_reason, "dpar was built without CUDA");
    return DP_OK;
#endif
}

static dp_status describe_present(dp_device device, dp_device_info *info) {
    *info = (dp_device_info){0};
    (void)snprintf(info->label, sizeof info->label, "%s", dp_device_label(device).text);
#if DP_WITH_CUDA
    if (dp_is_gpu(device)) {
        return dp_cuda_describe(device.index, info);
    }
#endif
    dp_cpu_describe(info);
    return DP_OK;
}

dp_status dp_no_such_device(void) {
    dp_system_info system;
    DP_TRY(dp_describe_system(&system));
    if (system.gpu_count == 0) {
        dp_set_message("%s; no GPU is visible: %s", dp_last_error(), system.no_gpu_reason);
    }
    for (int32_t i = 0; i < system.gpu_count; i++) {
        dp_device_info info;
        DP_TRY(describe_present(dp_cuda(i), &info));
        dp_set_message("%s%s %s (%s, %.12s, %s)", dp_last_error(), i == 0 ? "; visible GPUs:" : ",",
                       info.label, info.name, info.uuid, info.pci_address);
    }
    const char *filter = secure_getenv("CUDA_VISIBLE_DEVICES");
    if (filter != NULL) {
        dp_set_message("%s; CUDA_VISIBLE_DEVICES is \"%s\"", dp_last_error(), filter);
    }
    return DP_ERROR_NO_DEVICE;
}

static dp_status check_present(dp_device device) {
    if (device.kind == DP_DEVICE_CPU) {
        DP_REQUIRE(device.index == 0, "the CPU's device index is 0, not %d", device.index);
        return DP_OK;
    }
    DP_REQUIRE(dp_is_gpu(device), "%d is not a kind of device (dp_device_kind)", device.kind);
    dp_system_info system;
    DP_TRY(dp_describe_system(&system));
    if (device.index < 0 || device.index >= system.gpu_count) {
        dp_set_message("there is no device cuda:%d", device.index);
        return dp_no_such_device();
    }
    return DP_OK;
}

dp_status dp_describe_device(dp_device device, dp_device_info *info) {
    DP_TRY(check_present(device));
    return describe_present(device, info);
}

dp_status dp_check_device(dp_device device) {
    /* Reading a GPU's properties is slow, and a GPU that passed once always will. */
    static _Atomic uint64_t passed;
    DP_TRY(check_present(device));
    uint64_t bit = device.index < 64 ? UINT64_C(1) << device.index : 0;
    if (!dp_is_gpu(device) || (passed & bit) != 0) {
        return DP_OK;
    }
    dp_device_info info;
    DP_TRY(describe_present(device, &info));
    if (info.unusable[0] != '\0') {
        return DP_FAIL(DP_ERROR_NO_DEVICE, "%s (%s) cannot be used: %s", info.label, info.name,
                       info.unusable);
    }
    passed |= bit;
    return DP_OK;
}

dp_status dp_get_system_info(dp_system_info *info) {
    dp_system_info ours;
    DP_TRY(DP_PUBLIC(dp_describe_system(&ours)));
    return DP_PUBLIC(DP_WRITE_INFO(info, ours));
}

dp_status dp_get_device_info(dp_device device, dp_device_info *info) {
    dp_device_info ours;
    DP_TRY(DP_PUBLIC(dp_describe_device(device, &ours)));
    return DP_PUBLIC(DP_WRITE_INFO(info, ours));
}
