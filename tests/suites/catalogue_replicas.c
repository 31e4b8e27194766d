/* Each operation on several replicas against one. */
#include "tests/support/catalogue.h"
#include "tests/support/support.h"

static void compare_with_one_replica(int first, int count) {
    static const int64_t batches[] = {13, 1, 2};
    rig single = start(catalogue_module(first, count), 1);
    rig run = start(catalogue_module(first, count), several());
    for (int i = 0; i < COUNT_OF(batches); i++) {
        set_context("%d rows", (int)batches[i]);
        stimulus given = catalogue_stimulus(run.module, first, count, batches[i]);
        ASSERT_OBSERVED(observe(run, given), observe(single, given), ROUNDING);
        ASSERT_REPLICA_GRADIENTS_AGREE(run);
    }
    ASSERT_REPLICAS_AGREE(run);
}

TEST_EACH(each_operation_alone, on_cpu() ? catalogue_size : 0) {
    compare_with_one_replica(iteration, 1);
}

TEST(all_operations_in_one_module) {
    compare_with_one_replica(0, catalogue_size);
}
