/* A small causal transformer learns to go on counting, in steps of 1 or 2, from padded batches of
 * several lengths. Its loss and its accuracy are values of the graph. */
#include <dpar/dpar.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 8, LONGEST = 8, HEADS = 2, HEAD_SIZE = 8, WIDTH = HEADS * HEAD_SIZE };
enum { ROWS = 2 * WORDS, IGNORED = -100 };

static void check(dp_status status) {
    if (status != DP_OK) {
        fprintf(stderr, "%s\n", dp_last_error());
        exit(1);
    }
}

static dp_value attend(dp_module *net, dp_value x, dp_value row_lengths) {
    int64_t length = dp_value_shape(net, x).dims[1];
    dp_value packed = dp_linear(net, "attention.qkv", x, 3 * WIDTH);
    packed = dp_reshape(net, packed, DP_SHAPE(length, 3 * HEADS, HEAD_SIZE));
    packed = dp_rotary(net, packed, DP_ROTARY_OPTIONS(.heads = 2 * HEADS));
    dp_value qkv[3];
    dp_split(net, packed, 2, (int64_t[]){HEADS, HEADS, HEADS}, 3, qkv);
    dp_value heads = dp_attention(net, qkv[0], qkv[1], qkv[2],
                                  DP_ATTENTION_OPTIONS(.causal = 1, .key_lengths = row_lengths));
    return dp_linear(net, "attention.out", dp_reshape(net, heads, DP_SHAPE(length, WIDTH)), WIDTH);
}

static dp_value feed_forward(dp_module *net, dp_value x) {
    dp_value hidden = dp_swiglu(net, dp_linear(net, "mlp.up", x, 4 * WIDTH));
    return dp_linear(net, "mlp.down", hidden, WIDTH);
}

static dp_module *build_net(void) {
    dp_module *net;
    check(dp_module_create(NULL, &net));
    int64_t length = dp_variable_length(net, LONGEST);
    dp_value tokens = dp_input(net, "tokens", DP_I64, DP_SHAPE(length));
    dp_value row_lengths = dp_input(net, "lengths", DP_I64, DP_SCALAR);

    dp_value x = dp_embedding(net, "words", tokens, WORDS, WIDTH, NULL);
    dp_begin_recomputed_block(net);
    x = dp_add(net, x, attend(net, dp_rms_norm(net, "attention.norm", x, NULL), row_lengths));
    x = dp_add(net, x, feed_forward(net, dp_rms_norm(net, "mlp.norm", x, NULL)));
    dp_end_recomputed_block(net);
    dp_value logits = dp_linear(net, "head", dp_rms_norm(net, "norm", x, NULL), WORDS);
    dp_output(net, "logits", logits);

    dp_value next = dp_target(net, "next", DP_I64, DP_SHAPE(length));
    dp_value counted = dp_not_equal(net, next, dp_scalar(net, IGNORED));
    dp_metric(net, "fit", dp_cross_entropy(net, logits, next, NULL), counted);
    dp_metric(net, "right", dp_equal(net, dp_argmax(net, logits, -1), next), counted);
    return net;
}

/* Measures or trains on one batch. It has a row for each first word and step, and every third row
 * ends in padding. One word does not show the step, so the first has no label. */
static void run_batch(dp_status (*call)(dp_trainer *, dp_tensor *const *, dp_tensor *const *),
                      dp_trainer *trainer, int length) {
    int64_t tokens[ROWS * LONGEST];
    int64_t next[ROWS * LONGEST];
    int64_t row_lengths[ROWS];
    for (int row = 0; row < ROWS; row++) {
        int step = 1 + row / WORDS;
        row_lengths[row] = row % 3 == 0 ? length - 1 : length;
        for (int t = 0; t < length; t++) {
            int is_word = t < row_lengths[row];
            tokens[row * length + t] = is_word ? (row + t * step) % WORDS : 0;
            next[row * length + t] = is_word && t > 0 ? (row + (t + 1) * step) % WORDS : IGNORED;
        }
    }
    dp_tensor *inputs[2];
    dp_tensor *target;
    check(dp_tensor_wrap(dp_cpu(), DP_I64, DP_SHAPE(ROWS, length), tokens, &inputs[0]));
    check(dp_tensor_wrap(dp_cpu(), DP_I64, DP_SHAPE(ROWS), row_lengths, &inputs[1]));
    check(dp_tensor_wrap(dp_cpu(), DP_I64, DP_SHAPE(ROWS, length), next, &target));
    check(call(trainer, inputs, &target));
    dp_tensor_destroy(target);
    dp_tensor_destroy(inputs[1]);
    dp_tensor_destroy(inputs[0]);
}

static double accuracy(dp_trainer *trainer) {
    check(dp_reset_evaluation(trainer));
    for (int length = 3; length <= LONGEST; length++) {
        run_batch(dp_evaluate, trainer, length);
    }
    double mean;
    check(dp_get_evaluation(trainer, "right", &mean));
    return mean;
}

int main(void) {
    dp_module *net = build_net();
    dp_parallel *parallel;
    dp_optimizer *adamw;
    dp_trainer *trainer;
    check(dp_parallel_create(net, DP_PARALLEL_OPTIONS(.devices = "cpu,cpu"), &parallel));
    check(dp_optimizer_create(parallel, DP_OPTIMIZER_OPTIONS(.learning_rate = 0.01), &adamw));
    check(dp_trainer_create(adamw, DP_TRAINER_OPTIONS(.metric = "fit"), &trainer));

    double before = accuracy(trainer);
    for (int step = 0; step < 200; step++) {
        run_batch(dp_train_step, trainer, LONGEST - 2 * (step % 3));
    }
    double loss;
    check(dp_get_step_metric(trainer, "fit", &loss));
    double after = accuracy(trainer);
    printf("accuracy %.3f, then %.3f; the last loss %.4f\n", before, after, loss);

    dp_trainer_destroy(trainer);
    dp_optimizer_destroy(adamw);
    dp_parallel_destroy(parallel);
    dp_module_destroy(net);
    return before < 0.5 && after > 0.95 && loss < 0.1 ? 0 : 1;
}
