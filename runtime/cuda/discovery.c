#include "runtime/cuda/discovery.h"

#include "runtime/base/process.h"
#include "runtime/cuda/check.h"
#include "runtime/cuda/compatibility.h"
#include "runtime/cuda/nccl_group.h"

#include <stdio.h>

/* The build defines these lists; each ends with 0. */
static const int32_t machine_code_levels[] = {DP_MACHINE_CODE_LEVELS};
static const int32_t ptx_levels[] = {DP_PTX_LEVELS};

/* The process that started the driver. Its forked children inherit a driver that cannot work. */
static _Atomic uint32_t driver_generation;

static dp_status count_gpus(dp_system_info *info) {
    uint32_t started_in = driver_generation;
    if (started_in != 0) {
        DP_TRY(dp_check_generation(started_in, "CUDA's state"));
    }
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0) {
        driver_generation = dp_process_generation();
        info->gpu_count = count;
        return DP_OK;
    }
    (void)cudaGetLastError();
    const char *reason = error == cudaSuccess ? "no GPU is visible" : cudaGetErrorString(error);
    (void)snprintf(info->no_gpu_reason, sizeof info->no_gpu_reason, "%s",
                   info->driver_version == 0 ? "no NVIDIA driver is installed" : reason);
    return DP_OK;
}

dp_status dp_cuda_describe_system(dp_system_info *info) {
    info->cuda_version = CUDART_VERSION;
    (void)cudaDriverGetVersion(&info->driver_version);
#if DP_WITH_NCCL
    info->nccl_version = dp_nccl_version();
#endif
    return count_gpus(info);
}

static bool build_runs_on(int32_t capability) {
    for (const int32_t *level = machine_code_levels; *level != 0; level++) {
        if (dp_machine_code_runs_on(*level, capability)) {
            return true;
        }
    }
    for (const int32_t *level = ptx_levels; *level != 0; level++) {
        if (*level <= capability) {
            return true;
        }
    }
    return false;
}

static void write_uuid(const cudaUUID_t *uuid, char *text) {
    text += sprintf(text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += sprintf(text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid->bytes[i]);
    }
}

dp_status dp_cuda_describe(int32_t index, dp_device_info *info) {
    struct cudaDeviceProp properties;
    DP_TRY(DP_CUDA(cudaGetDeviceProperties, &properties, index));
    info->memory_bytes = properties.totalGlobalMem;
    info->capability = properties.major * 10 + properties.minor;
    info->processors = properties.multiProcessorCount;
    (void)snprintf(info->name, sizeof info->name, "%s", properties.name);
    write_uuid(&properties.uuid, info->uuid);
    (void)snprintf(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.0",
                   (unsigned)properties.pciDomainID, (unsigned)properties.pciBusID,
                   (unsigned)properties.pciDeviceID);
    if (!build_runs_on(info->capability)) {
        (void)snprintf(info->unusable, sizeof info->unusable,
                       "this build has no code for compute capability %d.%d; if the CUDA toolkit "
                       "supports it, build with -DCMAKE_CUDA_ARCHITECTURES=%d",
                       properties.major, properties.minor, info->capability);
    }
    return DP_OK;
}

dp_status dp_cuda_can_access_peer(int32_t from, int32_t to, int32_t *can) {
    return DP_CUDA(cudaDeviceCanAccessPeer, can, from, to);
}
