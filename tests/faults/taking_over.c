/* A new handle takes over from a failed one, and follows the losses of an unbroken run. */
#include "tests/faults/support/breakdown.h"
#include "tests/faults/support/hazard.h"

enum { UPDATES = 6, ROWS = 11 };

typedef struct scenario {
    breakdown failure;
    int stages;
    int accumulate;
    double clip_norm;
} scenario;

static dp_module *model(int stages) {
    dp_module *net = empty_module(3);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    x = dp_dropout(net, dp_tanh(net, dp_linear(net, "fc1", x, MLP_HIDDEN)), 0.25);
    dp_set_stage(net, stages - 1);
    dp_output(net, "logits", dp_linear(net, "fc2", x, MLP_CLASSES));
    ASSERT_OK(dp_set_frozen(net, "fc2.bias", 1));
    return net;
}

/* Only where it clips does it keep an average, so that the others share their update. */
static rig begin(scenario given, int replicas) {
    rig run = start(model(given.stages), replicas * given.stages);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.weight_decay = 0.1, .epsilon = 1e-3,
                                             .clip_norm = given.clip_norm,
                                             .average_decay = given.clip_norm > 0 ? 0.5 : 0));
    ASSERT_OK(dp_set_learning_rate(run.optimizer, 0.05));
    ASSERT_OK(dp_set_learning_rate_scale(run.optimizer, "fc1", 0.5));
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = given.accumulate));
    return run;
}

/* Some batches leave replicas idle. */
static batch batch_for(int step) {
    return mlp_batch((uint64_t)step, step % 3 == 2 ? 1 : ROWS);
}

static dp_status queue_all(rig run, int steps) {
    dp_status status = DP_OK;
    for (int step = 0; step < steps && status == DP_OK; step++) {
        const batch data = batch_for(step);
        status = dp_train_step(run.trainer, &data.x, &data.labels);
    }
    return status != DP_OK ? status : dp_synchronize(run.parallel);
}

static floats losses_from(rig run, int first_update, int accumulate) {
    floats losses = filled(UPDATES - first_update, 0);
    for (int step = first_update * accumulate; step < UPDATES * accumulate; step++) {
        train_on(run, batch_for(step));
        losses.at[step / accumulate - first_update] = (float)metrics_of(run).loss;
    }
    return losses;
}

static const scenario scenarios[] = {
    {{.index = 0, .runs = 3}, 1, 1, 0.5},
    {{.index = 1, .runs = 5}, 1, 2, 0},
    {{.index = 0, .runs = 2, .after_run = true}, 1, 1, 0.5},
    {{.index = 2, .runs = 3, .after_run = true}, 1, 1, 0},
    {{.index = 1, .runs = 0}, 1, 1, 0},
    {{.index = 1, .runs = 3}, 2, 1, 0.5},
};

TEST_EACH(the_losses_are_those_of_an_unbroken_run, by_placement(COUNT_OF(scenarios), 3, 2)) {
    const scenario given = scenarios[iteration];
    const rig unbroken = begin(given, 1);
    const floats expected = losses_from(unbroken, 0, given.accumulate);

    rig run = begin(given, several());
    plant_breakdown(given.failure);
    ASSERT_FAILS(queue_all(run, UPDATES * given.accumulate), DP_ERROR_DEVICE, BREAKDOWN_TEXT);
    take_over(&run, (dp_parallel_options){0});
    ASSERT_EQUAL(info_of(run).replica_count, several() - 1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.accumulate = given.accumulate));
    const int done = (int)metrics_of(run).updates;
    /* On a GPU the failure also holds back the steps that were still queued. */
    const int before = given.failure.runs / given.accumulate;
    ASSERT(done <= before + given.failure.after_run && done >= before - (on_cpu() ? 0 : 3));
    ASSERT_CLOSE(losses_from(run, done, given.accumulate), part_of(expected, done, UPDATES - done),
                 ROUNDING);
    ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(unbroken).mean_loss, ROUNDING);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(unbroken.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);
    if (given.clip_norm > 0) {
        ASSERT_OK(dp_use_average(run.optimizer, 1));
        ASSERT_OK(dp_use_average(unbroken.optimizer, 1));
        ASSERT_CLOSE(all_parameters(run.module), all_parameters(unbroken.module), ROUNDING);
    }
}

static void use_adamw(rig *run) {
    use_optimizer(run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.05, .epsilon = 1e-3));
    use_trainer(run, NULL);
}

TEST(a_stalled_replica_is_left_behind) {
    rig unbroken = start(mlp(), 1);
    use_adamw(&unbroken);
    take_steps(unbroken, 0, 4);
    rig run = start_with(hazardous_mlp(),
                         DP_PARALLEL_OPTIONS(.devices = devices(several()),
                                             .timeout_ms = by_placement(700, 1500, 2000)));
    use_adamw(&run);
    take_steps(run, 0, 2);
    ASSERT_OK(dp_synchronize(run.parallel));
    set_hazard(STALLS, IN_BACKWARD, 0);
    ASSERT_EQUAL(try_step(run, 2), DP_ERROR_TIMEOUT);
    const dp_rescue *rescue = rescue_from(run);
    stop(&run);
    end_stall();
    continue_from(&run, rescue, (dp_parallel_options){0});
    ASSERT_EQUAL(info_of(run).replica_count, several() - 1);
    ASSERT_DEVICE(usage_of(run, 0).device, device_at(1));
    use_trainer(&run, NULL);
    take_steps(run, 2, 4);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(unbroken.module), ROUNDING);
}

static rig start_sharded(int bf16_weights) {
    rig run = start_with(mlp_with(MLP_INPUTS, 100, MLP_CLASSES),
                         DP_PARALLEL_OPTIONS(.devices = devices(several()), .bucket_bytes = 1024));
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.02, .epsilon = 1e-2, .sharded = 1,
                                             .bf16_weights = bf16_weights));
    use_trainer(&run, NULL);
    take_steps(run, 0, 2);
    ASSERT_OK(dp_synchronize(run.parallel));
    return run;
}

TEST(sharded_moments_are_rescued_while_every_part_can_be_read) {
    rig unbroken = start_sharded(0);
    take_steps(unbroken, 2, 5);
    stop(&unbroken);
    rig run = start_sharded(0);
    plant_breakdown((breakdown){.index = 1, .keeps_state = true});
    ASSERT_FAILS(try_step(run, 2), DP_ERROR_DEVICE, BREAKDOWN_TEXT);
    take_over(&run, (dp_parallel_options){0});
    ASSERT_EQUAL(info_of(run).replica_count, several() - 1);
    use_trainer(&run, NULL);
    take_steps(run, 2, 5);
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(unbroken.module), ROUNDING);
}

TEST_EACH(a_gather_that_is_cut_short_leaves_whole_weights_but_no_rescue, 2) {
    const rig run = start_sharded(iteration);
    const floats before = all_parameters(run.module);
    plant_breakdown((breakdown){.index = 1, .in_gather = true});
    ASSERT_FAILS(try_step(run, 2), DP_ERROR_DEVICE, BREAKDOWN_TEXT);
    /* On a GPU the failure may overtake the gate, and the step has then changed nothing. */
    dp_rescue *rescue = NULL;
    const dp_status status = dp_rescue_create(run.optimizer, &rescue);
    dp_rescue_destroy(rescue);
    if (on_cpu() || status != DP_OK) {
        ASSERT_FAILS(status, DP_ERROR_STATE, "resume from a checkpoint");
    }
    ASSERT_SAME_BITS(all_parameters(run.module), before);
}

static const char *remaining_of(const char *list, breakdown failure) {
    const rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = list));
    plant_breakdown(failure);
    ASSERT(try_step(run, 0) != DP_OK);
    return dp_rescue_devices(rescue_from(run));
}

TEST_IF(the_remaining_devices_keep_their_shares, on_cpu()) {
    const char *list = remaining_of("cpu=2,cpu=3,cpu,cpu=0.25", (breakdown){.index = 1});
    ASSERT_EQUAL(strcmp(list, "cpu=2,cpu,cpu=0.25"), 0);
    dp_device_list parsed;
    ASSERT_OK(dp_resolve_devices(list, &parsed));
    ASSERT(parsed.shares[2] == 0.25);
    ASSERT_EQUAL(strcmp(remaining_of("cpu", (breakdown){0}), ""), 0);
    ASSERT_EQUAL(
        strcmp(remaining_of("cpu,cpu", (breakdown){.status = DP_ERROR_COLLECTIVE}), "cpu,cpu"), 0);
}

TEST_IF(a_sound_handle_hands_over_to_the_bit, on_cpu()) {
    const scenario given = {.stages = 1, .accumulate = 1, .clip_norm = 0.5};
    const rig unbroken = begin(given, 2);
    rig run = begin(given, 2);
    ASSERT_OK(queue_all(unbroken, UPDATES));
    ASSERT_OK(queue_all(run, 2));
    take_over(&run, (dp_parallel_options){0});
    use_trainer(&run, NULL);
    losses_from(run, 2, 1);
    ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(unbroken.module));
}

TEST_IF(an_average_that_is_in_use_stays_so, on_cpu()) {
    rig run = begin((scenario){.stages = 1, .accumulate = 1, .clip_norm = 0.5}, 2);
    ASSERT_OK(queue_all(run, 3));
    const floats weights = all_parameters(run.module);
    ASSERT_OK(dp_use_average(run.optimizer, 1));
    plant_breakdown((breakdown){.index = 0});
    const batch data = batch_for(0);
    ASSERT_EQUAL(dp_evaluate(run.trainer, &data.x, &data.labels), DP_ERROR_DEVICE);
    take_over(&run, (dp_parallel_options){0});
    ASSERT(!same_bits(all_parameters(run.module), weights));
    ASSERT_OK(dp_use_average(run.optimizer, 0));
    ASSERT_SAME_BITS(all_parameters(run.module), weights);
}

TEST_IF(mistakes_are_refused_and_spoil_no_rescue, on_cpu()) {
    rig run = start_training(mlp(), 2);
    take_steps(run, 0, 2);
    const dp_rescue *rescue = rescue_from(run);
    dp_optimizer *optimizer = NULL;
    ASSERT_FAILS(dp_optimizer_take_over(run.parallel, rescue, &optimizer), DP_ERROR_STATE,
                 "already has an optimizer");
    ASSERT_REFUSED(dp_optimizer_take_over(start(mlp(), 1).parallel, rescue, &optimizer),
                   "another module");
    ASSERT_REFUSED(dp_optimizer_take_over(run.parallel, NULL, &optimizer), "rescue");
    ASSERT_REFUSED(dp_optimizer_take_over(NULL, rescue, &optimizer), "parallel");
    ASSERT_REFUSED(dp_optimizer_take_over(run.parallel, rescue, NULL), "optimizer");
    dp_rescue *none = NULL;
    ASSERT_REFUSED(dp_rescue_create(NULL, &none), "optimizer");
    ASSERT_REFUSED(dp_rescue_create(run.optimizer, NULL), "rescue");
    stop(&run);
    continue_from(&run, rescue, (dp_parallel_options){.devices = "cpu"});
    ASSERT_EQUAL(metrics_of(run).updates, 2);
}
