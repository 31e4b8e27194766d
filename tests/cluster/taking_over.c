/* The processes of a new cluster take over from handles that are not at the same update. */
#include "tests/cluster/member.h"

static const int64_t rows[] = {5, 0, 2};

static batch batch_for(int step) {
    return mlp_batch((uint64_t)step, total_of(rows));
}

static rig train_alone(int steps) {
    rig run = start_alone(mlp());
    use_optimizer(
        &run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.05, .epsilon = 1e-3, .average_decay = 0.5));
    use_trainer(&run, NULL);
    for (int step = 0; step < steps; step++) {
        ASSERT_OK(dp_set_frozen(run.module, "fc1.bias", step < 2));
        train_on(run, batch_for(step));
    }
    ASSERT_OK(dp_set_frozen(run.module, "fc1.bias", 0));
    return run;
}

/* The others are level with rank 0, an update behind it, or an update ahead. */
TEST_EACH(all_take_over_the_state_of_rank_0, 3) {
    const int own_steps = 3 + (own_rank() == 0 || iteration == 0 ? 0 : 2 * iteration - 3);
    rig run = train_alone(own_steps);
    const dp_rescue *rescue = rescue_from(run);
    stop(&run);
    run = join(run.module, (dp_parallel_options){0});
    ASSERT_REFUSED(
        dp_optimizer_take_over(run.parallel, own_rank() == 1 ? NULL : rescue, &run.optimizer),
        "rescue");
    ASSERT_OK(dp_optimizer_take_over(run.parallel, rescue, &run.optimizer));
    OWN(run.optimizer);
    use_trainer(&run, NULL);
    ASSERT_EQUAL(metrics_of(run).updates, 3);
    for (int step = 3; step < 6; step++) {
        train_on(run, own_batch(batch_for(step), rows));
    }
    const rig single = train_alone(6);
    assert_matches(run, single);
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(single).mean_loss, ROUNDING);

    ASSERT_REFUSED(dp_use_average(run.optimizer, own_rank() == 0), "whether to use the average");
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    ASSERT_OK(dp_use_average(single.optimizer, 1));
    assert_matches(run, single);
}
