#include "tests/support/stored_orders.h"

#include "tests/support/checkpoints.h"

enum { ROWS = 5 };

rig start_regression(dp_module *net, int replicas) {
    rig run = start(net, replicas);
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.5));
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    return run;
}

void regress_between(rig run, int first_step, int end_step) {
    for (int step = first_step; step < end_step; step++) {
        rng random = {(uint64_t)step};
        dp_tensor *x = random_tensor(&random, with_rows(input_info(run.module, 0).shape, ROWS));
        train(run, x, random_tensor(&random, with_rows(output_info(run.module, 0).shape, ROWS)));
    }
}

void assert_resumes_in_twin(rig saved, rig resumed) {
    const char *path = temporary_path("state");
    regress_between(saved, 0, 2);
    ASSERT_OK(
        dp_checkpoint_save(saved.module, path, DP_SAVE_OPTIONS(.optimizer = saved.optimizer)));
    ASSERT_OK(load_from(path, resumed.module, DP_LOAD_OPTIONS(.optimizer = resumed.optimizer)));
    ASSERT_SAME_BITS(all_parameters(resumed.module), all_parameters(saved.module));
    regress_between(saved, 2, 4);
    regress_between(resumed, 2, 4);
    ASSERT_CLOSE(all_parameters(resumed.module), all_parameters(saved.module), ROUNDING);
}
