#include "examples/lm/corpus.h"

#include "examples/common/program.h"
#include "examples/common/random.h"

#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { ENOUGH_TEXT = 200000, MOST_VALIDATION_ROWS = 128 };

static bool append_file(const char *path, file_bytes *text) {
    file_bytes part;
    char *grown = bytes_load(path, &part)
                      ? reallocate(text->buffer, (int64_t)(text->size + part.size), 1)
                      : NULL;
    if (grown) {
        memcpy(grown + text->size, part.data, part.size);
        text->data = text->buffer = grown;
        text->size += part.size;
    }
    bytes_free(&part);
    return grown != NULL;
}

static bool gather_own_text(file_bytes *text) {
    static const char *const patterns[] = {"/usr/share/common-licenses/*",
                                           "/usr/share/licenses/*/*", "/usr/share/doc/*/copyright",
                                           "/usr/include/*.h"};
    *text = (file_bytes){.path = "this machine's licences"};
    bool read = true;
    for (size_t i = 0; read && i < COUNT_OF(patterns); i++) {
        glob_t found = {0};
        glob(patterns[i], 0, NULL, &found);
        for (size_t k = 0; read && k < found.gl_pathc && text->size < ENOUGH_TEXT; k++) {
            struct stat status;
            if (lstat(found.gl_pathv[k], &status) == 0 && S_ISREG(status.st_mode) &&
                (status.st_mode & S_IROTH)) {
                read = append_file(found.gl_pathv[k], text);
            }
        }
        globfree(&found);
    }
    return read && (text->size > 0 || FAIL("this machine has no text in the usual places; give "
                                           "--text or --tokens"));
}

static bool open_tokens(const lm_options *options, corpus *data) {
    const array *tokens = &data->tokens;
    if (options->tokens) {
        return bytes_load(options->tokens, &data->file) &&
               parse_flat_npy(&data->file, &data->tokens) &&
               (tokens->kind == ELEMENT_SIGNED || tokens->kind == ELEMENT_UNSIGNED ||
                FAIL("%s: tokens must be integers; convert them with astype(\"int32\")",
                     tokens->path));
    }
    bool loaded =
        options->text ? bytes_load(options->text, &data->file) : gather_own_text(&data->file);
    data->tokens = (array){.path = data->file.path,
                           .kind = ELEMENT_UNSIGNED,
                           .element_bytes = 1,
                           .divisor = 1,
                           .rows = (int64_t)data->file.size,
                           .columns = 1,
                           .elements = (const uint8_t *)data->file.data};
    return loaded;
}

/* Unless it was asked for, validation takes nothing that a run in order would reach. */
static int64_t rows_to_hold_out(const lm_options *options, int64_t rows, int64_t rows_wanted) {
    if (options->holdout >= 0) {
        return (int64_t)ceil(options->holdout * (double)rows);
    }
    int64_t spare = options->training.no_shuffle ? rows - rows_wanted : rows - 1;
    return (int64_t)fmax(0,
                         fmin(fmin(ceil((double)rows / 20), MOST_VALIDATION_ROWS), (double)spare));
}

bool corpus_open(const lm_options *options, int64_t vocabulary, int64_t rows_wanted, corpus *data) {
    *data = (corpus){.vocabulary = vocabulary, .length = options->length};
    if (!open_tokens(options, data)) {
        return false;
    }
    int64_t rows = (data->tokens.rows - 1) / data->length;
    if (rows < 1) {
        return FAIL("%s: its %" PRId64 " tokens are too few for a row of %" PRId64
                    " and one more target; lower --length",
                    data->file.path, data->tokens.rows, data->length);
    }
    data->validation_rows = rows_to_hold_out(options, rows, rows_wanted);
    data->training_rows = rows - data->validation_rows;
    return data->training_rows > 0 ||
           FAIL("%s: --holdout leaves none of its %" PRId64 " rows to train on", data->file.path,
                rows);
}

void corpus_close(corpus *data) {
    bytes_free(&data->file);
}

static double token_at(const corpus *data, int64_t index) {
    double token = 0;
    (void)array_read_row(&data->tokens, index, false, &token); /* any integer passes */
    return token;
}

uint32_t corpus_checksum(const corpus *data) {
    const int64_t samples = 64;
    uint64_t sum = (uint64_t)data->tokens.rows;
    for (int64_t i = 0; i < data->tokens.rows; i += data->tokens.rows / samples + 1) {
        random_stream stream = random_start(sum, (uint64_t)fmod(fabs(token_at(data, i)), 0x1p32));
        sum = (uint64_t)random_below(&stream, UINT32_MAX);
    }
    return (uint32_t)sum;
}

/* A Feistel network permutes the numbers below a power of four, and is applied until the result is
 * below `count`. So the order of any number of rows takes no memory. */
static int64_t permuted(int64_t index, int64_t count, uint64_t key) {
    const uint64_t rounds = 6;
    int64_t half = 1;
    while (half * half < count) {
        half *= 2;
    }
    do {
        for (uint64_t round = 0; round < rounds; round++) {
            random_stream stream = random_start(key, (uint64_t)(index % half) * rounds + round);
            index = index % half * half + (index / half + random_below(&stream, half)) % half;
        }
    } while (index >= count);
    return index;
}

int64_t corpus_nth_row(const corpus *data, const lm_options *options, int64_t n) {
    int64_t rows = data->training_rows;
    random_stream pass = random_start((uint64_t)options->training.seed, (uint64_t)(n / rows));
    return options->training.no_shuffle
               ? n % rows
               : permuted(n % rows, rows, (uint64_t)random_below(&pass, INT32_MAX));
}

bool corpus_read_row(const corpus *data, int64_t row, int32_t *inputs, int32_t *targets) {
    for (int64_t i = 0; i <= data->length; i++) {
        double token = token_at(data, row * data->length + i);
        if (token < 0 || token >= (double)data->vocabulary) {
            return FAIL("%s: the token at index %" PRId64 " is %.0f, but the model's vocabulary "
                        "has 0 to %" PRId64 "; was it made by another tokenizer?",
                        data->file.path, row * data->length + i, token, data->vocabulary - 1);
        }
        if (i < data->length) {
            inputs[i] = (int32_t)token;
        }
        if (i > 0) {
            targets[i - 1] = (int32_t)token;
        }
    }
    return true;
}
