/* Finding devices. Only dp_verify_peer_copy makes a CUDA context. */
#ifndef DPAR_DEVICE_H
#define DPAR_DEVICE_H

#include <dpar/status.h>

DP_BEGIN_DECLARATIONS

typedef enum dp_device_kind { DP_DEVICE_CPU = 0, DP_DEVICE_CUDA = 1 } dp_device_kind;

typedef struct dp_device {
    int32_t kind;  /* a dp_device_kind */
    int32_t index; /* CUDA's index; 0 for the CPU */
} dp_device;

/* The CPU, which is also where host memory lives. */
static inline dp_device dp_cpu(void) {
    dp_device device = {DP_DEVICE_CPU, 0};
    return device;
}

static inline dp_device dp_cuda(int32_t index) {
    dp_device device = {DP_DEVICE_CUDA, index};
    return device;
}

/* The longest device list. */
#define DP_MAX_DEVICES 64

typedef struct dp_device_info {
    uint64_t size;
    uint64_t memory_bytes;
    int32_t capability; /* 90 for compute capability 9.0; 0 for the CPU */
    int32_t processors; /* multiprocessors, or the cores that this process may use */
    char label[16];     /* "cpu", "cuda:1" */
    char name[256];
    char uuid[48];        /* "GPU-..." as nvidia-smi prints it; empty for the CPU */
    char pci_address[24]; /* "0000:3b:00.0"; empty for the CPU */
    char unusable[256];   /* why this build cannot run the device; empty if it can */
} dp_device_info;

typedef struct dp_system_info {
    uint64_t size;
    int32_t gpu_count;      /* visible GPUs, usable or not */
    int32_t driver_version; /* the newest CUDA that the driver runs, 13000 for 13.0; 0: no driver */
    int32_t cuda_version;   /* the CUDA runtime's, likewise; 0: built without CUDA */
    int32_t nccl_version;   /* 22803 for 2.28.3; 0: built without NCCL */
    char no_gpu_reason[256]; /* why gpu_count is 0; empty otherwise */
} dp_system_info;

/* Fills `info`, which the caller initialised with DP_SIZED. Having no GPU is not an error. */
DP_API dp_status dp_get_system_info(dp_system_info *info);

/* Fills `info`, which the caller initialised with DP_SIZED. */
DP_API dp_status dp_get_device_info(dp_device device, dp_device_info *info);

typedef struct dp_device_list {
    int64_t count;
    dp_device devices[DP_MAX_DEVICES];
    double shares[DP_MAX_DEVICES];
} dp_device_list;

/* Resolves a list of entries separated by commas. NULL means "auto". An entry may repeat.
 *
 *   cpu                 one CPU replica
 *   cuda:1              a GPU by CUDA's index ("cuda" alone is cuda:0)
 *   cuda:GPU-5f3a       by a prefix of its UUID
 *   cuda:0000:3b:00.0   by its PCI address, with or without the domain
 *   cuda:H100           by part of its name, in any letter case
 *   best                the most capable GPU that this build can run
 *   all                 every GPU; an error if there is none, or if one cannot be run
 *   auto                every GPU that this build can run, else the CPU
 *
 * "cuda:" may be left out. "=SHARE" after an entry weights its part of each batch, as in
 * "cuda:0=3,cuda:1=1"; the default share is 1. */
DP_API dp_status dp_resolve_devices(const char *text, dp_device_list *list);

/* Whether the driver lets one GPU reach another's memory directly. */
DP_API dp_status dp_can_access_peer(dp_device from, dp_device to, int32_t *can);

/* Sends a known pattern from one GPU to another by a peer copy. DP_ERROR_DEVICE means that it
 * arrived wrong, and DP_ERROR_TIMEOUT that it did not arrive within ten seconds. */
DP_API dp_status dp_verify_peer_copy(dp_device from, dp_device to);

DP_END_DECLARATIONS

#endif
