/* Where results go, and how the caller's own tensors receive them. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

static dp_status forward_into(rig run, floats x, dp_tensor **output) {
    return dp_forward(run.parallel, TENSORS(column_of(x)), output);
}

TEST(new_results_go_to_the_output_device) {
    dp_tensor *x = moved_to(column_of(FLOATS(1, 2, 3)), device_at(0));
    ASSERT_DEVICE(dp_tensor_device(forward_all(start(scalar_model(2), 2), &x)[0]), dp_cpu());

    rig run =
        start_with(scalar_model(2), DP_PARALLEL_OPTIONS(.devices = text("cpu,%s", devices(1)),
                                                        .output_device = label_of(device_at(0))));
    dp_tensor *y = forward_all(run, &x)[0];
    ASSERT_DEVICE(dp_tensor_device(y), device_at(0));
    ASSERT_EQUAL(dp_tensor_dtype(y), DP_F32);
    ASSERT_SAME_BITS(forward(run, y), FLOATS(4, 8, 12));
    stop(&run);
    ASSERT_SAME_BITS(values_of(y), FLOATS(2, 4, 6));
}

TEST(an_owned_tensor_is_reused_or_resized) {
    rig run = start(scalar_model(2), 2);
    dp_tensor *given = zeros_on(device_at(0), DP_F32, DP_SHAPE(2, 1));
    void *data = dp_tensor_data(given);
    dp_tensor *y = given;
    ASSERT_OK(forward_into(run, FLOATS(1, 2), &y));
    ASSERT(y == given && dp_tensor_data(y) == data);

    ASSERT_OK(forward_into(run, filled(5000, 3), &y));
    ASSERT_SAME_BITS(values_of(given), filled(5000, 6));
    ASSERT_OK(forward_into(run, FLOATS(4), &y));
    ASSERT_SAME_BITS(values_of(given), FLOATS(8));
    ASSERT_DEVICE(dp_tensor_device(y), device_at(0));
}

TEST(other_tensors_must_fit_as_they_are) {
    rig run = start(scalar_model(2), 2);
    float memory[2] = {0};
    dp_tensor *wrapped = NULL;
    ASSERT_OK(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(2, 1), memory, &wrapped));
    dp_tensor *viewed = zeros_on(device_at(0), DP_F32, DP_SHAPE(4, 1));
    dp_tensor *unfit[] = {OWN(wrapped), viewed, rows_of(viewed, 1, 2),
                          zeros_on(dp_cpu(), DP_F32, DP_SHAPE(3, 2)),
                          zeros_on(dp_cpu(), DP_I32, DP_SHAPE(3, 1))};
    for (int i = 0; i < COUNT_OF(unfit); i++) {
        set_context("tensor %d", i);
        ASSERT_REFUSED(forward_into(run, FLOATS(1, 2, 3), &unfit[i]), "dp_forward", "y");
        ASSERT_ALL(values_of(unfit[i]), 0);
    }
    ASSERT_OK(forward_into(run, FLOATS(1, 2), &wrapped));
    ASSERT(memory[0] == 2 && memory[1] == 4);
    ASSERT_OK(forward_into(run, FLOATS(1, 2), &unfit[2]));
    ASSERT_SAME_BITS(values_of(viewed), FLOATS(0, 2, 4, 0));
}

TEST(a_tensor_can_be_both_input_and_output) {
    rig run = start(scalar_model(2), several());
    dp_tensor *state = moved_to(column_of(FLOATS(1, 2, 3, 4)), device_at(0));
    for (int step = 0; step < 3; step++) {
        ASSERT_OK(dp_forward(run.parallel, &state, &state));
    }
    ASSERT_SAME_BITS(values_of(state), FLOATS(8, 16, 24, 32));
}

TEST_IF(an_unlisted_gpu_is_refused, on_gpus()) {
    rig run = start_with(scalar_model(2), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    const char *gpu = label_of(device_at(0));
    dp_tensor *on_gpu = zeros_on(device_at(0), DP_F32, DP_SHAPE(1, 1));
    dp_tensor *y = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, &on_gpu, &y), gpu);
    ASSERT_REFUSED(forward_into(run, FLOATS(1), &on_gpu), gpu);
    dp_parallel *parallel = NULL;
    ASSERT_REFUSED(dp_parallel_create(NULL,
                                      DP_PARALLEL_OPTIONS(.devices = "cpu", .output_device = gpu),
                                      &parallel),
                   gpu);
}
