/* A conv net learns the direction of a bar, and is saved to the given file. A second takes its body
 * and learns the bar's width, with a sharded optimizer and a moving average. That run goes on from
 * three replicas to two, as it would after a failure, and must end where an unbroken run does. */
#include <dpar/dpar.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 8, ROWS = 4 * (SIDE - 1), STEPS = 60 };

typedef struct {
    dp_parallel *parallel;
    dp_optimizer *optimizer;
} run;

static void check(dp_status status) {
    if (status != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        exit(1);
    }
}

static void make_data(dp_tensor **images, dp_tensor **directions, dp_tensor **widths) {
    check(dp_tensor_create(dp_cpu(), DP_U8, DP_SHAPE(ROWS, 1, SIDE, SIDE), images));
    check(dp_tensor_create(dp_cpu(), DP_U8, DP_SHAPE(ROWS), directions));
    check(dp_tensor_create(dp_cpu(), DP_U8, DP_SHAPE(ROWS), widths));
    uint8_t(*pixels)[SIDE * SIDE] = dp_tensor_data(*images);
    uint8_t *upright = dp_tensor_data(*directions);
    uint8_t *wide = dp_tensor_data(*widths);
    for (int row = 0; row < ROWS; row++) {
        upright[row] = (uint8_t)(row % 2);
        wide[row] = (uint8_t)(row / 2 % 2);
        for (int i = 0; i < SIDE * SIDE; i++) {
            int offset = (upright[row] ? i % SIDE : i / SIDE) - row / 4;
            pixels[row][i] = offset >= 0 && offset <= wide[row] ? 255 : 0;
        }
    }
}

static dp_module *build_net(void) {
    dp_module *net;
    check(dp_module_create(NULL, &net));
    dp_value x = dp_input(net, "image", DP_U8, DP_SHAPE(1, SIDE, SIDE));
    x = dp_divide(net, x, dp_scalar(net, 255));
    x = dp_pad(net, x, (int64_t[]){1, 1, 1, 1}, 4, DP_PAD_OPTIONS(.mode = DP_PAD_REPLICATE));
    x = dp_conv2d(net, "body.conv1", x, 8, 3, 3, DP_CONV2D_OPTIONS(.no_bias = 1));
    x = dp_hard_swish(net, dp_batch_norm(net, "body.norm1", x, NULL));
    x = dp_conv2d(net, "body.conv2", x, 8, 3, 3, DP_CONV2D_OPTIONS(.padding = {1, 1}));
    x = dp_silu(net, dp_group_norm(net, "body.norm2", x, 2, NULL));
    x = dp_flatten(net, dp_adaptive_avg_pool2d(net, x, 1, 1));
    dp_output(net, "logits", dp_linear(net, "head", x, 2));
    return net;
}

static run start(dp_module *net) {
    const dp_optimizer_options options =
        DP_INIT(dp_optimizer_options, .learning_rate = 0.03, .average_decay = 0.8, .sharded = 1);
    run made;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu,cpu"), &made.parallel));
    check(dp_optimizer_create(made.parallel, &options, &made.optimizer));
    return made;
}

static void stop(run ended) {
    dp_optimizer_destroy(ended.optimizer);
    dp_parallel_destroy(ended.parallel);
}

/* After a failure, dp_rescue_devices would say which devices remain. */
static run move_to(const char *devices, dp_module *net, run old) {
    dp_rescue *rescue;
    check(dp_rescue_create(old.optimizer, &rescue));
    stop(old);
    run made;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = devices), &made.parallel));
    check(dp_optimizer_take_over(made.parallel, rescue, &made.optimizer));
    dp_rescue_destroy(rescue);
    return made;
}

/* Trains until the optimizer has made `updates` in all, and returns its average's loss. */
static double train(dp_optimizer *optimizer, int64_t updates, dp_tensor *x, dp_tensor *labels) {
    dp_trainer *trainer;
    dp_metrics metrics = DP_SIZED(dp_metrics);
    check(dp_trainer_create(optimizer, NULL, &trainer));
    check(dp_get_metrics(optimizer, &metrics));
    for (int64_t step = metrics.updates; step < updates; step++) {
        check(dp_train_step(trainer, &x, &labels));
    }
    double loss;
    check(dp_use_average(optimizer, 1));
    check(dp_evaluate(trainer, &x, &labels));
    check(dp_get_evaluation(trainer, "loss", &loss));
    check(dp_use_average(optimizer, 0));
    dp_trainer_destroy(trainer);
    return loss;
}

/* The file has other names than the module. */
static const dp_rename BODY = {.parameter = "body", .tensor = "features"};

static double pretrain(const char *path, dp_tensor *x, dp_tensor *labels) {
    dp_module *net = build_net();
    run first = start(net);
    double loss = train(first.optimizer, STEPS, x, labels);
    check(dp_checkpoint_save(net, path, DP_SAVE_OPTIONS(.renames = &BODY, .rename_count = 1)));
    stop(first);
    dp_module_destroy(net);
    return loss;
}

static double fine_tune(const char *path, dp_tensor *x, dp_tensor *labels, int moves) {
    dp_module *net = build_net();
    dp_checkpoint *checkpoint;
    check(dp_checkpoint_open(path, &checkpoint));
    check(dp_checkpoint_load(net, checkpoint,
                             DP_LOAD_OPTIONS(.skip = "head", .renames = &BODY, .rename_count = 1)));
    dp_checkpoint_destroy(checkpoint);
    check(dp_set_frozen(net, "body.*1", 1)); /* conv1 and norm1 */

    run tuning = start(net);
    if (moves) {
        train(tuning.optimizer, STEPS - 5, x, labels);
        tuning = move_to("cpu,cpu", net, tuning);
    }
    double loss = train(tuning.optimizer, STEPS, x, labels);
    stop(tuning);
    dp_module_destroy(net);
    return loss;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE\n", argv[0]);
        return 2;
    }
    dp_tensor *images;
    dp_tensor *directions;
    dp_tensor *widths;
    make_data(&images, &directions, &widths);

    double pretrained = pretrain(argv[1], images, directions);
    double unbroken = fine_tune(argv[1], images, widths, 0);
    double moved = fine_tune(argv[1], images, widths, 1);
    printf("losses: pretrained %.6f, fine-tuned %.6f, with a move %.6f\n", pretrained, unbroken,
           moved);

    dp_tensor_destroy(widths);
    dp_tensor_destroy(directions);
    dp_tensor_destroy(images);
    return pretrained < 0.2 && unbroken < 0.2 && fabs(moved - unbroken) < 1e-3 * unbroken ? 0 : 1;
}
