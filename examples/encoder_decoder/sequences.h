/* Random sequences of 2 to LENGTH tokens, padded at the end, and their reversals. */
#ifndef EXAMPLES_ENCODER_DECODER_SEQUENCES_H
#define EXAMPLES_ENCODER_DECODER_SEQUENCES_H

#include "examples/common/random.h"

#include <dpar/dpar.h>

#include <stdbool.h>

enum { LENGTH = 8, PADDING = 0, VOCABULARY = 11 };

/* Host tensors of DP_I32 [rows, LENGTH]. */
typedef struct sequences {
    dp_tensor *tokens;
    dp_tensor *reversed;
} sequences;

/* Call sequences_destroy also after a failure. */
bool sequences_create(int64_t rows, sequences *batch);
void sequences_destroy(sequences *batch);

/* An eighth of all sequences are held out: they are drawn only if `held_out`, and then only they.
 */
void draw_sequences(random_stream *random, bool held_out, sequences batch);

#endif
