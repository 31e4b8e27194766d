#include "runtime/parallel/options.h"

#include "runtime/base/sized.h"
#include "runtime/cpu/backend.h"

#include <unistd.h>

static dp_status fill_defaults(dp_parallel_options *options) {
    DP_TRY(DP_CHECK_RANGE(options, precision, DP_PRECISION_BF16));
    DP_TRY(DP_CHECK_RANGE(options, collective, DP_COLLECTIVE_COPIES));
    DP_TRY(DP_CHECK_RANGE(options, split, DP_SPLIT_PYTORCH));
    DP_TRY(DP_CHECK_RANGE(options, cpu_threads, 1024));
    DP_TRY(DP_CHECK_RANGE(options, plan_cache, 4096));
    DP_TRY(DP_CHECK_RANGE(options, bucket_bytes, INT64_MAX));
    DP_TRY(DP_CHECK_RANGE(options, timeout_ms, INT64_MAX));
    options->plan_cache = options->plan_cache != 0 ? options->plan_cache : 16;
    options->bucket_bytes = options->bucket_bytes != 0 ? options->bucket_bytes : 16 << 20;
    options->timeout_ms = dp_timeout_or_default(options->timeout_ms);
    return DP_OK;
}

static dp_status assign_devices(dp_parallel *parallel) {
    const dp_module *module = parallel->module;
    const dp_device_list *list = &parallel->devices;
    parallel->worker_count = (int32_t)list->count;
    parallel->replica_count = parallel->worker_count / module->stage_count;
    DP_REQUIRE(parallel->worker_count % module->stage_count == 0,
               "the module has %d stages, so it needs a multiple of %d devices, but %s has %d",
               module->stage_count, module->stage_count, dp_device_list_label(list).text,
               parallel->worker_count);
    for (int32_t i = 0; i < parallel->worker_count; i++) {
        dp_device device = list->devices[i];
        parallel->has_gpu |= dp_is_gpu(device);
        parallel->has_cpu |= !dp_is_gpu(device);
        DP_TRY(dp_check_stage_device(module, i % module->stage_count, device,
                                     parallel->options.precision));
        if (i % module->stage_count == 0) {
            parallel->shares[i / module->stage_count] = list->shares[i];
        }
    }
    return DP_OK;
}

static dp_status choose_output_device(dp_parallel *parallel, const char *text) {
    dp_device_list list;
    DP_TRY(dp_parse_devices(text != NULL ? text : "cpu", &list));
    DP_REQUIRE(list.count == 1, "\"%s\" names %d devices, not one", text, (int)list.count);
    parallel->output_device = list.devices[0];
    DP_REQUIRE(!dp_is_gpu(list.devices[0]) ||
                   dp_find_device(&parallel->devices, list.devices[0]) >= 0,
               "%s is not in the device list %s", dp_device_label(list.devices[0]).text,
               dp_device_list_label(&parallel->devices).text);
    return DP_OK;
}

dp_status dp_configure(dp_parallel *parallel, const dp_parallel_options *options) {
    dp_parallel_options *own = &parallel->options;
    DP_TRY(DP_READ_OPTIONS(options, *own));
    /* From here on a failure is told to the other processes, under this deadline. */
    DP_TRY(DP_CHECK_RANGE(own, setup_timeout_ms, INT64_MAX));
    own->setup_timeout_ms = dp_timeout_or_default(own->setup_timeout_ms);
    if (dp_cluster_process_count(own->cluster) > 1) {
        parallel->topology.cluster = dp_cluster_retain(own->cluster);
    }
    dp_agreement_begin(parallel, DP_CALL_CREATE);
    DP_TRY(dp_check_graph(parallel->module));
    DP_TRY(fill_defaults(own));
    char own_gpus[4 * DP_MAX_DEVICES];
    DP_TRY(dp_topology_divide_gpus(parallel, &own->devices, own_gpus, sizeof own_gpus));
    DP_TRY(dp_parse_devices(own->devices, &parallel->devices));
    DP_TRY(assign_devices(parallel));
    DP_TRY(dp_within("`output_device`", choose_output_device(parallel, own->output_device)));
    own->devices = NULL;
    own->output_device = NULL;
    return dp_module_seal(parallel->module);
}

int32_t dp_threads_for(const dp_parallel *parallel, int32_t index) {
    if (parallel->options.cpu_threads != 0) {
        return parallel->options.cpu_threads;
    }
    /* One replica's stages take turns, so only those of one stage compete. */
    int32_t stages = parallel->module->stage_count;
    int32_t sharers = 0;
    for (int32_t i = index % stages; i < parallel->worker_count; i += stages) {
        sharers += !dp_is_gpu(parallel->devices.devices[i]);
    }
    int64_t budget = dp_min(dp_cpu_thread_budget(),
                            sysconf(_SC_NPROCESSORS_ONLN) / parallel->topology.neighbours);
    return (int32_t)dp_max(1, budget / dp_max(sharers, 1));
}
