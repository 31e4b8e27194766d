#include "runtime/parallel/config.h"

#include "runtime/base/sized.h"
#include "runtime/cpu/backend.h"
#include "runtime/replica/setup.h"

#include <unistd.h>

dp_status dp_config_read(dp_config *config, const dp_parallel_options *options) {
    dp_parallel_options *own = &config->options;
    DP_TRY(DP_READ_OPTIONS(options, *own));
    DP_TRY(DP_CHECK_RANGE(own, setup_timeout_ms, INT64_MAX));
    own->setup_timeout_ms = dp_timeout_or_default(own->setup_timeout_ms);
    return DP_OK;
}

dp_status dp_config_fill_defaults(dp_config *config) {
    dp_parallel_options *options = &config->options;
    DP_TRY(DP_CHECK_RANGE(options, precision, DP_PRECISION_BF16));
    DP_TRY(DP_CHECK_RANGE(options, collective, DP_COLLECTIVE_COPIES));
    DP_TRY(DP_CHECK_RANGE(options, split, DP_SPLIT_PYTORCH));
    DP_TRY(DP_CHECK_RANGE(options, cpu_threads, 1024));
    DP_TRY(DP_CHECK_RANGE(options, plan_cache, 4096));
    DP_TRY(DP_CHECK_RANGE(options, bucket_bytes, INT64_MAX));
    DP_TRY(DP_CHECK_RANGE(options, timeout_ms, INT64_MAX));
    options->bucket_bytes = options->bucket_bytes != 0 ? options->bucket_bytes : 16 << 20;
    options->timeout_ms = dp_timeout_or_default(options->timeout_ms);
    return DP_OK;
}

static dp_status assign_devices(dp_config *config) {
    const dp_module *module = config->module;
    const dp_device_list *list = &config->devices;
    config->worker_count = (int32_t)list->count;
    config->replica_count = config->worker_count / module->stage_count;
    DP_REQUIRE(config->worker_count % module->stage_count == 0,
               "the module has %d stages, so it needs a multiple of %d devices, but %s has %d",
               module->stage_count, module->stage_count, dp_device_list_label(list).text,
               config->worker_count);
    for (int32_t i = 0; i < config->worker_count; i++) {
        dp_device device = list->devices[i];
        config->has_gpu |= dp_is_gpu(device);
        config->has_cpu |= !dp_is_gpu(device);
        DP_TRY(dp_check_stage_device(module, i % module->stage_count, device,
                                     config->options.precision));
        if (i % module->stage_count == 0) {
            config->shares[i / module->stage_count] = list->shares[i];
        }
    }
    return DP_OK;
}

static dp_status choose_output_device(dp_config *config, const char *text) {
    dp_device_list list;
    DP_TRY(dp_parse_devices(text != NULL ? text : "cpu", &list));
    DP_REQUIRE(list.count == 1, "\"%s\" names %d devices, not one", text, (int)list.count);
    config->output_device = list.devices[0];
    DP_REQUIRE(!dp_is_gpu(list.devices[0]) ||
                   dp_find_device(&config->devices, list.devices[0]) >= 0,
               "%s is not in the device list %s", dp_device_label(list.devices[0]).text,
               dp_device_list_label(&config->devices).text);
    return DP_OK;
}

dp_status dp_config_set_devices(dp_config *config, const char *devices) {
    DP_TRY(dp_parse_devices(devices, &config->devices));
    DP_TRY(assign_devices(config));
    DP_TRY(
        dp_within("`output_device`", choose_output_device(config, config->options.output_device)));
    config->options.devices = NULL;
    config->options.output_device = NULL;
    return DP_OK;
}

int32_t dp_threads_for(const dp_config *config, int32_t index, int32_t processes) {
    if (config->options.cpu_threads != 0) {
        return config->options.cpu_threads;
    }
    /* One replica's stages take turns, so only those of one stage compete. */
    int32_t stages = config->module->stage_count;
    int32_t sharers = 0;
    for (int32_t i = index % stages; i < config->worker_count; i += stages) {
        sharers += !dp_is_gpu(config->devices.devices[i]);
    }
    int64_t budget = dp_min(dp_cpu_thread_budget(), sysconf(_SC_NPROCESSORS_ONLN) / processes);
    return (int32_t)dp_max(1, budget / dp_max(sharers, 1));
}
