/* Stages that share a weight and work on micro-batches give the results of one device's whole
 * batch. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

#include <stdatomic.h>
#include <time.h>

enum { WORDS = 13, WIDTH = 8, LONGEST = 6, PARTS = 3 };

/* The stage of each of its parts. */
typedef struct layout {
    int32_t stages;
    int32_t of[PARTS];
} layout;

static const layout layouts[] = {{2, {0, 0, 1}}, {1, {0}}, {3, {0, 1, 2}}, {2, {1, 0, 1}}};

/* The head is tied to the embedding, and the first part's result skips to the last. */
static dp_module *language_model(layout chosen) {
    dp_module *net = empty_module(5);
    int64_t length = dp_variable_length(net, LONGEST);
    dp_value ids = dp_input(net, "ids", DP_I64, DP_SHAPE(length));
    dp_value labels = dp_target(net, "labels", DP_I64, DP_SHAPE(length));
    dp_set_stage(net, chosen.of[0]);
    dp_value first =
        dp_dropout(net, dp_embedding(net, "words", dp_flatten(net, ids), WORDS, WIDTH, NULL), 0.25);
    dp_set_stage(net, chosen.of[1]);
    dp_value x = dp_dropout(net, dp_tanh(net, dp_linear(net, "middle", first, WIDTH)), 0.25);
    dp_set_stage(net, chosen.of[2]);
    x = dp_layer_norm(net, "norm", dp_add(net, dp_linear(net, "last", x, WIDTH), first), NULL);
    dp_value logits =
        dp_linear_using(net, x, dp_find_parameter(net, "words.weight"), dp_no_value());
    dp_output(net, "logits", logits);
    dp_metric(net, "words", dp_cross_entropy(net, logits, labels, NULL), dp_no_value());
    dp_metric(net, "size", dp_abs(net, first), dp_reshape(net, ids, DP_SHAPE(length, 1)));
    return net;
}

static dp_tensor *words_of(uint64_t seed, int64_t rows, int64_t length) {
    return tensor_on(dp_cpu(), DP_I64, DP_SHAPE(rows, length),
                     values_of(random_labels(&(rng){seed}, rows * length, WORDS)));
}

static rig start_model(layout chosen, int replicas, dp_precision precision) {
    return start_with(language_model(chosen),
                      DP_PARALLEL_OPTIONS(.devices = devices(chosen.stages * replicas),
                                          .precision = (int32_t)precision));
}

TEST_EACH(a_weight_is_tied_across_stages, by_placement(4, 4, 1)) {
    rig staged = start_model(layouts[iteration], by_placement(2, 2, 1), DP_PRECISION_FP32);
    rig plain = start_model(layouts[1], 1, DP_PRECISION_FP32);
    for (int64_t rows = 5; rows > 0; rows -= 4) {
        const stimulus given = {TENSORS(words_of(1, rows, 4)),
                                TENSORS(random_tensor(&(rng){2}, DP_SHAPE(rows, 4, WORDS)))};
        ASSERT_OBSERVED(observe(staged, given), observe(plain, given), ROUNDING);
    }
}

static floats measured(rig run, bool by_metric) {
    double size = 0;
    if (by_metric) {
        ASSERT_OK(dp_get_step_metric(run.trainer, "size", &size));
    }
    return FLOATS(metrics_of(run).loss, metrics_of(run).gradient_norm, size);
}

/* Some batches have fewer rows than micro-batches, or than replicas. */
static void compare_steps(rig cut, rig plain, bool by_metric, double tolerance) {
    static const int64_t sizes[][2] = {{17, 3}, {1, LONGEST}, {5, 1}, {17, 3}, {40, 5}};
    rig *runs[] = {&cut, &plain};
    for (int i = 0; i < 2; i++) {
        use_optimizer(runs[i], DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.1,
                                                    .clip_norm = by_metric ? 0 : 0.5));
        use_trainer(runs[i], DP_TRAINER_OPTIONS(.metric = by_metric ? "words" : NULL,
                                                .accumulate = by_metric ? 1 : 2,
                                                .micro_batches = i == 0 ? 7 : 0));
    }
    for (int step = 0; step < COUNT_OF(sizes); step++) {
        set_context("step %d, by_metric %d", step, by_metric);
        for (int i = 0; i < 2; i++) {
            train(*runs[i], words_of((uint64_t)step, sizes[step][0], sizes[step][1]),
                  words_of(9, sizes[step][0], sizes[step][1]));
        }
        ASSERT_CLOSE(measured(cut, by_metric), measured(plain, by_metric), tolerance);
    }
    ASSERT_OK(dp_trainer_flush(cut.trainer));
    ASSERT_OK(dp_trainer_flush(plain.trainer));
    ASSERT_CLOSE(all_parameters(cut.module), all_parameters(plain.module), tolerance);
    ASSERT_REPLICAS_AGREE(cut);
}

TEST_EACH(micro_batches_change_no_result, by_placement(8, 8, 1)) {
    for (int by_metric = 0; by_metric < 2; by_metric++) {
        compare_steps(start_model(layouts[iteration % 4], 1 + iteration / 4, DP_PRECISION_FP32),
                      start_model(layouts[1], 1, DP_PRECISION_FP32), by_metric, 5 * ROUNDING);
    }
}

TEST_IF(nor_in_bf16, !on_multi_gpu()) {
    compare_steps(start_model(layouts[0], 1, DP_PRECISION_BF16),
                  start_model(layouts[1], 1, DP_PRECISION_BF16), true, BF16_TOLERANCE);
}

/* On a GPU the first micro-batches' inputs pass through pinned memory, and the rest are staged. */
TEST_IF(large_inputs_reach_their_micro_batches_in_less_memory, !on_multi_gpu()) {
    enum { ROWS = 2048, INPUTS = 64, HIDDEN = 512 };
    rng random = {1};
    const batch data = {random_tensor(&random, DP_SHAPE(ROWS, INPUTS)),
                        random_labels(&random, ROWS, 3)};
    rig runs[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = start_training(mlp_with(INPUTS, HIDDEN, 3), 1);
        use_trainer(&runs[i], DP_TRAINER_OPTIONS(.micro_batches = i == 0 ? 64 : 1));
        train_on(runs[i], data);
    }
    ASSERT_CLOSE(all_parameters(runs[0].module), all_parameters(runs[1].module), 5 * ROUNDING);
    ASSERT_EQUAL(usage_of(runs[0], 0).rows, ROWS);
    ASSERT(usage_of(runs[0], 0).memory_bytes + sizeof(float) * ROWS * HIDDEN <
           usage_of(runs[1], 0).memory_bytes);
}

TEST_IF(a_fault_in_one_micro_batch_holds_back_the_step, !on_multi_gpu()) {
    rig run = start_model(layouts[0], 1, DP_PRECISION_FP32);
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.micro_batches = 4));
    const floats before = all_parameters(run.module);
    dp_tensor *ids = words_of(1, 8, 1);
    ((int64_t *)dp_tensor_data(ids))[3] = WORDS;
    train(run, ids, words_of(2, 8, 1));
    ASSERT_REFUSED(dp_synchronize(run.parallel), "words", "index 13");
    ASSERT_SAME_BITS(all_parameters(run.module), before);
    train(run, words_of(1, 8, 1), words_of(2, 8, 1));
    ASSERT(!same_bits(all_parameters(run.module), before));
}

TEST_IF(what_needs_the_whole_batch_is_refused, on_cpu()) {
    dp_module *net = empty_module(1);
    dp_value x = dp_batch_norm(net, "bn", dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS)), NULL);
    dp_output(net, "logits", dp_linear(net, "head", x, MLP_CLASSES));
    rig run = start_training(net, 2);
    dp_trainer *trainer = NULL;
    ASSERT_REFUSED(
        dp_trainer_create(run.optimizer, DP_TRAINER_OPTIONS(.micro_batches = 257), &trainer),
        "micro_batches");
    use_trainer(&run, DP_TRAINER_OPTIONS(.micro_batches = 2));
    const batch data = mlp_batch(1, 8);
    ASSERT_REFUSED(dp_train_step(run.trainer, &data.x, &data.labels), "\"bn\"", "whole batch");
    ASSERT_OK(dp_set_frozen(net, "bn", 1));
    train_on(run, data);
}

/* For each stage: one more than the last row that it has started on. */
static atomic_llong started[2];

static dp_status describe(dp_op *op) {
    return dp_op_add_output(op, DP_F32, dp_op_input_shape(op, 0));
}

/* Stage 0 leaves row r only once stage 1 is in row r - 1, which in turn waits for it to come. */
static dp_status meet(dp_op *op) {
    enum { ROWS = 4, NAPS = 100000 };
    int32_t stage = dp_op_device_index(op);
    int64_t row = dp_op_first_row(op);
    int64_t awaited = stage == 0 ? row : (row + 2 <= ROWS ? row + 2 : 0);
    started[stage] = row + 1;
    for (int naps = 0; started[1 - stage] < awaited; naps++) {
        if (naps == NAPS) {
            return dp_callback_error("the stages do not work at once");
        }
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
    memcpy(dp_op_output(op, 0), dp_op_input(op, 0),
           sizeof(float) * (size_t)dp_shape_elements(dp_op_output_shape(op, 0)));
    return DP_OK;
}

TEST_IF(two_stages_work_at_once, on_cpu()) {
    static const dp_operation meeting =
        DP_INIT(dp_operation, .name = "meeting", .describe = describe, .forward = meet);
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(MLP_INPUTS));
    for (int32_t stage = 0; stage < 2; stage++) {
        dp_set_stage(net, stage);
        x = dp_add(net, x, dp_use_operation(net, &meeting, &x, 1, NULL));
        x = dp_linear(net, text("fc%d", stage), x, MLP_CLASSES);
    }
    dp_output(net, "logits", x);
    rig run = start_training(net, 2);
    use_trainer(&run, DP_TRAINER_OPTIONS(.micro_batches = 4));
    train_on(run, mlp_batch(1, 4));
    ASSERT_EQUAL(started[1], 4);
}
