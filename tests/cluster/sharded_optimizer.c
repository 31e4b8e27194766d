/* An optimizer that is sharded over the processes. */
#include "tests/cluster/member.h"

#include <unistd.h>

static const int64_t rows[] = {5, 0, 1};

static dp_module *model(void) {
    dp_module *net = mlp_with(MLP_INPUTS, 100, MLP_CLASSES);
    ASSERT_OK(dp_set_frozen(net, "fc2.weight", 1));
    return net;
}

static rig equipped(rig run, bool sharded) {
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.02, .epsilon = 1e-2,
                                             .clip_norm = 0.3, .sharded = sharded));
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = 2));
    return run;
}

static void train_both(rig run, rig single, int first, int end) {
    for (int step = first; step < end; step++) {
        const batch whole = mlp_batch((uint64_t)step, total_of(rows));
        train_on(run, own_batch(whole, rows));
        train_on(single, whole);
    }
    assert_matches(run, single);
    ASSERT_NEAR(metrics_of(run).gradient_norm, metrics_of(single).gradient_norm, ROUNDING);
}

TEST(it_trains_thaws_saves_and_resumes_as_one_device_does) {
    const rig run = equipped(join(model(), (dp_parallel_options){.bucket_bytes = 2048}), true);
    const rig single = equipped(start_alone(model()), false);
    train_both(run, single, 0, 4);
    ASSERT_OK(dp_set_frozen(run.module, "", own_rank() == 1));
    const batch own = own_batch(mlp_batch(1, total_of(rows)), rows);
    ASSERT_REFUSED(dp_train_step(run.trainer, &own.x, &own.labels), "differ in");
    ASSERT_OK(dp_set_frozen(run.module, "", 0));
    ASSERT_OK(dp_set_frozen(single.module, "", 0));
    train_both(run, single, 4, 6);

    const char *path = temporary_path("state");
    const dp_metadata bad = {NULL, NULL};
    ASSERT_REFUSED(dp_checkpoint_save(run.module, path,
                                      DP_SAVE_OPTIONS(.optimizer = run.optimizer, .metadata = &bad,
                                                      .metadata_count = own_rank() == 1)),
                   "metadata");
    const dp_save_options *options = DP_SAVE_OPTIONS(.optimizer = run.optimizer);
    ASSERT_OK(dp_checkpoint_save(run.module, own_rank() == 0 ? path : NULL, options));
    ASSERT_EQUAL(access(path, F_OK) == 0, own_rank() == 0);
    ASSERT_OK(dp_checkpoint_save(run.module, path, options));
    const rig alone = equipped(start_alone(mlp_with(MLP_INPUTS, 100, MLP_CLASSES)), false);
    ASSERT_OK(load_from(path, alone.module, DP_LOAD_OPTIONS(.optimizer = alone.optimizer)));
    train_both(run, single, 8, 10);
    ASSERT_OK(load_from(path, run.module, DP_LOAD_OPTIONS(.optimizer = run.optimizer)));
    train_both(run, alone, 6, 10);

    dp_rescue *rescue = NULL;
    ASSERT_FAILS(dp_rescue_create(run.optimizer, &rescue), DP_ERROR_UNSUPPORTED, "checkpoint");
}

TEST(all_processes_shard_or_none) {
    rig run = equipped(join(model(), (dp_parallel_options){0}), own_rank() == 1);
    use_trainer(&run, NULL);
    const batch own = own_batch(mlp_batch(1, total_of(rows)), rows);
    ASSERT_REFUSED(dp_train_step(run.trainer, &own.x, &own.labels), "optimizer settings");
}

/* A run that has lost its master copies on the way would round other weights than the unbroken. */
TEST(weights_gathered_in_bf16_resume_to_the_bit) {
    const char *path = temporary_path("state");
    const dp_optimizer_options *options =
        DP_OPTIMIZER_OPTIONS(.learning_rate = 1e-3, .sharded = 1, .bf16_weights = 1);
    rig run = join(model(), (dp_parallel_options){.bucket_bytes = 2048});
    rig single = start_alone(model());
    use_optimizer(&run, options);
    use_optimizer(&single, options);
    use_trainer(&run, NULL);
    use_trainer(&single, NULL);
    for (uint64_t step = 0; step < 6; step++) {
        if (step == 3) {
            ASSERT_OK(
                dp_checkpoint_save(run.module, path, DP_SAVE_OPTIONS(.optimizer = run.optimizer)));
        }
        train_on(run, own_batch(mlp_batch(step, total_of(rows)), rows));
        train_on(single, mlp_batch(step, total_of(rows)));
    }
    const floats unbroken = all_parameters(run.module);
    ASSERT_CLOSE(unbroken, all_parameters(single.module), 0x1p-7);
    ASSERT_OK(load_from(path, run.module, DP_LOAD_OPTIONS(.optimizer = run.optimizer)));
    for (uint64_t step = 3; step < 6; step++) {
        train_on(run, own_batch(mlp_batch(step, total_of(rows)), rows));
    }
    ASSERT_SAME_BITS(all_parameters(run.module), unbroken);
    assert_processes_agree(run);
}
