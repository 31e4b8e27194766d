#include "examples/encoder_decoder/sequences.h"

#include "examples/common/program.h"

bool sequences_create(int64_t rows, sequences *batch) {
    return succeeded(dp_tensor_create(dp_cpu(), DP_I32, DP_SHAPE(rows, LENGTH), &batch->tokens)) &&
           succeeded(dp_tensor_create(dp_cpu(), DP_I32, DP_SHAPE(rows, LENGTH), &batch->reversed));
}

void sequences_destroy(sequences *batch) {
    dp_tensor_destroy(batch->tokens);
    dp_tensor_destroy(batch->reversed);
}

/* Returns whether the sequence is one of those held out. */
static bool draw_tokens(random_stream *random, int64_t length, int32_t *tokens) {
    uint64_t number = 0;
    for (int i = 0; i < LENGTH; i++) {
        tokens[i] = i < length ? 1 + (int32_t)random_below(random, VOCABULARY - 1) : PADDING;
        number = number * VOCABULARY + (uint64_t)tokens[i];
    }
    random_stream hash = random_start(number, 0);
    return random_below(&hash, 8) == 0;
}

void draw_sequences(random_stream *random, bool held_out, sequences batch) {
    int32_t(*tokens)[LENGTH] = dp_tensor_data(batch.tokens);
    int32_t(*reversed)[LENGTH] = dp_tensor_data(batch.reversed);
    for (int64_t row = 0; row < dp_tensor_shape(batch.tokens).dims[0]; row++) {
        int64_t length = 2 + random_below(random, LENGTH - 1);
        while (draw_tokens(random, length, tokens[row]) != held_out) {
        }
        for (int i = 0; i < LENGTH; i++) {
            reversed[row][i] = i < length ? tokens[row][length - 1 - i] : PADDING;
        }
    }
}
