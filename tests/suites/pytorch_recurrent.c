/* LSTM and GRU against PyTorch. tests/fixtures/recurrent_cases.py has the other side. */
#include "tests/support/fixture.h"
#include "tests/support/support.h"

typedef __typeof__(&dp_lstm) recurrent_layer;

/* The outputs and the last state, side by side. */
static dp_value once(dp_module *net, recurrent_layer layer, dp_value x, int64_t hidden,
                     const dp_recurrent_options *options) {
    dp_recurrent_state last;
    dp_value y = layer(net, "rnn", x, hidden, options, &last);
    dp_value parts[] = {y, last.hidden, last.cell};
    int count = layer == dp_lstm ? 3 : 2;
    for (int i = 0; i < count; i++) {
        parts[i] = dp_flatten(net, parts[i]);
    }
    return dp_concat(net, parts, count, 1);
}

static dp_value twice(dp_module *net, recurrent_layer layer, const dp_value *x, int64_t hidden,
                      int64_t layers) {
    dp_recurrent_state last;
    layer(net, "rnn", x[0], hidden, DP_RECURRENT_OPTIONS(.layers = layers), &last);
    return once(net, layer, x[1], hidden,
                DP_RECURRENT_OPTIONS(.layers = layers, .reuse = 1, .initial = last));
}

BUILDER(lstm, once(net, dp_lstm, x[0], 8, NULL))
BUILDER(lstm_states, once(net, dp_lstm, x[0], 8,
                          DP_RECURRENT_OPTIONS(.bidirectional = 1, .initial = {x[1], x[2]})))
BUILDER(lstm_deep, once(net, dp_lstm, x[0], 2,
                        DP_RECURRENT_OPTIONS(.layers = 2, .bidirectional = 1, .lengths = x[3],
                                             .initial = {x[1], x[2]})))
BUILDER(lstm_no_bias,
        once(net, dp_lstm, x[0], 3, DP_RECURRENT_OPTIONS(.no_bias = 1, .lengths = x[1])))
BUILDER(lstm_twice, twice(net, dp_lstm, x, 8, 1))
BUILDER(gru, once(net, dp_gru, x[0], 8, DP_RECURRENT_OPTIONS(.initial.hidden = x[1])))
BUILDER(gru_deep, once(net, dp_gru, x[0], 3,
                       DP_RECURRENT_OPTIONS(.layers = 2, .bidirectional = 1, .lengths = x[2],
                                            .initial.hidden = x[1])))
BUILDER(gru_no_bias,
        once(net, dp_gru, x[0], 8, DP_RECURRENT_OPTIONS(.bidirectional = 1, .no_bias = 1)))
BUILDER(gru_twice, twice(net, dp_gru, x, 2, 3))

static const fixture_case cases[] = {
    {"lstm", .build = build_lstm},
    {"lstm_states", .build = build_lstm_states},
    {"lstm_deep", .build = build_lstm_deep},
    {"lstm_no_bias", .build = build_lstm_no_bias},
    {"lstm_twice", .build = build_lstm_twice},
    {"gru", .build = build_gru},
    {"gru_deep", .build = build_gru_deep},
    {"gru_no_bias", .build = build_gru_no_bias},
    {"gru_twice", .build = build_gru_twice},
};

TEST_EACH(one_replica_agrees_with_pytorch, COUNT_OF(cases)) {
    check_fixture("recurrent", &cases[iteration], 1);
}

TEST_EACH(several_replicas_agree_with_pytorch, COUNT_OF(cases)) {
    check_fixture("recurrent", &cases[iteration], several());
}
