#include "examples/encoder_decoder/sequences.h"

#include "examples/common/program.h"

static bool create_integers(dp_shape shape, dp_tensor **tensor) {
    return succeeded(dp_tensor_create(dp_cpu(), DP_I32, shape, tensor));
}

bool sequences_create(int64_t rows, int64_t longest, sequences *batch) {
    return create_integers(DP_SHAPE(rows, longest), &batch->inputs[SOURCE]) &&
           create_integers(DP_SHAPE(rows), &batch->inputs[LENGTHS]) &&
           create_integers(DP_SHAPE(rows, longest + 1), &batch->inputs[PREVIOUS]) &&
           create_integers(DP_SHAPE(rows, longest + 1), &batch->labels);
}

void sequences_destroy(sequences *batch) {
    for (int i = 0; i < INPUT_COUNT; i++) {
        dp_tensor_destroy(batch->inputs[i]);
    }
    dp_tensor_destroy(batch->labels);
}

/* Returns whether the sequence is one of those held out. */
static bool draw_tokens(random_stream *random, int64_t length, int32_t *tokens) {
    uint64_t number = 0;
    for (int64_t i = 0; i < length; i++) {
        tokens[i] = 1 + (int32_t)random_below(random, VOCABULARY - 1);
        number = number * VOCABULARY + (uint64_t)tokens[i];
    }
    random_stream hash = random_start(number, 0);
    return random_below(&hash, 8) == 0;
}

void draw_sequences(random_stream *random, bool held_out, const sequences *batch) {
    const dp_shape shape = dp_tensor_shape(batch->inputs[SOURCE]);
    const int64_t longest = shape.dims[1];
    int32_t *source = dp_tensor_data(batch->inputs[SOURCE]);
    int32_t *lengths = dp_tensor_data(batch->inputs[LENGTHS]);
    int32_t *previous = dp_tensor_data(batch->inputs[PREVIOUS]);
    int32_t *labels = dp_tensor_data(batch->labels);
    for (int64_t row = 0; row < shape.dims[0]; row++, source += longest) {
        int64_t length = 2 + random_below(random, longest - 1);
        lengths[row] = (int32_t)length;
        while (draw_tokens(random, length, source) != held_out) {
        }
        for (int64_t i = length; i < longest; i++) {
            source[i] = BOUNDARY;
        }
        for (int64_t i = 0; i <= longest; i++) {
            *previous++ = i > 0 && i <= length ? source[length - i] : BOUNDARY;
            *labels++ = i < length ? source[length - 1 - i] : i == length ? BOUNDARY : IGNORED;
        }
    }
}
