#include "tests/support/rig.h"

#include "tests/support/owned.h"
#include "tests/support/placement.h"

#include <stdlib.h>
#include <string.h>

/* A minute, stretched as check stretches a test's own limit, for tools that slow everything. */
static int64_t deadline_ms(void) {
    const char *text = getenv("CK_TIMEOUT_MULTIPLIER");
    const double multiplier = text != NULL ? strtod(text, NULL) : 1;
    return (int64_t)(60000 * (multiplier > 1 ? multiplier : 1));
}

static bool lists_distinct_gpus(rig run) {
    int32_t count = info_of(run).device_count;
    for (int32_t i = 0; i < count; i++) {
        dp_device device = usage_of(run, i).device;
        if (device.kind != DP_DEVICE_CUDA) {
            return false;
        }
        for (int32_t earlier = 0; earlier < i; earlier++) {
            if (usage_of(run, earlier).device.index == device.index) {
                return false;
            }
        }
    }
    return true;
}

rig start_with(dp_module *module, const dp_parallel_options *options) {
    dp_parallel_options bounded = *options;
    bounded.timeout_ms = options->timeout_ms != 0 ? options->timeout_ms : deadline_ms();
    bounded.setup_timeout_ms =
        options->setup_timeout_ms != 0 ? options->setup_timeout_ms : deadline_ms();
    rig run = {.module = module};
    ASSERT_OK(dp_parallel_create(module, &bounded, &run.parallel));
    OWN(run.parallel);

    dp_parallel_info info = info_of(run);
    if (options->collective == DP_COLLECTIVE_AUTO && info.replica_count > 1 &&
        lists_distinct_gpus(run) && info.collective != DP_COLLECTIVE_NCCL) {
        FAIL("%s does not use NCCL: %s", options->devices, info.notice);
    }
    return run;
}

rig start(dp_module *module, int replicas) {
    return start_with(module, DP_PARALLEL_OPTIONS(.devices = devices(replicas)));
}

static void drop_trainer(rig *run) {
    if (run->trainer != NULL) {
        release(run->trainer);
        run->trainer = NULL;
    }
}

static void drop_optimizer(rig *run) {
    drop_trainer(run);
    if (run->optimizer != NULL) {
        release(run->optimizer);
        run->optimizer = NULL;
    }
}

void use_optimizer(rig *run, const dp_optimizer_options *options) {
    drop_optimizer(run);
    ASSERT_OK(dp_optimizer_create(run->parallel, options, &run->optimizer));
    OWN(run->optimizer);
}

void use_trainer(rig *run, const dp_trainer_options *options) {
    drop_trainer(run);
    ASSERT_OK(dp_trainer_create(run->optimizer, options, &run->trainer));
    OWN(run->trainer);
}

void use_plain_sgd(rig *run, double learning_rate) {
    use_optimizer(run,
                  DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = learning_rate));
}

rig start_training(dp_module *module, int replicas) {
    rig run = start(module, replicas);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1,
                                             .momentum = 0.9));
    use_trainer(&run, NULL);
    return run;
}

void stop(rig *run) {
    drop_optimizer(run);
    release(run->parallel);
    run->parallel = NULL;
}

static void destroy_rescue(void *rescue) {
    dp_rescue_destroy(rescue);
}

const dp_rescue *rescue_from(rig run) {
    dp_rescue *rescue = NULL;
    ASSERT_OK(dp_rescue_create(run.optimizer, &rescue));
    return own_with(rescue, destroy_rescue);
}

void continue_from(rig *run, const dp_rescue *rescue, dp_parallel_options options) {
    options.size = sizeof options;
    options.devices = options.devices != NULL ? options.devices : dp_rescue_devices(rescue);
    *run = start_with(run->module, &options);
    ASSERT_OK(dp_optimizer_take_over(run->parallel, rescue, &run->optimizer));
    OWN(run->optimizer);
}

void take_over(rig *run, dp_parallel_options options) {
    const dp_rescue *rescue = rescue_from(*run);
    stop(run);
    continue_from(run, rescue, options);
}

dp_tensor **forward_all(rig run, dp_tensor *const *inputs) {
    int32_t count = dp_output_count(run.module);
    dp_tensor **outputs = allocate((size_t)count * sizeof(dp_tensor *));
    ASSERT_OK(dp_forward(run.parallel, inputs, outputs));
    for (int32_t i = 0; i < count; i++) {
        OWN(outputs[i]);
    }
    return outputs;
}

floats forward(rig run, dp_tensor *input) {
    return values_of(forward_all(run, &input)[0]);
}

void backward(rig run, dp_tensor *output_gradient) {
    ASSERT_OK(dp_backward(run.parallel, &output_gradient, NULL));
}

void train(rig run, dp_tensor *input, dp_tensor *target) {
    ASSERT_OK(dp_train_step(run.trainer, &input, &target));
}

void train_on(rig run, batch data) {
    train(run, data.x, data.labels);
}

floats gradient_of(rig run, const char *name) {
    floats values = filled(parameter_elements(run.module, name), 0);
    ASSERT_OK(dp_get_gradient(run.parallel, name, values.at, values.count));
    return values;
}

void set_gradient(rig run, const char *name, floats values) {
    ASSERT_OK(dp_set_gradient(run.parallel, name, values.at, values.count));
}

floats all_gradients(rig run) {
    floats all = {0, NULL};
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        dp_entry_info info = parameter_info(run.module, i);
        if (info.kind == DP_PARAMETER_WEIGHT) {
            all = joined(all, gradient_of(run, info.name));
        }
    }
    return all;
}

dp_metrics metrics_of(rig run) {
    dp_metrics metrics = DP_SIZED(dp_metrics);
    ASSERT_OK(dp_get_metrics(run.optimizer, &metrics));
    return metrics;
}

dp_parallel_info info_of(rig run) {
    dp_parallel_info info = DP_SIZED(dp_parallel_info);
    ASSERT_OK(dp_get_parallel_info(run.parallel, &info));
    return info;
}

const char *plan_text_of(rig run, int32_t index) {
    int64_t length = -1;
    ASSERT_OK(dp_get_plan_text(run.parallel, index, NULL, 0, &length));
    char *whole = allocate((size_t)length + 1);
    ASSERT_OK(dp_get_plan_text(run.parallel, index, whole, length + 1, NULL));
    ASSERT_EQUAL(strlen(whole), length);
    return whole;
}

dp_device_usage usage_of(rig run, int32_t index) {
    dp_device_usage usage = DP_SIZED(dp_device_usage);
    ASSERT_OK(dp_get_device_usage(run.parallel, index, &usage));
    return usage;
}

typedef dp_status (*replica_reader)(dp_parallel *, int32_t, const char *, float *, int64_t);

static void assert_all_hold(site where, rig run, replica_reader read, const char *name,
                            floats expected) {
    floats held = filled(expected.count, 0);
    for (int32_t replica = 0; replica < info_of(run).replica_count; replica++) {
        where.code = text("%s on replica %d", name, replica);
        assert_ok(where, read(run.parallel, replica, name, held.at, held.count));
        assert_same_bits(where, held, expected);
    }
}

void assert_replicas_agree(site where, rig run) {
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        const char *name = parameter_info(run.module, i).name;
        assert_all_hold(where, run, dp_get_replica_parameter, name, parameter_of(run.module, name));
    }
}

void assert_replica_gradients_agree(site where, rig run) {
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        dp_entry_info info = parameter_info(run.module, i);
        if (info.kind == DP_PARAMETER_WEIGHT) {
            assert_all_hold(where, run, dp_get_replica_gradient, info.name,
                            gradient_of(run, info.name));
        }
    }
}
