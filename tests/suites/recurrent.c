/* LSTM and GRU: rows of their own lengths, the routes of a GPU, and what the builders refuse. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

#include <math.h>

typedef struct sizes {
    int64_t rows;
    int64_t steps;
    int64_t in;
    int64_t hidden;
    bool has_lengths;
} sizes;

enum { X, STATE, LENGTHS };
enum { Y, LAST_HIDDEN, LAST_CELL };

static dp_value with_gradient(dp_module *net, const char *name, dp_shape shape) {
    return dp_input_with(net, name, DP_F32, shape, DP_INPUT_OPTIONS(.gradient = 1));
}

/* One bidirectional layer, with the inputs and outputs above. */
static dp_module *add_layer(dp_module *net, bool gru, sizes size) {
    dp_value x = with_gradient(net, "x", DP_SHAPE(size.steps, size.in));
    dp_recurrent_options options = DP_INIT(dp_recurrent_options, .bidirectional = 1);
    options.initial.hidden = with_gradient(net, "state", DP_SHAPE(2, size.hidden));
    options.initial.cell = gru ? dp_no_value() : dp_negate(net, options.initial.hidden);
    if (size.has_lengths) {
        options.lengths = dp_input(net, "lengths", DP_I32, DP_SCALAR);
    }
    dp_recurrent_state last;
    dp_output(net, "y", (gru ? dp_gru : dp_lstm)(net, "rnn", x, size.hidden, &options, &last));
    dp_output(net, "hidden", last.hidden);
    if (!gru) {
        dp_output(net, "cell", last.cell);
    }
    return net;
}

static dp_module *layer_model(bool gru, sizes size) {
    return add_layer(empty_module(1), gru, size);
}

static stimulus stimulus_for(dp_module *net, sizes size, uint64_t seed) {
    rng random = {seed};
    stimulus made = random_stimulus(net, seed, size.rows);
    if (size.has_lengths) {
        made.inputs[LENGTHS] = random_labels(&random, size.rows, (int)size.steps + 1);
    }
    return made;
}

static rig start_at(dp_module *net, int precision) {
    return start_with(net, DP_PARALLEL_OPTIONS(.devices = devices(1), .precision = precision));
}

static void compare_with_the_cpu(bool gru, sizes size, int precision) {
    static const double tolerances[] = {[DP_PRECISION_FP32] = ROUNDING,
                                        [DP_PRECISION_TF32] = TF32_TOLERANCE,
                                        [DP_PRECISION_BF16] = BF16_TOLERANCE};
    set_context("%s, %d rows of %d steps from %d to %d, lengths %d, precision %d",
                gru ? "GRU" : "LSTM", (int)size.rows, (int)size.steps, (int)size.in,
                (int)size.hidden, size.has_lengths, precision);
    rig reference = start_with(layer_model(gru, size), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    rig run = start_at(layer_model(gru, size), precision);
    /* The second round replays the first one's graph, with other lengths. */
    for (uint64_t round = 0; round < 2; round++) {
        stimulus given = stimulus_for(run.module, size, round);
        observation expected = observe(reference, given);
        for (int32_t i = 0; i < dp_input_count(run.module); i++) {
            given.inputs[i] = moved_to(given.inputs[i], device_at(0));
        }
        observation seen = observe(run, given);
        ASSERT_OBSERVED(seen, expected, tolerances[precision]);
        ASSERT_OBSERVED(observe(run, given), seen, 0);
        ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
        dp_tensor **outputs = forward_all(run, given.inputs);
        for (int32_t i = 0; i < dp_output_count(run.module); i++) {
            ASSERT_CLOSE(values_of(outputs[i]), expected.outputs[i], tolerances[precision]);
        }
        ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_TRAIN));
    }
}

/* With tensor cores, these take one kernel a step: in a part of a tile, in ragged tiles, in
 * whole ones whose sums take several rounds, and in more than one for each multiprocessor. In fp32
 * those without lengths take cuDNN. */
static const sizes small_steps[] = {{3, 1, 2, 8, false},
                                    {37, 5, 7, 40, true},
                                    {19, 9, 24, 136, false},
                                    {128, 3, 16, 512, true},
                                    {320, 2, 8, 248, true}};

TEST_EACH(small_steps_match_the_cpu, by_placement(2, COUNT_OF(small_steps), 0) * 6) {
    compare_with_the_cpu(iteration % 2, small_steps[iteration / 6], iteration / 2 % 3);
}

TEST_EACH(odd_sizes_match_the_cpu, by_placement(6, 6, 0)) {
    compare_with_the_cpu(iteration % 2, (sizes){33, 4, 5, 13, iteration % 3 != 0}, iteration / 2);
}

/* On Hopper, these take tiles of each height, whole and in slices, with rings that hold all the
 * terms or are refilled, and with two to four cells for each thread. */
static const sizes middling_steps[] = {
    {1, 3, 8, 264, false},  {113, 3, 8, 264, true}, {97, 3, 8, 712, false}, {65, 3, 8, 712, true},
    {161, 2, 8, 536, true}, {90, 3, 8, 776, false}, {577, 2, 8, 328, true}};

TEST_EACH(middling_steps_match_the_cpu, by_placement(0, COUNT_OF(middling_steps), 0) * 2) {
    compare_with_the_cpu(iteration % 2, middling_steps[iteration / 2], DP_PRECISION_BF16);
}

/* The two shards launch one kernel, from two threads, with different amounts of shared memory. */
TEST_EACH(uneven_shards_give_what_one_replica_does, by_placement(0, 1, 0)) {
    const sizes size = {129, 24, 8, 512, false};
    rig one = start_at(layer_model(false, size), DP_PRECISION_BF16);
    rig two =
        start_with(layer_model(false, size),
                   DP_PARALLEL_OPTIONS(.devices = devices(2), .precision = DP_PRECISION_BF16));
    stimulus given = stimulus_for(one.module, size, 1);
    ASSERT_OBSERVED(observe(two, given), observe(one, given), BF16_TOLERANCE);
}

/* Too large for one kernel a step, so they take cuDNN or, with lengths, cuBLASLt. */
TEST_EACH(large_steps_match_the_cpu, by_placement(0, 12, 0)) {
    compare_with_the_cpu(iteration % 2, (sizes){700, 3, 24, 392, iteration >= 6},
                         iteration / 2 % 3);
}

static const sizes ragged = {4, 3, 2, 8, true};

TEST_EACH(what_lies_beyond_a_length_is_never_read, 2 * by_placement(3, 3, 0)) {
    const floats lengths = FLOATS(2, 0, 3, 1);
    rig run = start_at(layer_model(iteration % 2, ragged), iteration / 2);
    stimulus given = random_stimulus(run.module, 1, ragged.rows);
    given.inputs[LENGTHS] = labels_of(lengths);
    observation clean = observe(run, given);

    floats x = values_of(given.inputs[X]);
    floats dy = values_of(given.output_gradients[Y]);
    for (int64_t line = 0; line < ragged.rows * ragged.steps; line++) {
        if ((float)(line % ragged.steps) >= lengths.at[line / ragged.steps]) {
            x.at[line * ragged.in] = NAN;
            dy.at[line * 2 * ragged.hidden] = NAN;
            ASSERT_ALL(part_of(clean.outputs[Y], line * 2 * ragged.hidden, 2 * ragged.hidden), 0);
            ASSERT_ALL(part_of(clean.input_gradients[X], line * ragged.in, ragged.in), 0);
        }
    }
    given.inputs[X] = tensor_of(dp_tensor_shape(given.inputs[X]), x);
    given.output_gradients[Y] = tensor_of(dp_tensor_shape(given.output_gradients[Y]), dy);
    ASSERT_OBSERVED(observe(run, given), clean, 0);
}

TEST_REPLICAS(a_row_of_no_length_keeps_its_state) {
    rig run = start(layer_model(true, ragged), replicas);
    stimulus given = random_stimulus(run.module, 1, ragged.rows);
    observation seen = observe(run, given);
    ASSERT_SAME_BITS(seen.outputs[LAST_HIDDEN], values_of(given.inputs[STATE]));
    ASSERT_SAME_BITS(seen.input_gradients[STATE], values_of(given.output_gradients[LAST_HIDDEN]));
    ASSERT_ALL(all_gradients(run), 0);
}

static dp_status step_and_wait(rig run, stimulus given, dp_tensor *lengths) {
    dp_tensor *labels = zeros_on(dp_cpu(), DP_I64, DP_SHAPE(ragged.rows, ragged.steps));
    given.inputs[LENGTHS] = lengths;
    dp_status status = dp_train_step(run.trainer, given.inputs, &labels);
    return status == DP_OK ? dp_synchronize(run.parallel) : status;
}

TEST_REPLICAS(a_bad_length_is_an_error_that_changes_nothing) {
    static const double bad[] = {4, -1, 0x1p32};
    rig run = start(layer_model(false, ragged), replicas);
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.output = "y"));
    stimulus given = random_stimulus(run.module, 1, ragged.rows);
    floats before = all_parameters(run.module);
    for (int i = 0; i < 2 * COUNT_OF(bad); i++) {
        dp_device device = i % 2 == 0 ? dp_cpu() : device_at(0);
        const char *length = text("length %.0f", bad[i / 2]);
        set_context("%s on %s", length, label_of(device));
        dp_tensor *lengths = moved_to(labels_of(FLOATS(0, 3, 1, bad[i / 2])), device);
        ASSERT_REFUSED(step_and_wait(run, given, lengths), "rnn", length, "0 to 3");
        ASSERT_SAME_BITS(all_parameters(run.module), before);
    }
    ASSERT_OK(step_and_wait(run, given, labels_of(FLOATS(0, 3, 1, 2))));
    ASSERT_EQUAL(metrics_of(run).updates, 1);
    ASSERT_REPLICAS_AGREE(run);
}

TEST_EACH(the_time_dimension_may_vary, 2) {
    static const int64_t steps[] = {3, 1, 6, 3};
    dp_module *net = empty_module(1);
    sizes size = {5, dp_variable_length(net, 6), 4, 8, true};
    rig run = start(add_layer(net, iteration == 1, size), several());
    for (int i = 0; i < COUNT_OF(steps); i++) {
        size.steps = steps[i];
        rig fixed =
            start_with(layer_model(iteration == 1, size), DP_PARALLEL_OPTIONS(.devices = "cpu"));
        stimulus given = stimulus_for(fixed.module, size, (uint64_t)i);
        ASSERT_OBSERVED(observe(run, given), observe(fixed, given), ROUNDING);
    }
    stimulus given = stimulus_for(layer_model(false, size), size, 1);
    given.inputs[LENGTHS] = labels_of(FLOATS(1, 2, 3, 4, 0));
    dp_tensor *outputs[3] = {NULL};
    ASSERT_REFUSED(dp_forward(run.parallel, given.inputs, outputs), "length 4", "must be 0 to 3");
}

/* The pool pads three rows to four, with a length of 0. */
TEST_EACH(a_pool_gives_what_a_handle_does, by_placement(2, 2, 0)) {
    const sizes size = {3, 4, 5, 8, iteration == 1};
    rig run = start(layer_model(false, size), 1);
    stimulus given = stimulus_for(run.module, size, 1);
    dp_tensor **expected = forward_all(run, given.inputs);
    dp_pool *pool = NULL;
    ASSERT_OK(dp_pool_create(run.module,
                             DP_POOL_OPTIONS(.devices = devices(1), .max_batch_rows = 4), &pool));
    dp_tensor *outputs[3] = {NULL};
    ASSERT_OK(dp_pool_forward(OWN(pool), given.inputs, NULL, outputs, NULL));
    for (int i = 0; i < COUNT_OF(outputs); i++) {
        ASSERT_CLOSE(values_of(OWN(outputs[i])), values_of(expected[i]), ROUNDING);
    }
}

TEST_EACH(a_frozen_parameter_leaves_the_other_gradients_as_they_were, by_placement(4, 4, 0)) {
    static const char *const frozen[] = {"*weight_ih*", "*weight_hh*", "*bias_ih*", "rnn"};
    const sizes size = {5, 3, 4, 8, false};
    rig run = start(layer_model(iteration % 2, size), 1);
    stimulus given = stimulus_for(run.module, size, 1);
    observation all = observe(run, given);
    ASSERT_OK(dp_set_frozen(run.module, frozen[iteration], 1));
    ASSERT_OK(dp_zero_gradients(run.parallel));
    forward_all(run, given.inputs);
    dp_tensor *gradients[2] = {NULL};
    ASSERT_OK(dp_backward(run.parallel, given.output_gradients, gradients));
    for (int i = 0; i < COUNT_OF(gradients); i++) {
        ASSERT_CLOSE(values_of(OWN(gradients[i])), all.input_gradients[i], ROUNDING);
    }
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        dp_entry_info info = parameter_info(run.module, i);
        if (!info.frozen) {
            ASSERT_CLOSE(gradient_of(run, info.name), all.parameter_gradients[i], ROUNDING);
        }
    }
}

/* With all of it dropped, the second layer sees zeros, whatever the input. */
TEST_IF(dropout_lies_between_the_layers_in_training, on_cpu()) {
    rng random = {1};
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(3, 2));
    dp_output(net, "y",
              dp_gru(net, "rnn", x, 4, DP_RECURRENT_OPTIONS(.layers = 2, .dropout = 1), NULL));
    rig run = start(net, 2);
    dp_tensor *first = random_tensor(&random, DP_SHAPE(2, 3, 2));
    dp_tensor *second = random_tensor(&random, DP_SHAPE(2, 3, 2));
    ASSERT(largest_magnitude(forward(run, first)) > 0);
    ASSERT_SAME_BITS(forward(run, first), forward(run, second));
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT(!same_bits(forward(run, first), forward(run, second)));
}

/* More states than one concatenation takes. Rows of no length hand each one through. */
TEST_IF(a_deep_stack_keeps_its_states_in_order, on_cpu()) {
    enum { LAYERS = 17 };
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2, 3));
    dp_recurrent_options options =
        DP_INIT(dp_recurrent_options, .layers = LAYERS, .bidirectional = 1);
    options.initial.cell = dp_input(net, "state", DP_F32, DP_SHAPE(2 * LAYERS, 2));
    options.lengths = dp_input(net, "lengths", DP_I64, DP_SCALAR);
    dp_recurrent_state last;
    dp_lstm(net, "rnn", x, 2, &options, &last);
    dp_output(net, "cell", last.cell);
    stimulus given = random_stimulus(net, 1, 3);
    ASSERT_SAME_BITS(values_of(forward_all(start(net, 1), given.inputs)[0]),
                     values_of(given.inputs[STATE]));
}

TEST_IF(existing_parameters_are_taken_in_their_order, on_cpu()) {
    dp_module *net = empty_module(1);
    const dp_recurrent_options options =
        DP_INIT(dp_recurrent_options, .layers = 2, .bidirectional = 1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(3, 2));
    dp_output(net, "named", dp_lstm(net, "rnn", x, 4, &options, NULL));
    dp_value parameters[16];
    for (int32_t i = 0; i < COUNT_OF(parameters); i++) {
        parameters[i] = dp_find_parameter(net, parameter_info(net, i).name);
    }
    dp_output(net, "using",
              dp_lstm_using(net, x, parameters, COUNT_OF(parameters), &options, NULL));
    dp_tensor **y =
        forward_all(start(net, 1), TENSORS(random_tensor(&(rng){1}, DP_SHAPE(2, 3, 2))));
    ASSERT_SAME_BITS(values_of(y[1]), values_of(y[0]));
}

TEST_IF(parameters_start_uniform_within_the_root_of_the_hidden_size, on_cpu()) {
    dp_module *net = layer_model(false, (sizes){1, 1, 3, 64, false});
    for (int32_t i = 0; i < dp_parameter_count(net); i++) {
        floats values = parameter_of(net, parameter_info(net, i).name);
        ASSERT(largest_magnitude(values) <= 0.125 && largest_magnitude(values) > 0.12);
        ASSERT_NEAR(dot(values, values) / (double)values.count, 0.125 * 0.125 / 3, 0.2);
    }
}

TEST(a_stack_is_reused_with_the_same_options) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(5, 3));
    dp_recurrent_options options =
        DP_INIT(dp_recurrent_options, .layers = 2, .bidirectional = 1, .no_bias = 1);
    dp_lstm(net, "rnn", x, 4, &options, NULL);
    options.reuse = 1;
    options.dropout = 0.5;
    dp_lstm(net, "rnn", x, 4, &options, NULL);
    ASSERT_OK(dp_module_status(net));
    ASSERT_EQUAL(dp_parameter_count(net), 8);
}

/* `call` may use `net`, `x`, `state` and `integers`, and sets `last`. */
#define ASSERT_BUILDER_REFUSES(call, ...)                                                          \
    do {                                                                                           \
        dp_module *net = empty_module(1);                                                          \
        const dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(5, 3));                             \
        const dp_value state = dp_input(net, "state", DP_F32, DP_SHAPE(1, 4));                     \
        const dp_value integers = dp_input(net, "integers", DP_I64, DP_SHAPE(5, 3));               \
        dp_recurrent_state last = {x, state};                                                      \
        (void)integers;                                                                            \
        ASSERT((call).id == 0 && last.hidden.id == 0 && last.cell.id == 0);                        \
        ASSERT_REFUSED(dp_module_status(net), __VA_ARGS__);                                        \
    } while (0)

#define GRU_WITH(...) dp_gru(net, "rnn", x, 4, DP_RECURRENT_OPTIONS(__VA_ARGS__), &last)

TEST_IF(bad_arguments_are_named, on_cpu()) {
    ASSERT_BUILDER_REFUSES(dp_lstm(net, NULL, x, 4, NULL, &last), "dp_lstm", "`name`", "NULL");
    ASSERT_BUILDER_REFUSES(dp_lstm(net, "", x, 4, NULL, &last), "`name`", "empty");
    ASSERT_BUILDER_REFUSES(dp_lstm(net, "rnn", dp_no_value(), 4, NULL, &last), "no value");
    ASSERT_BUILDER_REFUSES(dp_lstm(net, "rnn", integers, 4, NULL, &last), "rnn", "dp_embedding");
    ASSERT_BUILDER_REFUSES(dp_lstm(net, "rnn", dp_flatten(net, x), 4, NULL, &last),
                           "[batch, time, features]");
    ASSERT_BUILDER_REFUSES(
        dp_gru(net, "rnn", dp_input(net, "wide", DP_F32, DP_SHAPE(2, dp_variable_length(net, 4))),
               4, NULL, &last),
        "varies", "only the time");
    ASSERT_BUILDER_REFUSES(dp_gru(net, "rnn", x, 0, NULL, &last), "dp_gru", "`hidden` is 0");
    ASSERT_BUILDER_REFUSES(dp_gru(net, "rnn", x, INT64_MAX, NULL, &last), "`hidden`");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.layers = -1), "`layers` is -1");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.layers = INT64_MAX), "`layers`");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.dropout = NAN), "`dropout`");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.initial.cell = state), "no cell state");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.initial.hidden = state, .bidirectional = 1),
                           "`initial.hidden`", "[batch, 2, 4]");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.lengths = x), "`lengths`", "integers");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.lengths = integers), "`lengths`", "one number for each row");
    ASSERT_BUILDER_REFUSES(GRU_WITH(.reuse = 1), "`reuse`", "rnn.weight_ih_l0");
    ASSERT_BUILDER_REFUSES((GRU_WITH(.layers = 1), GRU_WITH(.layers = 1)), "already", "`reuse`");
    ASSERT_BUILDER_REFUSES((dp_lstm(net, "rnn", x, 4, NULL, NULL), GRU_WITH(.reuse = 1)), "[16, 3]",
                           "[12, 3]");
    ASSERT_BUILDER_REFUSES((GRU_WITH(.layers = 2), GRU_WITH(.reuse = 1)), "rnn", "`layers` is 1",
                           "with 2");
    ASSERT_BUILDER_REFUSES((GRU_WITH(.layers = 1), GRU_WITH(.reuse = 1, .layers = 2)),
                           "`layers` is 2", "with 1");
    ASSERT_BUILDER_REFUSES((GRU_WITH(.bidirectional = 1), GRU_WITH(.reuse = 1)),
                           "`bidirectional` is off", "with it");
    ASSERT_BUILDER_REFUSES((GRU_WITH(.layers = 1), GRU_WITH(.reuse = 1, .bidirectional = 1)),
                           "`bidirectional`", "without it");
    ASSERT_BUILDER_REFUSES((GRU_WITH(.no_bias = 1), GRU_WITH(.reuse = 1)), "`no_bias` is off",
                           "with it");
    ASSERT_BUILDER_REFUSES((GRU_WITH(.layers = 1), GRU_WITH(.reuse = 1, .no_bias = 1)), "`no_bias`",
                           "without it");
    ASSERT_BUILDER_REFUSES((dp_gru(net, "rnn", x, 5, NULL, NULL), GRU_WITH(.reuse = 1)),
                           "`hidden` is 4", "with 5");
    ASSERT_BUILDER_REFUSES(dp_gru_using(net, x, NULL, 4, NULL, &last), "`parameters`", "NULL");
    ASSERT_BUILDER_REFUSES(dp_gru_using(net, x, &x, 1, NULL, &last), "`count` is 1", "4 values");
    ASSERT_BUILDER_REFUSES(dp_lstm_using(net, x, (dp_value[]){x, x, x, x}, 4, NULL, &last),
                           "dp_lstm_using", "weight_ih", "[4, 3]");
    ASSERT(dp_lstm(NULL, "rnn", dp_no_value(), 4, NULL, NULL).id == 0);
}
