/* Handles may be destroyed in any order, and the weights outlive them. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

enum { MODULE, PARALLEL, OPTIMIZER, TRAINER, HANDLES, ORDERS = 24 };

/* Takes the handles that are left in the order that the digits of `order` pick. */
static int next_handle(void *const *handles, int *order, int left) {
    int skip = *order % left;
    *order /= left;
    for (int i = 0; i < HANDLES; i++) {
        if (handles[i] != NULL && skip-- == 0) {
            return i;
        }
    }
    FAIL("no handle is left");
}

TEST_EACH(what_is_left_keeps_working, ORDERS) {
    rig run = start_training(mlp(), 1 + iteration % 2);
    rig reference = start_training(mlp(), 1 + iteration % 2);
    void *handles[HANDLES] = {run.module, run.parallel, run.optimizer, run.trainer};
    batch data = mlp_batch(1, 5);
    int order = iteration;
    for (int left = HANDLES; left > 0; left--) {
        if (handles[TRAINER] != NULL) {
            train_on(run, data);
            train_on(reference, data);
        }
        int doomed = next_handle(handles, &order, left);
        release(handles[doomed]);
        handles[doomed] = NULL;

        if (handles[MODULE] != NULL) {
            ASSERT_SAME_BITS(all_parameters(run.module), all_parameters(reference.module));
        }
        if (handles[PARALLEL] != NULL) {
            rig survivor = {.module = reference.module, .parallel = run.parallel};
            ASSERT_SAME_BITS(forward(survivor, data.x), forward(reference, data.x));
        }
        if (handles[OPTIMIZER] != NULL) {
            ASSERT_NEAR(metrics_of(run).mean_loss, metrics_of(reference).mean_loss, 0);
        }
    }
}

TEST(training_can_move_to_another_device_list) {
    rig reference = start(mlp(), 1);
    use_plain_sgd(&reference, 0.5);
    use_trainer(&reference, NULL);
    dp_module *net = mlp();
    for (int replicas = 3; replicas >= 1; replicas--) {
        rig run = start(net, replicas);
        use_plain_sgd(&run, 0.5);
        use_trainer(&run, NULL);
        train_on(run, mlp_batch(1, 5));
        train_on(reference, mlp_batch(1, 5));
        stop(&run);
    }
    ASSERT_CLOSE(all_parameters(net), all_parameters(reference.module), ROUNDING);
}

TEST(two_live_handles_can_take_turns_to_train) {
    dp_module *net = scalar_model(16);
    rig runs[] = {start(net, 2), start(net, 1)};
    for (int turn = 0; turn < 4; turn++) {
        rig run = runs[turn % 2];
        use_plain_sgd(&run, 0.25);
        use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
        train(run, column_of(filled(2, 1)), column_of(filled(2, 0)));
        release(run.trainer);
        release(run.optimizer);
    }
    ASSERT_ALL(all_parameters(net), 1);
    ASSERT_ALL(forward(runs[0], column_of(filled(2, 1))), 1);
}

TEST(destroying_null_does_nothing) {
    dp_tensor_destroy(NULL);
    dp_module_destroy(NULL);
    dp_parallel_destroy(NULL);
    dp_optimizer_destroy(NULL);
    dp_trainer_destroy(NULL);
    ASSERT(strstr(dp_last_error(), "destroy") == NULL);
}
