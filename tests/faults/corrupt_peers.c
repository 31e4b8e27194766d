/* A machine whose peer copies report success and deliver zeros, as under some IOMMUs. The library
 * tries each pair once in a process, so this has a process of its own. */
#include "tests/faults/support/course.h"

enum { GOOD_STEPS = 2 };

TEST(peer_copies_that_deliver_zeros_are_found_and_avoided) {
    rig run = {.module = mlp()};
    const char *list = devices(several());
    ASSERT_FAILS(
        dp_parallel_create(run.module,
                           DP_PARALLEL_OPTIONS(.devices = list, .collective = DP_COLLECTIVE_NCCL),
                           &run.parallel),
        DP_ERROR_UNSUPPORTED, "IOMMU");
    ASSERT_OK(dp_parallel_create(run.module,
                                 DP_PARALLEL_OPTIONS(.devices = list, .output_device = devices(1)),
                                 &run.parallel));
    OWN(run.parallel);
    const dp_parallel_info info = info_of(run);
    ASSERT_EQUAL(info.collective, DP_COLLECTIVE_COPIES);
    ASSERT_CONTAINS(info.notice, "host");
    use_optimizer(&run, COURSE_OPTIMIZER);
    use_trainer(&run, NULL);
    take_steps(run, 0, GOOD_STEPS);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(GOOD_STEPS), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);

    /* Scatter, gather and plain copies cross devices too. */
    dp_tensor *x = mlp_batch(7, COURSE_ROWS).x;
    dp_tensor *resident = moved_to(x, device_at(1));
    const floats expected =
        forward(start_with(run.module, DP_PARALLEL_OPTIONS(.devices = "cpu")), x);
    ASSERT_CLOSE(forward(run, resident), expected, ROUNDING);
    dp_tensor *copy = zeros_on(device_at(0), DP_F32, dp_tensor_shape(x));
    ASSERT_OK(dp_tensor_copy(copy, resident));
    ASSERT_SAME_BITS(values_of(copy), values_of(x));
}
