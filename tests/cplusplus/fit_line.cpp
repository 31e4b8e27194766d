#include "tests/cplusplus/fit_line.h"

#include <dpar/dpar.h>

#include <cmath>

float fit_line(void) {
    dp_module *net = nullptr;
    dp_module_create(DP_MODULE_OPTIONS(.seed = 1), &net);
    dp_value input = dp_input(net, "x", DP_F32, DP_SHAPE(1));
    dp_output(net, "y", dp_linear_with(net, "fc", input, 1, DP_LINEAR_OPTIONS(.no_bias = 1)));

    dp_parallel *parallel = nullptr;
    dp_optimizer *sgd = nullptr;
    dp_trainer *trainer = nullptr;
    dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu"), &parallel);
    dp_optimizer_create(parallel,
                        DP_OPTIMIZER_OPTIONS(.kind = DP_OPTIMIZER_SGD, .learning_rate = 0.2), &sgd);
    dp_trainer_create(sgd, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR), &trainer);

    float xs[] = {1, 2};
    float ys[] = {3, 6};
    const size_t rows = sizeof xs / sizeof *xs;
    dp_tensor *x = nullptr;
    dp_tensor *y = nullptr;
    dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(rows, 1), xs, &x);
    dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(rows, 1), ys, &y);

    // A failure above leaves a null pointer, which this step refuses.
    dp_metrics metrics = DP_SIZED(dp_metrics);
    float slope = NAN;
    if (dp_train_step(trainer, &x, &y) == DP_OK && dp_get_metrics(sgd, &metrics) == DP_OK) {
        dp_get_parameter(net, "fc.weight", &slope, 1);
    }

    dp_tensor_destroy(x);
    dp_tensor_destroy(y);
    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(sgd);
    dp_parallel_destroy(parallel);
    dp_module_destroy(net);
    return slope;
}
