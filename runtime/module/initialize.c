#include "runtime/module/initialize.h"

#include "runtime/backend/kernels/random.h"
#include "runtime/base/hash.h"

#include <math.h>

static double draw(dp_initializer initializer, const dp_random_words *words, int64_t lane) {
    if (initializer == DP_INITIALIZER_UNIFORM) {
        return 2.0 * dp_uniform(words->word[lane]) - 1;
    }
    /* Box and Muller: two words give two normal numbers. */
    double radius = sqrt(-2 * log(1.0 - dp_uniform(words->word[lane & 2])));
    double angle = 2 * M_PI * dp_uniform(words->word[lane | 1]);
    return radius * (lane % 2 == 0 ? cos(angle) : sin(angle));
}

void dp_initialize(dp_graph_parameter *parameter, const dp_parameter_options *options,
                   uint64_t seed) {
    dp_initializer initializer = (dp_initializer)options->initializer;
    /* The top bit keeps clear of dropout's sequences. */
    uint64_t sequence = dp_hash_text(DP_HASH_START, parameter->name) | UINT64_C(1) << 63;
    double scale =
        options->scale == 0 && initializer != DP_INITIALIZER_CONSTANT ? 1 : options->scale;
    dp_random_words words = {{0}};
    for (int64_t i = 0; i < parameter->count; i++) {
        double unit = 1;
        if (initializer != DP_INITIALIZER_CONSTANT) {
            words = i % 4 == 0 ? dp_philox(seed, sequence, (uint64_t)i / 4) : words;
            unit = draw(initializer, &words, i % 4);
        }
        parameter->values[i] = (float)(unit * scale);
    }
}
