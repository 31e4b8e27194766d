/* An input is split along dim 0 unless it is marked as shared. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

TEST_IF(split_inputs_must_agree_on_their_rows, !on_multi_gpu()) {
    dp_module *net = empty_module(1);
    dp_value left = dp_input(net, "left", DP_F32, DP_SHAPE(1));
    dp_output(net, "sum", dp_add(net, left, dp_input(net, "right", DP_F32, DP_SHAPE(1))));
    rig run = start(net, 2);
    dp_tensor *five = column_of(FLOATS(1, 2, 3, 4, 5));
    dp_tensor *sum = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(five, column_of(FLOATS(1))), &sum), "left",
                   "right", "5", "1");
    ASSERT(sum == NULL);
    ASSERT_SAME_BITS(values_of(forward_all(run, TENSORS(five, five))[0]), FLOATS(2, 4, 6, 8, 10));
}

/* y = x·mᵀ */
static dp_module *shared_matrix_model(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(3), DP_INPUT_OPTIONS(.gradient = 1));
    dp_value m = dp_input_with(net, "matrix", DP_F32, DP_SHAPE(3, 3),
                               DP_INPUT_OPTIONS(.shared = 1, .gradient = 1));
    dp_output(net, "y", dp_linear_using(net, x, m, dp_no_value()));
    return net;
}

TEST_REPLICAS(a_shared_input_is_seen_whole_and_its_gradient_is_summed) {
    rig run = start(shared_matrix_model(), replicas);
    dp_tensor *x = tensor_of(DP_SHAPE(4, 3), FLOATS(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
    dp_tensor *m =
        tensor_on(device_at(1), DP_F32, DP_SHAPE(3, 3), FLOATS(0, 1, 0, 0, 0, 2, 3, 0, 0));
    dp_tensor *dy = tensor_of(DP_SHAPE(4, 3), FLOATS(1, 1, 0, 1, 0, 0, 1, 0, 0, 1, 0, 1));
    observation seen = observe(run, (stimulus){TENSORS(x, m), &dy});
    ASSERT_SAME_BITS(seen.outputs[0], FLOATS(2, 6, 3, 5, 12, 12, 8, 18, 21, 11, 24, 30));
    ASSERT_CLOSE(seen.input_gradients[0], FLOATS(0, 1, 2, 0, 1, 0, 0, 1, 0, 3, 1, 0), 0);
    ASSERT_SAME_BITS(seen.input_gradients[1], FLOATS(22, 26, 30, 1, 2, 3, 10, 11, 12));

    set_context("one row, so that the other replicas are idle");
    seen = observe(run, (stimulus){TENSORS(rows_of(x, 0, 1), m), TENSORS(rows_of(dy, 0, 1))});
    ASSERT_CLOSE(seen.input_gradients[1], FLOATS(1, 2, 3, 1, 2, 3, 0, 0, 0), 0);

    dp_tensor *y = NULL;
    ASSERT_REFUSED(dp_forward(run.parallel, TENSORS(x, x), &y), "matrix", "[3, 3]", "[4, 3]");
}
