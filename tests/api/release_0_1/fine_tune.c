/* Fine-tunes the PyTorch model in the given file: the body is frozen and the head is new. */
#include <dpar/dpar.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 256, WIDTH = 32, BODY_VALUES = 7 * WIDTH + 1 };

static void check(dp_status status) {
    if (status != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        exit(1);
    }
}

static dp_module *build_net(void) {
    dp_module *net;
    check(dp_module_create(NULL, &net));
    dp_value x = dp_input(net, "x", DP_F32, DP_SHAPE(2));
    x = dp_linear(net, "body.fc", x, WIDTH);
    x = dp_batch_norm(net, "body.norm", x, NULL);
    dp_output(net, "logits", dp_linear(net, "head", dp_relu(net, x), 2));
    return net;
}

static void load_body(dp_module *net, const char *path) {
    dp_checkpoint *checkpoint;
    check(dp_checkpoint_open(path, &checkpoint));
    check(dp_checkpoint_load(net, checkpoint, DP_LOAD_OPTIONS(.skip = "head")));
    dp_checkpoint_destroy(checkpoint);
}

/* Reads the body's weights and running statistics, one after another. */
static void read_body(dp_module *net, float values[BODY_VALUES]) {
    for (int32_t i = 0; i < dp_parameter_count(net); i++) {
        dp_entry_info info = DP_SIZED(dp_entry_info);
        check(dp_get_parameter_info(net, i, &info));
        if (strncmp(info.name, "body.", strlen("body.")) == 0) {
            int64_t count = dp_shape_elements(info.shape);
            check(dp_get_parameter(net, info.name, values, count));
            values += count;
        }
    }
}

/* The new task: which points lie inside a circle. */
static void make_data(dp_tensor **x, dp_tensor **labels) {
    check(dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(ROWS, 2), x));
    check(dp_tensor_create(dp_cpu(), DP_I32, DP_SHAPE(ROWS), labels));
    float(*points)[2] = dp_tensor_data(*x);
    int32_t *inside = dp_tensor_data(*labels);
    for (int i = 0; i < ROWS; i++) {
        div_t cell = div(i, 16);
        points[i][0] = (float)cell.quot / 7.5F - 1;
        points[i][1] = (float)cell.rem / 7.5F - 1;
        inside[i] = points[i][0] * points[i][0] + points[i][1] * points[i][1] < 0.6F;
    }
}

static double accuracy(dp_parallel *parallel, dp_tensor *x, const dp_tensor *labels) {
    dp_tensor *output = NULL;
    check(dp_set_mode(parallel, DP_MODE_EVAL));
    check(dp_forward(parallel, &x, &output));
    const float *logits = dp_tensor_data(output);
    const int32_t *inside = dp_tensor_data(labels);
    int right = 0;
    for (int i = 0; i < ROWS; i++) {
        right += (logits[2 * i + 1] > logits[2 * i]) == inside[i];
    }
    dp_tensor_destroy(output);
    return (double)right / ROWS;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE\n", argv[0]);
        return 2;
    }
    dp_tensor *x;
    dp_tensor *labels;
    make_data(&x, &labels);
    dp_module *net = build_net();
    load_body(net, argv[1]);
    check(dp_set_frozen(net, "body", 1));
    float before[BODY_VALUES];
    read_body(net, before);

    dp_parallel *parallel;
    dp_optimizer *adamw;
    dp_trainer *trainer;
    const dp_optimizer_options options =
        DP_INIT(dp_optimizer_options, .learning_rate = 0.05, .weight_decay = 0.01);
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu,cpu"), &parallel));
    check(dp_optimizer_create(parallel, &options, &adamw));
    check(dp_trainer_create(adamw, DP_TRAINER_OPTIONS(.loss = DP_LOSS_CROSS_ENTROPY), &trainer));
    for (int step = 0; step < 300; step++) {
        check(dp_train_step(trainer, &x, &labels));
    }

    float after[BODY_VALUES];
    read_body(net, after);
    int kept = memcmp((const void *)before, (const void *)after, sizeof before) == 0;
    double score = accuracy(parallel, x, labels);
    printf("accuracy %.3f; the body %s\n", score, kept ? "kept its bits" : "changed");

    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(adamw);
    dp_parallel_destroy(parallel);
    dp_module_destroy(net);
    dp_tensor_destroy(labels);
    dp_tensor_destroy(x);
    return kept && score > 0.95 ? 0 : 1;
}
