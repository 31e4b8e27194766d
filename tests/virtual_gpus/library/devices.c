/* Listing and choosing devices, their contexts, and peer access. */
#include "tests/virtual_gpus/library/internal.h"

#include <stdio.h>

static _Thread_local int current;
static _Atomic int64_t calls;
static atomic_bool peer_access[VGPU_MAX_DEVICES][VGPU_MAX_DEVICES];

void count_call(void) {
    calls++;
}

int64_t calls_counted(void) {
    return calls;
}

int current_device(void) {
    return current;
}

void set_current_device(int device) {
    current = device;
}

static cudaError_t require_device(int device) {
    count_call();
    return device >= 0 && device < device_count() ? cudaSuccess : fail_with(cudaErrorInvalidDevice);
}

cudaError_t make_context(int device) {
    TRY(require_device(device));
    lock_usage(device)->has_context = true;
    unlock_usage();
    return cudaSuccess;
}

int enter_context(void) {
    (void)make_context(current);
    return current;
}

bool can_reach(int device, int owner) {
    return device == owner || peer_access[device][owner];
}

EXPORT cudaError_t cudaGetDeviceCount(int *count) {
    count_call();
    TRY(REAL(cudaGetDeviceCount)(count));
    *count = device_count();
    return cudaSuccess;
}

EXPORT cudaError_t cudaGetDevice(int *device) {
    count_call();
    *device = current;
    return cudaSuccess;
}

EXPORT cudaError_t cudaSetDevice(int device) {
    TRY(make_context(device));
    TRY(REAL(cudaSetDevice)(REAL_DEVICE));
    current = device;
    return cudaSuccess;
}

EXPORT cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    TRY(require_device(device));
    TRY(REAL(cudaGetDeviceProperties)(prop, REAL_DEVICE));
    const device_settings *settings = settings_of(device);
    if (settings->name[0] != '\0') {
        (void)snprintf(prop->name, sizeof prop->name, "%s", settings->name);
    }
    if (settings->memory_bytes != 0) {
        prop->totalGlobalMem = (size_t)settings->memory_bytes;
    }
    if (settings->capability != 0) {
        prop->major = settings->capability / 10;
        prop->minor = settings->capability % 10;
    }
    prop->pciDomainID = 0;
    prop->pciBusID = settings->pci_bus;
    prop->pciDeviceID = 0;
    /* "GPU-5f" starts every UUID, and "GPU-5f01" only that of device 1. */
    prop->uuid.bytes[0] = 0x5f;
    prop->uuid.bytes[1] = (char)device;
    return cudaSuccess;
}

EXPORT cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    TRY(require_device(device));
    TRY(REAL(cudaDeviceGetAttribute)(value, attr, REAL_DEVICE));
    const device_settings *settings = settings_of(device);
    if (attr == cudaDevAttrComputeCapabilityMajor && settings->capability != 0) {
        *value = settings->capability / 10;
    } else if (attr == cudaDevAttrComputeCapabilityMinor && settings->capability != 0) {
        *value = settings->capability % 10;
    } else if (attr == cudaDevAttrPciBusId) {
        *value = settings->pci_bus;
    } else if (attr == cudaDevAttrPciDomainId || attr == cudaDevAttrPciDeviceId) {
        *value = 0;
    }
    return cudaSuccess;
}

EXPORT cudaError_t cudaDeviceSynchronize(void) {
    lock_usage(enter_context())->device_synchronizations++;
    unlock_usage();
    return REAL(cudaDeviceSynchronize)();
}

EXPORT cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    (void)enter_context();
    return REAL(cudaDeviceGetStreamPriorityRange)(leastPriority, greatestPriority);
}

EXPORT cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    TRY(require_device(device));
    TRY(require_device(peerDevice));
    *canAccessPeer = device != peerDevice && peer_mode() != VGPU_PEERS_DENIED;
    return cudaSuccess;
}

static bool has_slot_for(int device, int peer) {
    int others = 0;
    for (int other = 0; other < VGPU_MAX_DEVICES; other++) {
        others += other != peer && (peer_access[device][other] || peer_access[other][device]);
    }
    return others < VGPU_MAX_PEERS;
}

EXPORT cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned int flags) {
    const int device = enter_context();
    TRY(make_context(peerDevice));
    if (flags != 0 || peerDevice == device) {
        return fail_with(flags != 0 ? cudaErrorInvalidValue : cudaErrorInvalidDevice);
    }
    if (peer_mode() == VGPU_PEERS_DENIED) {
        return fail_with(cudaErrorPeerAccessUnsupported);
    }
    if (!has_slot_for(device, peerDevice) || !has_slot_for(peerDevice, device)) {
        return fail_with(cudaErrorTooManyPeers);
    }
    const bool enabled = atomic_exchange(&peer_access[device][peerDevice], true);
    return enabled ? fail_with(cudaErrorPeerAccessAlreadyEnabled) : cudaSuccess;
}

EXPORT cudaError_t cudaDeviceDisablePeerAccess(int peerDevice) {
    TRY(require_device(peerDevice));
    const bool enabled = atomic_exchange(&peer_access[enter_context()][peerDevice], false);
    return enabled ? cudaSuccess : fail_with(cudaErrorPeerAccessNotEnabled);
}
