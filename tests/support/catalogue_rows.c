#include "tests/support/catalogue.h"

#include "tests/support/catalogue_attention.h"
#include "tests/support/catalogue_images.h"
#include "tests/support/owned.h"
#include "tests/support/runner.h"

#define RANK(...) (int64_t)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#define WHOLE(...)                                                                                 \
    {                                                                                              \
        .shape = { RANK(__VA_ARGS__), {__VA_ARGS__} }                                              \
    }
#define ROWS(...) WHOLE(DP_BATCH, __VA_ARGS__)
#define INDICES(limit, length)                                                                     \
    { {2, {DP_BATCH, (length)}}, (limit) }

static dp_value linear(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_linear(net, name, inputs[0], 7);
}

/* Sizes that are multiples of 16 take the tensor-core and vector paths. */
static dp_value aligned_linear(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_linear(net, name, inputs[0], 128);
}

static dp_value linear_to_one(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_linear(net, name, inputs[0], 1);
}

static dp_value linear_no_bias(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_linear_with(net, name, inputs[0], 5, DP_LINEAR_OPTIONS(.no_bias = 1));
}

static dp_value linear_of_inputs(dp_module *net, const char *name, const dp_value *inputs) {
    (void)name;
    return dp_linear_using(net, inputs[0], inputs[1], inputs[2]);
}

static dp_value relu_between_linears(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value hidden = dp_relu(net, dp_linear(net, text("%s.0", name), inputs[0], 48));
    return dp_linear(net, text("%s.1", name), hidden, 10);
}

static dp_value tied_linears(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value hidden = dp_tanh(net, dp_linear(net, name, inputs[0], 6));
    return dp_linear_using(net, hidden, dp_find_parameter(net, text("%s.weight", name)),
                           dp_find_parameter(net, text("%s.bias", name)));
}

static dp_value residual(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_add(net, inputs[0], dp_relu(net, dp_linear(net, name, inputs[0], 8)));
}

/* The product is read both by an activation, which could absorb it, and by a sum. */
static dp_value forked_linear(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value product = dp_linear(net, name, inputs[0], 8);
    return dp_add(net, dp_relu(net, product), product);
}

static dp_value add(dp_module *net, const char *name, const dp_value *inputs) {
    (void)name;
    return dp_add(net, inputs[0], inputs[1]);
}

static dp_value add_parameter(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value offset =
        dp_parameter(net, text("%s.offset", name), DP_SHAPE(5),
                     DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_NORMAL, .scale = 0.5));
    return dp_add(net, inputs[0], offset);
}

/* An operation on a value with no rows, which every replica computes in full. */
static dp_value add_squashed(dp_module *net, const char *name, const dp_value *inputs) {
    (void)name;
    return dp_add(net, inputs[0], dp_tanh(net, inputs[1]));
}

/* Every row must run on every placement that the build has. */
#if DP_WITH_CUDNN || !DP_WITH_CUDA
static dp_value conv(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_conv2d(net, name, inputs[0], 8, 3, 3, DP_CONV2D_OPTIONS(.padding = {1, 1}));
}

static dp_value aligned_conv(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_conv2d(net, name, dp_relu(net, inputs[0]), 32, 3, 3,
                     DP_CONV2D_OPTIONS(.padding = {1, 1}));
}

static dp_value conv_of_inputs(dp_module *net, const char *name, const dp_value *inputs) {
    (void)name;
    return dp_conv2d_using(
        net, inputs[0], inputs[1], inputs[2],
        DP_CONV2D_OPTIONS(.stride = {2, 1}, .padding = {0, 2}, .dilation = {1, 2}, .groups = 2));
}

static dp_value tied_convs(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value hidden = dp_relu(net, conv(net, name, inputs));
    return dp_conv2d_using(net, hidden, dp_find_parameter(net, text("%s.weight", name)),
                           dp_find_parameter(net, text("%s.bias", name)),
                           DP_CONV2D_OPTIONS(.padding = {1, 1}));
}
#endif

static dp_value max_pool(dp_module *net, dp_value value) {
    return dp_max_pool2d(net, value, 3, 2, DP_POOL2D_OPTIONS(.stride = {2, 1}, .padding = {1, 0}));
}

static dp_value relu_max_pool(dp_module *net, dp_value value) {
    return dp_max_pool2d(net, dp_relu(net, value), 2, 2, NULL);
}

static dp_value halving_max_pool(dp_module *net, dp_value value) {
    return dp_max_pool2d(net, value, 3, 3, DP_POOL2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}));
}

static dp_value global_avg_pool(dp_module *net, dp_value value) {
    return dp_avg_pool2d(net, value, 5, 4, NULL);
}

static dp_value avg_pool(dp_module *net, dp_value value) {
    return dp_avg_pool2d(net, value, 3, 3, DP_POOL2D_OPTIONS(.stride = {2, 2}, .padding = {1, 1}));
}

static dp_value doubled(dp_module *net, dp_value value) {
    return dp_add(net, value, value);
}

static dp_value dropout(dp_module *net, dp_value value) {
    return dp_dropout(net, value, 0.3);
}

static dp_value linear_of_flattened(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_linear(net, name, dp_flatten(net, dp_relu(net, inputs[0])), 4);
}

/* A parameter seen through a view, and a view that is read beside its source. */
static dp_value reshaped(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value weight =
        dp_parameter(net, text("%s.weight", name), DP_SHAPE(9),
                     DP_PARAMETER_OPTIONS(.initializer = DP_INITIALIZER_NORMAL, .scale = 0.5));
    dp_value product = dp_linear_using(net, dp_reshape(net, inputs[0], DP_SHAPE(2, 3)),
                                       dp_reshape(net, weight, DP_SHAPE(3, 3)), dp_no_value());
    return dp_add(net, dp_flatten(net, product), inputs[0]);
}

/* Pooling leaves its output channels-last. */
static dp_value channels_last_norm(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_batch_norm(net, name, avg_pool(net, inputs[0]), NULL);
}

static dp_value batch_norm(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_batch_norm(net, name, inputs[0], NULL);
}

static dp_value layer_norm(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_layer_norm(net, name, inputs[0], NULL);
}

static dp_value multiply(dp_module *net, const char *name, const dp_value *inputs) {
    (void)name;
    return dp_multiply(net, inputs[0], inputs[1]);
}

static dp_value squared(dp_module *net, dp_value value) {
    return dp_multiply(net, value, value);
}

static dp_value concat(dp_module *net, const char *name, const dp_value *inputs) {
    (void)name;
    return dp_concat(net, (dp_value[]){inputs[0], inputs[1], inputs[0]}, 3, 1);
}

static dp_value embedding(dp_module *net, const char *name, const dp_value *inputs) {
    return dp_embedding(net, name, inputs[0], 5, 3, NULL);
}

/* One table for two lookups and a product. */
static dp_value tied_embeddings(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value first = dp_embedding(net, name, inputs[0], 9, 8, NULL);
    dp_value table = dp_find_parameter(net, text("%s.weight", name));
    dp_value both = dp_add(net, first, dp_embedding_using(net, inputs[1], table, NULL));
    return dp_linear_using(net, both, table, dp_no_value());
}

/* Defines a row's `build`, in which `x` holds the inputs. */
#define BUILD(function, value)                                                                     \
    static dp_value function(dp_module *net, const char *name, const dp_value *x) {                \
        (void)name;                                                                                \
        return (value);                                                                            \
    }

static dp_value above_one(dp_module *net, dp_value value) {
    return dp_add(net, value, dp_scalar(net, 2));
}

BUILD(subtract, dp_subtract(net, x[0], x[1]))
BUILD(divide, dp_divide(net, x[0], above_one(net, x[1])))
BUILD(power, dp_power(net, above_one(net, x[0]), x[1]))
BUILD(positive, above_one(net, x[0]))
BUILD(maximum, dp_maximum(net, x[0], dp_scalar(net, 0.25)))
BUILD(minimum, dp_minimum(net, dp_scalar(net, 0.25), x[0]))
BUILD(clamp, dp_clamp(net, x[0], -0.5, 0.75))
BUILD(leaky_relu, dp_leaky_relu(net, x[0], 0.1))
BUILD(where, dp_where(net, dp_less(net, x[0], dp_positions(net, 5)), x[1], x[2]))
BUILD(sum, dp_reduce_sum(net, x[0], (int32_t[]){1, 3}, 2, DP_DROP_DIMENSIONS))
BUILD(mean, dp_reduce_mean(net, x[0], (int32_t[]){-1}, 1, DP_KEEP_DIMENSIONS))
BUILD(largest, dp_reduce_max(net, x[0], (int32_t[]){1}, 1, DP_DROP_DIMENSIONS))
BUILD(smallest, dp_reduce_min(net, x[0], (int32_t[]){2}, 1, DP_DROP_DIMENSIONS))
BUILD(take_along, dp_take_along(net, x[0], dp_reshape(net, x[1], DP_SHAPE(6, 1)), 1))
BUILD(l2_normalize, dp_l2_normalize(net, x[0], -1))
BUILD(rms_norm, dp_rms_norm(net, name, dp_add(net, x[0], x[1]), NULL))
BUILD(matmul, dp_matmul(net, x[0], x[1]))
BUILD(matmul_transposed,
      dp_matmul(net, dp_transpose(net, x[0], -1, -2), dp_transpose(net, x[1], -1, -2)))
BUILD(permute, dp_permute(net, x[0], (int32_t[]){0, 3, 1, 2}, 4))
BUILD(slice, dp_linear(net, name, dp_slice(net, x[0], -1, 1, 8, 2), 3))
BUILD(select_last, dp_select(net, x[0], 1, -1))
BUILD(expand, dp_multiply(net, x[0], dp_tanh(net, dp_expand(net, x[1], DP_SHAPE(DP_BATCH, 3, 5)))))

BUILD(cross_entropy,
      dp_cross_entropy(net, x[0], x[1],
                       DP_CROSS_ENTROPY_OPTIONS(.label_smoothing = 0.1, .has_ignored_label = 1)))
BUILD(binary_cross_entropy,
      dp_binary_cross_entropy(net, x[0], dp_sigmoid(net, x[1]), above_one(net, x[2])))
BUILD(l1, dp_l1_loss(net, x[0],
                     dp_expand(net, dp_constant(net, DP_SHAPE(1), (float[]){0.25F}, 1),
                               DP_SHAPE(DP_BATCH, 19))))
BUILD(huber, dp_huber_loss(net, x[0], x[1], 0.5))
BUILD(kl_divergence, dp_kl_divergence(net, dp_log_softmax(net, x[0]), dp_softmax(net, x[1])))

BUILD(cast, dp_multiply(net, dp_cast(net, x[0], DP_F32), dp_cast(net, x[1], DP_F32)))
BUILD(argmax,
      dp_take_along(net, x[0], dp_reshape(net, dp_argmax(net, x[0], -1), DP_SHAPE(3, 1)), -1))

static dp_value comparisons(dp_module *net, const char *name, const dp_value *inputs) {
    static dp_value (*const functions[])(dp_module *, dp_value, dp_value) = {
        dp_equal, dp_not_equal, dp_less, dp_less_equal, dp_greater, dp_greater_equal};
    dp_value parts[COUNT_OF(functions)];
    (void)name;
    for (int i = 0; i < COUNT_OF(functions); i++) {
        parts[i] = dp_multiply(net, inputs[0], functions[i](net, inputs[1], dp_positions(net, 5)));
    }
    return dp_concat(net, parts, COUNT_OF(parts), 1);
}

static dp_value gated_halves(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value halves[2];
    dp_split(net, dp_linear(net, name, inputs[0], 18), -1, (int64_t[]){9, 9}, 2, halves);
    return dp_multiply(net, dp_silu(net, halves[0]), halves[1]);
}

/* The activation's gradient goes into the second product's. */
static dp_value silu_between_linears(dp_module *net, const char *name, const dp_value *inputs) {
    dp_value hidden = dp_silu(net, dp_linear(net, text("%s.0", name), inputs[0], 48));
    hidden = dp_gelu_tanh(net, dp_linear(net, text("%s.1", name), hidden, 32));
    return dp_linear(net, text("%s.2", name), hidden, 16);
}

/* On a GPU, a hidden size of 8 takes cuDNN in fp32 and one kernel a step otherwise. */
BUILD(lstm, dp_lstm(net, name, x[0], 8, NULL, NULL))
BUILD(gru, dp_gru(net, name, x[0], 8, NULL, NULL))
BUILD(lstm_with_dropout,
      dp_lstm(net, name, x[0], 3, DP_RECURRENT_OPTIONS(.layers = 2, .dropout = 0.3), NULL))

/* Its result has the outputs and the last state. */
static dp_value gru_of_lengths(dp_module *net, const char *name, const dp_value *inputs) {
    dp_recurrent_state last;
    const dp_recurrent_options *options =
        DP_RECURRENT_OPTIONS(.bidirectional = 1, .lengths = dp_select(net, inputs[1], 1, 0),
                             .initial.hidden = inputs[2]);
    dp_value y = dp_flatten(net, dp_gru(net, name, inputs[0], 5, options, &last));
    return dp_concat(net, (dp_value[]){y, dp_flatten(net, last.hidden)}, 2, 1);
}

static dp_value lstm_of_states(dp_module *net, const char *name, const dp_value *inputs) {
    dp_recurrent_state last;
    dp_value y = dp_lstm(net, name, inputs[0], 8,
                         DP_RECURRENT_OPTIONS(.initial = {inputs[1], inputs[2]}), &last);
    return dp_concat(net, (dp_value[]){y, last.hidden, last.cell}, 3, 1);
}

const catalogue_row catalogue[] = {
    {"linear", {ROWS(5)}, .build = linear},
    {"linear_aligned", {ROWS(64)}, .build = aligned_linear},
    {"linear_from_one", {ROWS(1)}, .build = linear},
    {"linear_to_one", {ROWS(33)}, .build = linear_to_one},
    {"linear_no_bias", {ROWS(9)}, .build = linear_no_bias},
    {"linear_sequence", {ROWS(3, 2, 5)}, .build = linear},
    {"linear_of_inputs", {ROWS(4), WHOLE(3, 4), WHOLE(3)}, .build = linear_of_inputs},
    {"linear_relu", {ROWS(5)}, linear, dp_relu, .has_kink = true},
    {"linear_relu_aligned", {ROWS(32)}, aligned_linear, dp_relu, .has_kink = true},
    {"linear_relu_linear", {ROWS(16)}, relu_between_linears, .has_kink = true},
    {"linear_gelu", {ROWS(32)}, aligned_linear, .then = dp_gelu},
    {"linear_tanh", {ROWS(5)}, linear, .then = dp_tanh},
    {"linear_sigmoid", {ROWS(5)}, linear, .then = dp_sigmoid},
    {"linear_softmax", {ROWS(5)}, linear, .then = dp_softmax},
    {"linear_dropout", {ROWS(5)}, linear, dropout, .stochastic = true},
    {"linear_tied", {ROWS(6)}, .build = tied_linears},
    {"linear_forked", {ROWS(5)}, forked_linear, .has_kink = true},
    {"residual", {ROWS(8)}, residual, .has_kink = true},
#if DP_WITH_CUDNN || !DP_WITH_CUDA
    {"conv_one_channel", {ROWS(1, 4, 6)}, conv, dp_relu, .has_kink = true},
    {"relu_conv_relu_aligned", {ROWS(32, 2, 3)}, aligned_conv, dp_relu, .has_kink = true},
    {"conv_tied", {ROWS(8, 3, 4)}, tied_convs, .has_kink = true},
    {"conv_of_inputs", {ROWS(4, 5, 3), WHOLE(6, 2, 2, 3), WHOLE(6)}, .build = conv_of_inputs},
    IMAGE_ROWS_THAT_CONVOLVE,
#endif
    IMAGE_ROWS,
    {"max_pool", {ROWS(2, 5, 4)}, .then = max_pool, .distinct = true},
    {"relu_max_pool", {ROWS(2, 4, 6)}, .then = relu_max_pool, .distinct = true},
    {"max_pool_of_packs", {ROWS(8, 3, 4)}, .then = halving_max_pool, .distinct = true},
    {"global_avg_pool_of_packs", {ROWS(8, 5, 4)}, .then = global_avg_pool},
    {"avg_pool", {ROWS(2, 5, 4)}, .then = avg_pool},
    {"relu", {ROWS(3, 7)}, .then = dp_relu, .has_kink = true},
    {"gelu", {ROWS(19)}, .then = dp_gelu},
    {"tanh", {ROWS(19)}, .then = dp_tanh},
    {"sigmoid", {ROWS(19)}, .then = dp_sigmoid},
    {"softmax", {ROWS(2, 5)}, .then = dp_softmax},
    {"softmax_wide", {ROWS(1031)}, .then = dp_softmax},
    {"dropout", {ROWS(3, 7)}, .then = dropout, .stochastic = true},
    {"add", {ROWS(3, 5), ROWS(3, 5)}, .build = add},
    {"add_to_itself", {ROWS(5)}, .then = doubled},
    {"add_repeated_second", {ROWS(2, 3, 5), WHOLE(3, 5)}, .build = add},
    {"add_repeated_first", {WHOLE(5), ROWS(3, 5)}, .build = add},
    {"add_parameter", {ROWS(3, 5)}, .build = add_parameter},
    {"add_computed", {ROWS(5), WHOLE(5)}, .build = add_squashed},
    {"flatten", {ROWS(2, 3, 2)}, linear_of_flattened, .has_kink = true},
    {"reshape", {ROWS(6)}, .build = reshaped},
    {"batch_norm_short_runs", {ROWS(35, 6)}, .build = batch_norm},
    {"batch_norm_many_channels", {ROWS(131, 6)}, .build = batch_norm},
    {"batch_norm_odd", {ROWS(3, 7, 7)}, .build = batch_norm},
    {"batch_norm_by_four", {ROWS(2, 10, 10)}, .build = batch_norm},
    {"batch_norm_by_eight", {ROWS(2, 12, 12)}, .build = batch_norm},
    {"batch_norm_channels_last", {ROWS(6, 5, 4)}, .build = channels_last_norm},
    {"batch_norm_relu", {ROWS(3, 4, 4)}, batch_norm, dp_relu, .has_kink = true},
    {"layer_norm", {ROWS(3, 7)}, .build = layer_norm},
    {"layer_norm_wide", {ROWS(521)}, .build = layer_norm},
    {"multiply", {ROWS(3, 5), ROWS(3, 5)}, .build = multiply},
    {"multiply_by_itself", {ROWS(5)}, .then = squared},
    {"multiply_repeated_second", {ROWS(5, 8), WHOLE(8)}, .build = multiply},
    {"multiply_repeated_first", {WHOLE(3), ROWS(2, 3)}, .build = multiply},
    {"concat", {ROWS(1, 3), ROWS(4, 3)}, .build = concat},
    {"concat_aligned", {ROWS(8), ROWS(24)}, .build = concat},
    {"add_stretched", {ROWS(3, 1), ROWS(1, 5)}, .build = add},
    {"multiply_channels", {ROWS(3, 4, 5), WHOLE(3, 1, 1)}, .build = multiply},
    {"subtract", {WHOLE(1, 5), ROWS(5)}, .build = subtract},
    {"divide", {ROWS(3, 5), ROWS(3, 1)}, .build = divide},
    {"power", {ROWS(9), ROWS(9)}, .build = power},
    {"exp", {ROWS(19)}, .then = dp_exp},
    {"log", {ROWS(19)}, positive, .then = dp_log},
    {"sqrt", {ROWS(19)}, positive, .then = dp_sqrt},
    {"abs", {ROWS(19)}, .then = dp_abs, .has_kink = true},
    {"maximum", {ROWS(19)}, maximum, dp_negate, .has_kink = true},
    {"minimum", {ROWS(19)}, minimum, .has_kink = true},
    {"clamp", {ROWS(19)}, clamp, .has_kink = true},
    {"leaky_relu", {ROWS(19)}, leaky_relu, .has_kink = true},
    {"hard_swish", {ROWS(19)}, .then = dp_hard_swish},
    {"softplus", {ROWS(19)}, .then = dp_softplus},
    {"sin", {ROWS(19)}, .then = dp_sin},
    {"cos", {ROWS(19)}, .then = dp_cos},
    {"gelu_tanh", {ROWS(19)}, .then = dp_gelu_tanh},
    {"linear_silu_linear", {ROWS(16)}, .build = silu_between_linears},
    {"where", {INDICES(3, 5), ROWS(5), WHOLE(5)}, .build = where},
    {"comparisons", {ROWS(5), INDICES(5, 5)}, .build = comparisons},
    {"cast", {ROWS(5), INDICES(4, 5)}, .build = cast},
    {"argmax", {ROWS(3, 7)}, argmax, .distinct = true},
    {"reduce_sum", {ROWS(3, 37, 5)}, .build = sum},
    {"reduce_mean", {ROWS(2, 131)}, .build = mean},
    {"reduce_max", {ROWS(7, 5)}, largest, .distinct = true},
    {"reduce_min", {ROWS(2, 19)}, smallest, .distinct = true},
    {"take_along", {ROWS(4, 3), INDICES(4, 6)}, .build = take_along},
    {"log_softmax", {ROWS(2, 37)}, .then = dp_log_softmax},
    {"l2_normalize", {ROWS(2, 9)}, .build = l2_normalize},
    {"rms_norm", {ROWS(3, 19), ROWS(3, 19)}, .build = rms_norm},
    {"matmul", {ROWS(2, 3, 5), ROWS(1, 5, 7)}, .build = matmul},
    {"matmul_one_matrix", {ROWS(3, 5), WHOLE(5, 7)}, .build = matmul},
    {"matmul_transposed", {ROWS(16, 32), ROWS(8, 16)}, .build = matmul_transposed},
    {"cross_entropy", {ROWS(4, 5), INDICES(5, 4)}, .build = cross_entropy},
    {"binary_cross_entropy", {ROWS(5), ROWS(5), WHOLE(5)}, .build = binary_cross_entropy},
    {"l1_loss", {ROWS(19)}, l1, .has_kink = true},
    {"huber_loss", {ROWS(19), ROWS(19)}, .build = huber},
    {"kl_divergence", {ROWS(5), ROWS(5)}, .build = kl_divergence},
    {"attention", {ROWS(3, 4, 5), ROWS(6, 2, 5), ROWS(6, 2, 5)}, .build = cross_attention},
    {"attention_packed", {ROWS(5, 48), INDICES(6, 1)}, .build = packed_attention},
    {"attention_masked", {ROWS(5, 2, 3), INDICES(2, 25)}, masked_attention, .stochastic = true},
    {"swiglu", {ROWS(3, 14)}, .then = dp_swiglu},
    {"swiglu_of_packs", {ROWS(2, 48)}, .then = dp_swiglu},
    {"rotary", {ROWS(3, 5, 16)}, .then = rotary},
    {"rotary_interleaved", {ROWS(3, 2, 6), INDICES(50, 3)}, .build = interleaved_rotary},
    {"permute", {ROWS(2, 3, 5)}, permute, .then = dp_softmax},
    {"slice", {ROWS(2, 9)}, .build = slice},
    {"select", {ROWS(3, 5)}, select_last, .then = dp_softmax},
    {"split", {ROWS(2, 5)}, .build = gated_halves},
    {"expand", {ROWS(3, 5), WHOLE(3, 1)}, .build = expand},
    {"lstm", {ROWS(4, 5)}, .build = lstm},
    {"lstm_states", {ROWS(3, 16), ROWS(1, 8), ROWS(1, 8)}, .build = lstm_of_states},
    {"lstm_dropout", {ROWS(3, 4)}, lstm_with_dropout, .stochastic = true},
    {"gru", {ROWS(4, 5)}, .build = gru},
    {"gru_lengths", {ROWS(4, 3), INDICES(5, 1), ROWS(2, 5)}, .build = gru_of_lengths},
    {"embedding", {INDICES(5, 40)}, .build = embedding},
    {"embedding_tied", {INDICES(9, 2), INDICES(9, 2)}, .build = tied_embeddings},
};
const int catalogue_size = COUNT_OF(catalogue);
