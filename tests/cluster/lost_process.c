/* When one of three processes dies or stalls, the others get an error on time, and keep their last
 * good weights. FATE says what happens to it. */
#include "tests/cluster/member.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { DEADLINE_SECONDS = 3 };

static atomic_bool doomed;

static dp_status describe(dp_op *op) {
    return dp_op_add_output(op, DP_I64, DP_SHAPE(DP_BATCH));
}

static dp_status die_if_doomed(dp_op *op) {
    (void)op;
    return doomed && raise(SIGKILL) != 0 ? dp_callback_error("still alive") : DP_OK;
}

/* Only dp_forward computes the trap, and BatchNorm's collective comes after it. */
static dp_module *trapped_model(void) {
    static const dp_operation trap =
        DP_INIT(dp_operation, .name = "trap", .flags = DP_OP_CPU | DP_OP_CUDA, .describe = describe,
                .forward = die_if_doomed);
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    dp_value logits = dp_linear(net, "fc", x, MLP_CLASSES);
    dp_output(net, "trap", dp_use_operation(net, &trap, &logits, 1, NULL));
    dp_output(net, "logits", dp_batch_norm(net, "norm", logits, NULL));
    return net;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

TEST(the_others_return_an_error_within_the_deadline) {
    const char *fate = getenv("FATE");
    ASSERT(fate != NULL);
    rig run = join(trapped_model(),
                   (dp_parallel_options){.timeout_ms = DEADLINE_SECONDS * INT64_C(1000)});
    use_optimizer(&run, NULL);
    use_trainer(&run, DP_TRAINER_OPTIONS(.output = "logits"));
    const int64_t rows[] = {4, 4, 4};
    const batch whole = mlp_batch(1, total_of(rows));
    batch own = own_batch(whole, rows);
    floats start = all_parameters(run.module);
    forward_all(run, &own.x);
    train_on(run, own);
    floats good = all_parameters(run.module);
    ASSERT(!same_bits(good, start));

    bool in_a_step = strcmp(fate, "killed_in_a_step") == 0;
    doomed = own_rank() == 1;
    if (doomed && !in_a_step) {
        (void)sleep(strcmp(fate, "stalled") == 0 ? 2 * DEADLINE_SECONDS : 0);
        (void)raise(SIGKILL);
    }
    dp_tensor *outputs[2] = {NULL, NULL};
    double started = seconds();
    dp_status status = in_a_step ? dp_forward(run.parallel, &own.x, outputs)
                                 : dp_train_step(run.trainer, &own.x, &own.labels);
    ASSERT(status == DP_ERROR_TIMEOUT || status == DP_ERROR_COLLECTIVE);
    ASSERT(seconds() - started < DEADLINE_SECONDS + 1);
    ASSERT_SAME_BITS(all_parameters(run.module), good);
    ASSERT_FAILS(dp_train_step(run.trainer, &own.x, &own.labels), status, "made anew");

    set_context("each survivor goes on alone, as a process that had all the rows would");
    take_over(&run, (dp_parallel_options){0});
    ASSERT_SAME_BITS(all_parameters(run.module), good);
    rig single = start_alone(trapped_model());
    use_optimizer(&single, NULL);
    use_trainer(&single, DP_TRAINER_OPTIONS(.output = "logits"));
    use_trainer(&run, DP_TRAINER_OPTIONS(.output = "logits"));
    forward_all(single, &whole.x);
    train_on(single, whole);
    train_on(single, own);
    train_on(run, own);
    ASSERT_CLOSE(parameter_of(run.module, "fc.weight"), parameter_of(single.module, "fc.weight"),
                 ROUNDING);
}
