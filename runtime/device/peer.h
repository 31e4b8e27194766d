/* Copies between two GPUs. With an IOMMU or ACS in the way, direct ones can report success and
 * deliver something else, so each pair is tried with a known pattern before it is trusted. */
#ifndef DP_DEVICE_PEER_H
#define DP_DEVICE_PEER_H

#include "runtime/device/discovery.h"

#define DP_PEER_ADVICE                                                                             \
    "an IOMMU or PCIe ACS can hang or corrupt transfers between GPUs; `dpar-devices --check` "     \
    "tests each pair, and NCCL_P2P_DISABLE=1 avoids them"

/* Whether the environment tells NCCL to make no direct transfers. We then make none either. */
bool dp_peer_transfers_disabled(void);

/* Tries a direct copy from one GPU to another, unless this process already has, or direct
 * transfers are disabled. */
dp_status dp_peer_copy_is_sound(dp_device from, dp_device to, dp_time timeout, bool *sound);

/* Between any two devices, through the host where need be. Complete on return. */
dp_status dp_copy_between(void *to, dp_device to_device, const void *from, dp_device from_device,
                          size_t bytes);

#endif
