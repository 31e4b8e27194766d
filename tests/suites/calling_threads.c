/* Any thread may call any function, and calls on one module take turns. */
/* Placements: cpu gpu */
#include "tests/support/support.h"

#include <pthread.h>

enum { CALLERS = 3, STEPS = 40, ROWS = 6 };

typedef struct caller {
    pthread_t thread;
    dp_trainer *trainer;
    dp_parallel *parallel;
    dp_tensor *ones;
    dp_tensor *zeros;
    dp_tensor *result;
    dp_status status;
    bool saw_two_versions;
} caller;

static void *train_and_predict(void *argument) {
    caller *self = argument;
    for (int step = 0; step < STEPS && self->status == DP_OK; step++) {
        self->status = dp_train_step(self->trainer, &self->ones, &self->zeros);
        if (self->status == DP_OK) {
            self->status = dp_forward(self->parallel, &self->ones, &self->result);
        }
        const float *rows = dp_tensor_data(self->result);
        self->saw_two_versions |= rows[0] != rows[ROWS - 1];
    }
    return NULL;
}

/* Every step multiplies the weight by 0.98, so their order makes no difference. */
TEST(no_step_is_lost_and_no_forward_mixes_versions) {
    rig run = start(scalar_model(1), 2);
    rig other = start(run.module, 3);
    use_plain_sgd(&run, 0.01);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR));
    caller callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (caller){.trainer = run.trainer,
                              .parallel = i == 0 ? other.parallel : run.parallel,
                              .ones = moved_to(column_of(filled(ROWS, 1)), device_at(0)),
                              .zeros = column_of(filled(ROWS, 0)),
                              .result = column_of(filled(ROWS, 0))};
        ASSERT_EQUAL(pthread_create(&callers[i].thread, NULL, train_and_predict, &callers[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        ASSERT_EQUAL(pthread_join(callers[i].thread, NULL), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        ASSERT_EQUAL(callers[i].status, DP_OK);
        ASSERT(!callers[i].saw_two_versions);
    }
    ASSERT_EQUAL(metrics_of(run).updates, CALLERS * STEPS);
    ASSERT_CLOSE(all_parameters(run.module), FLOATS(pow(0.98, CALLERS * STEPS)), ROUNDING);
}
