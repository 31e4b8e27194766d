/* After an error, all processes keep their accumulated gradients or all drop them. */
#include "tests/cluster/member.h"

/* The reshape hides the indices from the host, so that a device finds a bad one. */
static dp_module *table_model(void) {
    dp_module *net = empty_module(1);
    dp_value indices = dp_reshape(net, dp_input(net, "indices", DP_I64, DP_SCALAR), DP_SHAPE(1));
    dp_output(net, "y", dp_flatten(net, dp_embedding(net, "table", indices, 5, 2, NULL)));
    return net;
}

static dp_status step_on_index(rig run, float index) {
    return dp_train_step(run.trainer, TENSORS(labels_of(FLOATS(index))),
                         TENSORS(labels_of(FLOATS(1))));
}

static void fail_in_a_forward_alone(rig run) {
    dp_tensor *y = NULL;
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(labels_of(FLOATS(99))), &y), "index 99");
}

static rig start_accumulating(void) {
    rig run = join(table_model(), (dp_parallel_options){0});
    equip(&run, 3);
    ASSERT_OK(step_on_index(run, 0));
    return run;
}

static void assert_starts_again(rig run) {
    rig single = start_alone(table_model());
    equip(&single, 3);
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 0);
    for (int index = 2; index < 5; index++) {
        ASSERT_OK(step_on_index(run, (float)index));
        ASSERT_OK(step_on_index(single, (float)index));
    }
    ASSERT_EQUAL(metrics_of(run).updates, 1);
    assert_matches(run, single);
}

TEST(a_fault_in_one_process_drops_what_all_have_accumulated) {
    rig run = start_accumulating();
    ASSERT_OK(step_on_index(run, own_rank() == 1 ? 99 : 1));
    ASSERT_EQUAL(dp_synchronize(run.parallel), own_rank() == 1 ? DP_ERROR_ARGUMENT : DP_OK);
    ASSERT_FAILS(step_on_index(run, 2), DP_ERROR_STATE, "dropped the gradients");
    assert_starts_again(run);
}

TEST(so_does_one_that_is_found_during_a_joint_call) {
    rig run = start_accumulating();
    ASSERT_OK(step_on_index(run, own_rank() == 0 ? 99 : 1));
    if (own_rank() == 1) {
        fail_in_a_forward_alone(run);
    }
    ASSERT_REFUSED(step_on_index(run, 2), "index 99");
    ASSERT_FAILS(step_on_index(run, 2), DP_ERROR_STATE, "dropped the gradients");
    assert_starts_again(run);
}

TEST(a_refused_step_and_then_a_failed_forward_drop_nothing) {
    rig run = start_accumulating();
    dp_tensor *label = labels_of(FLOATS(own_rank() == 1 ? 99 : 0));
    ASSERT_REFUSED(dp_train_step(run.trainer, TENSORS(labels_of(FLOATS(0))), &label), "label 99");
    if (own_rank() == 0) {
        fail_in_a_forward_alone(run);
    }
    ASSERT_OK(step_on_index(run, 1));
    ASSERT_EQUAL(metrics_of(run).gathered_steps, 2);
}

TEST(each_process_cuts_its_own_rows_into_micro_batches) {
    static const int64_t splits[][3] = {{9, 1, 3}, {0, 7, 2}};
    rig run = join(mlp(), (dp_parallel_options){0});
    rig single = start_alone(mlp());
    equip(&run, 1);
    equip(&single, 1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.micro_batches = 3));
    for (int k = 0; k < COUNT_OF(splits); k++) {
        const batch data = mlp_batch((uint64_t)k, total_of(splits[k]));
        train_on(run, own_batch(data, splits[k]));
        train_on(single, data);
    }
    assert_matches(run, single);
}
