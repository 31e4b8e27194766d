/* What small fixtures cannot show of the layers for segmentation and generation: sizes that span a
 * GPU's teams, tiles and bands, hard data, frozen parts, and training. */
#include "tests/support/observation.h"
#include "tests/support/support.h"

#include <math.h>

static dp_value images(dp_module *net, dp_shape shape, bool gradient) {
    return dp_input_with(net, "x", DP_F32, shape, DP_INPUT_OPTIONS(.gradient = gradient));
}

static dp_value bilinear(dp_module *net, dp_value x, int64_t height, int64_t width) {
    return dp_upsample(
        net, x, DP_UPSAMPLE_OPTIONS(.output_size = {height, width}, .mode = DP_UPSAMPLE_BILINEAR));
}

static dp_value doubled(dp_module *net, dp_value x, int64_t channels, int64_t groups) {
    return dp_conv_transpose2d(
        net, "layer", x, channels, 4, 4,
        DP_CONV_TRANSPOSE2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}, .groups = groups));
}

enum { LARGE_CASES = 10, LARGE_CONVOLUTIONS = 6 };

static dp_value large_case(dp_module *net, int index, bool gradient) {
#define X(...) images(net, DP_SHAPE(__VA_ARGS__), gradient)
    switch (index) {
    case 0:
        return dp_adaptive_avg_pool2d(net, X(19, 61, 47), 1, 1);
    case 1:
        return dp_adaptive_avg_pool2d(net, X(24, 9, 100), 4, 3);
    case 2:
        return bilinear(net, X(21, 2, 3), 40, 50);
    case 3:
        return bilinear(net, X(72, 9, 11), 18, 22);
    case 4:
        return dp_pad(net, X(5, 30, 33), (int64_t[]){32, 7, -3, 29}, 4,
                      DP_PAD_OPTIONS(.mode = DP_PAD_REFLECT));
    case 5:
        return dp_group_norm(net, "layer", X(320, 9, 11), 32, NULL);
    case 6:
        return dp_group_norm(net, "layer", X(141, 300), 3, NULL);
    case 7:
        return dp_instance_norm(net, "layer", X(3, 101, 97), DP_INSTANCE_NORM_OPTIONS(.affine = 1));
    case 8:
        return dp_group_norm(net, "layer", X(1000), 2, NULL);
    case 9:
        return dp_adaptive_avg_pool2d(net, X(3, 1, 5000), 1, 1);
    case 10:
        return doubled(net, X(64, 16, 16), 3, 1);
    case 11:
        return doubled(net, X(64, 5, 7), 32, 1);
    case 12:
        return doubled(net, X(32, 5, 7), 32, 8);
    case 13:
        return doubled(net, X(24, 9, 6), 24, 24);
    case 14:
        return dp_conv_transpose2d(net, "layer", X(64, 5, 5), 24, 1, 1, NULL);
    default:
        return dp_conv1d(net, "layer", X(2, 700), 32, 9, DP_CONV1D_OPTIONS(.stride = 4));
    }
#undef X
}

static dp_module *large_module(int index, bool gradient) {
    dp_module *net = empty_module(1);
    dp_output(net, "y", large_case(net, index, gradient));
    return net;
}

static rig start_at(dp_module *net, const char *list, dp_precision precision) {
    return start_with(net, DP_PARALLEL_OPTIONS(.devices = list, .precision = (int32_t)precision));
}

TEST_EACH(large_images_match_one_cpu, LARGE_CASES + (can_convolve() ? LARGE_CONVOLUTIONS : 0)) {
    rig reference = start_at(large_module(iteration, true), "cpu", DP_PRECISION_FP32);
    const stimulus given = random_stimulus(reference.module, 1, 5);
    const observation expected = observe(reference, given);
    for (int bf16 = 0; bf16 < 2; bf16++) {
        set_context("case %d in %s", iteration, bf16 ? "bf16" : "fp32");
        rig run = start_at(large_module(iteration, true), devices(2),
                           bf16 ? DP_PRECISION_BF16 : DP_PRECISION_FP32);
        const observation first = observe(run, given);
        ASSERT_OBSERVED(first, expected, bf16 ? BF16_TOLERANCE : ROUNDING);
        ASSERT_OBSERVED(observe(run, given), first, 0);
        stop(&run);
    }
}

/* With three channels, the weight's gradient needs the product that would give the input's. */
TEST_EACH(a_parameters_gradient_needs_no_other, can_convolve() ? 4 : 0) {
    const char *const names[] = {"layer.weight", "layer.bias"};
    const char *kept = names[iteration % 2];
    int index = iteration < 2 ? LARGE_CASES : 5;
    rig whole = start(large_module(index, true), 1);
    const stimulus given = random_stimulus(whole.module, 1, 2);
    observe(whole, given);
    rig run = start(large_module(index, false), 1);
    ASSERT_OK(dp_set_frozen(run.module, names[1 - iteration % 2], 1));
    for (int pass = 1; pass <= 2; pass++) {
        forward(run, given.inputs[0]);
        backward(run, given.output_gradients[0]);
        ASSERT_CLOSE(gradient_of(run, kept), scaled(gradient_of(whole, kept), pass), 1e-6);
    }
}

/* Each value is 4096 + 1 or 4096 - 1, so in fp32 the sum of squares would lose the variance. */
TEST(a_large_mean_does_not_cancel_the_variance) {
    const dp_shape shape = DP_SHAPE(2, 4, 50, 60);
    floats signs = filled(dp_shape_elements(shape), 1);
    for (int64_t i = 0; i < signs.count; i++) {
        signs.at[i] = i / 3 % 2 == 0 ? 1 : -1;
    }
    dp_module *net = empty_module(1);
    dp_output(net, "y",
              dp_group_norm(net, "norm", images(net, DP_SHAPE(4, 50, 60), false), 2, NULL));
    ASSERT_CLOSE(forward(start(net, 1), tensor_of(shape, plus(signs, filled(signs.count, 4096)))),
                 scaled(signs, 1 / sqrt(1 + 1e-5)), 1e-6);
}

TEST(padding_keeps_infinities_apart) {
    dp_module *net = empty_module(1);
    dp_output(net, "y",
              dp_pad(net, images(net, DP_SHAPE(2), false), (int64_t[]){1, 2}, 2,
                     DP_PAD_OPTIONS(.value = -INFINITY)));
    ASSERT_SAME_BITS(forward(start(net, 1), tensor_of(DP_SHAPE(1, 2), FLOATS(INFINITY, 3))),
                     FLOATS(-INFINITY, INFINITY, 3, -INFINITY, -INFINITY));
}

/* Two branches share a BatchNorm, which stands where each of its fusions could apply. */
static dp_module *twins(void) {
    dp_module *net = empty_module(1);
    dp_value x = images(net, DP_SHAPE(8, 4, 6), false);
    dp_value first =
        dp_relu(net, dp_batch_norm(net, "norm", dp_conv2d(net, "a", x, 8, 1, 1, NULL), NULL));
    dp_value second = dp_reuse_norm(net, "norm", dp_conv2d(net, "b", first, 8, 1, 1, NULL));
    second = dp_relu(net, dp_add(net, second, dp_reuse_norm(net, "norm", x)));
    dp_value grouped = dp_relu(net, dp_group_norm(net, "groups", second, 2, NULL));
    dp_output(net, "y", doubled(net, dp_concat(net, (dp_value[]){first, grouped}, 2, 1), 5, 1));
    return net;
}

static rig trained_twins(const dp_parallel_options *options, int keep_gradients) {
    rig run = start_with(twins(), options);
    use_plain_sgd(&run, 0.5);
    use_trainer(&run, DP_TRAINER_OPTIONS(.keep_gradients = keep_gradients, .classes_second = 1));
    rng random = {1};
    for (int step = 0; step < 2; step++) {
        dp_tensor *x = random_tensor(&random, DP_SHAPE(5, 8, 4, 6));
        floats labels = values_of(random_labels(&random, 5 * 8 * 12, 5));
        train(run, x, tensor_on(dp_cpu(), DP_I64, DP_SHAPE(5, 8, 12), labels));
    }
    return run;
}

/* One replica updates weights during backward, before a shared layer's earlier uses have run. */
TEST_EACH(a_shared_norm_trains_as_in_the_plainest_plan, can_convolve() ? 2 : 0) {
    int replicas = iteration == 0 ? 1 : several();
    rig plain = trained_twins(DP_PARALLEL_OPTIONS(.devices = "cpu", .no_fusion = 1), 1);
    rig run = trained_twins(DP_PARALLEL_OPTIONS(.devices = devices(replicas)), 0);
    ASSERT_NEAR(metrics_of(run).loss, metrics_of(plain).loss, ROUNDING);
    ASSERT_CLOSE(parameter_of(run.module, "norm.num_batches_tracked"), FLOATS(6), 0);
    for (int32_t i = 0; i < dp_parameter_count(run.module); i++) {
        const char *name = parameter_info(run.module, i).name;
        set_context("%s", name);
        ASSERT_CLOSE(parameter_of(run.module, name), parameter_of(plain.module, name), ROUNDING);
    }
    ASSERT_REPLICAS_AGREE(run);
}

static rig segmenter(int64_t classes_second) {
    dp_module *net = empty_module(1);
    dp_output(net, "y",
              dp_group_norm(net, "norm", images(net, DP_SHAPE(3, 91, 101), false), 1, NULL));
    rig run = start(net, several());
    use_plain_sgd(&run, 0.1);
    use_trainer(&run, DP_TRAINER_OPTIONS(.classes_second = classes_second));
    return run;
}

TEST(every_pixel_counts_once_and_its_label_is_checked) {
    const dp_shape shape = DP_SHAPE(3, 91, 101);
    dp_tensor *x = zeros_on(dp_cpu(), DP_F32, DP_SHAPE(3, 3, 91, 101));
    floats labels = filled(dp_shape_elements(shape), 0);
    for (int64_t i = 0; i < labels.count; i++) {
        labels.at[i] = i < labels.count - 20000 ? -100.0F : i >= labels.count - 5000 ? 2.0F : 0.0F;
    }
    rig run = segmenter(1);
    set_parameter(run.module, "norm.bias", FLOATS(0, 0, log(2)));
    double mean = 0;
    ASSERT_OK(dp_evaluate(run.trainer, &x, TENSORS(tensor_on(dp_cpu(), DP_I64, shape, labels))));
    ASSERT_OK(dp_get_evaluation(run.trainer, "accuracy", &mean));
    ASSERT_NEAR(mean, 0.25, 1e-6);
    ASSERT_OK(dp_get_evaluation(run.trainer, "loss", &mean));
    ASSERT_NEAR(mean, 0.25 * log(2) + 0.75 * log(4), 1e-6);
    train(run, x, tensor_on(dp_cpu(), DP_I64, shape, labels));
    ASSERT_NEAR(metrics_of(run).loss, 0.25 * log(2) + 0.75 * log(4), 1e-6);

    labels.at[labels.count - 1] = 3;
    dp_tensor *bad = tensor_on(dp_cpu(), DP_I64, shape, labels);
    ASSERT_REFUSED(dp_train_step(run.trainer, &x, &bad), "label 3", "0 to 2");
    dp_tensor *flat = zeros_on(dp_cpu(), DP_I64, DP_SHAPE(3, 9191));
    ASSERT_REFUSED(dp_train_step(run.trainer, &x, &flat), "[batch, 9191]", "[batch, 91, 101]");
    stop(&run);
    ASSERT_REFUSED(dp_train_step(segmenter(0).trainer, &x, &bad), "set `classes_second`");
}

static rig after_scoring(const char *list, dp_precision precision, int classes) {
    const dp_shape pixels = DP_SHAPE(3, 101, 171);
    rng random = {1};
    dp_module *net = empty_module(1);
    dp_value x = images(net, DP_SHAPE(classes, 101, 171), false);
    dp_output(net, "y",
              dp_add(net, x, dp_parameter(net, "offset", DP_SHAPE(classes, 101, 171), NULL)));
    floats labels = values_of(random_labels(&random, dp_shape_elements(pixels), classes + 1));
    floats weights = plus(random_floats(&random, classes), filled(classes, 1));
    rig run = start_at(net, list, precision);
    use_plain_sgd(&run, DP_ZERO);
    use_trainer(&run, DP_TRAINER_OPTIONS(.classes_second = 1, .keep_gradients = 1,
                                         .class_weights = weights.at, .class_weight_count = classes,
                                         .ignored_label = classes, .has_ignored_label = 1));
    train(run, random_tensor(&random, DP_SHAPE(3, classes, 101, 171)),
          tensor_on(dp_cpu(), DP_I64, pixels, labels));
    return run;
}

/* On a GPU, so many pixels take a kernel of their own. */
TEST_EACH(a_loss_over_many_pixels_matches_one_cpu, 2) {
    int classes = iteration == 0 ? 4 : 11;
    rig reference = after_scoring("cpu", DP_PRECISION_FP32, classes);
    for (int bf16 = 0; bf16 < 2; bf16++) {
        double tolerance = bf16 ? BF16_TOLERANCE : ROUNDING;
        rig run = after_scoring(devices(2), bf16 ? DP_PRECISION_BF16 : DP_PRECISION_FP32, classes);
        ASSERT_NEAR(metrics_of(run).loss, metrics_of(reference).loss, tolerance);
        ASSERT_CLOSE(gradient_of(run, "offset"), gradient_of(reference, "offset"), tolerance);
        stop(&run);
    }
}
