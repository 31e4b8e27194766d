/* Each layer and loss against PyTorch. tests/fixtures/layer_cases.py has the other side. */
#include "tests/support/fixture.h"
#include "tests/support/support.h"

BUILDER(linear, dp_linear(net, "layer", x[0], 3))
BUILDER(linear_no_bias, dp_linear_with(net, "layer", x[0], 3, DP_LINEAR_OPTIONS(.no_bias = 1)))
BUILDER(relu, dp_relu(net, x[0]))
BUILDER(gelu, dp_gelu(net, x[0]))
BUILDER(tanh, dp_tanh(net, x[0]))
BUILDER(sigmoid, dp_sigmoid(net, x[0]))
BUILDER(softmax, dp_softmax(net, x[0]))
BUILDER(add, dp_add(net, x[0], x[1]))
BUILDER(reshape, dp_softmax(net, dp_reshape(net, x[0], DP_SHAPE(2, 3))))
BUILDER(flatten, dp_softmax(net, dp_flatten(net, x[0])))
BUILDER(batch_norm, dp_batch_norm(net, "layer", x[0], NULL))
BUILDER(batch_norm_relu, dp_relu(net, build_batch_norm(net, x)))
BUILDER(batch_norm_plain,
        dp_batch_norm(net, "layer", x[0],
                      DP_BATCH_NORM_OPTIONS(.epsilon = 0.01, .momentum = 0.5, .no_affine = 1)))
BUILDER(multiply, dp_multiply(net, x[0], x[1]))
BUILDER(concat_last, dp_concat(net, x, 2, -1))
BUILDER(concat_channels, dp_concat(net, (dp_value[]){x[0], x[1], x[0]}, 3, 1))
BUILDER(layer_norm, dp_layer_norm(net, "layer", x[0], NULL))
BUILDER(layer_norm_2d,
        dp_layer_norm(net, "layer", x[0],
                      DP_LAYER_NORM_OPTIONS(.dimensions = 2, .epsilon = 0.01, .no_bias = 1)))
BUILDER(layer_norm_plain, dp_layer_norm(net, "layer", x[0], DP_LAYER_NORM_OPTIONS(.no_affine = 1)))
BUILDER(embedding, dp_embedding(net, "layer", x[0], 7, 3, NULL))
BUILDER(embedding_padded,
        dp_embedding(net, "layer", x[0], 7, 3,
                     DP_EMBEDDING_OPTIONS(.has_padding_index = 1, .padding_index = 1)))

static dp_value build_embedding_tied(dp_module *net, const dp_value *x) {
    dp_value hidden = dp_tanh(net, build_embedding(net, x));
    return dp_linear_using(net, hidden, dp_find_parameter(net, "layer.weight"), dp_no_value());
}

static const float class_weights[] = {0.5F, 2, 3};

static const fixture_case cases[] = {
    {"linear", .build = build_linear},
    {"linear_sequence", .build = build_linear},
    {"linear_no_bias", .build = build_linear_no_bias},
    {"relu", .build = build_relu},
    {"gelu", .build = build_gelu},
    {"tanh", .build = build_tanh},
    {"sigmoid", .build = build_sigmoid},
    {"softmax", .build = build_softmax},
    {"add", .build = build_add},
    {"add_repeated", .build = build_add},
    {"reshape", .build = build_reshape},
    {"flatten", .build = build_flatten},
    {"batch_norm_1d", .build = build_batch_norm},
    {"batch_norm_sequence", .build = build_batch_norm},
    {"batch_norm_2d", .build = build_batch_norm},
    {"batch_norm_plain", .build = build_batch_norm_plain},
    {"batch_norm_relu", .build = build_batch_norm_relu},
    {"multiply", .build = build_multiply},
    {"multiply_repeated", .build = build_multiply},
    {"concat_last", .build = build_concat_last},
    {"concat_channels", .build = build_concat_channels},
    {"layer_norm", .build = build_layer_norm},
    {"layer_norm_2d", .build = build_layer_norm_2d},
    {"layer_norm_plain", .build = build_layer_norm_plain},
    {"embedding", .build = build_embedding},
    {"embedding_padded", .build = build_embedding_padded},
    {"embedding_tied", .build = build_embedding_tied},
    {"cross_entropy", build_linear, DP_TRAINER_OPTIONS(.loss = DP_LOSS_CROSS_ENTROPY)},
    {"cross_entropy_sequence", build_linear,
     DP_TRAINER_OPTIONS(.class_weights = class_weights, .class_weight_count = 3,
                        .has_ignored_label = 1, .ignored_label = 0)},
    {"squared_error", build_linear, DP_TRAINER_OPTIONS(.loss = DP_LOSS_MEAN_SQUARED_ERROR)},
    {"binary_cross_entropy", build_linear,
     DP_TRAINER_OPTIONS(.loss = DP_LOSS_BINARY_CROSS_ENTROPY)},
};

TEST_EACH(one_replica_agrees_with_pytorch, COUNT_OF(cases)) {
    check_fixture("layers", &cases[iteration], 1);
}

TEST_EACH(several_replicas_agree_with_pytorch, COUNT_OF(cases)) {
    check_fixture("layers", &cases[iteration], several());
}
