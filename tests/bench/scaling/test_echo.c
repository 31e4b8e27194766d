/* Placements: cpu */
/* A process of an echoing cluster trains as it would alone, so the link times real steps. */
#include "tests/bench/scaling/echo.h"
#include "tests/support/support.h"

#include <string.h>

enum { ROWS = 12, FEATURES = 5, CLASSES = 4, STEPS = 6 };

static const int32_t rank_counts[] = {2, 8, 64};

static dp_cluster *cluster_of(dp_cluster_options options) {
    dp_cluster *cluster = NULL;
    ASSERT_OK(dp_cluster_create(&options, &cluster));
    return cluster;
}

/* ResNet's narrowest and widest BatchNorm, whose statistics are exchanged in different ways. */
static dp_module *normalised_network(void) {
    dp_module *module = empty_module(1);
    dp_value x = dp_input(module, "x", DP_F32, DP_SHAPE(FEATURES));
    x = dp_batch_norm(module, "narrow", dp_linear(module, "fc1", x, 64), NULL);
    x = dp_linear(module, "fc2", dp_relu(module, x), 2048);
    x = dp_relu(module, dp_batch_norm(module, "wide", x, NULL));
    dp_output(module, "logits", dp_linear(module, "fc3", x, CLASSES));
    return module;
}

static floats losses_in(dp_cluster *cluster, bool local) {
    rng random = {1};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(ROWS, FEATURES));
    dp_tensor *labels = random_labels(&random, ROWS, CLASSES);
    rig run =
        start_with(normalised_network(), DP_PARALLEL_OPTIONS(.devices = "cpu", .cluster = cluster,
                                                             .local_batch_norm = local));
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 1e-4));
    use_trainer(&run, NULL);
    floats losses = filled(STEPS, 0);
    for (int i = 0; i < STEPS; i++) {
        train(run, x, labels);
        losses.at[i] = (float)metrics_of(run).loss;
    }
    ASSERT_EQUAL(metrics_of(run).updates, STEPS);
    stop(&run);
    dp_cluster_destroy(cluster);
    return losses;
}

TEST_EACH(the_loss_is_that_of_one_process, 6) {
    int32_t ranks = rank_counts[iteration / 2];
    floats alone = losses_in(NULL, false);
    ASSERT(alone.at[STEPS - 1] < 0.9 * alone.at[0]);
    ASSERT_CLOSE(losses_in(cluster_of(echo_options(&ranks)), iteration % 2 == 1), alone, 1e-3);
}

static int differing_exchanges;

static dp_status gather_and_compare(void *user, const void *own, void *all, size_t bytes,
                                    int64_t timeout_ms) {
    dp_status status = echo_options(user).all_gather(user, own, all, bytes, timeout_ms);
    const char *echoes = all;
    differing_exchanges += memcmp(echoes, echoes + bytes, bytes) != 0 &&
                           memcmp(echoes + bytes, echoes + 2 * bytes, bytes) != 0;
    return status;
}

/* dpar names its host when it divides the GPUs, and when it looks for processes that share one. */
TEST(each_process_has_a_host_of_its_own) {
    int32_t ranks = 3;
    dp_cluster_options options = echo_options(&ranks);
    options.all_gather = gather_and_compare;
    differing_exchanges = 0;
    losses_in(cluster_of(options), false);
    ASSERT_EQUAL(differing_exchanges, 2);
}
