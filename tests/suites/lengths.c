/* A module whose lengths vary gives what modules of fixed sizes give. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

enum { LONGEST = 12, WIDTH = 8, HEADS = 2, WORDS = 11, ROWS = 5 };

/* `n` and `m` are two lengths, variable or fixed. */
typedef void (*model)(dp_module *net, int64_t n, int64_t m);

static dp_value floats_in(dp_module *net, const char *name, dp_shape shape) {
    return dp_input_with(net, name, DP_F32, shape, DP_INPUT_OPTIONS(.gradient = 1));
}

static void emit(dp_module *net, dp_value value) {
    dp_output(net, text("y%d", dp_output_count(net)), value);
}

static dp_value heads_of(dp_module *net, const char *name, dp_value x) {
    int64_t length = dp_value_shape(net, x).dims[1];
    x = dp_reshape(net, dp_linear(net, name, x, WIDTH), DP_SHAPE(length, HEADS, WIDTH / HEADS));
    return dp_transpose(net, x, 1, 2);
}

static void translator(dp_module *net, int64_t n, int64_t m) {
    dp_value source = dp_input(net, "source", DP_I64, DP_SHAPE(n));
    dp_value target = floats_in(net, "target", DP_SHAPE(m, WIDTH));
    dp_value table = dp_parameter(net, "table", DP_SHAPE(LONGEST, WIDTH),
                                  DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_NORMAL));
    dp_value x = dp_embedding(net, "words", source, WORDS, WIDTH, NULL);
    x = dp_add(net, x, dp_embedding(net, "places", dp_positions(net, n), LONGEST, WIDTH, NULL));
    x = dp_dropout(net, dp_layer_norm(net, "norm", x, NULL), 0.25);
    dp_value y =
        dp_rms_norm(net, "rms", dp_add(net, target, dp_slice(net, table, 0, 0, m, 1)), NULL);
    dp_value scores =
        dp_matmul(net, heads_of(net, "q", y), dp_transpose(net, heads_of(net, "k", x), 2, 3));
    dp_value seen = dp_less_equal(net, dp_positions(net, n),
                                  dp_reshape(net, dp_positions(net, m), DP_SHAPE(m, 1)));
    dp_value weights = dp_softmax(net, dp_where(net, seen, scores, dp_scalar(net, -1e4)));
    y = dp_matmul(net, dp_dropout(net, weights, 0.25), heads_of(net, "v", x));
    y = dp_reshape(net, dp_transpose(net, y, 1, 2), DP_SHAPE(m, WIDTH));
    emit(net, dp_linear(net, "head", dp_gelu(net, y), WORDS));
    emit(net, weights);
}

static void views(dp_module *net, int64_t n, int64_t m) {
    dp_value x = floats_in(net, "x", DP_SHAPE(n + 2, 4));
    dp_value y = floats_in(net, "y", DP_SHAPE(m, 4));
    dp_value both = dp_concat(net, (dp_value[]){x, y, dp_slice(net, x, 1, 0, 1, 1)}, 3, 1);
    dp_value parts[3];
    dp_split(net, dp_tanh(net, both), 1, (int64_t[]){n + 2, m, 1}, 3, parts);
    emit(net, both);
    emit(net, dp_add(net, parts[1], y));
    emit(net, dp_add(net, dp_slice(net, x, 1, 1, INT64_MAX, 1), dp_slice(net, x, 1, 0, -1, 1)));
    emit(net, dp_slice(net, x, 1, 1, INT64_MAX, 3));
    emit(net, dp_slice(net, x, 1, -2, INT64_MAX, 1));
    emit(net, dp_select(net, y, 1, -1));
    emit(net, dp_select(net, both, 1, m));
    emit(net, dp_flatten(net, dp_transpose(net, x, 1, 2)));
    emit(net, dp_reshape(net, x, DP_SHAPE(dp_length_times(n + 2, 2), 2)));
    emit(net, dp_concat(net, (dp_value[]){y, y}, 2, 1));
    emit(net, dp_expand(net, parts[2], DP_SHAPE(DP_BATCH, m, 4)));
}

static void reductions(dp_module *net, int64_t n, int64_t m) {
    dp_value x = floats_in(net, "x", DP_SHAPE(3, n));
    dp_value shared = dp_input_with(net, "shared", DP_F32, DP_SHAPE(n, m),
                                    DP_INPUT_OPTIONS(.shared = 1, .gradient = 1));
    dp_value y = dp_matmul(net, x, shared);
    emit(net, dp_reduce_mean(net, y, (int32_t[]){1, 2}, 2, DP_DROP_DIMENSIONS));
    emit(net, dp_reduce_max(net, x, (int32_t[]){2}, 1, DP_KEEP_DIMENSIONS));
    emit(net, dp_log_softmax(net, y));
    emit(net,
         dp_layer_norm(net, "norm", y, DP_LAYER_NORM_OPTIONS(.dimensions = 2, .no_affine = 1)));
    dp_value best = dp_reshape(net, dp_argmax(net, y, -1), DP_SHAPE(3, 1));
    emit(net, dp_take_along(net, y, best, 2));
    emit(net, dp_cast(net, dp_argmax(net, dp_transpose(net, y, 1, 2), 1), DP_F32));
}

static void signals(dp_module *net, int64_t n, int64_t m) {
    dp_value x = floats_in(net, "x", DP_SHAPE(4, n));
    dp_value y = floats_in(net, "y", DP_SHAPE(4, m + 1));
    dp_value causal =
        dp_conv1d(net, "causal", dp_pad(net, x, (int64_t[]){2, 0}, 2, NULL), 4, 3, NULL);
    x = dp_batch_norm(net, "bn", dp_add(net, x, causal), NULL);
    x = dp_conv1d(net, "half", x, 4, 3, DP_CONV1D_OPTIONS(.stride = 2, .padding = 1));
    x = dp_conv1d(net, "third", x, 4, 4, DP_CONV1D_OPTIONS(.stride = 3, .padding = 2));
    emit(net, dp_group_norm(net, "gn", x, 1, NULL));
    emit(net, dp_pad(net, y, (int64_t[]){1, 1}, 2, DP_PAD_OPTIONS(.mode = DP_PAD_REFLECT)));
}

static void images(dp_module *net, int64_t n, int64_t m) {
    dp_value x = floats_in(net, "x", DP_SHAPE(2, dp_length_times(n, 2), dp_length_times(m, 2)));
    x = dp_conv2d(net, "conv", x, 4, 3, 3, DP_CONV2D_OPTIONS(.padding = {1, 1}));
    dp_value small = dp_max_pool2d(net, x, 2, 2, NULL);
    dp_value up = dp_conv_transpose2d(net, "up", small, 4, 2, 2,
                                      DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 2}));
    up = dp_add(net, up, dp_upsample(net, small, DP_UPSAMPLE_OPTIONS(.scale_factor = {2, 2})));
    emit(net, dp_concat(net, (dp_value[]){x, up}, 2, 1));
    dp_value rough =
        dp_avg_pool2d(net, small, 3, 3, DP_POOL2D_OPTIONS(.padding = {1, 1}, .ceil_mode = 1));
    emit(net, rough);
    emit(net,
         dp_upsample(net, rough,
                     DP_UPSAMPLE_OPTIONS(.output_size = {n, m}, .mode = DP_UPSAMPLE_BILINEAR)));
    emit(net, dp_upsample(net, x, DP_UPSAMPLE_OPTIONS(.scale_factor = {0.5, 0.5})));
    emit(net, dp_adaptive_avg_pool2d(net, x, 2, 1));
}

static dp_status describe_twice(dp_op *op) {
    dp_shape shape = dp_op_input_shape(op, 0);
    shape.dims[1] = dp_length_times(shape.dims[1], 2);
    return dp_op_add_output(op, DP_F32, shape);
}

static dp_status say_twice(dp_op *op) {
    float *y = dp_op_output(op, 0);
    for (int64_t i = 0; i < dp_shape_elements(dp_op_output_shape(op, 0)); i++) {
        y[i] = ((const float *)dp_op_input(op, 0))[i / 2];
    }
    return DP_OK;
}

static void callers_own(dp_module *net, int64_t n, int64_t m) {
    static const dp_operation twice =
        DP_INIT(dp_operation, .name = "twice", .describe = describe_twice, .forward = say_twice);
    dp_value x = floats_in(net, "x", DP_SHAPE(n));
    dp_value y = floats_in(net, "y", DP_SHAPE(dp_length_times(n, 2), m));
    x = dp_use_operation(net, &twice, &x, 1, NULL);
    emit(net, dp_multiply(net, dp_reshape(net, x, DP_SHAPE(dp_length_times(n, 2), 1)), y));
}

static void two_stages(dp_module *net, int64_t n, int64_t m) {
    dp_value x = dp_linear(net, "encoder", floats_in(net, "x", DP_SHAPE(n, 3)), 4);
    dp_set_stage(net, 1);
    dp_value y = dp_linear(net, "decoder", floats_in(net, "y", DP_SHAPE(m, 3)), 4);
    y = dp_matmul(net, y, dp_transpose(net, x, 1, 2));
    emit(net, dp_add(net, y, dp_cast(net, dp_positions(net, n), DP_F32)));
}

static dp_module *fixed(model build, int64_t n, int64_t m) {
    dp_module *net = empty_module(7);
    build(net, n, m);
    ASSERT_OK(dp_module_status(net));
    return net;
}

static dp_module *variable(model build) {
    dp_module *net = empty_module(7);
    int64_t n = dp_variable_length(net, LONGEST);
    build(net, n, dp_variable_length(net, LONGEST));
    ASSERT_OK(dp_module_status(net));
    return net;
}

static stimulus stimulus_for(dp_module *net, int64_t rows) {
    stimulus made = random_stimulus(net, (uint64_t)rows, rows);
    const dp_shape first = dp_tensor_shape(made.inputs[0]);
    if (dp_tensor_dtype(made.inputs[0]) == DP_I64) {
        floats words = values_of(random_labels(&(rng){1}, dp_shape_elements(first), WORDS));
        made.inputs[0] = tensor_on(dp_cpu(), DP_I64, first, words);
    }
    return made;
}

/* One handle meets all the lengths. Each fixed module is first run as often, so that its dropout
 * has drawn as much; only outputs and weights are compared, as its buffers have another past. */
static void compare_with_fixed(model build, int replicas, int stages, dp_precision precision) {
    static const int64_t lengths[][3] = {
        {4, 7, ROWS}, {1, 1, ROWS}, {LONGEST, 2, 2}, {7, 4, ROWS}, {4, 7, ROWS}};
    rig run = start_with(variable(build), DP_PARALLEL_OPTIONS(.devices = devices(replicas * stages),
                                                              .precision = (int32_t)precision));
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        set_context("lengths %d and %d", (int)lengths[i][0], (int)lengths[i][1]);
        rig model_run = start_with(fixed(build, lengths[i][0], lengths[i][1]),
                                   DP_PARALLEL_OPTIONS(.devices = stages > 1 ? "cpu,cpu" : "cpu"));
        const stimulus given = stimulus_for(model_run.module, lengths[i][2]);
        for (int earlier = 0; earlier < i; earlier++) {
            forward_all(model_run, given.inputs);
        }
        for (int32_t p = 0; p < dp_parameter_count(run.module); p++) {
            const char *name = parameter_info(run.module, p).name;
            set_parameter(model_run.module, name, parameter_of(run.module, name));
        }
        ASSERT_OBSERVED(observe(run, given), observe(model_run, given),
                        precision == DP_PRECISION_BF16 ? 2 * BF16_TOLERANCE : 5 * ROUNDING);
        stop(&model_run);
    }
    ASSERT_EQUAL(info_of(run).plans_built, COUNT_OF(lengths) - 1);
}

TEST_REPLICAS(attention_between_two_lengths) {
    compare_with_fixed(translator, replicas, 1, DP_PRECISION_FP32);
}

TEST_REPLICAS(views_and_joins) {
    compare_with_fixed(views, replicas, 1, DP_PRECISION_FP32);
}

TEST(views_and_joins_in_bf16) {
    compare_with_fixed(views, several(), 1, DP_PRECISION_BF16);
}

TEST_REPLICAS(reductions_and_a_shared_input) {
    compare_with_fixed(reductions, replicas, 1, DP_PRECISION_FP32);
}

TEST_IF(convolutions_along_a_length, can_convolve()) {
    compare_with_fixed(signals, several(), 1, DP_PRECISION_FP32);
}

TEST_IF(images_of_any_size, can_convolve()) {
    compare_with_fixed(images, several(), 1, DP_PRECISION_FP32);
}

TEST_IF(an_operation_of_the_callers, on_cpu()) {
    compare_with_fixed(callers_own, 2, 1, DP_PRECISION_FP32);
}

TEST_IF(stages_pass_lengths_on, !on_multi_gpu()) {
    compare_with_fixed(two_stages, 2, 2, DP_PRECISION_FP32);
}

static void tagger(dp_module *net, int64_t n, int64_t m) {
    (void)m;
    dp_value ids = dp_input(net, "ids", DP_I64, DP_SHAPE(n + 1));
    dp_value x = dp_embedding(net, "words", dp_slice(net, ids, 1, 0, -1, 1), WORDS, WIDTH, NULL);
    dp_value logits = dp_linear(net, "head", x, WORDS);
    dp_output(net, "logits", logits);
    dp_value labels = dp_target(net, "labels", DP_I64, DP_SHAPE(n));
    dp_metric(net, "words", dp_cross_entropy(net, logits, labels, NULL), dp_no_value());
}

static rig start_tagger(dp_module *net, int replicas, bool by_metric, int32_t accumulate) {
    rig run = start(net, replicas);
    use_plain_sgd(&run, 0.5);
    use_trainer(&run,
                DP_TRAINER_OPTIONS(.metric = by_metric ? "words" : NULL, .accumulate = accumulate));
    return run;
}

static dp_tensor *words_of(uint64_t seed, int64_t rows, int64_t length) {
    return tensor_on(dp_cpu(), DP_I64, DP_SHAPE(rows, length),
                     values_of(random_labels(&(rng){seed}, rows * length, WORDS)));
}

static double evaluated(rig run, dp_tensor *ids, dp_tensor *labels) {
    double loss = 0;
    ASSERT_OK(dp_reset_evaluation(run.trainer));
    ASSERT_OK(dp_evaluate(run.trainer, &ids, &labels));
    ASSERT_OK(dp_get_evaluation(run.trainer, "loss", &loss));
    return loss;
}

TEST_REPLICAS(steps_and_evaluations_follow_the_lengths) {
    for (int by_metric = 0; by_metric < 2; by_metric++) {
        rig run = start_tagger(variable(tagger), replicas, by_metric, 1);
        for (int64_t n = 1; n <= LONGEST; n += 5) {
            rig model_run = start_tagger(fixed(tagger, n, 0), 1, by_metric, 1);
            for (int32_t p = 0; p < dp_parameter_count(run.module); p++) {
                const char *name = parameter_info(run.module, p).name;
                set_parameter(model_run.module, name, parameter_of(run.module, name));
            }
            dp_tensor *ids = words_of(1, 3, n + 1);
            dp_tensor *labels = words_of(2, 3, n);
            ASSERT_NEAR(evaluated(run, ids, labels), evaluated(model_run, ids, labels), ROUNDING);
            train(run, ids, labels);
            train(model_run, ids, labels);
            ASSERT_NEAR(metrics_of(run).loss, metrics_of(model_run).loss, ROUNDING);
            ASSERT_CLOSE(all_parameters(run.module), all_parameters(model_run.module), ROUNDING);
            stop(&model_run);
        }
    }
}

/* The tagger treats each position alone, so a short batch is a long one with labels ignored. */
TEST_EACH(steps_of_different_lengths_accumulate, 2) {
    rig run = start_tagger(variable(tagger), several(), false, 2 + iteration);
    rig padded = start_tagger(fixed(tagger, 3, 0), 1, false, 2);
    dp_tensor *ids = tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 4), FLOATS(5, 6, 0, 0));
    train(padded, words_of(1, 4, 4), words_of(2, 4, 3));
    train(padded, ids, tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 3), FLOATS(7, -100, -100)));
    train(run, words_of(1, 4, 4), words_of(2, 4, 3));
    train(run, tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 2), FLOATS(5, 6)),
          tensor_on(dp_cpu(), DP_I64, DP_SHAPE(1, 1), FLOATS(7)));
    ASSERT_OK(dp_trainer_flush(run.trainer));
    ASSERT_CLOSE(all_parameters(run.module), all_parameters(padded.module), ROUNDING);
}

TEST(an_output_is_resized_along_its_lengths) {
    rig run = start(variable(tagger), several());
    dp_tensor *logits = NULL;
    for (int64_t n = 2; n < LONGEST; n += 4) {
        dp_tensor *ids = words_of(1, LONGEST - n, n + 1);
        ASSERT_OK(dp_forward(run.parallel, &ids, &logits));
        ASSERT_SHAPE(dp_tensor_shape(logits), DP_SHAPE(LONGEST - n, n, WORDS));
        ASSERT_SAME_BITS(values_of(logits), forward(run, ids));
    }
    dp_tensor *view = rows_of(OWN(logits), 0, 2);
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(words_of(1, 2, 3)), &view),
                   "cannot change its rows or lengths");
}

TEST_IF(the_checks_take_lengths, on_cpu()) {
    dp_tensor **inputs = stimulus_for(fixed(translator, 3, 5), 2).inputs;
    ASSERT_OK(
        dp_check_gradients(variable(translator), inputs, DP_CHECK_OPTIONS(.probes = 4), NULL));
    ASSERT_OK(dp_check_devices(variable(translator), inputs, DP_CHECK_OPTIONS(.devices = "cpu,cpu"),
                               NULL));
}
