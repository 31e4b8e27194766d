#include "runtime/module/initialize.h"

#include "runtime/backend/kernels/random.h"
#include "runtime/base/hash.h"

#include <math.h>

static void draw(dp_initializer initializer, dp_random_words words, double units[4]) {
    for (int i = 0; i < 4; i += 2) {
        double first = dp_uniform(words.word[i]);
        double second = dp_uniform(words.word[i + 1]);
        if (initializer == DP_INITIALIZER_UNIFORM) {
            units[i] = 2 * first - 1;
            units[i + 1] = 2 * second - 1;
            continue;
        }
        /* Box and Muller: two words give two normal numbers. */
        double radius = sqrt(-2 * log(1 - first));
        units[i] = radius * cos(2 * M_PI * second);
        units[i + 1] = radius * sin(2 * M_PI * second);
    }
}

void dp_initialize(dp_graph_parameter *parameter, const dp_parameter_options *options,
                   uint64_t seed) {
    dp_initializer initializer = (dp_initializer)options->initializer;
    /* The top bit keeps clear of dropout's sequences. */
    uint64_t sequence = dp_hash_text(DP_HASH_START, parameter->name) | UINT64_C(1) << 63;
    double scale =
        options->scale == 0 && initializer != DP_INITIALIZER_CONSTANT ? 1 : options->scale;
    double units[4] = {1, 1, 1, 1};
    for (int64_t i = 0; i < parameter->count; i++) {
        if (initializer != DP_INITIALIZER_CONSTANT && i % 4 == 0) {
            draw(initializer, dp_philox(seed, sequence, (uint64_t)i / 4), units);
        }
        parameter->values[i] = (float)(units[i % 4] * scale);
    }
}
