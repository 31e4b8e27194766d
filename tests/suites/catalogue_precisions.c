/* Each operation, at each precision and on each kind of device, against fp32 on the CPU. */
/* Placements: cpu gpu */
#include "tests/support/catalogue.h"
#include "tests/support/support.h"

static void compare_with_the_cpu(int row, dp_precision precision, double tolerance) {
    static const int64_t batches[] = {1, 7, 64};
    rig reference = start_with(catalogue_module(row, 1), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    rig run =
        start_with(catalogue_module(row, 1),
                   DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = (int32_t)precision));
    for (int i = 0; i < COUNT_OF(batches); i++) {
        set_context("%s, %d rows", catalogue[row].name, (int)batches[i]);
        stimulus given = catalogue_stimulus(run.module, row, 1, batches[i]);
        ASSERT_OBSERVED(observe(run, given), observe(reference, given), tolerance);
    }
}

TEST_EACH(the_gpu_matches_the_cpu, on_gpus() ? catalogue_size : 0) {
    compare_with_the_cpu(iteration, DP_PRECISION_FP32, ROUNDING);
}

/* On the CPU, tf32 is fp32 to the bit. */
TEST_EACH(tf32_is_near_fp32, catalogue_size) {
    compare_with_the_cpu(iteration, DP_PRECISION_TF32, on_gpus() ? TF32_TOLERANCE : 0);
}

TEST_EACH(bf16_is_near_fp32, catalogue_size) {
    compare_with_the_cpu(iteration, DP_PRECISION_BF16, BF16_TOLERANCE);
}

static double distance_from_fp32(dp_precision precision) {
    rng random = {1};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(256, 256));
    floats exact = forward(start(mlp_with(256, 256, 256), 1), x);
    rig run =
        start_with(mlp_with(256, 256, 256),
                   DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = (int32_t)precision));
    return largest_magnitude(plus(forward(run, x), scaled(exact, -1))) / largest_magnitude(exact);
}

TEST(lower_precisions_are_really_used) {
    ASSERT(distance_from_fp32(DP_PRECISION_BF16) > 0x1p-11);
    ASSERT(on_cpu() || distance_from_fp32(DP_PRECISION_TF32) > ROUNDING);
}

TEST_REPLICAS(bf16_keeps_updates_too_small_for_bf16) {
    rig run = start_with(scalar_model(1), DP_PARALLEL_OPTIONS(.devices = devices(replicas),
                                                              .precision = DP_PRECISION_BF16));
    use_plain_sgd(&run, 0x1p-17);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    for (int step = 0; step < 8; step++) {
        train(run, column_of(filled(4, 1)), column_of(filled(4, 0)));
    }
    ASSERT_CLOSE(parameter_of(run.module, "fc.weight"), FLOATS(1 - 0x1p-13), 1e-7);
    ASSERT_REPLICAS_AGREE(run);
}
