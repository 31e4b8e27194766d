/* Random sequences of 2 to LONGEST tokens, and their reversals. */
#ifndef EXAMPLES_ENCODER_DECODER_SEQUENCES_H
#define EXAMPLES_ENCODER_DECODER_SEQUENCES_H

#include "examples/common/random.h"

#include <dpar/dpar.h>

#include <stdbool.h>

/* BOUNDARY pads a sequence, and starts and ends its reversal. Cross-entropy leaves out IGNORED. */
enum { LONGEST = 8, BOUNDARY = 0, VOCABULARY = 11, IGNORED = -100 };

enum { SOURCE, LENGTHS, PREVIOUS, INPUT_COUNT };

/* Host tensors of DP_I32. */
typedef struct sequences {
    /* [rows, longest], [rows], and the token before each label */
    dp_tensor *inputs[INPUT_COUNT];
    dp_tensor *labels; /* [rows, longest + 1]: the reversal, BOUNDARY, and then IGNORED */
} sequences;

/* Call sequences_destroy also after a failure. */
bool sequences_create(int64_t rows, int64_t longest, sequences *batch);
void sequences_destroy(sequences *batch);

/* An eighth of all sequences are held out: they are drawn only if `held_out`, and then only they.
 */
void draw_sequences(random_stream *random, bool held_out, const sequences *batch);

#endif
