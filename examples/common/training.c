#include "examples/common/training.h"

#include "examples/common/program.h"

#include <inttypes.h>

bool training_start(training *handles, const dp_parallel_options *parallel,
                    const dp_optimizer_options *optimizer, const dp_trainer_options *trainer) {
    return succeeded(dp_parallel_create(handles->module, parallel, &handles->parallel)) &&
           succeeded(dp_optimizer_create(handles->parallel, optimizer, &handles->optimizer)) &&
           succeeded(dp_trainer_create(handles->optimizer, trainer, &handles->trainer));
}

static void leave_devices(training *handles) {
    dp_trainer_destroy(handles->trainer);
    dp_optimizer_destroy(handles->optimizer);
    dp_parallel_destroy(handles->parallel);
    *handles = (training){.module = handles->module};
}

void training_destroy(training *handles) {
    leave_devices(handles);
    dp_module_destroy(handles->module);
    *handles = (training){0};
}

bool training_has_failed(const training *handles) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    return dp_get_parallel_info(handles->parallel, &info) == DP_OK && info.failure != DP_OK;
}

bool training_take_over(training *handles, dp_parallel_options parallel,
                        const dp_trainer_options *trainer) {
    dp_rescue *rescue = NULL;
    if (!succeeded(dp_rescue_create(handles->optimizer, &rescue))) {
        return false;
    }
    leave_devices(handles);
    parallel.devices = dp_rescue_devices(rescue);
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool taken =
        (parallel.devices[0] != '\0' || FAIL("no device remains to go on with")) &&
        succeeded(dp_parallel_create(handles->module, &parallel, &handles->parallel)) &&
        succeeded(dp_optimizer_take_over(handles->parallel, rescue, &handles->optimizer)) &&
        succeeded(dp_trainer_create(handles->optimizer, trainer, &handles->trainer)) &&
        succeeded(dp_get_metrics(handles->optimizer, &metrics));
    if (taken) {
        complain("going on from update %" PRId64 " on %s",
                 metrics.updates + metrics.skipped_updates, parallel.devices);
    }
    dp_rescue_destroy(rescue);
    return taken;
}
