/* The number of a CPU replica's threads follows the machine, so it must not change a bit. */
/* Placements: cpu */
#include "tests/support/catalogue.h"
#include "tests/support/support.h"

static void assert_same_on_any_threads(dp_module *(*make)(int), int which, stimulus given) {
    const int32_t counts[] = {2, 7};
    const observation alone = observe(
        start_with(make(which), DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1)), given);
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const rig run = start_with(make(which),
                                   DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = counts[i]));
        ASSERT_OBSERVED(observe(run, given), alone, 0);
    }
}

static dp_module *catalogued(int row) {
    return catalogue_module(row, 1);
}

TEST_EACH(no_operation_s_bits_follow_the_threads, catalogue_size) {
    set_context("%s", catalogue[iteration].name);
    assert_same_on_any_threads(catalogued, iteration,
                               catalogue_stimulus(catalogued(iteration), iteration, 1, 1001));
}

static dp_module *wide(int which) {
    (void)which;
    return mlp_with(900, 701, 90);
}

static const int64_t batch_rows[] = {1, 3, 6, 45, 530};

TEST_EACH(no_product_s_bits_follow_the_threads, COUNT_OF(batch_rows)) {
    assert_same_on_any_threads(wide, 0, random_stimulus(wide(0), 1, batch_rows[iteration]));
}

/* Few rows of many values, which tempt a kernel to share out each channel's sum. */
static dp_module *convolutional(int groups) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(16, 60, 60));
    x = dp_conv2d(net, "conv", x, 16, 3, 3, DP_CONV2D_OPTIONS(.groups = groups));
    dp_output(net, "y", dp_batch_norm(net, "norm", x, NULL));
    return net;
}

TEST_EACH(no_convolution_s_bits_follow_the_threads, 2) {
    const int groups = iteration == 0 ? 1 : 16;
    assert_same_on_any_threads(convolutional, groups, random_stimulus(convolutional(groups), 1, 9));
}
