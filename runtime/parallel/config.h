/* A handle's options and devices, checked against its module. Nothing here touches a device. */
#ifndef DP_PARALLEL_CONFIG_H
#define DP_PARALLEL_CONFIG_H

#include "runtime/device/list.h"
#include "runtime/module/module.h"

#include <dpar/parallel.h>

typedef struct dp_config {
    dp_module *module;
    dp_parallel_options options; /* with the defaults filled in, and without the strings */
    dp_device_list devices;
    dp_device output_device;
    int32_t worker_count;
    int32_t replica_count;         /* in this process */
    double shares[DP_MAX_DEVICES]; /* of each replica */
    bool has_cpu;
    bool has_gpu;
} dp_config;

/* These three run in turn. The first checks only the deadline under which the other processes are
 * told of a failure in the rest. */
dp_status dp_config_read(dp_config *config, const dp_parallel_options *options);
dp_status dp_config_fill_defaults(dp_config *config);
dp_status dp_config_set_devices(dp_config *config, const char *devices);

/* The threads for the list's entry `index`, if it is a CPU replica. `processes` share the
 * host. */
int32_t dp_threads_for(const dp_config *config, int32_t index, int32_t processes);

static inline dp_time dp_step_timeout(const dp_config *config) {
    return config->options.timeout_ms * DP_MILLISECOND;
}

static inline dp_time dp_setup_timeout(const dp_config *config) {
    return config->options.setup_timeout_ms * DP_MILLISECOND;
}

#endif
