/* Bytes give what the same numbers give as floats or integers, wherever they start. */
#include "tests/support/support.h"

static floats random_bytes(uint64_t seed, int64_t count) {
    rng random = {seed};
    floats values = filled(count, 0);
    for (int64_t i = 0; i < count; i++) {
        values.at[i] = (float)random_between(&random, 0, 255);
    }
    return values;
}

static dp_module *identity(int64_t width) {
    dp_module *net = empty_module(1);
    dp_output(net, "y", dp_relu(net, dp_input(net, "x", DP_U8, DP_SHAPE(width))));
    return net;
}

static dp_module *classifier(dp_dtype input) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", input, DP_SHAPE(MLP_INPUTS + 1));
    dp_output(net, "logits", dp_linear(net, "fc", x, 200));
    return net;
}

/* Odd widths leave shards and slices unaligned, and the widest rows outgrow the pinned state. */
TEST_REPLICAS(every_byte_arrives_as_its_number) {
    static const int64_t widths[] = {1, 7, 256, 40001};
    for (int i = 0; i < COUNT_OF(widths) * 2; i++) {
        const int64_t width = widths[i / 2];
        const dp_precision precision = i % 2 ? DP_PRECISION_BF16 : DP_PRECISION_FP32;
        rig run = start_with(identity(width), DP_PARALLEL_OPTIONS(.devices = devices(replicas),
                                                                  .precision = (int32_t)precision));
        const floats values = random_bytes((uint64_t)i, 10 * width);
        for (int on_host = 0; on_host <= 1; on_host++) {
            set_context("width %d, precision %d, on the host %d", (int)width, precision, on_host);
            dp_tensor *x =
                tensor_on(on_host ? dp_cpu() : device_at(0), DP_U8, DP_SHAPE(10, width), values);
            ASSERT_EQUAL(dp_tensor_bytes(x), 10 * width);
            ASSERT_SAME_BITS(forward(run, x), values);
            ASSERT_SAME_BITS(forward(run, rows_of(x, 1, 9)), part_of(values, width, 9 * width));
            ASSERT_SAME_BITS(forward(run, rows_of(x, 3, 1)), part_of(values, 3 * width, width));
        }
        stop(&run);
    }
}

static floats trained(dp_dtype features, dp_dtype labels, dp_device place, dp_precision precision) {
    enum { ROWS = 11 };
    rig run =
        start_with(classifier(features), DP_PARALLEL_OPTIONS(.devices = devices(several()),
                                                             .precision = (int32_t)precision));
    use_plain_sgd(&run, 1e-5);
    use_trainer(&run, NULL);
    const floats classes = FLOATS(0, 199, 128, 127, 5, 6, 7, 150, 9, 10, 11);
    for (uint64_t step = 0; step < 3; step++) {
        const dp_shape shape = DP_SHAPE(ROWS, MLP_INPUTS + 1);
        train(run, tensor_on(place, features, shape, random_bytes(step, dp_shape_elements(shape))),
              tensor_on(place, labels, DP_SHAPE(ROWS), classes));
    }
    const floats weights = all_parameters(run.module);
    stop(&run);
    return weights;
}

TEST_EACH(training_on_bytes_is_training_on_their_numbers, 2) {
    const dp_precision precision = iteration ? DP_PRECISION_BF16 : DP_PRECISION_FP32;
    const floats expected = trained(DP_F32, DP_I64, dp_cpu(), precision);
    ASSERT(!same_bits(expected, all_parameters(classifier(DP_F32))));
    ASSERT_SAME_BITS(trained(DP_U8, DP_U8, dp_cpu(), precision), expected);
    ASSERT_SAME_BITS(trained(DP_U8, DP_U8, device_at(0), precision), expected);
}

TEST(an_integer_input_takes_bytes) {
    dp_module *net = empty_module(1);
    dp_value tokens = dp_input(net, "tokens", DP_I64, DP_SHAPE(3));
    dp_output(net, "y", dp_embedding(net, "table", tokens, 256, 2, NULL));
    const rig run = start(net, several());
    const floats values = random_bytes(1, 15);
    ASSERT_SAME_BITS(forward(run, tensor_on(device_at(0), DP_U8, DP_SHAPE(5, 3), values)),
                     forward(run, tensor_on(dp_cpu(), DP_I64, DP_SHAPE(5, 3), values)));
}

TEST_IF(bytes_and_floats_are_not_taken_for_each_other, on_cpu()) {
    dp_tensor *bytes = zeros_on(dp_cpu(), DP_U8, DP_SHAPE(2, MLP_INPUTS + 1));
    dp_tensor *numbers = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(2, MLP_INPUTS + 1));
    dp_tensor *result = NULL;
    ASSERT_REFUSED(dp_forward(start(classifier(DP_F32), 1).parallel, &bytes, &result),
                   "input \"x\"", "is u8, but must be f32 or bf16");
    rig run = start_training(classifier(DP_U8), 1);
    ASSERT_EQUAL(input_info(run.module, 0).dtype, DP_U8);
    ASSERT_REFUSED(dp_forward(run.parallel, &numbers, &result), "is f32, but must be u8");
    dp_tensor *labels = tensor_on(dp_cpu(), DP_U8, DP_SHAPE(2), FLOATS(1, 255));
    ASSERT_REFUSED(dp_train_step(run.trainer, &bytes, &labels), "255 in row 1");

    dp_module *net = empty_module(1);
    dp_input_with(net, "x", DP_U8, DP_SHAPE(1), DP_INPUT_OPTIONS(.gradient = 1));
    ASSERT_REFUSED(dp_module_status(net), "no gradient");
}
