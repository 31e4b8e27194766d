/* Any sequence of calls, refused ones included, ends alike on one replica and on several. The
 * several keep only two plans, so theirs are evicted and rebuilt all the time. */
/* Placements: cpu */
#include "tests/support/support.h"

enum { FEATURES = 5, TOKENS = 6, CLASSES = 3, CALLS = 120, SEQUENCES = 12 };

/* The tokens pass through a view, so only a device can find one that is out of range. */
static dp_module *model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_linear(net, "fc1", dp_input(net, "x", DP_F32, DP_SHAPE(FEATURES)), 8);
    dp_value token = dp_reshape(net, dp_input(net, "token", DP_I64, DP_SCALAR), DP_SCALAR);
    x = dp_add(net, x, dp_embedding(net, "table", token, TOKENS, 8, NULL));
    x = dp_batch_norm(net, "norm", dp_reshape(net, x, DP_SHAPE(2, 4)), NULL);
    x = dp_dropout(net, dp_tanh(net, dp_flatten(net, x)), 0.25);
    dp_output(net, "logits", dp_linear(net, "fc2", x, CLASSES));
    return net;
}

/* A call draws all its arguments from `random`, so a copy of that repeats it on another rig. */
typedef dp_status (*call)(rig *run, rng *random);

static int draw_inputs(rng *random, dp_tensor *inputs[2]) {
    int rows = random_between(random, 1, 6);
    inputs[0] = random_tensor(random, DP_SHAPE(rows, FEATURES));
    inputs[1] = random_labels(random, rows, TOKENS + (random_between(random, 0, 9) == 0));
    return rows;
}

static dp_status train_step(rig *run, rng *random) {
    dp_tensor *inputs[2];
    int rows = draw_inputs(random, inputs);
    return dp_train_step(run->trainer, inputs, TENSORS(random_labels(random, rows, CLASSES)));
}

static dp_status forward_and_perhaps_backward(rig *run, rng *random) {
    dp_tensor *inputs[2];
    dp_shape shape = DP_SHAPE(draw_inputs(random, inputs), CLASSES);
    dp_status status =
        dp_forward(run->parallel, inputs, TENSORS(zeros_on(dp_cpu(), DP_F32, shape)));
    if (status != DP_OK || random_between(random, 0, 3) == 0) {
        return status;
    }
    return dp_backward(run->parallel, TENSORS(random_tensor(random, shape)), NULL);
}

static dp_status optimizer_step(rig *run, rng *random) {
    return random_between(random, 0, 4) > 0 ? dp_optimizer_step(run->optimizer)
                                            : dp_zero_gradients(run->parallel);
}

static dp_status flush_or_synchronize(rig *run, rng *random) {
    return random_between(random, 0, 1) ? dp_trainer_flush(run->trainer)
                                        : dp_synchronize(run->parallel);
}

static dp_status freeze_or_thaw(rig *run, rng *random) {
    static const char *const patterns[] = {"fc1", "table", "norm", "fc2", "*.bias"};
    const char *pattern = patterns[random_between(random, 0, COUNT_OF(patterns) - 1)];
    return dp_set_frozen(run->module, pattern, random_between(random, 0, 2) == 0);
}

static dp_status set_values(rig *run, rng *random) {
    floats values = random_floats(random, CLASSES);
    return random_between(random, 0, 1)
               ? dp_set_parameter(run->module, "fc2.bias", values.at, CLASSES)
               : dp_set_gradient(run->parallel, "fc2.bias", values.at, CLASSES);
}

static dp_status set_mode(rig *run, rng *random) {
    static const dp_mode modes[] = {DP_MODE_TRAIN, DP_MODE_EVAL, DP_MODE_EVAL_WITH_GRADIENTS};
    return dp_set_mode(run->parallel, modes[random_between(random, 0, COUNT_OF(modes) - 1)]);
}

static dp_status replace_trainer(rig *run, rng *random) {
    int accumulate = random_between(random, 1, 3);
    use_trainer(run, DP_TRAINER_OPTIONS(.accumulate = accumulate,
                                        .keep_gradients = random_between(random, 0, 1)));
    return DP_OK;
}

static const call calls[] = {train_step,
                             train_step,
                             train_step,
                             train_step,
                             forward_and_perhaps_backward,
                             forward_and_perhaps_backward,
                             optimizer_step,
                             optimizer_step,
                             flush_or_synchronize,
                             freeze_or_thaw,
                             set_values,
                             set_mode,
                             replace_trainer};

static rig start_rig(int replicas, int plans, bool clips) {
    rig run =
        start_with(model(), DP_PARALLEL_OPTIONS(.devices = devices(replicas), .plan_cache = plans));
    use_optimizer(&run, DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.02,
                                             .momentum = 0.5, .clip_norm = clips ? 1 : 0));
    use_trainer(&run, NULL);
    return run;
}

TEST_EACH(the_replica_count_changes_nothing, SEQUENCES) {
    rig one = start_rig(1, 64, iteration % 2 == 0);
    rig many = start_rig(2 + iteration % 3, 2, iteration % 2 == 0);
    rng random = {(uint64_t)iteration};
    for (int i = 0; i < CALLS; i++) {
        int chosen = random_between(&random, 0, COUNT_OF(calls) - 1);
        set_context("call %d, of kind %d", i, chosen);
        rng copy = random;
        dp_status expected = calls[chosen](&one, &random);
        ASSERT_EQUAL(calls[chosen](&many, &copy), expected);
    }
    ASSERT_EQUAL(dp_synchronize(many.parallel), dp_synchronize(one.parallel));
    ASSERT(metrics_of(one).updates > 0);
    ASSERT_EQUAL(metrics_of(many).updates, metrics_of(one).updates);
    ASSERT_CLOSE(all_parameters(many.module), all_parameters(one.module), ROUNDING);
    ASSERT_REPLICAS_AGREE(many);
}
