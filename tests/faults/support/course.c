#include "tests/faults/support/course.h"

#include <time.h>

static batch batch_for(int step) {
    return mlp_batch((uint64_t)step + 1, COURSE_ROWS);
}

rig start_course(dp_module *module, const dp_parallel_options *options) {
    rig run = start_with(module, options);
    use_optimizer(&run, COURSE_OPTIMIZER);
    use_trainer(&run, NULL);
    return run;
}

dp_status try_batch(rig run, batch data) {
    const dp_status status = dp_train_step(run.trainer, &data.x, &data.labels);
    return status != DP_OK ? status : dp_synchronize(run.parallel);
}

dp_status try_step(rig run, int step) {
    return try_batch(run, batch_for(step));
}

void take_steps(rig run, int first, int end) {
    for (int step = first; step < end; step++) {
        train_on(run, batch_for(step));
    }
}

floats weights_after(int steps) {
    rig run = start_course(mlp(), DP_PARALLEL_OPTIONS(.devices = "cpu", .cpu_threads = 1));
    take_steps(run, 0, steps);
    stop(&run);
    return all_parameters(run.module);
}

void assert_ended_after(rig *run, dp_status failure, int good_steps) {
    ASSERT_EQUAL(info_of(*run).failure, failure);
    ASSERT_EQUAL(try_step(*run, good_steps), failure);
    const char *path = temporary_path("rescued");
    ASSERT_FAILS(
        dp_checkpoint_save(run->module, path, DP_SAVE_OPTIONS(.optimizer = run->optimizer)),
        failure, "only the weights");
    ASSERT_OK(dp_checkpoint_save(run->module, path, NULL));
    dp_module *rescued = mlp();
    ASSERT_OK(load_from(path, rescued, NULL));
    const floats weights = all_parameters(run->module);
    ASSERT_SAME_BITS(all_parameters(rescued), weights);
    ASSERT_CLOSE(weights, weights_after(good_steps), ROUNDING);
    stop(run);
    ASSERT_SAME_BITS(all_parameters(run->module), weights);
}

double seconds_now(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
