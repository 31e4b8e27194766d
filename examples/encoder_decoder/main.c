/* dpar-encoder-decoder: a recurrent sequence-to-sequence model with its halves on two devices. It
 * learns to reverse sequences of tokens. */
#include "examples/common/flags.h"
#include "examples/common/program.h"
#include "examples/common/training.h"
#include "examples/encoder_decoder/sequences.h"

#include <inttypes.h>
#include <stdio.h>

enum { TOKEN_FEATURES = 16, HIDDEN = 64, BATCH = 64, TEST_ROWS = 2000 };

/* Batches take turns at being padded to this many lengths, up to LONGEST. */
enum { BATCH_LENGTHS = 2 };

/* A trace begins here, once the batches of each length have been planned and warmed up. */
enum { FIRST_TRACED_STEP = 2 * BATCH_LENGTHS + 1 };

static dp_value embedded_input(dp_module *net, const char *name, int64_t longest) {
    dp_value tokens = dp_input(net, name, DP_I32, DP_SHAPE(dp_variable_length(net, longest)));
    return dp_embedding(net, name, tokens, VOCABULARY, TOKEN_FEATURES, NULL);
}

/* The decoder sees only the encoder's last state, and the tokens that came before each one. */
static bool build_model(dp_module **module) {
    if (!succeeded(dp_module_create(NULL, module))) {
        return false;
    }
    dp_module *net = *module;
    dp_value source = embedded_input(net, "source", LONGEST);
    dp_value lengths = dp_input(net, "lengths", DP_I32, DP_SCALAR);
    dp_recurrent_state code;
    dp_lstm(net, "encoder", source, HIDDEN, DP_RECURRENT_OPTIONS(.lengths = lengths), &code);

    dp_set_stage(net, 1); /* what follows lives on each replica's second device */
    dp_value previous = embedded_input(net, "previous", LONGEST + 1);
    dp_value decoded =
        dp_lstm(net, "decoder", previous, HIDDEN, DP_RECURRENT_OPTIONS(.initial = code), NULL);
    dp_output(net, "logits", dp_linear(net, "head", decoded, VOCABULARY));
    return succeeded(dp_module_status(net));
}

static bool train(const training *handles, int64_t steps, const sequences *batches,
                  const char *trace) {
    const double peak_rate = 0.02;
    random_stream random = random_start(1, 0);
    for (int64_t step = 1; step <= steps; step++) {
        const sequences *batch = &batches[step % BATCH_LENGTHS];
        double rate = peak_rate * (double)(steps + 1 - step) / (double)steps;
        draw_sequences(&random, false, batch);
        bool starts_trace = trace && (step == 1 || step == FIRST_TRACED_STEP);
        if ((starts_trace && !succeeded(dp_trace_start(handles->parallel, NULL))) ||
            !succeeded(dp_set_learning_rate(handles->optimizer, rate)) ||
            !succeeded(dp_train_step(handles->trainer, batch->inputs, &batch->labels))) {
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
    return !trace || succeeded(dp_trace_save(handles->parallel, trace));
}

static int32_t likeliest(const float *logits) {
    int32_t best = 0;
    for (int32_t token = 1; token < VOCABULARY; token++) {
        best = logits[token] > logits[best] ? token : best;
    }
    return best;
}

/* Fills in each row's token at `place`, from the model's own tokens before it. */
static bool decode_next(dp_parallel *parallel, const sequences *unseen, int64_t place,
                        int32_t decoded[][LONGEST + 1]) {
    dp_tensor *inputs[INPUT_COUNT] = {unseen->inputs[SOURCE], unseen->inputs[LENGTHS]};
    dp_tensor *logits = NULL;
    if (!succeeded(dp_tensor_create(dp_cpu(), DP_I32, DP_SHAPE(TEST_ROWS, place + 1),
                                    &inputs[PREVIOUS]))) {
        return false;
    }
    int32_t *previous = dp_tensor_data(inputs[PREVIOUS]);
    for (int64_t row = 0; row < TEST_ROWS; row++) {
        for (int64_t i = 0; i <= place; i++) {
            *previous++ = i > 0 ? decoded[row][i - 1] : BOUNDARY;
        }
    }
    bool success = succeeded(dp_forward(parallel, inputs, &logits));
    for (int64_t row = 0; success && row < TEST_ROWS; row++) {
        const float *scores = dp_tensor_data(logits);
        decoded[row][place] = likeliest(scores + (row * (place + 1) + place) * VOCABULARY);
    }
    dp_tensor_destroy(logits);
    dp_tensor_destroy(inputs[PREVIOUS]);
    return success;
}

static bool is_exact(const int32_t *decoded, const int32_t *labels) {
    bool exact = true;
    for (int place = 0; place <= LONGEST; place++) {
        exact &= labels[place] == IGNORED || decoded[place] == labels[place];
    }
    return exact;
}

static bool test(dp_parallel *parallel, const sequences *unseen) {
    static int32_t decoded[TEST_ROWS][LONGEST + 1];
    random_stream random = random_start(1, 1);
    draw_sequences(&random, true, unseen);
    bool success = succeeded(dp_set_mode(parallel, DP_MODE_EVAL));
    for (int64_t place = 0; success && place <= LONGEST; place++) {
        success = decode_next(parallel, unseen, place, decoded);
    }
    if (!success) {
        return false;
    }
    const int32_t *labels = dp_tensor_data(unseen->labels);
    int exact = 0;
    for (int64_t row = 0; row < TEST_ROWS; row++) {
        exact += is_exact(decoded[row], labels + row * (LONGEST + 1));
    }
    double percent = 100.0 * exact / TEST_ROWS;
    printf("exactly reversed: %.1f%% of %d unseen sequences\n", percent, TEST_ROWS);
    return percent >= 95 || FAIL("the model did not learn: that is below 95%%");
}

int main(int argc, char **argv) {
    const char *devices = "cpu,cpu";
    const char *trace = NULL;
    int64_t steps = 1000;
    int64_t micro_batches = 1;
    const flag flags[] = {
        {"--devices", "LIST", "two for each replica: the encoder's, then the decoder's",
         .text = &devices},
        {"--steps", "N", "how many batches to train on", .integer = &steps, .minimum = 1},
        {"--micro-batches", "N", "cut each batch into parts, so that the halves work at once",
         .integer = &micro_batches, .minimum = 1},
        {"--trace", "FILE.json", "write a timeline of the early steps for ui.perfetto.dev",
         .text = &trace},
    };
    parse_flags(argc, argv, "Learns to reverse token sequences, with one model on two devices.",
                flags, COUNT_OF(flags));

    training handles = {0};
    sequences batches[BATCH_LENGTHS] = {0};
    sequences unseen = {0};
    bool success = sequences_create(TEST_ROWS, LONGEST, &unseen);
    for (int i = 0; success && i < BATCH_LENGTHS; i++) {
        success = sequences_create(BATCH, LONGEST - i, &batches[i]);
    }
    success = success && build_model(&handles.module) &&
              training_start(&handles, DP_PARALLEL_OPTIONS(.devices = devices),
                             DP_OPTIMIZER_OPTIONS(.clip_norm = 1),
                             DP_TRAINER_OPTIONS(.micro_batches = micro_batches)) &&
              train(&handles, steps, batches, trace) && test(handles.parallel, &unseen);
    training_destroy(&handles);
    sequences_destroy(&unseen);
    for (int i = 0; i < BATCH_LENGTHS; i++) {
        sequences_destroy(&batches[i]);
    }
    return exit_status(success);
}
