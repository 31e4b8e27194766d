/* dpar-encoder-decoder: one model on two devices. It learns to reverse sequences of tokens. */
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/common/training.h"
#include "examples/encoder_decoder/sequences.h"

#include <inttypes.h>
#include <stdio.h>

enum { TOKEN_FEATURES = 16, CODE = 128, HIDDEN = 384, BATCH = 128, TEST_ROWS = 2000 };

static dp_value encode(dp_module *net, dp_value tokens) {
    dp_value vectors =
        dp_embedding(net, "encoder.embedding", tokens, VOCABULARY, TOKEN_FEATURES,
                     DP_EMBEDDING_OPTIONS(.has_padding_index = 1, .padding_index = PADDING));
    dp_value code = dp_linear(net, "encoder.fc", dp_flatten(net, vectors), CODE);
    return dp_layer_norm(net, "encoder.norm", code, NULL);
}

/* The gates let the sequence's length choose which token goes where. */
static dp_value decode(dp_module *net, dp_value code) {
    dp_value gates = dp_sigmoid(net, dp_linear(net, "decoder.gates", code, HIDDEN));
    dp_value hidden = dp_multiply(net, gates, dp_linear(net, "decoder.values", code, HIDDEN));
    dp_value logits = dp_linear(net, "decoder.fc", hidden, LENGTH * VOCABULARY);
    return dp_reshape(net, logits, DP_SHAPE(LENGTH, VOCABULARY));
}

static bool build_model(dp_module **module) {
    if (!succeeded(dp_module_create(NULL, module))) {
        return false;
    }
    dp_module *net = *module;
    dp_value code = encode(net, dp_input(net, "tokens", DP_I32, DP_SHAPE(LENGTH)));
    dp_set_stage(net, 1); /* what follows lives on each replica's second device */
    dp_output(net, "logits", decode(net, code));
    return succeeded(dp_module_status(net));
}

static bool train(const training *handles, int64_t steps, sequences batch) {
    const double peak_rate = 0.01;
    random_stream random = random_start(1, 0);
    for (int64_t step = 1; step <= steps; step++) {
        double rate = peak_rate * (double)(steps + 1 - step) / (double)steps;
        draw_sequences(&random, false, batch);
        if (!succeeded(dp_set_learning_rate(handles->optimizer, rate)) ||
            !succeeded(dp_train_step(handles->trainer, &batch.tokens, &batch.reversed))) {
            return false;
        }
        if (step % 250 == 0) {
            dp_metrics metrics = DP_SIZED(dp_metrics);
            if (!succeeded(dp_get_metrics(handles->optimizer, &metrics))) {
                return false;
            }
            printf("step %" PRId64 ": loss %.4f\n", step, metrics.loss);
        }
    }
    return true;
}

static bool is_exact(const float *logits, const int32_t *expected) {
    bool exact = true;
    for (int place = 0; place < LENGTH; place++, logits += VOCABULARY) {
        for (int token = 0; token < VOCABULARY; token++) {
            exact &= token == expected[place] || logits[token] < logits[expected[place]];
        }
    }
    return exact;
}

static bool test(dp_parallel *parallel, sequences unseen) {
    random_stream random = random_start(1, 1);
    dp_tensor *logits = NULL;
    draw_sequences(&random, true, unseen);
    if (!succeeded(dp_set_mode(parallel, DP_MODE_EVAL)) ||
        !succeeded(dp_forward(parallel, &unseen.tokens, &logits))) {
        return false;
    }
    const float *scores = dp_tensor_data(logits);
    const int32_t *expected = dp_tensor_data(unseen.reversed);
    int exact = 0;
    for (int64_t row = 0; row < TEST_ROWS; row++) {
        exact += is_exact(scores + row * LENGTH * VOCABULARY, expected + row * LENGTH);
    }
    dp_tensor_destroy(logits);
    double percent = 100.0 * exact / TEST_ROWS;
    printf("exactly reversed: %.1f%% of %d unseen sequences\n", percent, TEST_ROWS);
    return percent >= 95 || FAIL("the model did not learn: that is below 95%%");
}

int main(int argc, char **argv) {
    const char *devices = "cpu,cpu";
    int64_t steps = 1000;
    const flag flags[] = {
        {"--devices", "LIST", "two for each replica: the encoder's, then the decoder's",
         .text = &devices},
        {"--steps", "N", "how many batches to train on", .integer = &steps, .minimum = 1},
    };
    parse_flags(argc, argv, "Learns to reverse token sequences, with one model on two devices.",
                flags, COUNT_OF(flags));

    training handles = {0};
    sequences batch = {0};
    sequences unseen = {0};
    bool success = sequences_create(BATCH, &batch) && sequences_create(TEST_ROWS, &unseen) &&
                   build_model(&handles.module) &&
                   training_start(&handles, DP_PARALLEL_OPTIONS(.devices = devices),
                                  DP_OPTIMIZER_OPTIONS(.clip_norm = 1), NULL) &&
                   train(&handles, steps, batch) && test(handles.parallel, unseen);
    training_destroy(&handles);
    sequences_destroy(&unseen);
    sequences_destroy(&batch);
    return exit_status(success);
}
