/* dpar-custom-op: checks an operation that has its own CPU and CUDA code, then trains with it. */
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/common/training.h"
#include "examples/custom_op/snake.h"

#include <math.h>
#include <stdio.h>

enum { POINTS = 256, HIDDEN = 32 };

static bool build_model(dp_module **module) {
    if (!succeeded(dp_module_create(NULL, module))) {
        return false;
    }
    dp_module *net = *module;
    dp_value hidden = dp_linear(net, "fc1", dp_input(net, "x", DP_F32, DP_SHAPE(1)), HIDDEN);
    dp_output(net, "y", dp_linear(net, "fc2", snake(net, "snake.frequency", hidden), 1));
    return succeeded(dp_module_status(net));
}

static bool check_operation(dp_module *net, dp_tensor *x, const char *devices) {
    double gradient_error = 0;
    double device_error = 0;
    if (!succeeded(dp_check_gradients(net, &x, NULL, &gradient_error)) ||
        !succeeded(
            dp_check_devices(net, &x, DP_CHECK_OPTIONS(.devices = devices), &device_error))) {
        return false;
    }
    printf("gradients against finite differences: largest error %.1e\n", gradient_error);
    printf("%s against one CPU replica: largest error %.1e\n", devices, device_error);
    return true;
}

static bool fit(const training *handles, int64_t steps, dp_tensor *x, dp_tensor *y) {
    for (int64_t step = 0; step < steps; step++) {
        double rate = 0.02 * (double)(steps - step) / (double)steps;
        if (!succeeded(dp_set_learning_rate(handles->optimizer, rate)) ||
            !succeeded(dp_train_step(handles->trainer, &x, &y))) {
            return false;
        }
    }
    dp_metrics metrics = DP_SIZED(dp_metrics);
    if (!succeeded(dp_get_metrics(handles->optimizer, &metrics))) {
        return false;
    }
    printf("mean squared error: %.2e\n", metrics.loss);
    return metrics.loss < 0.005 || FAIL("the model did not learn: that is not below 0.005");
}

int main(int argc, char **argv) {
    const char *devices = "auto";
    int64_t steps = 500;
    const flag flags[] = {
        {"--devices", "LIST", "where to check and train", .text = &devices},
        {"--steps", "N", "how many updates to make", .integer = &steps, .minimum = 1},
    };
    parse_flags(argc, argv, "Checks the Snake activation, and fits a wave with it.", flags,
                COUNT_OF(flags));

    float points[POINTS];
    float wave[POINTS];
    for (int i = 0; i < POINTS; i++) {
        points[i] = 6 * (float)i / POINTS - 3;
        wave[i] = sinf(3 * points[i]) + points[i] / 2;
    }
    dp_tensor *x = NULL;
    dp_tensor *y = NULL;
    training handles = {0};
    bool success = succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(POINTS, 1), points, &x)) &&
                   succeeded(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(POINTS, 1), wave, &y)) &&
                   build_model(&handles.module) && check_operation(handles.module, x, devices) &&
                   training_start(&handles, DP_PARALLEL_OPTIONS(.devices = devices), NULL,
                                  DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR)) &&
                   fit(&handles, steps, x, y);
    training_destroy(&handles);
    dp_tensor_destroy(y);
    dp_tensor_destroy(x);
    return exit_status(success);
}
