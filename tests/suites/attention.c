/* What attention promises beyond PyTorch's values: no copies, dropout's mask, and its errors. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

#include <math.h>

static dp_module *net;

static dp_value input(const char *name, dp_shape shape) {
    return dp_input_with(net, name, DP_F32, shape, DP_INPUT_OPTIONS(.gradient = 1));
}

static dp_value packed(dp_value qkv, const dp_attention_options *options) {
    return dp_attention(net, dp_select(net, qkv, 2, 0), dp_select(net, qkv, 2, 1),
                        dp_select(net, qkv, 2, 2), options);
}

TEST_IF(a_packed_qkv_and_its_gradient_are_never_copied, on_cpu()) {
    net = empty_module(1);
    dp_value qkv = dp_linear(net, "qkv", input("x", DP_SHAPE(5, 8)), 36);
    dp_value heads = packed(dp_reshape(net, qkv, DP_SHAPE(5, 3, 2, 6)), NULL);
    dp_output(net, "y", dp_linear(net, "out", dp_reshape(net, heads, DP_SHAPE(5, 12)), 7));
    rig run = start(net, 1);
    observe(run, random_stimulus(net, 1, 4));
    char plan[4096];
    ASSERT_OK(dp_get_plan_text(run.parallel, 0, plan, sizeof plan, NULL));
    ASSERT_CONTAINS(plan, "t2:f32[4,5,36] = \"qkv\"(t1, qkv.weight, qkv.bias)\n"
                          "t3:f32[4,5,2,6] = \"attention\"(t2)\n"
                          "t4:f32[4,5,7] = \"out\"(t3:f32[4,5,12], ");
    ASSERT_CONTAINS(plan, "# with bias gradient of input\n"
                          "t7:f32[4,5,36] = \"attention\" backward(t2, t3, t6:f32[4,5,2,6])\n"
                          "t8:f32[4,5,8] = \"qkv\" backward(qkv.weight, t7)\n");
}

enum { LENGTH = 70, HEADS = 2, ROWS = 5 };

/* With equal scores and the identity for values, the result is dropout's mask. */
static floats mask_on(const char *list) {
    net = empty_module(1);
    dp_value q = input("q", DP_SHAPE(LENGTH, HEADS, LENGTH));
    dp_value places = dp_positions(net, LENGTH);
    dp_value identity = dp_equal(net, places, dp_reshape(net, places, DP_SHAPE(LENGTH, 1, 1)));
    dp_value v = dp_expand(net, identity, DP_SHAPE(DP_BATCH, LENGTH, 1, LENGTH));
    dp_output(net, "y", dp_attention(net, q, v, v, DP_ATTENTION_OPTIONS(.dropout = 0.25)));
    rig run = start_with(net, DP_PARALLEL_OPTIONS(.devices = list));
    dp_tensor *zeros = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(ROWS, LENGTH, HEADS, LENGTH));
    floats mask = scaled(forward(run, zeros), LENGTH * 0.75);
    ASSERT(!same_bits(mask, scaled(forward(run, zeros), LENGTH * 0.75)));
    ASSERT_OK(dp_set_mode(run.parallel, DP_MODE_EVAL));
    ASSERT_CLOSE(forward(run, zeros), filled(mask.count, 1.0F / LENGTH), ROUNDING);
    return mask;
}

TEST(dropout_has_one_mask_on_any_devices) {
    floats mask = mask_on(devices(several()));
    ASSERT_CLOSE(mask, mask_on("cpu"), ROUNDING);
    double dropped = 0;
    for (int64_t i = 0; i < mask.count; i++) {
        ASSERT(mask.at[i] == 0 || fabsf(mask.at[i] - 1) < 1e-5F);
        dropped += mask.at[i] == 0;
    }
    ASSERT_NEAR(dropped / (double)mask.count, 0.25, 0.04);
    for (int64_t line = LENGTH; line < mask.count; line += LENGTH) {
        ASSERT(!same_bits(part_of(mask, line, LENGTH), part_of(mask, 0, LENGTH)));
    }
}

/* Each new handle draws the same first mask, so a difference can be taken. */
static observation with_dropout(floats qkv, floats gradient) {
    net = empty_module(1);
    dp_output(net, "y",
              packed(input("qkv", DP_SHAPE(LENGTH, 3, HEADS, 4)),
                     DP_ATTENTION_OPTIONS(.dropout = 0.5, .causal = 1)));
    return observe(start(net, 1),
                   (stimulus){TENSORS(tensor_of(DP_SHAPE(1, LENGTH, 3, HEADS, 4), qkv)),
                              TENSORS(tensor_of(DP_SHAPE(1, LENGTH, HEADS, 4), gradient))});
}

TEST_IF(backward_uses_the_mask_of_forward, !on_multi_gpu()) {
    rng random = {1};
    floats gradient = random_floats(&random, (int64_t)LENGTH * HEADS * 4);
    floats qkv = random_floats(&random, 3 * gradient.count);
    floats slope = with_dropout(qkv, gradient).input_gradients[0];
    floats step = scaled(slope, 0.01 / largest_magnitude(slope));
    double above = dot(with_dropout(plus(qkv, step), gradient).outputs[0], gradient);
    double below = dot(with_dropout(plus(qkv, scaled(step, -1)), gradient).outputs[0], gradient);
    ASSERT_NEAR((above - below) / 2, dot(slope, step), 1e-3);
}

static rig start_padded(bool computed) {
    net = empty_module(1);
    dp_value q = input("q", DP_SHAPE(1, 1, 1));
    dp_value kv = input("kv", DP_SHAPE(3, 1, 1));
    dp_value lengths = dp_input(net, "lengths", DP_I64, DP_SCALAR);
    lengths = computed ? dp_cast(net, dp_cast(net, lengths, DP_F32), DP_I64) : lengths;
    dp_output(net, "y", dp_attention(net, q, kv, kv, DP_ATTENTION_OPTIONS(.key_lengths = lengths)));
    return start(net, 2);
}

static dp_tensor **padded_inputs(floats lengths) {
    dp_tensor **inputs = allocate(3 * sizeof(dp_tensor *));
    inputs[0] = tensor_of(DP_SHAPE(2, 1, 1, 1), FLOATS(0, 1));
    inputs[1] = tensor_of(DP_SHAPE(2, 3, 1, 1), FLOATS(1, 3, NAN, NAN, INFINITY, 5));
    inputs[2] = labels_of(lengths);
    return inputs;
}

TEST(padding_is_not_read_and_a_row_of_it_gives_zeros) {
    observation seen = observe(start_padded(false),
                               (stimulus){padded_inputs(FLOATS(2, 0)),
                                          TENSORS(tensor_of(DP_SHAPE(2, 1, 1, 1), FLOATS(1, 1)))});
    ASSERT_SAME_BITS(seen.outputs[0], FLOATS(2, 0));
    ASSERT_CLOSE(seen.input_gradients[0], FLOATS(1, 0), ROUNDING);
    ASSERT_CLOSE(seen.input_gradients[1], FLOATS(0.5, 0.5, 0, 0, 0, 0), ROUNDING);
}

TEST_EACH(a_length_out_of_range_is_reported, 2) {
    rig run = start_padded(iteration == 1);
    dp_tensor *output = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, padded_inputs(FLOATS(2, 4)), &output), "key length 4",
                   "must be 0 to 3");
}

static dp_value x;

static dp_value other(dp_dtype dtype, dp_shape shape) {
    return dp_input(net, "other", dtype, shape);
}

#define ASSERT_BAD(call, ...)                                                                      \
    (net = empty_module(1), x = input("x", DP_SHAPE(5, 4, 6)), (void)(call),                       \
     ASSERT_REFUSED(dp_module_status(net), __VA_ARGS__))
#define WITH(...) dp_attention(net, x, x, x, DP_ATTENTION_OPTIONS(__VA_ARGS__))
#define TURNED(...) dp_rotary(net, x, DP_ROTARY_OPTIONS(__VA_ARGS__))

static dp_value across(dp_shape shape) {
    dp_value kv = other(DP_F32, shape);
    return dp_attention(net, x, kv, kv, NULL);
}

TEST_IF(bad_arguments_are_named, on_cpu()) {
    ASSERT_BAD(across(DP_SHAPE(5, 24)), "dp_attention", "`k`", "[batch, 5, 24]", "dp_reshape");
    ASSERT_BAD(across(DP_SHAPE(5, 3, 6)), "4 heads", "multiple of the 3");
    ASSERT_BAD(across(DP_SHAPE(5, 4, 7)), "one head size");
    ASSERT_BAD(dp_attention(net, x, x, other(DP_F32, DP_SHAPE(6, 4, 6)), NULL), "one shape");
    ASSERT_BAD(dp_attention(net, x, dp_no_value(), x, NULL), "no value");
    ASSERT_BAD(WITH(.dropout = 1.5), "`dropout`");
    ASSERT_BAD(WITH(.scale = NAN), "`scale`");
    ASSERT_BAD(WITH(.key_lengths = other(DP_F32, DP_SCALAR)), "integer");
    ASSERT_BAD(WITH(.key_lengths = other(DP_I64, DP_SHAPE(5))), "`key_lengths`");
    ASSERT_BAD(WITH(.mask = other(DP_I64, DP_SHAPE(5))), "`mask`", "[batch, 4, 5, 5]");
    ASSERT_BAD(dp_rotary(net, other(DP_F32, DP_SHAPE(5, 4, 3)), NULL), "dp_rotary", "even");
    ASSERT_BAD(dp_swiglu(net, other(DP_F32, DP_SHAPE(5))), "dp_swiglu", "even");
    ASSERT_BAD(dp_swiglu(net, other(DP_F32, DP_SCALAR)), "[batch]");
    ASSERT_BAD(TURNED(.heads = 5), "`heads`");
    ASSERT_BAD(TURNED(.base = -1), "`base`");
    ASSERT_BAD(TURNED(.frequency_count = 2), "`frequencies` is NULL");
    ASSERT_BAD(TURNED(.frequencies = (float[4]){0}, .frequency_count = 4), "1 to 3");
    ASSERT_BAD(TURNED(.positions = dp_positions(net, 4)), "`positions`");
}

static rig start_translator(bool varies, int64_t sources, int64_t targets) {
    net = empty_module(1);
    sources = varies ? dp_variable_length(net, sources) : sources;
    targets = varies ? dp_variable_length(net, targets) : targets;
    dp_value qkv[3];
    dp_value turned =
        dp_rotary(net, input("qkv", DP_SHAPE(targets, 4, 2)), DP_ROTARY_OPTIONS(.heads = 3));
    dp_split(net, turned, 2, (int64_t[]){2, 1, 1}, 3, qkv);
    dp_value q = dp_attention(net, qkv[0], qkv[1], qkv[2],
                              DP_ATTENTION_OPTIONS(.causal = 1, .dropout = 0.3));
    dp_value kv = input("kv", DP_SHAPE(sources, 2, 2, 2));
    dp_value lengths = dp_input(net, "lengths", DP_I64, DP_SCALAR);
    dp_value mask = dp_not_equal(net, dp_positions(net, sources), dp_scalar(net, 1));
    dp_output(net, "y",
              dp_attention(net, q, dp_select(net, kv, 2, 0), dp_select(net, kv, 2, 1),
                           DP_ATTENTION_OPTIONS(.key_lengths = lengths, .mask = mask)));
    return start(net, varies ? several() : 1);
}

TEST_EACH(lengths_that_vary_give_the_results_of_fixed_ones, 3) {
    const int64_t sources = (int64_t[]){1, 70, 5}[iteration];
    rig fixed = start_translator(false, sources, (int64_t[]){3, 1, 67}[iteration]);
    rig varying = start_translator(true, 80, 90);
    stimulus given = random_stimulus(fixed.module, 1, 3);
    given.inputs[2] = labels_of(FLOATS((double)sources, 0, 1));
    ASSERT_OBSERVED(observe(varying, given), observe(fixed, given), ROUNDING);
    given.inputs[2] = labels_of(FLOATS(0, (double)sources + 1, 1));
    dp_tensor *output = NULL;
    ASSERT_REFUSED(dp_forward(varying.parallel, given.inputs, &output), "key length");
}
