#include "tests/support/staged_model.h"

#include "tests/support/owned.h"

enum { TOKENS = 3, WIDTH = 8 };

/* The host does not check indices that pass through a layer, so a bad one is found on a device. */
static dp_value with_tokens(dp_module *net, const char *name, dp_value x, dp_value tokens) {
    dp_value vectors = dp_embedding(net, name, dp_flatten(net, tokens), VOCABULARY, 4, NULL);
    return dp_concat(net, (dp_value[]){x, dp_flatten(net, vectors)}, 2, -1);
}

static dp_value block(dp_module *net, const char *name, dp_value x) {
    x = dp_linear_with(net, text("%s.fc", name), x, WIDTH, DP_LINEAR_OPTIONS(.no_bias = 1));
    x = dp_batch_norm(net, text("%s.norm", name), x, DP_BATCH_NORM_OPTIONS(.epsilon = 0.1));
    return dp_dropout(net, dp_relu(net, x), 0.25);
}

dp_module *staged_model(layout chosen) {
    dp_module *net = empty_module(7);
    dp_value x = dp_input_with(net, "x", DP_F32, DP_SHAPE(WIDTH), DP_INPUT_OPTIONS(.gradient = 1));
    dp_value first_tokens = dp_input(net, "first_tokens", DP_I64, DP_SHAPE(TOKENS));
    dp_value last_tokens = dp_input(net, "last_tokens", DP_I64, DP_SHAPE(TOKENS));

    dp_set_stage(net, chosen.stage_of_part[0]);
    dp_value code = block(net, "first", with_tokens(net, "first.table", x, first_tokens));

    dp_set_stage(net, chosen.stage_of_part[1]);
    dp_value middle = dp_add(net, code, dp_tanh(net, dp_linear(net, "middle", code, WIDTH)));

    dp_set_stage(net, chosen.stage_of_part[2]);
    dp_value last = block(net, "last", with_tokens(net, "last.table", middle, last_tokens));
    last = dp_add(net, dp_multiply(net, last, x), code);
    dp_output(net, "logits", dp_linear(net, "head", last, CLASSES));
    dp_output(net, "code", code);
    return net;
}

stimulus staged_stimulus(dp_module *module, uint64_t seed, int64_t rows) {
    rng random = {seed};
    stimulus given = random_stimulus(module, seed, rows);
    for (int i = FIRST_TOKENS; i <= LAST_TOKENS; i++) {
        floats tokens = values_of(random_labels(&random, rows * TOKENS, VOCABULARY));
        given.inputs[i] = tensor_on(dp_cpu(), DP_I64, DP_SHAPE(rows, TOKENS), tokens);
    }
    return given;
}
