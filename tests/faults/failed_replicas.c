/* A replica that fails or stalls strands nobody, and its step applies nothing. */
#include "tests/faults/support/hazard.h"

enum { GOOD_STEPS = 2 };

/* Busy GPUs make honest steps slow. */
static int deadline_ms(void) {
    return by_placement(700, 1500, 2000);
}

static rig start_hazardous(int timeout_ms) {
    /* Small buckets put a collective between the two layers' backward passes. */
    rig run = start_course(hazardous_mlp(),
                           DP_PARALLEL_OPTIONS(.devices = devices(several()),
                                               .timeout_ms = timeout_ms, .bucket_bytes = 64));
    take_steps(run, 0, GOOD_STEPS);
    ASSERT_OK(dp_synchronize(run.parallel));
    return run;
}

TEST(a_failed_step_changes_nothing_and_can_be_repeated) {
    const rig run = start_hazardous(0);
    int step = GOOD_STEPS;
    for (int replica = 0; replica < several(); replica++) {
        for (hazard_place place = IN_FORWARD; place <= IN_BACKWARD; place++) {
            set_context("replica %d, place %d", replica, (int)place);
            const floats before = all_parameters(run.module);
            set_hazard(FAILS, place, replica);
            ASSERT_FAILS(try_step(run, step), DP_ERROR_CALLBACK, HAZARD_TEXT,
                         text("replica %d", replica), label_of(device_at(replica)));
            ASSERT_SAME_BITS(all_parameters(run.module), before);
            ASSERT_REPLICAS_AGREE(run);
            ASSERT_OK(try_step(run, step++));
        }
    }
    set_hazard(FAILS, IN_PREPARE, 1);
    ASSERT_FAILS(try_batch(run, mlp_batch(1, 50)), DP_ERROR_CALLBACK, HAZARD_TEXT);
    ASSERT_OK(try_step(run, step++));
    ASSERT_EQUAL(metrics_of(run).updates, step);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(step), ROUNDING);
}

/* The failure comes between two buckets, and its count must not be rounded away. */
TEST_EACH(so_it_is_with_gradients_in_bf16_and_a_sharded_optimizer, 3) {
    const dp_parallel_options *options =
        DP_PARALLEL_OPTIONS(.devices = devices(several()), .bucket_bytes = 64, .bf16_gradients = 1);
    rig both[2];
    for (int i = 0; i < 2; i++) {
        both[i] = start_with(hazardous_mlp(), options);
        use_optimizer(&both[i], DP_OPTIMIZER_OPTIONS(.sharded = iteration > 0,
                                                     .bf16_weights = iteration == 2));
        use_trainer(&both[i], NULL);
        take_steps(both[i], 0, GOOD_STEPS + i);
    }
    const floats expected = all_parameters(both[1].module);
    const rig run = both[0];
    set_hazard(FAILS, IN_BACKWARD, 1);
    ASSERT_FAILS(try_step(run, GOOD_STEPS), DP_ERROR_CALLBACK, HAZARD_TEXT);
    ASSERT_OK(try_step(run, GOOD_STEPS));
    ASSERT_SAME_BITS(all_parameters(run.module), expected);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_IF(steps_queued_behind_a_failed_one_apply_nothing, !on_multi_gpu()) {
    const rig run = start_hazardous(0);
    const batch data = mlp_batch(9, COURSE_ROWS);
    set_hazard(FAILS, IN_BACKWARD, 1);
    dp_status status = DP_OK;
    for (int i = 0; i < 6 && status == DP_OK; i++) {
        status = dp_train_step(run.trainer, &data.x, &data.labels);
    }
    status = status != DP_OK ? status : dp_synchronize(run.parallel);
    ASSERT_FAILS(status, DP_ERROR_CALLBACK, HAZARD_TEXT);
    ASSERT_OK(try_step(run, GOOD_STEPS));
    ASSERT_CLOSE(all_parameters(run.module), weights_after(GOOD_STEPS + 1), ROUNDING);
}

static dp_status run_into(rig run, hazard_place place) {
    if (place == IN_APPLY) {
        return dp_parallel_apply(run.parallel, hazardous_function, NULL);
    }
    return try_step(run, GOOD_STEPS);
}

/* The first replica is the likeliest source of the weights, so stalling it is the hardest case. */
static const struct {
    hazard_place place;
    int replica;
} stalls[] = {{IN_BACKWARD, 0}, {IN_FORWARD, 1}, {IN_FORWARD, 0}, {IN_BACKWARD, 2}, {IN_APPLY, 1}};

TEST_EACH(a_stalled_replica_ends_the_handle_on_time, by_placement(COUNT_OF(stalls), 1, 1)) {
    const int replica = stalls[iteration].replica;
    rig run = start_hazardous(deadline_ms());
    set_hazard(STALLS, stalls[iteration].place, replica);
    const double started = seconds_now();
    ASSERT_FAILS(run_into(run, stalls[iteration].place), DP_ERROR_TIMEOUT,
                 text("replica %d", replica), label_of(device_at(replica)));
    ASSERT(seconds_now() - started < deadline_ms() / 1e3 + 1);
    assert_ended_after(&run, DP_ERROR_TIMEOUT, GOOD_STEPS);

    /* The late replica must not disturb the module, nor the handle that carries on. */
    const rig next = start_course(run.module, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu"));
    take_steps(next, GOOD_STEPS, GOOD_STEPS + 1);
    end_stall();
    take_steps(next, GOOD_STEPS + 1, GOOD_STEPS + 2);
    ASSERT_CLOSE(all_parameters(run.module), weights_after(GOOD_STEPS + 2), ROUNDING);
}
