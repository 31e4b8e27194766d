/* dpar-conv-policy: learns a policy for a board game, then scores many boards in one call. */
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/common/scores.h"
#include "examples/common/training.h"
#include "examples/conv_policy/maze.h"

#include <inttypes.h>
#include <stdio.h>

enum { BATCH = 128, SCORED_BOARDS = 10000 };
enum { LOGITS, POLICY, OUTPUTS };

static const double first_rate = 0.004; /* it falls in a straight line to zero */
static const double target = 0.93;

static void add_policy(dp_module *net) {
    dp_value x = dp_input(net, "board", DP_F32, DP_SHAPE(PLANES, SIDE, SIDE));
    x = dp_relu(net, dp_conv2d(net, "conv1", x, 128, 2, 2, NULL));
    x = dp_relu(net, dp_conv2d(net, "conv2", x, 128, 2, 2, NULL));
    x = dp_relu(net, dp_linear(net, "fc1", dp_flatten(net, x), 512));
    x = dp_linear(net, "fc2", x, MOVES);
    dp_output(net, "logits", x);
    dp_output(net, "policy", dp_softmax(net, x));
}

static bool create_boards(int64_t rows, dp_tensor **boards) {
    return succeeded(
        dp_tensor_create(dp_cpu(), DP_F32, DP_SHAPE(rows, PLANES, SIDE, SIDE), boards));
}

/* Each label is the first of its board's best moves. */
static void draw_batch(random_stream *stream, board *boards, int32_t *labels) {
    for (int row = 0; row < BATCH; row++) {
        labels[row] = __builtin_ctz(draw_board(stream, &boards[row]));
    }
}

static bool train(const training *model, int64_t steps) {
    random_stream stream = random_start(0, 0);
    dp_tensor *boards = NULL;
    dp_tensor *labels = NULL;
    bool trained = create_boards(BATCH, &boards) &&
                   succeeded(dp_tensor_create(dp_cpu(), DP_I32, DP_SHAPE(BATCH), &labels));
    for (int64_t step = 0; trained && step < steps; step++) {
        draw_batch(&stream, dp_tensor_data(boards), dp_tensor_data(labels));
        double rate = first_rate * (1 - (double)step / (double)steps);
        trained = succeeded(dp_set_learning_rate(model->optimizer, rate)) &&
                  succeeded(dp_train_step(model->trainer, &boards, &labels));
    }
    dp_metrics metrics = DP_SIZED(dp_metrics);
    trained = trained && succeeded(dp_get_metrics(model->optimizer, &metrics));
    if (trained) {
        printf("trained for %" PRId64 " steps; the last loss is %.3f\n", steps, metrics.loss);
    }
    dp_tensor_destroy(boards);
    dp_tensor_destroy(labels);
    return trained;
}

static bool judge(const dp_tensor *policy, const unsigned *best_moves) {
    int good = 0;
    for (int row = 0; row < SCORED_BOARDS; row++) {
        good += (int)(best_moves[row] >> best_column(policy, row) & 1);
    }
    printf("scored %d boards in one call; the likeliest move is a best one on %.1f%%\n",
           SCORED_BOARDS, 100.0 * good / SCORED_BOARDS);
    return good >= target * SCORED_BOARDS || FAIL("that is below %g%%", 100 * target);
}

static bool score(const training *model) {
    static unsigned best_moves[SCORED_BOARDS];
    random_stream stream = random_start(0, 1);
    dp_tensor *boards = NULL;
    dp_tensor *outputs[OUTPUTS] = {NULL, NULL};
    bool ready = create_boards(SCORED_BOARDS, &boards);
    for (int row = 0; ready && row < SCORED_BOARDS; row++) {
        best_moves[row] = draw_board(&stream, (board *)dp_tensor_data(boards) + row);
    }
    bool good = ready && succeeded(dp_set_mode(model->parallel, DP_MODE_EVAL)) &&
                succeeded(dp_forward(model->parallel, &boards, outputs)) &&
                judge(outputs[POLICY], best_moves);
    dp_tensor_destroy(boards);
    dp_tensor_destroy(outputs[LOGITS]);
    dp_tensor_destroy(outputs[POLICY]);
    return good;
}

int main(int argc, char **argv) {
    const char *devices = "auto";
    int64_t steps = 250;
    const flag flags[] = {
        {"--devices", "LIST", "such as cuda:0,cuda:1 or cpu,cpu", .text = &devices},
        {"--steps", "N", "of training", .integer = &steps, .minimum = 1},
    };
    parse_flags(argc, argv,
                "Learns the way through 4 x 4 mazes with a convolutional policy, then scores\n"
                "10,000 boards in one call across all the devices.",
                flags, COUNT_OF(flags));
    training model = {0};
    if (!succeeded(dp_module_create(NULL, &model.module))) {
        return exit_status(false);
    }
    add_policy(model.module);
    bool learned = training_start(&model, DP_PARALLEL_OPTIONS(.devices = devices), NULL,
                                  DP_TRAINER_OPTIONS(.output = "logits")) &&
                   train(&model, steps) && score(&model);
    training_destroy(&model);
    return exit_status(learned);
}
