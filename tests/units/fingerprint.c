/* Processes compare their modules' fingerprints, so equal graphs must get the same one. */
#include "runtime/module/module.h"
#include "tests/support/support.h"

static uint64_t reshaped(dp_shape shape) {
    dp_module *net = empty_module(1);
    dp_reshape(net, dp_input(net, "x", DP_F32, DP_SHAPE(32)), shape);
    ASSERT_OK(dp_module_status(net));
    return dp_module_fingerprint(net);
}

TEST(dimensions_beyond_a_shapes_rank_do_not_count) {
    ASSERT_EQUAL(reshaped((dp_shape){2, {4, 8, 77}}), reshaped(DP_SHAPE(4, 8)));
    ASSERT(reshaped(DP_SHAPE(8, 4)) != reshaped(DP_SHAPE(4, 8)));
}
