/* A module with its handles, and calls on them that must succeed. */
#ifndef DPAR_TESTS_RIG_H
#define DPAR_TESTS_RIG_H

#include "tests/support/assertions.h"
#include "tests/support/models.h"

typedef struct rig {
    dp_module *module;
    dp_parallel *parallel;
    dp_optimizer *optimizer;
    dp_trainer *trainer;
} rig;

/* Makes a parallel handle. If its list is of distinct GPUs and no collective was asked for, this
 * asserts that NCCL is in use. Deadlines left at zero become a minute. */
rig start_with(dp_module *module, const dp_parallel_options *options);
rig start(dp_module *module, int replicas); /* on devices(replicas) */

/* Gives the rig a new optimizer or trainer, destroying those that it replaces. */
void use_optimizer(rig *run, const dp_optimizer_options *options);
void use_trainer(rig *run, const dp_trainer_options *options);

/* SGD with nothing but a learning rate, so that an update shows the gradient. */
void use_plain_sgd(rig *run, double learning_rate);

/* start, SGD at a rate of 0.1 with momentum 0.9, and cross-entropy. */
rig start_training(dp_module *module, int replicas);

/* Destroys the handles, and keeps the module. */
void stop(rig *run);

/* The rescue lasts until the test ends. The second gives a stopped rig a handle and an optimizer,
 * by default on the devices that remain. The third does both, and stops the rig between them. */
const dp_rescue *rescue_from(rig run);
void continue_from(rig *run, const dp_rescue *rescue, dp_parallel_options options);
void take_over(rig *run, dp_parallel_options options);

dp_tensor **forward_all(rig run, dp_tensor *const *inputs);

/* For a module with one input and one output. */
floats forward(rig run, dp_tensor *input);
void backward(rig run, dp_tensor *output_gradient);
void train(rig run, dp_tensor *input, dp_tensor *target);
void train_on(rig run, batch data);

floats gradient_of(rig run, const char *name);
void set_gradient(rig run, const char *name, floats values);
floats all_gradients(rig run); /* of the weights, joined in declaration order */
dp_metrics metrics_of(rig run);
dp_parallel_info info_of(rig run);
dp_device_usage usage_of(rig run, int32_t index);
const char *plan_text_of(rig run, int32_t index);

/* Every replica holds the module's bits in every parameter; or the same bits in every gradient. */
#define ASSERT_REPLICAS_AGREE(run) assert_replicas_agree(SITE(#run), run)
#define ASSERT_REPLICA_GRADIENTS_AGREE(run) assert_replica_gradients_agree(SITE(#run), run)
void assert_replicas_agree(site where, rig run);
void assert_replica_gradients_agree(site where, rig run);

#endif
