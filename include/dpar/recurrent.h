/* Recurrent layers, as PyTorch's are with batch_first. These are builder functions: see module.h
 * for how they report errors. */
#ifndef DPAR_RECURRENT_H
#define DPAR_RECURRENT_H

#include <dpar/module.h>

DP_BEGIN_DECLARATIONS

/* Each is [batch, layers · directions, hidden]: PyTorch's, with the first two dimensions swapped.
 */
typedef struct dp_recurrent_state {
    dp_value hidden;
    dp_value cell; /* an LSTM's; dp_no_value() for a GRU */
} dp_recurrent_state;

typedef struct dp_recurrent_options {
    uint64_t size;
    int64_t layers; /* default 1 */
    double dropout; /* in training, on the output of each layer but the last */
    int32_t bidirectional;
    int32_t no_bias;
    /* Use the parameters that an earlier call declared under this name. Give its `hidden`,
     * `layers`, `bidirectional` and `no_bias` again: any difference is an error. */
    int64_t reuse;
    /* Integers [batch], from 0 to the size of the time dimension. What lies beyond a row's length
     * is never read, and gives zeros. By default every row is full. A length out of range is an
     * error, reported as dp_embedding reports an index. */
    dp_value lengths;
    dp_recurrent_state initial; /* a part that is left out is zeros */
} dp_recurrent_options;
#define DP_RECURRENT_OPTIONS(...) DP_OPTIONS(dp_recurrent_options, __VA_ARGS__)

/* [batch, time, features] gives the last layer's [batch, time, directions · hidden]. Unless `last`
 * is NULL, it receives each row's state at the end of its length, or no values after a failure.
 *
 * Declares NAME.weight_ih_l0 [gates · hidden, features], NAME.weight_hh_l0 [gates · hidden,
 * hidden], NAME.bias_ih_l0 and NAME.bias_hh_l0, and likewise for each layer. The second direction's
 * names end in "_reverse". An LSTM has four gates, and a GRU three. */
DP_API dp_value dp_lstm(dp_module *module, const char *name, dp_value x, int64_t hidden,
                        const dp_recurrent_options *options, dp_recurrent_state *last);
DP_API dp_value dp_gru(dp_module *module, const char *name, dp_value x, int64_t hidden,
                       const dp_recurrent_options *options, dp_recurrent_state *last);

/* The same with `count` values that exist already and have no rows, in the order in which those
 * declare their parameters: by layer, then by direction, then the two weights and, unless
 * `no_bias` is set, the two biases. `reuse` has no effect. */
DP_API dp_value dp_lstm_using(dp_module *module, dp_value x, const dp_value *parameters,
                              int32_t count, const dp_recurrent_options *options,
                              dp_recurrent_state *last);
DP_API dp_value dp_gru_using(dp_module *module, dp_value x, const dp_value *parameters,
                             int32_t count, const dp_recurrent_options *options,
                             dp_recurrent_state *last);

DP_END_DECLARATIONS

#endif
