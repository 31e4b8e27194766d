/* What shorter and longer structs mean, from programs built against older or newer headers. */
/* Placements: cpu */
#include "tests/support/support.h"

/* A copy in a block of just `size` bytes, so that a sanitizer sees any access beyond it. */
static void *resized(const void *original, size_t size) {
    uint64_t original_size = *(const uint64_t *)original;
    uint64_t *copy = allocate(size);
    memcpy(copy, original, size < original_size ? size : original_size);
    *copy = size;
    return copy;
}

TEST(fields_beyond_a_shorter_struct_take_their_defaults) {
    dp_parallel_options options = DP_INIT(dp_parallel_options, .devices = "cpu,cpu", .split = 77);
    options.size = offsetof(dp_parallel_options, output_device);
    rig run = {.module = scalar_model(1)};
    ASSERT_OK(dp_parallel_create(run.module, &options, &run.parallel));
    OWN(run.parallel);
    ASSERT_EQUAL(info_of(run).device_count, 2);

    use_optimizer(&run, resized(DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD),
                                offsetof(dp_optimizer_options, learning_rate)));
    use_trainer(&run, resized(DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR),
                              offsetof(dp_trainer_options, output)));
    train(run, column_of(FLOATS(5)), column_of(FLOATS(0)));
    ASSERT_CLOSE(all_parameters(run.module), FLOATS(0.95), 1e-6);
}

TEST(builder_options_may_be_shorter) {
    dp_module *net = empty_module(1);
    dp_layer_norm(
        net, "norm", dp_input(net, "x", DP_F32, DP_SHAPE(2)),
        resized(DP_LAYER_NORM_OPTIONS(.no_affine = 1), offsetof(dp_layer_norm_options, no_affine)));
    dp_parameter(net, "p", DP_SHAPE(2),
                 resized(DP_PARAMETER_OPTIONS(.scale = 3, .initializer = DP_INITIALIZER_NORMAL),
                         offsetof(dp_parameter_options, initializer)));
    ASSERT_EQUAL(dp_parameter_count(net), 3);
    ASSERT_ALL(parameter_of(net, "p"), 3);
}

TEST(a_longer_struct_is_accepted_unless_it_asks_for_something_unknown) {
    size_t size = sizeof(dp_optimizer_options) + 16;
    rig run = start(mlp(), 1);
    void *longer = resized(DP_OPTIMIZER_OPTIONS(.learning_rate = 0.1), size);
    ((char *)longer)[size - 1] = 1;
    ASSERT_FAILS(dp_optimizer_create(run.parallel, longer, &run.optimizer), DP_ERROR_UNSUPPORTED,
                 "dp_optimizer_create");
    ((char *)longer)[size - 1] = 0;
    use_optimizer(&run, longer);
}

TEST(results_fill_only_the_callers_size) {
    rig run = start_training(mlp(), 2);
    train_on(run, mlp_batch(1, 4));
    dp_metrics metrics = {.size = offsetof(dp_metrics, mean_loss), .mean_loss = -7, .updates = -7};
    ASSERT_OK(dp_get_metrics(run.optimizer, &metrics));
    ASSERT_EQUAL(metrics.size, offsetof(dp_metrics, mean_loss));
    ASSERT(metrics.loss == metrics_of(run).loss && metrics.mean_loss == -7 &&
           metrics.updates == -7);

    dp_parallel_info *longer = resized(&(uint64_t){sizeof(uint64_t)}, sizeof *longer + 16);
    ASSERT_OK(dp_get_parallel_info(run.parallel, longer));
    ASSERT_EQUAL(longer->replica_count, 2);
}
