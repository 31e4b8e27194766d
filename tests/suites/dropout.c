/* A dropout mask depends on the seed, the step and the place in the batch, and on nothing else. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

enum { ROWS = 4, WIDTH = 64 };

static dp_module *dropout_model(uint64_t seed, double probability) {
    dp_module *net = empty_module(seed);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(WIDTH), DP_INPUT_OPTIONS(.gradient = 1));
    dp_output(net, "first", dp_dropout(net, x, probability));
    dp_output(net, "second", dp_dropout(net, x, probability));
    return net;
}

static dp_tensor *ones(int64_t rows) {
    return tensor_of(DP_SHAPE(rows, WIDTH), filled(rows * WIDTH, 1));
}

static floats next_mask(rig run, int64_t rows) {
    return forward(run, ones(rows));
}

TEST_REPLICAS(the_masks_are_those_of_one_cpu) {
    rig cpu = start_with(dropout_model(1, 0.5), DP_PARALLEL_OPTIONS(.devices = "cpu"));
    rig run = start(dropout_model(1, 0.5), replicas);
    floats previous = {0, NULL};
    for (int step = 0; step < 4; step++) {
        floats mask = next_mask(run, ROWS);
        ASSERT_SAME_BITS(mask, next_mask(cpu, ROWS));
        ASSERT(!same_bits(mask, previous));
        for (int64_t row = 0; row < ROWS; row++) {
            for (int64_t other = 0; other < row; other++) {
                ASSERT(!same_bits(part_of(mask, row * WIDTH, WIDTH),
                                  part_of(mask, other * WIDTH, WIDTH)));
            }
        }
        previous = mask;
    }
}

TEST_IF(seeds_and_layers_have_masks_of_their_own, !on_multi_gpu()) {
    dp_tensor **outputs = forward_all(start(dropout_model(1, 0.5), 1), TENSORS(ones(ROWS)));
    ASSERT(!same_bits(values_of(outputs[0]), values_of(outputs[1])));
    ASSERT(!same_bits(values_of(outputs[0]), next_mask(start(dropout_model(2, 0.5), 1), ROWS)));
}

static const double probabilities[] = {0, 0.1, 0.5, 0.9, 1};

TEST_EACH(the_right_share_is_dropped, on_multi_gpu() ? 0 : COUNT_OF(probabilities)) {
    double probability = probabilities[iteration];
    floats mask = next_mask(start(dropout_model(1, probability), 2), 1000);
    double dropped = 0;
    for (int64_t i = 0; i < mask.count; i++) {
        if (mask.at[i] == 0) {
            dropped++;
        } else {
            ASSERT_NEAR(mask.at[i] * (1 - probability), 1, 1e-6);
        }
    }
    double count = (double)mask.count;
    ASSERT(fabs(dropped - count * probability) <=
           5 * sqrt(count * probability * (1 - probability)));
}

TEST_IF(backward_uses_the_mask_of_its_forward, !on_multi_gpu()) {
    rig run = start(dropout_model(1, 0.5), several());
    for (int step = 0; step < 3; step++) {
        observation seen = observe(run, (stimulus){TENSORS(ones(ROWS)), TENSORS(ones(ROWS), NULL)});
        ASSERT_CLOSE(seen.input_gradients[0], seen.outputs[0], 0);
    }
}

/* A step that is replayed from a graph must not replay its mask. */
TEST_EACH(each_fused_step_has_a_new_mask, on_multi_gpu() ? 0 : 2) {
    dp_module *net = empty_module(1);
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(WIDTH));
    dp_value bias = dp_parameter(net, "bias", DP_SHAPE(WIDTH), NULL);
    dp_output(net, "y", dp_dropout(net, dp_add(net, x, bias), 0.5));
    rig run = start(net, 1);
    use_plain_sgd(&run, DP_ZERO);
    use_trainer(&run, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR,
                                         .accumulate = 1 + iteration, .keep_gradients = 1));
    floats previous = {0, NULL};
    for (int update = 0; update < 5; update++) {
        for (int step = 0; step <= iteration; step++) {
            train(run, ones(1), zeros_on(dp_cpu(), DP_F32, DP_SHAPE(1, WIDTH)));
        }
        floats gradient = gradient_of(run, "bias");
        ASSERT(!same_bits(gradient, previous));
        previous = gradient;

        /* With two masks in an update, some element is kept by just one of them. */
        int kept_once = 0;
        for (int i = 0; i < WIDTH; i++) {
            kept_once += gradient.at[i] == 8.0F / WIDTH / (float)(1 + iteration);
        }
        ASSERT(kept_once > 0);
    }
}

/* A pooling of one pixel changes nothing but the layout. */
TEST_EACH(the_mask_does_not_depend_on_the_layout, 2) {
    const dp_shape image = iteration == 0 ? DP_SHAPE(3, 5, 7) : DP_SHAPE(16, 2, 3);
    rng random = {1};
    dp_tensor *x = random_tensor(&random, DP_SHAPE(5, image.dims[0], image.dims[1], image.dims[2]));
    floats results[2];
    for (int pools = 0; pools < 2; pools++) {
        dp_module *net = empty_module(1);
        dp_value value = dp_input(net, "x", DP_F32, image);
        value = pools ? dp_max_pool2d(net, value, 1, 1, NULL) : dp_reshape(net, value, image);
        dp_output(net, "y", dp_dropout(net, value, 0.5));
        results[pools] = forward(start(net, 2), x);
    }
    ASSERT_SAME_BITS(results[0], results[1]);
}
