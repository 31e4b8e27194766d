#include "examples/common/recovery.h"

#include "examples/common/program.h"

#include <inttypes.h>

static dp_parallel_info info_of(const training *handles) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    return dp_get_parallel_info(handles->parallel, &info) == DP_OK ? info : (dp_parallel_info){0};
}

bool should_recover(const training_options *options, const training *handles) {
    return options->recover && info_of(handles).failure != DP_OK;
}

bool count_updates(const training *handles, int64_t *updates) {
    dp_metrics metrics = DP_SIZED(dp_metrics);
    bool counted = succeeded(dp_get_metrics(handles->optimizer, &metrics));
    *updates = metrics.updates + metrics.skipped_updates;
    return counted;
}

static bool take_over(const dp_rescue *rescue, const training_options *options, dp_loss_kind loss,
                      training *handles) {
    const dp_trainer_options trainer = trainer_options_for(options, loss);
    dp_parallel_options parallel = parallel_options_for(options, NULL);
    parallel.devices = dp_rescue_devices(rescue);
    training_leave_devices(handles);
    return (parallel.devices[0] != '\0' || FAIL("no device remains to go on with")) &&
           succeeded(dp_parallel_create(handles->module, &parallel, &handles->parallel)) &&
           succeeded(dp_optimizer_take_over(handles->parallel, rescue, &handles->optimizer)) &&
           succeeded(dp_trainer_create(handles->optimizer, &trainer, &handles->trainer));
}

/* A broken link singles out no device, so the same ones get one more try. */
static bool note_recovery(recovery_record *record, int64_t updates, bool same_devices) {
    record->futile = (updates == record->updates ? record->futile : 0) + same_devices;
    record->updates = updates;
    return record->futile < 2 ||
           FAIL("the same devices have failed twice with no update between, so the run ends");
}

bool recover_training(const training_options *options, dp_loss_kind loss, training *handles,
                      recovery_record *record) {
    int32_t devices_before = info_of(handles).device_count;
    int64_t updates = 0;
    dp_rescue *rescue = NULL;
    bool recovered =
        succeeded(dp_rescue_create(handles->optimizer, &rescue)) &&
        take_over(rescue, options, loss, handles) && count_updates(handles, &updates) &&
        note_recovery(record, updates, info_of(handles).device_count == devices_before);
    if (recovered) {
        complain("going on from update %" PRId64 " on %s", updates, dp_rescue_devices(rescue));
    }
    dp_rescue_destroy(rescue);
    return recovered;
}
