/* A run that is resumed from a file gives the bits of an unbroken one. */
#include "tests/support/support.h"

#include <stdlib.h>

enum { ROWS = 26, BATCH_ROWS = 8, EARLY_STEPS = 6, LATE_STEPS = 7 };

typedef struct session {
    rig run;
    dp_loader *loader;
} session;

static const dp_optimizer_options optimizers[] = {
    DP_INIT(dp_optimizer_options, .weight_decay = 0.1, .clip_norm = 0.5),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD, .momentum = 0.9, .dampening = 0.5),
    DP_INIT(dp_optimizer_options, .kind = DP_OPTIMIZER_SGD)};

static dp_module *model(uint64_t seed, int stages) {
    dp_module *net = empty_module(seed);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    x = dp_linear_with(net, "fc1", x, MLP_HIDDEN, DP_LINEAR_OPTIONS(.no_bias = 1));
    x = dp_dropout(net, dp_tanh(net, dp_batch_norm(net, "norm", x, NULL)), 0.25);
    dp_set_stage(net, stages - 1);
    dp_output(net, "logits", dp_linear(net, "fc2", x, MLP_CLASSES));
    return net;
}

static session begin(uint64_t seed, int replicas, int stages, int optimizer) {
    const batch data = mlp_batch(1, ROWS);
    rig run = start(model(seed, stages), replicas * stages);
    use_optimizer(&run, &optimizers[optimizer]);
    use_trainer(&run, NULL);
    return (session){run, loader_for(run, TENSORS(data.x, data.labels), 2,
                                     DP_LOADER_OPTIONS(.batch_rows = BATCH_ROWS, .seed = seed,
                                                       .residence = DP_RESIDENCE_DEVICE_IF_FITS))};
}

static dp_status save(session from, const char *path) {
    return dp_checkpoint_save(
        from.run.module, path,
        DP_SAVE_OPTIONS(.optimizer = from.run.optimizer, .loader = from.loader));
}

static dp_status resume(session into, const char *path) {
    return load_from(path, into.run.module,
                     DP_LOAD_OPTIONS(.optimizer = into.run.optimizer, .loader = into.loader));
}

static byte_string whole_state(session of) {
    ASSERT_OK(save(of, temporary_path("state")));
    return read_whole(temporary_path("state"));
}

/* The last layer is frozen for a while, so that the parameters' step counts differ. */
static const char *train_early_and_save(session early) {
    ASSERT_OK(dp_set_learning_rate(early.run.optimizer, 0.03));
    ASSERT_OK(dp_set_frozen(early.run.module, "fc2.bias", 1));
    train_from(early.run, early.loader, 2);
    ASSERT_OK(dp_set_frozen(early.run.module, "fc2.bias", 0));
    train_from(early.run, early.loader, EARLY_STEPS - 2);
    ASSERT_OK(save(early, temporary_path("early")));
    return temporary_path("early");
}

TEST_EACH(a_resumed_run_has_the_bits_of_an_unbroken_one, by_placement(COUNT_OF(optimizers), 1, 1)) {
    const session unbroken = begin(1, several(), 1, iteration);
    const char *path = train_early_and_save(unbroken);
    train_from(unbroken.run, unbroken.loader, LATE_STEPS);

    const session resumed = begin(2, several(), 1, iteration);
    train_from(resumed.run, resumed.loader, 1);
    ASSERT_OK(resume(resumed, path));
    ASSERT_EQUAL(metrics_of(resumed.run).updates, EARLY_STEPS);
    ASSERT_EQUAL(loader_info(resumed.loader).row, 2 * BATCH_ROWS);
    train_from(resumed.run, resumed.loader, LATE_STEPS);
    ASSERT_SAME_BITS(all_parameters(resumed.run.module), all_parameters(unbroken.run.module));
    ASSERT(metrics_of(resumed.run).mean_loss == metrics_of(unbroken.run).mean_loss);
    ASSERT_REPLICAS_AGREE(resumed.run);
    ASSERT(same_bytes(whole_state(resumed), whole_state(unbroken)));
}

TEST_EACH(a_file_moves_between_device_lists_and_stages, by_placement(2, 1, 0)) {
    const session unbroken = begin(1, 2, 2 - iteration, 0);
    const char *path = train_early_and_save(unbroken);
    const session moved = begin(2, 1, 1 + iteration, 0);
    ASSERT_OK(resume(moved, path));
    ASSERT(same_bytes(whole_state(moved), read_whole(path)));
    train_from(unbroken.run, unbroken.loader, LATE_STEPS);
    train_from(moved.run, moved.loader, LATE_STEPS);
    ASSERT_CLOSE(all_parameters(moved.run.module), all_parameters(unbroken.run.module), ROUNDING);
}

/* This file is never made anew: every later release must go on from it as the first did. */
TEST_IF(a_file_of_version_1_still_resumes, on_cpu()) {
    const session fresh = begin(1, 1, 1, 0);
    (void)train_early_and_save(fresh);
    const session old = begin(2, 1, 1, 0);
    ASSERT_OK(resume(old, checkpoint_fixture("version_1")));
    ASSERT_ALL(parameter_of(old.run.module, "norm.num_batches_tracked"), EARLY_STEPS);
    const dp_batch next = next_batch(old.loader);
    const int64_t rows[BATCH_ROWS] = {13, 0, 5, 10, 6, 11, 3, 19};
    ASSERT_EQUAL(next.epoch, 1);
    ASSERT(memcmp(next.indices, rows, sizeof rows) == 0);
    ASSERT_OK(dp_loader_seek(old.loader, 1, 2 * (int64_t)BATCH_ROWS));
    train_from(fresh.run, fresh.loader, LATE_STEPS);
    train_from(old.run, old.loader, LATE_STEPS);
    ASSERT_CLOSE(all_parameters(old.run.module), all_parameters(fresh.run.module), ROUNDING);
    ASSERT_NEAR(metrics_of(old.run).mean_loss, metrics_of(fresh.run).mean_loss, ROUNDING);
}

TEST_IF(gradients_that_no_update_has_used_are_never_lost_silently, on_cpu()) {
    session both[2];
    for (int i = 0; i < 2; i++) {
        both[i] = begin(1, 2, 1, 0);
        use_trainer(&both[i].run, DP_TRAINER_OPTIONS(.accumulate = 3));
        train_from(both[i].run, both[i].loader, 4);
    }
    const char *path = temporary_path("refused");
    ASSERT_FAILS(save(both[0], path), DP_ERROR_STATE, "dp_trainer_flush");
    ASSERT_EQUAL(temporary_file_count(), 0);
    ASSERT_OK(dp_checkpoint_save(both[0].run.module, path, NULL));
    train_from(both[0].run, both[0].loader, 2);
    train_from(both[1].run, both[1].loader, 2);
    ASSERT(same_bytes(whole_state(both[0]), whole_state(both[1])));

    set_context("a load in the middle starts the accumulation over");
    ASSERT_OK(save(both[0], path));
    train_from(both[0].run, both[0].loader, 1);
    ASSERT_OK(resume(both[0], path));
    train_from(both[0].run, both[0].loader, 3);
    train_from(both[1].run, both[1].loader, 3);
    ASSERT(same_bytes(whole_state(both[0]), whole_state(both[1])));

    set_gradient(both[0].run, "fc2.bias", filled(MLP_CLASSES, 1));
    ASSERT_FAILS(save(both[0], path), DP_ERROR_STATE, "dp_optimizer_step");
}

/* Sets all the bits of a scalar, which makes it -1 or NaN. */
static const char *with_negative(const char *path, const char *name) {
    const byte_string bytes = read_whole(path);
    const char *header = bytes.at + sizeof(uint64_t);
    uint64_t length = 0;
    memcpy(&length, bytes.at, sizeof length);
    const char *key = "data_offsets\":[";
    const long offset = strtol(strstr(strstr(header, name), key) + strlen(key), NULL, 10);
    memset(bytes.at + sizeof length + length + offset, 0xFF, sizeof(int64_t));
    return write_temporary("damaged", bytes);
}

TEST_IF(a_resume_that_fails_changes_nothing, on_cpu()) {
    const char *path = train_early_and_save(begin(1, 1, 1, 0));
    session other = begin(2, 2, 1, 0);
    train_from(other.run, other.loader, 1);
    const byte_string before = whole_state(other);
    dp_module *module = other.run.module;
    dp_optimizer *optimizer = other.run.optimizer;

    const char *damaged[] = {"dpar.steps.fc2.bias", "dpar.loader.row\"", "dpar.loader.epoch",
                             "dpar.optimizer.updates", "dpar.optimizer.learning_rate"};
    for (int i = 0; i < COUNT_OF(damaged); i++) {
        ASSERT_FAILS(resume(other, with_negative(path, damaged[i])), DP_ERROR_FORMAT, "damaged");
    }
    dp_loader *fewer = loader_for(other.run, TENSORS(mlp_batch(1, 9).x), 1, NULL);
    dp_loader *ordered =
        loader_for(other.run, TENSORS(mlp_batch(1, ROWS).x), 1, DP_LOADER_OPTIONS(.in_order = 1));
    ASSERT_REFUSED(resume((session){other.run, fewer}, path), "26 rows", "has 9");
    ASSERT_REFUSED(resume((session){other.run, ordered}, path), "shuffled");
    ASSERT_REFUSED(resume(begin(1, 1, 1, 1), path), "adamw", "sgd_momentum");
    ASSERT_REFUSED(load_from(path, module, DP_LOAD_OPTIONS(.loader = fewer)), "needs `optimizer`");
    ASSERT_REFUSED(load_from(path, model(1, 1), DP_LOAD_OPTIONS(.optimizer = optimizer)),
                   "another module");
    ASSERT_REFUSED(load_from(path, module, DP_LOAD_OPTIONS(.optimizer = optimizer, .allow = 1)),
                   "partial");
    ASSERT_OK(dp_checkpoint_save(module, path, DP_SAVE_OPTIONS(.optimizer = optimizer)));
    ASSERT_REFUSED(resume(other, path), "no loader");
    ASSERT_OK(dp_checkpoint_save(module, path, NULL));
    ASSERT_REFUSED(resume(other, path), "no optimizer state");
    ASSERT(same_bytes(whole_state(other), before));
}

TEST_IF(the_weights_alone_load_from_a_file_that_has_more, on_cpu()) {
    const session early = begin(1, 1, 1, 0);
    const char *path = train_early_and_save(early);
    dp_checkpoint_info info = DP_SIZED(dp_checkpoint_info);
    ASSERT_OK(dp_get_checkpoint_info(open_checkpoint(path), &info));
    ASSERT(info.version == 1 && info.has_optimizer && info.has_loader);
    const session other = begin(2, 2, 1, 0);
    train_from(other.run, other.loader, 1);
    ASSERT_OK(load_from(path, other.run.module, NULL));
    ASSERT_SAME_BITS(all_parameters(other.run.module), all_parameters(early.run.module));
    ASSERT_REPLICAS_AGREE(other.run);
    ASSERT_EQUAL(metrics_of(other.run).updates, 1);
}
