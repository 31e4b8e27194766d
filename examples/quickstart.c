/* Learns which points lie inside a circle, on every GPU there is, or else on the CPU. */
#include <dpar/dpar.h>
#include <stdio.h>
#include <stdlib.h>

static void check(dp_status status) {
    if (status != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        exit(1);
    }
}

int main(void) {
    float points[256][2];
    int32_t inside[256];
    for (int i = 0; i < 256; i++) {
        div_t cell = div(i, 16);
        points[i][0] = (float)cell.quot / 7.5F - 1;
        points[i][1] = (float)cell.rem / 7.5F - 1;
        inside[i] = points[i][0] * points[i][0] + points[i][1] * points[i][1] < 0.6F;
    }
    dp_tensor *x, *labels;
    check(dp_tensor_wrap(dp_cpu(), DP_F32, DP_SHAPE(256, 2), points, &x));
    check(dp_tensor_wrap(dp_cpu(), DP_I32, DP_SHAPE(256), inside, &labels));

    dp_module *net;
    check(dp_module_create(NULL, &net));
    dp_value hidden = dp_linear(net, "fc1", dp_input(net, "x", DP_F32, DP_SHAPE(2)), 64);
    dp_output(net, "logits", dp_linear(net, "fc2", dp_relu(net, hidden), 2));

    dp_parallel *parallel;
    dp_optimizer *adamw;
    dp_trainer *trainer;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "auto"), &parallel));
    check(dp_optimizer_create(parallel, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.01), &adamw));
    check(dp_trainer_create(adamw, DP_TRAINER_OPTIONS(.loss = DP_LOSS_CROSS_ENTROPY), &trainer));

    for (int step = 1; step <= 300; step++) {
        check(dp_train_step(trainer, &x, &labels)); /* split, forward, backward, reduce, update */
        if (step % 100 == 0) {
            dp_metrics metrics = DP_SIZED(dp_metrics);
            check(dp_get_metrics(adamw, &metrics));
            printf("step %d: loss %.4f\n", step, metrics.loss);
        }
    }

    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(adamw);
    dp_parallel_destroy(parallel);
    dp_module_destroy(net);
    dp_tensor_destroy(labels);
    dp_tensor_destroy(x);
}
