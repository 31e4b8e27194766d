/* Placements: gpu */
/* Beside collectives, the large products draw their tiles from a counter. Here replicas that share
 * a GPU hold each other's multiprocessors, so that some blocks start late and find nothing left. */
#include "runtime/parallel/handle.h"
#include "tests/support/support.h"

/* The shallow ones let the loader lead by many tiles, and the tall ones lap its ring. */
static const struct {
    int64_t rows;
    int64_t outer;
    int64_t inner;
} cases[] = {{2011, 2008, 4072}, {70001, 64, 2040}, {9001, 264, 1096}, {40, 4104, 8200}};

static dp_module *model(int64_t outer, int64_t inner, bool smooth) {
    dp_module *net = empty_module(1);
    dp_value x = dp_linear(net, "first", dp_input(net, "x", DP_F32, DP_SHAPE(8)), outer);
    x = (smooth ? dp_gelu : dp_relu)(net, dp_linear(net, "up", x, inner));
    dp_output(net, "logits", dp_linear(net, "down", x, outer));
    return net;
}

TEST_EACH(they_give_the_bits_of_tiles_taken_in_turn, 2 * COUNT_OF(cases)) {
    const int64_t rows = 2 * cases[iteration / 2].rows;
    const int64_t outer = cases[iteration / 2].outer;
    rng random = {5};
    const batch data = {random_tensor(&random, DP_SHAPE(rows, 8)),
                        random_labels(&random, rows, (int)outer)};
    floats trained[2];
    for (int draws = 0; draws < 2; draws++) {
        rig run =
            start_with(model(outer, cases[iteration / 2].inner, iteration % 2 == 1),
                       DP_PARALLEL_OPTIONS(.devices = devices(2), .precision = DP_PRECISION_BF16));
        for (int i = 0; draws && i < 2; i++) {
            dp_replica *replica = &run.parallel->workers.at[i].replica;
            replica->queue.tile_counter = &replica->counters->tiles;
        }
        use_plain_sgd(&run, 0.1);
        use_trainer(&run, NULL);
        for (int step = 0; step < 3; step++) {
            train_on(run, data);
        }
        trained[draws] = all_parameters(run.module);
    }
    ASSERT_SAME_BITS(trained[1], trained[0]);
}
