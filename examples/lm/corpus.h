/* The tokens to train on. Row i is the `length` tokens from i × length on, and its targets lie one
 * token later. The last rows are held out for validation. */
#ifndef EXAMPLES_LM_CORPUS_H
#define EXAMPLES_LM_CORPUS_H

#include "examples/lm/options.h"
#include "examples/train/files/array.h"

#define BYTE_VALUES 256

typedef struct corpus {
    file_bytes file;
    array tokens;
    int64_t vocabulary;
    int64_t length;
    int64_t training_rows;
    int64_t validation_rows;
} corpus;

/* `rows_wanted` is how many the whole run will have taken. Call corpus_close also after a failure.
 */
bool corpus_open(const lm_options *options, int64_t vocabulary, int64_t rows_wanted, corpus *data);
void corpus_close(corpus *data);

/* Of the size, and of some tokens spread over the file. */
uint32_t corpus_checksum(const corpus *data);

/* The row that training takes as its n-th. Each pass has all rows once, in an order of its own. */
int64_t corpus_nth_row(const corpus *data, const lm_options *options, int64_t n);

/* Refuses a token that the vocabulary lacks. Each array gets `length` tokens. */
bool corpus_read_row(const corpus *data, int64_t row, int32_t *inputs, int32_t *targets);

#endif
