/* The four handles that train a module, made and destroyed together. */
#ifndef EXAMPLES_COMMON_TRAINING_H
#define EXAMPLES_COMMON_TRAINING_H

#include <dpar/dpar.h>

#include <stdbool.h>

typedef struct training {
    dp_module *module;
    dp_parallel *parallel;
    dp_optimizer *optimizer;
    dp_trainer *trainer;
} training;

/* Makes the other three for `handles->module`. Call training_destroy also after a failure. */
bool training_start(training *handles, const dp_parallel_options *parallel,
                    const dp_optimizer_options *optimizer, const dp_trainer_options *trainer);
void training_destroy(training *handles);

/* While another process of the cluster saves a sharded optimizer: sends it this one's part. */
bool training_send_shard(const training *handles);

/* Destroys all but the module. */
void training_leave_devices(training *handles);

#endif
