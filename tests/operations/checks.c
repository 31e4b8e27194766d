/* The public checks pass what is right, name what is wrong, and leave the module as it was. */
#include "tests/operations/samples.h"

typedef dp_status (*check_function)(dp_module *, dp_tensor *const *, const dp_check_options *,
                                    double *);

static double largest_error;

static dp_status run_check(check_function check, dp_module *net, dp_check_options options) {
    dp_tensor **inputs = random_stimulus(net, 1, 5).inputs;
    floats x = values_of(inputs[0]);
    floats parameters = all_parameters(net);
    options.size = sizeof options;
    options.devices = options.devices != NULL ? options.devices : devices(1);
    dp_status status = check(net, inputs, &options, &largest_error);
    ASSERT_SAME_BITS(values_of(inputs[0]), x);
    ASSERT_SAME_BITS(all_parameters(net), parameters);
    return status;
}

static dp_status check_sample(check_function check, flaw chosen, int replicas) {
    return run_check(check, squash_model(new_witness(chosen), DP_OP_CAPTURABLE),
                     (dp_check_options){.devices = devices(replicas)});
}

TEST_IF(wrong_gradients_are_found, !on_multi_gpu()) {
    ASSERT_OK(check_sample(dp_check_gradients, NO_FLAW, 1));
    ASSERT(largest_error < 1e-3);
    ASSERT_FAILS(check_sample(dp_check_gradients, INPUT_GRADIENT_IS_OFF, 1), DP_ERROR_MISMATCH,
                 "dp_check_gradients", "input \"x\"", "element", "finite differences");
    ASSERT(largest_error > 0.01 && largest_error < 0.03);
    ASSERT_FAILS(check_sample(dp_check_gradients, WEIGHT_GRADIENT_IS_OFF, 1), DP_ERROR_MISMATCH,
                 "parameter \"w\"");
    ASSERT_FAILS(check_sample(dp_check_gradients, GRADIENT_IS_NAN, 1), DP_ERROR_MISMATCH, "nan");
    ASSERT_FAILS(check_sample(dp_check_gradients, FAILS_ON_REPLICA_1, 2), DP_ERROR_CALLBACK,
                 "no luck");
}

TEST_IF(results_that_depend_on_the_devices_are_found, !on_multi_gpu()) {
    ASSERT_OK(check_sample(dp_check_devices, NO_FLAW, 2));
    ASSERT(largest_error > 0 && largest_error < ROUNDING);
    ASSERT_OK(check_sample(dp_check_devices, AVERAGES_OVER_ITS_SHARD, 1));
    ASSERT_FAILS(check_sample(dp_check_devices, AVERAGES_OVER_ITS_SHARD, 2), DP_ERROR_MISMATCH,
                 "dp_check_devices", "gradient of \"w\"", devices(2));
    ASSERT_FAILS(check_sample(dp_check_devices, GRADIENT_IS_NAN, 1), DP_ERROR_MISMATCH, "nan");
    if (on_gpus()) {
        ASSERT_FAILS(check_sample(dp_check_devices, OUTPUT_IS_OFF_ON_GPUS, 1), DP_ERROR_MISMATCH,
                     "output \"y\"", devices(1));
    }
}

static dp_status check_loss(check_function check, flaw chosen) {
    rng random = {2};
    dp_tensor *target = random_tensor(&random, DP_SHAPE(5, WIDTH));
    const dp_trainer_options loss =
        DP_INIT(dp_trainer_options, .output = "y", .custom_loss = &weighted_error,
                .custom_loss_user = new_witness(chosen), .custom_loss_target_count = 1);
    return run_check(check, built_in_model(),
                     (dp_check_options){.devices = devices(2), .loss = &loss, .targets = &target});
}

TEST_IF(a_loss_is_checked_through_the_parameters, !on_multi_gpu()) {
    ASSERT_OK(check_loss(dp_check_gradients, NO_FLAW));
    ASSERT_OK(check_loss(dp_check_devices, NO_FLAW));
    ASSERT_FAILS(check_loss(dp_check_gradients, INPUT_GRADIENT_IS_OFF), DP_ERROR_MISMATCH,
                 "fc1.weight");
}

/* The bias's gradient cancels to nothing, the ReLU has kinks, and training moves the statistics. */
TEST_IF(a_right_but_awkward_module_passes, on_cpu()) {
    dp_module *net = empty_module(1);
    dp_value hidden = dp_linear(net, "fc", dp_input(net, "x", DP_F32, DP_SHAPE(4)), 40);
    dp_output(net, "y", dp_relu(net, dp_batch_norm(net, "bn", hidden, NULL)));
    ASSERT_OK(run_check(dp_check_gradients, net, (dp_check_options){.training = 1}));
    ASSERT_OK(
        run_check(dp_check_devices, net, (dp_check_options){.devices = "cpu,cpu", .training = 1}));
}

TEST_IF(a_check_that_could_show_nothing_is_refused, on_cpu()) {
    dp_module *net = scalar_model(1);
    dp_tensor *x = column_of(FLOATS(1));
    ASSERT_REFUSED(dp_check_gradients(NULL, &x, NULL, NULL), "module");
    ASSERT_REFUSED(dp_check_devices(net, NULL, NULL, NULL), "inputs");
    ASSERT_REFUSED(dp_check_gradients(net, TENSORS(converted(x, dp_cpu(), DP_BF16)), NULL, NULL),
                   "f32");
    ASSERT_REFUSED(dp_check_gradients(net, &x, DP_CHECK_OPTIONS(.tolerance = NAN), NULL),
                   "tolerance");
    ASSERT_REFUSED(dp_check_gradients(net, &x, DP_CHECK_OPTIONS(.step = 1e-20), NULL),
                   "cannot move");
    ASSERT_FAILS(dp_check_devices(net, &x, DP_CHECK_OPTIONS(.devices = "cuda:99"), NULL),
                 DP_ERROR_NO_DEVICE, "cuda:99");
    ASSERT_OK(dp_set_frozen(net, "", 1));
    ASSERT_REFUSED(dp_check_gradients(net, &x, NULL, NULL), "no gradient to check");
}
