/* Small batches, which on a GPU are one graph each and may be in flight two at a time. */
/* Placements: cpu gpu */
#include "runtime/replica/io_slot.h"
#include "tests/serving/support/service.h"

#include <string.h>

enum { BACKLOG = 60, MAX_BATCH = 8 };

static dp_value unchanged(dp_module *net, dp_value x) {
    (void)net;
    return x;
}

static dp_value doubled(dp_module *net, dp_value x) {
    return dp_add(net, x, x);
}

typedef struct variant {
    int64_t inputs;
    int64_t classes;
    dp_value (*ending)(dp_module *net, dp_value x);
    dp_precision precision;
} variant;

/* Up to 256 floats are polled, and the last layer delivers them unless it is a sum. More come
 * with a done flag. The widest rows outgrow an I/O slot. */
static const variant variants[] = {
    {5, 3, unchanged, DP_PRECISION_FP32},    {784, 10, dp_relu, DP_PRECISION_FP32},
    {33, 10, dp_softmax, DP_PRECISION_FP32}, {300, 64, dp_sigmoid, DP_PRECISION_FP32},
    {448, 10, doubled, DP_PRECISION_FP32},   {7, 257, unchanged, DP_PRECISION_FP32},
    {5000, 4, unchanged, DP_PRECISION_FP32}, {64, 10, unchanged, DP_PRECISION_TF32},
};

static dp_module *model_of(variant kind) {
    dp_module *net = empty_module(3);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(kind.inputs));
    dp_value hidden = dp_relu(net, dp_linear(net, "fc1", x, 24));
    dp_output(net, "y", kind.ending(net, dp_linear(net, "fc2", hidden, kind.classes)));
    return net;
}

TEST_EACH(each_request_of_a_backlog_gets_its_own_answer, COUNT_OF(variants)) {
    const variant kind = variants[iteration];
    dp_module *net = model_of(kind);
    const rig reference = start_with(net, DP_PARALLEL_OPTIONS(.devices = "cpu"));
    dp_pool *pool = open_pool_with(net, DP_POOL_OPTIONS(.devices = devices(1),
                                                        .precision = (int32_t)kind.precision,
                                                        .max_batch_rows = MAX_BATCH));
    const double tolerance = kind.precision == DP_PRECISION_TF32 ? TF32_TOLERANCE : ROUNDING;
    rng random = {11};
    dp_tensor *inputs[BACKLOG];
    dp_request *requests[BACKLOG];
    for (int i = 0; i < BACKLOG; i++) {
        inputs[i] =
            random_tensor(&random, DP_SHAPE(i % 3 == 0 ? 1 : 1 + i % MAX_BATCH, kind.inputs));
    }
    for (int i = 0; i < BACKLOG; i++) {
        requests[i] = submit(pool, inputs[i], NULL);
    }
    for (int i = 0; i < BACKLOG; i++) {
        set_context("request %d", i);
        const floats expected = forward(reference, inputs[i]);
        ASSERT_CLOSE(collect(requests[i]).values, expected, tolerance);
        ASSERT_CLOSE(ask(pool, inputs[i], NULL).values, expected, tolerance);
    }
}

TEST(a_result_that_looks_unwritten_is_delivered) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2));
    dp_output(net, "same", x);
    dp_output(net, "twice", dp_add(net, x, x));
    dp_pool *pool = open_pool(net, 1);
    dp_tensor *row = tensor_of(DP_SHAPE(1, 2), FLOATS(0, 3));
    const uint32_t bits = DP_UNWRITTEN;
    memcpy(dp_tensor_data(row), &bits, sizeof bits);
    dp_tensor *outputs[] = {zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 2)),
                            zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, 2))};
    ASSERT_OK(dp_pool_forward(pool, &row, NULL, outputs, NULL));
    ASSERT_EQUAL(*(const uint32_t *)dp_tensor_data(outputs[0]), bits);
    ASSERT(((const float *)dp_tensor_data(outputs[1]))[1] == 6);
}
