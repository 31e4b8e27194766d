#include "examples/lm/sample.h"

#include "examples/common/program.h"
#include "examples/common/random.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SAMPLE_BYTES = 300 };
static const float temperature = 0.7F;

/* The largest of the logits plus Gumbel noise is a draw from their softmax. */
static int32_t draw(const float *logits, random_stream *stream) {
    int32_t best = 0;
    float best_score = -INFINITY;
    for (int32_t i = 0; i < BYTE_VALUES; i++) {
        float score = logits[i] / temperature - logf(-logf(random_uniform(stream)));
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

/* What is not plain ASCII could be half a character, or command the terminal. */
static void print_byte(int32_t byte) {
    putchar(byte == '\n' || (byte >= ' ' && byte <= '~') ? byte : byte < ' ' ? ' ' : '?');
}

static bool predict(lm_run *run, dp_tensor *input, dp_tensor **logits) {
    while (!succeeded(dp_set_mode(run->handles.parallel, DP_MODE_EVAL)) ||
           !succeeded(dp_forward(run->handles.parallel, &input, logits))) {
        if (!run_recover(run)) {
            return false;
        }
    }
    return true;
}

bool print_sample(lm_run *run) {
    int64_t length = run->options.length;
    int32_t *window = run->inputs;
    random_stream stream = random_start((uint64_t)run->options.training.seed, UINT64_MAX);
    dp_tensor *input = NULL;
    dp_tensor *logits = NULL;
    bool drawn = succeeded(dp_tensor_wrap(dp_cpu(), DP_I32, DP_SHAPE(1, length), window, &input));
    window[0] = '\n';
    printf("A sample:\n\n");
    for (int64_t i = 0; drawn && i < SAMPLE_BYTES; i++) {
        int64_t last = i < length ? i : length - 1;
        drawn = predict(run, input, &logits);
        if (drawn) {
            int32_t next =
                draw((const float *)dp_tensor_data(logits) + last * BYTE_VALUES, &stream);
            if (last == length - 1) {
                memmove(window, window + 1, (size_t)last-- * sizeof *window);
            }
            window[last + 1] = next;
            print_byte(next);
        }
    }
    putchar('\n');
    dp_tensor_destroy(logits);
    dp_tensor_destroy(input);
    return drawn;
}
