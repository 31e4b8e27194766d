/* Convolution's weights are stored channels-last, but every reader and writer has PyTorch's order.
 */
#include "tests/support/checkpoints.h"
#include "tests/support/observation.h"
#include "tests/support/stored_orders.h"

#define WEIGHT "conv.weight"
enum { OUT = 2, IN = 3, TAPS = 4, FILTER = IN * TAPS, COUNT = OUT * FILTER };

static floats counting(float step) {
    floats values = filled(COUNT, 0);
    for (int i = 0; i < COUNT; i++) {
        values.at[i] = step * (float)(i + 1);
    }
    return values;
}

static dp_value add_images(dp_module *net) {
    return dp_input(net, "x", DP_F32, DP_SHAPE(IN, 2, 2));
}

/* The window covers the image, so this is a linear layer with the weight's rows flattened. */
static dp_module *convolution(void) {
    dp_module *net = empty_module(1);
    dp_value y =
        dp_conv2d(net, "conv", add_images(net), OUT, 2, 2, DP_CONV2D_OPTIONS(.no_bias = 1));
    dp_output(net, "y", dp_flatten(net, y));
    set_parameter(net, WEIGHT, counting(1));
    return net;
}

/* That layer, with a weight of the same shape that stays row-major. */
static dp_module *linear_twin(void) {
    dp_module *net = empty_module(1);
    dp_value x = dp_flatten(net, add_images(net));
    dp_value weight = dp_parameter(net, WEIGHT, DP_SHAPE(OUT, IN, 2, 2), NULL);
    dp_output(
        net, "y",
        dp_linear_using(net, x, dp_reshape(net, weight, DP_SHAPE(OUT, FILTER)), dp_no_value()));
    set_parameter(net, WEIGHT, counting(1));
    return net;
}

TEST_IF(getters_and_setters_before_and_after_the_first_handle, can_convolve()) {
    rig run = start(convolution(), 2);
    rig twin = start(linear_twin(), 2);
    stimulus given = random_stimulus(run.module, 1, 5);
    ASSERT_SAME_BITS(parameter_of(run.module, WEIGHT), counting(1));
    ASSERT_OBSERVED(observe(run, given), observe(twin, given), ROUNDING);
    set_parameter(run.module, WEIGHT, counting(-2));
    set_parameter(twin.module, WEIGHT, counting(-2));
    ASSERT_OBSERVED(observe(run, given), observe(twin, given), ROUNDING);
    ASSERT_REPLICAS_AGREE(run);

    use_plain_sgd(&run, 1);
    set_gradient(run, WEIGHT, counting(1));
    ASSERT_SAME_BITS(gradient_of(run, WEIGHT), counting(1));
    ASSERT_OK(dp_optimizer_step(run.optimizer));
    ASSERT_SAME_BITS(parameter_of(run.module, WEIGHT), counting(-3));
}

TEST_EACH(a_checkpoint_resumes_in_a_module_of_the_other_order, can_convolve() ? 2 : 0) {
    rig saved = start_regression(iteration == 0 ? convolution() : linear_twin(), 2);
    rig resumed = start_regression(iteration == 0 ? linear_twin() : convolution(), 2);
    assert_resumes_in_twin(saved, resumed);
}

TEST_IF(other_layers_and_outputs_may_share_the_weight, can_convolve()) {
    rig runs[2];
    for (int i = 0; i < 2; i++) {
        dp_module *net = i == 0 ? convolution() : linear_twin();
        dp_value weight = dp_find_parameter(net, WEIGHT);
        dp_value images = dp_input(net, "more", DP_F32, DP_SHAPE(OUT, IN, 2, 2));
        dp_value flat = dp_reshape(net, weight, DP_SHAPE(COUNT));
        dp_output(net, "scaled", dp_multiply(net, images, weight));
        dp_output(net, "shifted", dp_add(net, dp_flatten(net, images), flat));
        runs[i] = start(net, 2);
    }
    stimulus given = random_stimulus(runs[0].module, 1, 5);
    ASSERT_OBSERVED(observe(runs[0], given), observe(runs[1], given), ROUNDING);
}

static dp_status read_weight(dp_worker *worker, void *user) {
    dp_tensor *weight = NULL;
    dp_status status = dp_tensor_wrap(dp_worker_device(worker), DP_F32, DP_SHAPE(COUNT),
                                      (void *)dp_worker_parameter(worker, WEIGHT), &weight);
    if (status == DP_OK) {
        status = dp_tensor_read(weight, (float *)user + dp_worker_index(worker) * COUNT,
                                COUNT * sizeof(float));
    }
    dp_tensor_destroy(weight);
    return status;
}

TEST_IF(a_worker_sees_the_current_weight, can_convolve()) {
    rig run = start_regression(convolution(), 2);
    for (int step = 0; step < 2; step++) {
        floats seen = filled(2 * COUNT, 0);
        regress_between(run, step, step + 1);
        ASSERT_OK(dp_parallel_apply(run.parallel, read_weight, seen.at));
        floats weight = parameter_of(run.module, WEIGHT);
        ASSERT_SAME_BITS(seen, joined(weight, weight));
    }
}

TEST_IF(a_pool_serves_the_current_weight, can_convolve() && !on_multi_gpu()) {
    rig run = start_regression(convolution(), 2);
    rng random = {1};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(1, IN, 2, 2));
    dp_pool *pool = NULL;
    ASSERT_OK(dp_pool_create(run.module,
                             DP_POOL_OPTIONS(.devices = devices(1), .max_batch_rows = 1), &pool));
    for (int step = 0; step < 2; step++) {
        dp_tensor *y = tensor_of(DP_SHAPE(1, OUT), filled(OUT, 0));
        ASSERT_OK(dp_pool_forward(pool, &x, NULL, &y, NULL));
        ASSERT_CLOSE(values_of(y), forward(run, x), ROUNDING);
        regress_between(run, step, step + 1);
        ASSERT_OK(dp_synchronize(run.parallel));
    }
    dp_pool_destroy(pool);
}
