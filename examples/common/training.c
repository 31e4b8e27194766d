#include "examples/common/training.h"

#include "examples/common/program.h"

bool training_start(training *handles, const dp_parallel_options *parallel,
                    const dp_optimizer_options *optimizer, const dp_trainer_options *trainer) {
    return succeeded(dp_parallel_create(handles->module, parallel, &handles->parallel)) &&
           succeeded(dp_optimizer_create(handles->parallel, optimizer, &handles->optimizer)) &&
           succeeded(dp_trainer_create(handles->optimizer, trainer, &handles->trainer));
}

void training_leave_devices(training *handles) {
    dp_trainer_destroy(handles->trainer);
    dp_optimizer_destroy(handles->optimizer);
    dp_parallel_destroy(handles->parallel);
    *handles = (training){.module = handles->module};
}

void training_destroy(training *handles) {
    training_leave_devices(handles);
    dp_module_destroy(handles->module);
    *handles = (training){0};
}

bool training_send_shard(const training *handles) {
    return succeeded(dp_checkpoint_save(handles->module, NULL,
                                        DP_SAVE_OPTIONS(.optimizer = handles->optimizer)));
}
