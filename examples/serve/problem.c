#include "examples/serve/problem.h"

/* Faint beside the noise, so that learning takes long enough to watch. */
#define PATTERN_STRENGTH 0.2F

int64_t draw_row(random_stream *stream, float *row) {
    int64_t label = random_below(stream, CLASSES);
    random_stream pattern = random_start(0, (uint64_t)label);
    for (int i = 0; i < FEATURES; i++) {
        float signal = PATTERN_STRENGTH * (2 * random_uniform(&pattern) - 1);
        row[i] = signal + 2 * random_uniform(stream) - 1;
    }
    return label;
}
